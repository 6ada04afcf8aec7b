"""Excel and OpenDocument sheets."""

from typing import Any

import fastexcel
import numpy as np
import polars as pl

from morrow.core.errors import InputError
from morrow.io.cells import table_in
from morrow.io.table import Table, damaged
from morrow.io.text import listed, quoted


def read_workbook(data: bytes, source: str, wanted: str | None) -> Table:
    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names
        name = _fullest_sheet(book) if wanted is None else _sheet_named(names, wanted, source)
        cells = _cells(book, name, source)
    except fastexcel.FastExcelError as error:
        raise damaged(source, "Excel", error) from None
    if wanted is None and len(names) > 1:
        others = listed(quoted(other) for other in names if other != name)
        cells.notes.append(f"Read sheet {quoted(name)}; --sheet can choose {others}.")
    return table_in(cells)


def _cells(book: Any, name: str, source: str) -> Table:
    frames = [
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float", "boolean")
    ]
    if not (height := len(frames[0])):
        return Table(pl.DataFrame(), source)
    texts, numbers, truths = (pl.concat(frame.get_columns()) for frame in frames)
    # Only cells that hold numbers convert to booleans. Their text is rounded to nine decimals.
    numeric = truths.is_not_null() & texts.str.contains(r"\d").fill_null(False)
    exact = numbers.cast(pl.String).str.strip_suffix(".0")
    typed_in = (~numeric & texts.str.contains(r"^\W*\d[\d\s]*[.,]\d{3}\b[^.]*$|\d,\d+\W*$")).any()
    if typed_in:  # text with its own decimal mark, so write 1.25 without one, as 125e-2
        parts = exact.str.extract_groups(r"^(-?\d+)\.(\d+)$").struct.unnest()
        places = parts["2"].str.len_bytes().cast(pl.String)
        exact = (parts["1"] + parts["2"] + "e-" + places).fill_null(exact)
    texts = exact.zip_with(numeric, texts).fill_null("")
    columns = {str(start): texts.slice(start, height) for start in range(0, len(texts), height)}
    return Table(pl.DataFrame(columns), source, separator="\t" if typed_in else None)


def _fullest_sheet(book: Any) -> str:
    """The first visible sheet with a fair share of numbers, passing over covers and notes."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    counts = []
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, n_rows=200, dtypes="string")
        columns = sheet.to_polars() if sheet.visible == "visible" else []
        counts.append(sum(one.str.contains(r"^\W*\d[\d\W]*$").sum() for one in columns))
    return book.sheet_names[int(np.argmax(np.array(counts) >= min(max(counts), 20)))]


def _sheet_named(names: list[str], wanted: str, source: str) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    sheets = listed(map(quoted, names), 15)
    raise InputError(f"{source} has no sheet {quoted(wanted)}. Its sheets are {sheets}.")
