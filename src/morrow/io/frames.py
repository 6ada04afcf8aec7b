"""Frames, arrays and JSON as Polars frames of simple columns."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from morrow.core.errors import InputError
from morrow.io.grid import DAY, Grid
from morrow.io.names import is_time_name
from morrow.io.table import check_width, distinct_names


def is_array(data: Any) -> bool:
    records = isinstance(data, list) and data and isinstance(data[0], dict)
    return isinstance(data, np.ndarray | list | tuple | range) and not records


def frame_of(data: Any) -> pl.DataFrame:
    pandas = sys.modules.get("pandas")
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.Series):
        data = data.to_frame(data.name or "value")
    if isinstance(data, pl.DataFrame):
        return simplified(data)
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series):
        return _from_pandas(data, pandas)
    if is_array(data):
        return _from_array(data)
    if isinstance(data, Mapping | list):
        return frame_of_json(data)
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.DataFrame):
        return simplified(frame.to_polars())
    if hasattr(data, "__array__"):
        return _from_array(np.asarray(data))
    raise InputError(f"Cannot read a {type(data).__name__}. Give a path, a frame or an array.")


def simplified(frame: pl.DataFrame) -> pl.DataFrame:
    """Without nested and binary columns, or the row numbers that pandas leaves in Parquet."""
    columns = []
    for column in frame:
        if isinstance(column.dtype, pl.BaseExtension):
            column = _from_extension(column, column.dtype.ext_metadata() or "")
        kind = column.dtype
        numbering = column.name == "__index_level_0__" and kind.is_integer()
        if not (numbering or kind.is_nested() or kind in (pl.Binary, pl.Object, pl.Duration)):
            columns.append(column.cast(pl.String) if kind in (pl.Null, pl.Time) else column)
    return _named(columns, [column.name for column in columns])


def _from_extension(column: pl.Series, details: str) -> pl.Series:
    """pandas stores a period as its number, counted from 1970."""
    stored = column.ext.storage()
    if not (freq := re.search(r'"freq": "(M|D|h|min|[QYA]-DEC|W-SUN)"', details)):
        return stored
    grid = Grid.named(freq[1].partition("-")[0])
    anchor = -10 * DAY if freq[1] == "W-SUN" else 0
    return replace(grid, anchor=anchor).times(stored.to_numpy()).alias(column.name)


def _named(columns: list[pl.Series], names: list[str]) -> pl.DataFrame:
    check_width(len(columns), "the data")
    return pl.DataFrame(dict(zip(distinct_names(names), columns, strict=True)))


def _from_array(data: Any) -> pl.DataFrame:
    try:
        if np.asarray(data).dtype.kind in "cmM":
            raise TypeError
        values = np.ma.filled(np.ma.asarray(data, dtype=np.float64), np.nan)
    except (TypeError, ValueError):
        raise InputError(
            "An array or list must hold only numbers, in rows of one length. "
            "For dates, ids or series of different lengths, give a frame."
        ) from None
    if values.ndim not in (1, 2):
        raise InputError(
            f"An array has 1 dimension, or 2 with a column per series; not {values.ndim}."
        )
    columns = [values] if values.ndim == 1 else list(values.T)
    names = ["value"] if len(columns) == 1 else [f"series {n + 1}" for n in range(len(columns))]
    return _named([pl.Series(column) for column in columns], names)


def _from_pandas(data: Any, pandas: Any) -> pl.DataFrame:
    if isinstance(data, pandas.Series):
        data = data.to_frame("value" if data.name is None else data.name)
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in data.columns]
    columns = [_from_column(column, pandas) for _, column in data.items()]
    for level in reversed(range(data.index.nlevels)):
        index = data.index.get_level_values(level)
        numbered = index.dtype.kind in "iu" and data.index.nlevels == 1
        years = numbered and len(index) and 1800 <= index.min() <= index.max() <= 2100
        if numbered and index.name is None and not years:
            continue
        column = _from_column(index.to_series(), pandas)
        fallback = "year" if years else "time" if column.dtype.is_temporal() else f"level {level}"
        name = fallback if index.name is None else str(index.name)
        if name not in names or not column.equals(columns[names.index(name)]):
            names, columns = [name, *names], [column, *columns]
    return _named(columns, names)


def _from_column(column: Any, pandas: Any) -> pl.Series:
    """Convert without PyArrow, which pandas does not require."""
    if isinstance(column.dtype, pandas.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        if (zone := column.dt.tz) is None:
            return pl.Series(column.to_numpy("datetime64[us]"))
        name = getattr(zone, "key", None) or getattr(zone, "zone", None)
        if name or str(zone) == "UTC":
            instants = pl.Series(column.dt.tz_convert(None).to_numpy("datetime64[us]"))
            return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(name or "UTC")
    if column.dtype.kind in "iufb":
        if isinstance(column.dtype, np.dtype) or not column.hasnans:
            return pl.Series(column.to_numpy())
        return pl.Series(column.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, levels = pandas.factorize(column)
    except TypeError:  # cells that hold lists
        codes, levels = pandas.factorize(column.astype(str))
    texts = pl.Series([*map(str, levels.tolist()), None], dtype=pl.String)
    return texts.gather(codes)


def frame_of_json(value: Any) -> pl.DataFrame:
    """Records, columns, or values by date, perhaps wrapped in an object with other details."""
    if isinstance(value, Mapping):
        return _from_object(value)
    if any(isinstance(row, dict) for row in value):
        if isinstance(value[-1], list):  # details first, then the records
            return frame_of_json(value[-1])
        records = [_flat(row) for row in value if isinstance(row, dict)]
        names = dict.fromkeys(name for record in records for name in record)
        return _from_lists({name: [record.get(name) for record in records] for name in names})
    if value and all(isinstance(row, list) and len(row) == len(value[0]) for row in value):
        return _from_rows(value, [f"column {n + 1}" for n in range(len(value[0]))])
    return _from_lists({"value": value})


def _from_object(value: Mapping) -> pl.DataFrame:
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        frame = _from_rows(value["data"], value["columns"])
        index = _from_lists({"index": value.get("index", [])})
        return index.hstack(frame) if len(index) == len(frame) and "index" not in frame else frame
    if value and all(str(key)[:1].isdigit() for key in value):
        rows = [row if isinstance(row, dict) else {"value": row} for row in value.values()]
        return frame_of_json([{"time": key, **row} for key, row in zip(value, rows, strict=True)])
    parts = {
        key: part if isinstance(part, Mapping) else list(part)
        for key, part in value.items()
        if hasattr(part, "__len__") and not isinstance(part, str) and len(part)
    }
    if not parts:
        return (
            frame_of_json([dict(value)])
            if any(map(is_time_name, map(str, value)))
            else pl.DataFrame()
        )
    lists = {key: part for key, part in parts.items() if isinstance(part, list)}
    records = {key: part for key, part in lists.items() if isinstance(part[0], dict)}
    if len(records) == len(value) > 1 and len({tuple(part[0]) for part in records.values()}) == 1:
        return frame_of_json([{"series": key, **row} for key in records for row in records[key]])
    if lists and not any(isinstance(part[0], dict | list) for part in lists.values()):
        return _from_lists(lists)
    if not lists and all(str(next(iter(part)))[:1].isdigit() for part in parts.values()):
        keys = dict.fromkeys(key for part in parts.values() for key in part)
        if len(parts) > 1 or not isinstance(
            next(iter(dict(next(iter(parts.values()))).values())), dict
        ):
            columns = {name: [dict(part).get(key) for key in keys] for name, part in parts.items()}
            return _from_lists({"index": list(keys), **columns})
    return frame_of_json(max(parts.values(), key=lambda part: len(str(part))))


def _flat(record: dict, prefix: str = "") -> dict:
    flat: dict = {}
    for key, value in record.items():
        name = f"{prefix}{key}"
        flat.update(_flat(value, name + ".") if isinstance(value, dict) else {name: value})
    return flat


def _from_rows(rows: list[list], names: list) -> pl.DataFrame:
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        raise InputError("The rows of the data differ in length. Give each one value per column.")
    return _from_lists({name: [row[n] for row in rows] for n, name in enumerate(names)})


def _from_lists(lists: dict) -> pl.DataFrame:
    length = max(map(len, lists.values()), default=0)
    columns = [
        pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
        for cells in lists.values()
    ]
    padded = [column.extend_constant(None, length - len(column)) for column in columns]
    return _named(padded, list(map(str, lists)))
