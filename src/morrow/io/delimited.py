"""CSV and its kin."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from morrow.core.errors import InputError
from morrow.io.cells import HEAD_ROWS, VALUE, Shape, find_shape, table_in, trimmed
from morrow.io.dates import iso_form
from morrow.io.names import is_code_name, is_time_name
from morrow.io.table import Table, as_text, check_width, is_text

BULK_BYTES = 200_000  # Polars splits longer files, once their first lines have shown their shape
HEAD_BYTES = 1_000_000
_PLAIN_NUMBER = r"^-?(0|[1-9]\d*)(\.\d+)?(e.\d+)?$"
_SEPARATORS = "\t;|,"


def read_delimited(data: bytes, source: str) -> Table:
    """Read UTF-8 text."""
    if len(data) > BULK_BYTES and (table := read_in_bulk(data[:HEAD_BYTES], data, source)):
        return table
    text = data.decode()
    cells = _split(text, _separator(text[:HEAD_BYTES]), source)
    if len(cells.names) == 1 and re.search(r"[^\W\d][,;\t]", cells.frame[0, 0] or ""):
        lines = cells.frame.to_series().fill_null("")  # a spreadsheet has quoted each whole line
        if lines.str.contains(r"[,;\t]|^$").all():
            text = "\n".join(lines)
            cells = _split(text, _separator(text[:HEAD_BYTES]), source)
    return table_in(cells)


def read_in_bulk(start: bytes, whole: bytes | Path, source: str) -> Table | None:
    """Learn the shape from the first lines and let Polars split the rest; None if it cannot."""
    lines = start.removeprefix(codecs.BOM_UTF8).split(b"\n", HEAD_ROWS)[:-1]
    head = b"\n".join(lines).decode(errors="replace")
    separator = _separator(head)
    if len(lines) < 8 or separator == " " or head.count('"') % 2 or "\ufffd" in head:
        return None
    cells = _split(head, separator, source)
    shape = find_shape(cells)
    if shape.first >= len(cells):
        return None
    for types in (_types(cells, shape), [pl.String] * len(shape.names)):
        if (body := _bulk(whole, cells, shape, types)) is not None:
            return trimmed(body, shape)
    return None


def _separator(head: str) -> str:
    if hint := re.match(r'"?sep=(.)"?\s', head):
        return hint[1]
    lines = [line for line in head.splitlines()[:HEAD_ROWS] if line.strip() and line[:2] != "# "]
    unquoted = [re.sub(r'"[^"]*"', "q", line) for line in lines]
    rows = [line for line in unquoted if re.search(r"\dq?|q", line)] or unquoted
    shares = {mark: sum(mark in row for row in rows) / max(len(rows), 1) for mark in _SEPARATORS}
    best = next(mark for mark in _SEPARATORS if shares[mark] >= 0.8 * max(shares.values()))
    if best == "," and _is_column_with_commas(unquoted):
        return ";"
    if shares[best] > 0.3:
        return best
    widths = Counter(len(line.split()) for line in unquoted)
    spaced = len(widths) == 1 and 1 not in widths
    return " " if spaced and not re.fullmatch(r"\d{1,3}( \d{3})+|\S+ \D+", lines[-1]) else ","


def _is_column_with_commas(lines: list[str]) -> bool:
    """One name over numbers such as 12,5, rather than a title over two columns."""
    if len(lines) < 2 or "," in lines[0]:
        return False
    wholes = [re.fullmatch(r"(-?[\d.]+)(,\d+)*", line.strip()) for line in lines[1:]]
    firsts = [int(match[1].replace(".", "") or 0) for match in wholes if match]
    return all(wholes) and set(np.diff(firsts)) != {1}


def _split(text: str, separator: str, source: str) -> Table:
    """Unlike Polars, the csv module takes ragged lines, stray quotes and any line ending."""
    lines = io.StringIO(text.replace("\0", ""), newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], [0]
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"{source}, line {ends[-1] + 1}: {error}. Is a quote left open?") from None
    starts = np.array(ends[:-1], dtype=np.int64) + 1
    if rows and ends[-1] - ends[-2] > 1 and text.count('"') % 2:
        raise InputError(
            f"{source}, line {starts[-1]}: a quote is never closed. Close or remove it."
        )
    check_width(max(map(len, rows), default=0), source)
    columns = {str(index): cells for index, cells in enumerate(zip_longest(*rows))}
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    return Table(frame, source, starts, "line", separator)


def _types(cells: Table, shape: Shape) -> list[Any]:
    """Types for the columns whose first cells leave no doubt; the read fails if later ones do."""
    types: list[Any] = []
    for column, name in zip(cells.frame[shape.first :], shape.names, strict=True):
        texts = column.filter(column != "")
        if texts.is_empty() or not texts.str.contains(_PLAIN_NUMBER).all():
            types.append(pl.String if shape.kinds[len(types)] == VALUE else pl.Categorical)
        elif is_code_name(name) or is_time_name(name):
            types.append(pl.String)
        else:
            types.append(pl.Float64 if cells.separator == "," else pl.String)
        if types[-1] == pl.String and texts.str.contains(r"^[1-9]\d*$|^0$").all():
            types[-1] = pl.Int64
    # With no other column of labels, times do not repeat and are best parsed as they come.
    alone = types.count(pl.Categorical) == 1 and pl.Int64 not in types
    if alone and (form := iso_form(cells.frame[shape.first, shape.anchor])):
        types[shape.anchor] = form
    return types


def _bulk(whole: bytes | Path, cells: Table, shape: Shape, types: list[Any]) -> Table | None:
    """A type may also be a format for times."""
    first_line = int(cells.line_numbers(np.array(shape.first)))
    schema, columns = {}, []
    for name, kind in zip(cells.names, types, strict=True):
        schema[name] = kind if kind in (pl.Int64, pl.Float64) else pl.String
        if isinstance(kind, str):
            columns.append(pl.col(name).str.to_datetime(kind, time_unit="us", cache=False))
        elif kind == pl.Categorical:
            columns.append(pl.col(name).cast(pl.Categorical(pl.Categories.random())))
    scan = pl.scan_csv(
        whole,
        has_header=False,
        separator=cells.separator or ",",
        skip_lines=first_line - 1,
        schema=schema,
        missing_columns="insert",
        glob=False,
    )
    try:
        frame = scan.with_columns(columns).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    start = cells.frame[shape.first :].head(len(frame))
    for ours, theirs in zip(start, frame.head(len(start)), strict=True):
        if is_text(theirs) and (as_text(ours) != as_text(theirs)).any():
            return None  # as with a space between the separator and a quote
    return replace(cells, frame=frame, lines=first_line)
