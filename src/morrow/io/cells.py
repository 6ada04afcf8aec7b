"""Find the table among a sheet's cells: its header, and the titles, units and totals around it."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from morrow.core.arrays import Bools
from morrow.io.dates import look_like_dates
from morrow.io.names import is_only_time_name, is_time_name
from morrow.io.numbers import MISSING, NUMBER, tidy
from morrow.io.table import Table, distinct_names
from morrow.io.text import quoted

HEAD_ROWS = 400  # the header is looked for this far down
BLANK, TEXT, VALUE, DATE = range(4)
_TOTAL = (
    r"(?i)(^|\s)(sub-?|grand )?"
    r"(totals?|totale|totaal|sum|summe|gesamt|insgesamt|average|avg|mean)\b"
)


@dataclass(frozen=True)
class Shape:
    """Where the data start, and what their columns hold."""

    names: list[str]
    header: list[str | None]  # the header's cells as they stand; empty without a header
    first: int  # the first row of data
    skipped: list[int]  # rows above it that are neither blank nor header
    kinds: np.ndarray  # per column

    @property
    def anchor(self) -> int:
        return _anchor(self.kinds)


def table_in(cells: Table) -> Table:
    """Turn cells of text, with null past the end of a short line, into a table."""
    shape = find_shape(cells)
    body = np.arange(shape.first, len(cells))
    return trimmed(
        replace(cells, frame=cells.frame[shape.first :], lines=cells.line_numbers(body)), shape
    )


def find_shape(cells: Table) -> Shape:
    head = cells.frame.head(max(40, min(HEAD_ROWS, 200_000 // max(cells.frame.width, 1))))
    kinds = _kinds(head)
    columns = _column_kinds(kinds)
    if not (columns >= VALUE).any():
        raise cells.error("found no rows of numbers. Check that this is the file with the data.")
    first = _first_data_row(kinds, columns)
    rows = head.head(first + 2).rows()
    top: int | None
    if _is_header_of_numbers(rows[first], kinds[first:], columns):
        below = kinds[first + 1, columns == VALUE]  # perhaps quarters, under their years
        top = first + bool((below == TEXT).mean() > 0.8 and first + 2 < len(kinds))
        first = top + 1
    else:
        top = _header_row(rows[:first], kinds[first:], columns)
    header = [] if top is None else list(rows[top])
    if header[-1:] == [None] and rows[first][0] == "1" and None not in rows[first]:
        header = ["", *header[:-1]]  # R gives its row names no header
    names = [(cell or "").strip() for cell in header] or [""] * head.width
    names[0] = names[0].removeprefix("# ")
    used = {top}
    if top and len(set(filter(None, names))) < len(list(filter(None, names))):
        names, used = _under_groups(names, rows[top - 1]), {top, top - 1}
    skipped = [row for row in range(first) if row not in used and kinds[row].any()]
    if skipped:
        cells.notes.append(f"Skipped {cells.place(*skipped)} above the data.")
    return Shape(distinct_names(names), header, first, skipped, columns)


def trimmed(body: Table, shape: Shape) -> Table:
    """Name the columns, and drop blank rows and columns, footers, totals and repeated headers."""
    frame = body.frame.rename(dict(zip(body.names, shape.names, strict=True)))
    anchor = frame.to_series(shape.anchor)
    if isinstance(anchor.dtype, pl.Categorical) and not look_like_dates(_categories(anchor)).all():
        anchor = anchor.cast(pl.String)
    if anchor.dtype != pl.String:
        odd = anchor.is_null()
    elif shape.kinds[shape.anchor] == DATE:
        odd = ~look_like_dates(anchor).fill_null(False)
    else:
        odd = anchor.cast(pl.Float64, strict=False).is_null()
    rows = odd.arg_true().to_numpy().astype(np.int64)
    if len(rows):
        blank, junk = _junk(frame[rows].cast(pl.String), rows, len(frame), shape)
        if junk.any():
            example = next(cell for cell in frame.row(int(rows[junk][0])) if cell not in (None, ""))
            body.notes.append(f"Skipped {body.place(*rows[junk])} ({quoted(example)}): not data.")
        keep = np.ones(len(frame), dtype=bool)
        keep[rows[blank | junk]] = False
        body = replace(body, frame=frame).filtered(keep)
        frame = body.frame
    columns = [_blanks_as_null(column) for column in frame]
    titles = shape.header or [""] * len(columns)
    kept = []
    for column, title in zip(columns, titles, strict=True):
        filled = column.null_count() < len(column)
        if filled and title is None:
            raise body.error(
                "this line has more fields than the header. Put quotes around values that hold "
                f"{quoted(body.separator)}, or name every column.",
                column.is_not_null().arg_true()[0],
            )
        if filled or (title or "").strip():
            kept.append(column)
    return replace(body, frame=pl.DataFrame(kept), named=bool(shape.header))


def _categories(column: pl.Series) -> pl.Series:
    assert isinstance(column.dtype, pl.Categorical)
    return column.dtype.categories.to_series().drop_nulls()


def _blanks_as_null(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String or not (blank := column == "").any():
        return column
    return column.set(blank.fill_null(False), None)


def _kinds(frame: pl.DataFrame) -> np.ndarray:
    """What each cell looks like, by row and column."""
    if frame.is_empty():
        return np.zeros((0, frame.width), dtype=np.int64)
    texts = pl.concat(frame.get_columns()).rechunk().fill_null("")
    kinds = np.where(look_like_dates(texts), DATE, VALUE)
    rest = (texts.cast(pl.Float64, strict=False).is_null().to_numpy()) & (kinds != DATE)
    others = tidy(texts.filter(rest))
    words = np.where(others.str.contains(MISSING), BLANK, TEXT)
    if others.str.contains(r"\d").any():
        words = np.where(others.str.contains(NUMBER), VALUE, words)
    kinds[rest] = words
    return kinds.reshape(frame.width, -1).T


def _column_kinds(kinds: np.ndarray) -> np.ndarray:
    """The commonest kind in each column, judged on the rows that hold a value or a date."""
    rows = kinds[(kinds >= VALUE).any(axis=1)]
    across = (rows == DATE).sum(axis=1) > np.maximum(1, (rows != BLANK).sum(axis=1) / 2)
    if across.sum() <= len(rows) / 2:  # a header of dates
        rows = rows[~across]
    rows = rows[len(rows) // 4 :]  # away from titles and headers
    counts = np.stack([(rows == kind).sum(axis=0) for kind in (TEXT, VALUE, DATE)])
    common = DATE - np.argmax(counts[::-1], axis=0)
    # 01.2020 looks like a date and 10.2020 like a number; so do 2020 Q1 and 2020.
    common[counts[2] > len(rows) / 3] = DATE
    return np.where(counts.any(axis=0), common, BLANK)


def _anchor(columns: np.ndarray) -> int:
    """The column that tells rows of data from the rest: the first of dates, else of numbers."""
    return int(np.argmax(columns))


def _first_data_row(kinds: np.ndarray, columns: np.ndarray) -> int:
    anchor = kinds[:, _anchor(columns)]
    values, words = (kinds[:, columns >= VALUE] >= VALUE), kinds[:, columns >= VALUE] == TEXT
    data = (anchor >= VALUE) | ((anchor == BLANK) & values.any(axis=1) & ~words.any(axis=1))
    if (columns >= VALUE).sum() > 1:
        data &= (values.sum(axis=1) > 1) | ~words.any(axis=1) | (anchor == DATE)
    if not data.any():
        return int(np.argmax(values.any(axis=1)))
    # Details of an export can look like data, but a full header comes after them.
    headers = np.flatnonzero(words.all(axis=1) & (kinds[:, columns == TEXT] == TEXT).all(axis=1))
    first = int(np.argmax(data))
    for row in headers[headers > first]:
        above = kinds[:row][data[:row]]
        unlike = ((above != columns) & (above != BLANK)).any(axis=1)
        unlike |= (above[:, columns == VALUE] == BLANK).all(axis=1)
        if unlike.all() and data[row:].sum() > len(above):
            first = int(row + np.argmax(data[row:]))
    return first


def _is_header_of_numbers(row: tuple, kinds: np.ndarray, columns: np.ndarray) -> bool:
    """Years or dates across the top, or the ",0,1,2" that pandas writes."""
    if len(kinds) < 2 or (kinds[0, columns == DATE] == DATE).any():
        return False
    if (kinds[0, columns == VALUE] == DATE).sum() > (columns == DATE).any():
        return True
    cells = [(cell or "").strip() for cell, kind in zip(row, columns, strict=True) if kind == VALUE]
    wholes = [re.fullmatch(r"(\d{1,8})(\.0| ?[(\[].*|[*a-z])?", cell) for cell in cells]
    numbers = [int(match[1]) for match in wholes if match]
    steps = np.diff(numbers)
    if not (row[0] or "").strip() and kinds[1:, 0].all() and numbers:
        index = columns[0] == VALUE and numbers == list(range(len(numbers)))
        if columns[0] == DATE or index:
            return True
    periods = all(re.fullmatch(r"(1[89]|20)\d\d([01]\d([0-3]\d)?)?", str(n)) for n in numbers)
    if periods and len(numbers) == 2:
        return bool(abs(steps[0]) == 1 and kinds[0, 0] <= TEXT)
    if periods and len(numbers) > 2:
        ordered = (steps >= 0).all() or (steps <= 0).all()
        even = np.isin(abs(steps), (1, 2, 5, 10)).sum() > np.count_nonzero(steps) / 2
        return bool(ordered and (even or numbers[0] > 9999))
    return len(numbers) > 4 and numbers[0] <= 1 and bool((steps == 1).all()) and kinds[0, 0] == TEXT


def _header_row(above: list[tuple], body: np.ndarray, columns: np.ndarray) -> int | None:
    """Of the rows above the data, the one that names the most columns."""
    used = np.flatnonzero((body != BLANK).mean(axis=0) > 0.1)

    def merit(index: int) -> tuple[int, bool, bool, int]:
        cells = [(above[index][column] or "").strip() for column in used]
        names = [cell for cell in cells if not re.fullmatch(r"-*|[(\[].*[)\]]", cell)]
        anchor = above[index][_anchor(columns)] or ""
        titles = len(names) if len(set(names)) > 2 else len(set(names))
        return (
            titles,
            is_only_time_name(anchor) or anchor == "Title",
            not anchor.startswith("#"),
            index,
        )

    best = max(range(len(above)), key=merit, default=None)
    if best is None or not merit(best)[0]:
        return None
    # A lone cell over the first of several columns is a title, unless the rest is cut off.
    lone = merit(best)[0] == 1 and len(used) > 1 and above[best][used[0]]
    return None if lone and not is_time_name(lone) else best


def _under_groups(names: list[str], groups: tuple) -> list[str]:
    """Join a header in two rows, such as years over quarters."""
    if not any(groups[1:]):
        return names
    joined, group = [], ""
    for name, cell in zip(names, groups, strict=True):
        group = (cell or "").strip() or group
        joined.append(f"{group} {name}" if name and names.count(name) > 1 else name or cell or "")
    return joined


def _junk(odd: pl.DataFrame, rows: np.ndarray, length: int, shape: Shape) -> tuple[Bools, Bools]:
    """Among rows with an unusual anchor: the blank ones, and those that are not data."""
    kinds = _kinds(odd)
    texts = odd.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    texts = texts.fill_null("").str.strip_chars()
    anchor = kinds[:, shape.anchor]
    blank = (texts == "").to_numpy()
    dated = shape.kinds[shape.anchor] == DATE
    no_values = ~(kinds[:, shape.kinds == VALUE] >= VALUE).any(axis=1)
    stamped = (kinds[:, shape.kinds == DATE] == DATE).any(axis=1)
    total = texts.str.contains(_TOTAL).to_numpy() & (anchor < VALUE)
    header = " ".join(cell for cell in shape.header if cell is not None).strip()
    junk = ((texts == header) | texts.str.contains(r"^(# |```)")).to_numpy()
    junk = junk | ((no_values | total) & ~stamped if dated else total & (anchor == TEXT))
    labelled = (kinds[:, shape.kinds == TEXT] == TEXT).any(axis=1)
    worded = ~odd.to_series(shape.anchor).str.contains(r"\d").fill_null(False).to_numpy()
    unstamped = (anchor == BLANK) & ~labelled & dated
    footer = blank | junk | ((anchor == TEXT) & (no_values | worded)) | unstamped
    footer |= no_values & ~labelled & (anchor == BLANK)
    footer |= no_values & labelled & ((kinds != BLANK).sum(axis=1) == 1) & (odd.width > 2)
    at_end = rows == np.arange(length - len(rows), length)
    footer = np.logical_and.accumulate((footer & at_end & ~stamped)[::-1])[::-1]
    if (shape.kinds != BLANK).sum() == 1 and (blank & ~footer).sum() < length / 3:
        blank = blank & footer  # in a bare column of numbers, an empty line is a gap
        return blank, (junk | footer) & (texts != "").to_numpy()
    return blank, (junk | footer) & ~blank
