"""CSV and its kin."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import polars as pl

from morrow.core.errors import InputError
from morrow.io.cells import DATE, HEAD_ROWS, VALUE, Shape, find_shape, table_in, trimmed
from morrow.io.names import is_code_name, is_time_name
from morrow.io.table import Table, check_width

BULK_BYTES = 200_000  # Polars splits longer files, once their first lines have shown their shape
_SEPARATORS = "\t;|,"


def read_delimited(data: bytes, source: str) -> Table:
    """Read UTF-8 text."""
    head = data[: _head_end(data)].decode()
    separator = _separator(head)
    if len(head) < len(data) and len(data) > BULK_BYTES and separator != " ":
        cells = _split(head, separator, source)
        shape = find_shape(cells)
        for types in (_types(cells, shape), [pl.String] * len(shape.names)):
            if (body := _bulk(data, cells, shape, types)) is not None:
                return trimmed(body, shape)
    return table_in(_split(data.decode(), separator, source))


def _head_end(data: bytes) -> int:
    end = 0
    for line in range(HEAD_ROWS):
        end = data.find(b"\n", end) + 1
        if not end:
            return len(data)
        if line > 40 and end > BULK_BYTES:
            break
    return end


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


def _types(cells: Table, shape: Shape) -> list[type[pl.DataType]]:
    """Have Polars parse the columns whose first cells leave no doubt; it fails if later ones do."""
    types: list[type[pl.DataType]] = []
    for column, name, kind in zip(
        cells.frame[shape.first :], shape.names, shape.kinds, strict=True
    ):
        texts = column.filter(column != "")
        if kind == DATE and texts.str.contains(r"^\d{4}-\d\d-\d\d$").all():
            types.append(pl.Date)
        elif kind != VALUE or not texts.str.contains(r"^-?(0|[1-9]\d*)(\.\d+)?(e.\d+)?$").all():
            types.append(pl.String)
        elif is_code_name(name) or is_time_name(name):
            types.append(pl.String if texts.str.contains(r"\D").any() else pl.Int64)
        else:
            types.append(pl.Float64 if cells.separator == "," else pl.String)
    return types


def _bulk(data: bytes, cells: Table, shape: Shape, types: list) -> Table | None:
    if shape.first >= len(cells):
        return None
    first_line = int(cells.line_numbers(np.array(shape.first)))
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=cells.separator or ",",
            skip_lines=first_line - 1,
            schema=dict(zip(cells.names, types, strict=True)),
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return None
    start = cells.frame[shape.first :].head(len(frame))
    for ours, theirs in zip(start, frame.head(len(start)), strict=True):
        if theirs.dtype == pl.String and not ours.fill_null("").equals(theirs.fill_null("")):
            return None  # as with a space between the separator and a quote
    return replace(cells, frame=frame, lines=first_line)
