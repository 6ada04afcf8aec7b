"""Numbers as people write them: 1.234,5  $1,200  (35)  12%  7.1 p  n/a."""

import re

import numpy as np
import polars as pl

from morrow.core.arrays import Floats
from morrow.io.table import Table, as_array, is_text
from morrow.io.text import counted, listed, quoted

MISSING = (
    r"(?i)^(|[-\u2010-\u2015\u2212.\u2026:?*_/x]+|: ?[a-z]{1,3}|\p{Sc} ?-+|-+ ?\p{Sc}"
    r"|[\[(][a-z]{1,2}[\])]|<?n[./]? ?[ad]\.?>?|-?nan|nat|null|none|nil|missing|unknown"
    r"|not available|no data|\\n|k\. ?a\.|tb[acd]|#[a-z/0]+[!?]?)$"
)
_CURRENCY = (
    r"[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR"
    r"|[Kk]r\.?|Rs\.?|Rp|Fr\."
)
_PARTS = (
    rf"^(?:[?~*]|(?P<below><))?(?P<before>[-+( ]*)(?P<currency>{_CURRENCY})?(?P<between>[-+( ]*)"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '\u2019]\d{3})*)(?P<power>[eE][-+]?\d+)?"
    r"(?P<scale>(?:[kKMB]|bn)\b)?(?P<after>[-) ]*)"
    r"(?P<unit>[\p{L}\p{Sc}%°][\p{L}\p{Sc}%°/]{0,7}\.?)?"
    r" ?(?P<mark>\)|[*†‡]+|[(\[][\w ,]{1,12}[)\]])?$"
)
NUMBER = re.sub(r"\?P<\w+>", "?:", _PARTS)
_FLAG = r"^([bdefprsu]{1,3}|[EPRF]|est\.?|prov\.?)$"  # break, estimated, provisional, revised...
_SCALES = {"k": "e3", "K": "e3", "M": "e6", "B": "e9", "bn": "e9"}
_WELL_FORMED = {
    ".": r"^(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3}|[1-9]\d{0,2}([ '\u2019]\d{3})+)(\.\d*)?$",
    ",": r"^(\d*|[1-9]\d{0,2}([. '\u2019]\d{3})+)(,\d*)?$",
}
_TRUTHS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_SENTINELS = (-99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -9999.9, -99999.0, -999999.0)


def tidy(texts: pl.Series) -> pl.Series:
    texts = texts.cast(pl.String).str.replace_all(r"[¹²³⁰-⁹]+\)?$", "").str.normalize("NFKC")
    return texts.str.strip_chars().str.replace(r"^[\u2212\u2013]|\u2212", "-")


def share_of_numbers(cells: pl.Series) -> float:
    """Among the cells that are not blank or marked as missing; NaN if there are none."""
    if cells.dtype.is_numeric():
        return 1.0 if cells.cast(pl.Float64).is_not_nan().any() else np.nan
    if cells.dtype.is_temporal() or cells.dtype == pl.Boolean:
        return 0.0
    cells = cells.cast(pl.String)
    if cells.cast(pl.Float64, strict=False).is_finite().sum() == len(cells) > 0:
        return 1.0
    cells = tidy(cells)
    cells = cells.filter(~cells.str.contains(MISSING))
    return int(cells.str.contains(NUMBER).sum()) / len(cells) if len(cells) else np.nan


def truths(cells: pl.Series) -> pl.Series:
    """Yes and no as 1 and 0; anything else as null."""
    words = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
    return words.replace_strict(_TRUTHS, default=None, return_dtype=pl.Float64)


def read_numbers(table: Table, name: str, decimal: str | None) -> Floats:
    """One column, with NaN for what is missing. Anything else that is no number is refused."""
    column = table[name]
    if column.dtype.is_temporal():
        raise table.error(f"column {quoted(name)} holds times, not numbers.")
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        column = _parsed(table, column.cast(pl.String), decimal or ".")
    values = as_array(column.cast(pl.Float64))
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    if np.isinf(low) or np.isinf(high):
        message = f"{quoted(name)} is infinite. Correct the value or leave it blank."
        raise table.error(message, int(np.argmax(np.isinf(values))))
    return _without_sentinel(table, name, values, low) if low in _SENTINELS else values


def _without_sentinel(table: Table, name: str, values: Floats, low: float) -> Floats:
    """Instruments write -999 for "no reading"; it counts as that only far below all the rest."""
    marked = values == low
    rest = values[values > low]
    if not len(rest) or rest.min() < low / 4 or (rest.min() < 0 and rest.max() > -low):
        return values
    table.notes.append(f"Read {low:g} in {name} as missing ({counted(marked.sum(), 'value')}).")
    return np.where(marked, np.nan, values)


def _parsed(table: Table, texts: pl.Series, decimal: str) -> pl.Series:
    values = texts.cast(pl.Float64, strict=False)
    pending = values.is_null() & texts.is_not_null()
    if decimal == ",":
        pending |= texts.str.contains(".", literal=True).fill_null(False)
    if not pending.any():
        return values
    rows = pending.arg_true()
    cells = tidy(texts.gather(rows))
    found = _decorated(cells, decimal).fill_null(truths(cells))
    missing = cells.str.contains(MISSING)
    if (wrong := found.is_null() & ~missing).any():
        row = rows.filter(wrong)[0]
        raise table.error(
            f"{quoted(texts[row])} in column {quoted(texts.name)} is not a number like the "
            "others. Correct it or leave it blank, or choose another column with --target.",
            row,
        )
    if len(marks := cells.filter(missing & (cells != "")).unique(maintain_order=True)):
        table.notes.append(f"Read {listed(map(quoted, marks))} as missing.")
    if len(bounds := cells.filter(cells.str.starts_with("<") & ~missing)):
        table.notes.append(f"Read values such as {quoted(bounds[0])} as half their bound.")
    return values.scatter(rows, found)


def _decorated(cells: pl.Series, decimal: str) -> pl.Series:
    """Null where a cell is no number, or is in another unit or currency than most."""
    parts = cells.str.extract_groups(_PARTS).struct.unnest().fill_null("")
    digits, unit = parts["digits"], parts["unit"].str.replace(_FLAG, "")
    signs = parts["before"] + parts["between"] + parts["after"]
    bare = digits.str.replace_all(rf"[^\d{decimal}]", "").str.replace(",", ".", literal=True)
    scale = parts["scale"].replace(_SCALES)
    values = (bare + parts["power"] + scale).cast(pl.Float64, strict=False)
    sound = digits.str.contains(_WELL_FORMED[decimal])
    for label in (unit, parts["currency"]):
        if len(used := label.filter(label != "")):
            sound &= label.is_in(["", used.mode().sort()[0]])
    values = (values / 2).zip_with(parts["below"] == "<", values)
    signed = values * (1 - 2 * signs.str.contains(r"[-(]").cast(pl.Float64))
    return pl.select(pl.when(sound).then(signed)).to_series()


def decimal_marks(table: Table, names: list[str], usual: str | None) -> dict[str, str | None]:
    """Each text column's decimal mark: from its own cells, else from the rest of the table."""
    texts = [name for name in names if is_text(table[name])]
    found = {name: _evidence(table[name].cast(pl.String)) for name in texts}
    shown = {mark for mark, _ in found.values() if mark}
    usual = usual or (shown.pop() if len(shown) == 1 else None)
    return {
        name: mark or usual or (_by_custom(table, name, doubtful) if doubtful is not None else None)
        for name, (mark, doubtful) in found.items()
    }


def _evidence(texts: pl.Series) -> tuple[str | None, int | None]:
    """The mark that the cells prove, or else the first row that could be read both ways."""
    if not texts.str.contains(",", literal=True).any():
        if texts.head(1000).str.contains(r"\.\d\d?$").any():
            return ".", None
        if not texts.str.contains(".", literal=True).any():
            return None, None
    digits = tidy(texts).str.extract(r"([.,]?\d(?:[\d.,]|[ '\u2019]\d{3})*)")
    point, comma = (digits.str.contains(_WELL_FORMED[mark]) for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    if points or commas:
        return "." if points >= commas else ",", None
    doubtful = digits.str.contains("[.,]")
    return None, doubtful.arg_true()[0] if doubtful.any() else None


def _by_custom(table: Table, name: str, row: int) -> str:
    """Settle 1,234 or 1.234 by the habits of the place that such a file comes from."""
    cells = table[name].cast(pl.String)
    mark, other = ",." if "," in cells[row] else ".,"
    european = any(re.match(r"\d\d?\.\d\d?\.\d\d", str(cell)) for cell in table.frame.row(row))
    if mark == "." and table.separator not in (";", "\t"):
        return "."
    if cells.str.contains(r"^\D*\d{3}\D*$").any():  # 987 beside 1.023
        decimal = other
    elif table.separator == "," or cells.str.contains("[$£]").any():
        decimal = "."
    elif european or cells.str.contains("€$").any() or (mark, table.separator) == (",", ";"):
        decimal = ","
    elif table.separator == ";":
        raise table.error(
            f"in {quoted(cells[row])} the point could mark decimals or thousands. "
            'Give the decimal mark with --decimal "." or --decimal ",".',
            row,
        )
    else:
        decimal = "."
    if (mark, decimal) != (".", "."):
        meaning = "decimals" if mark == decimal else "thousands"
        table.notes.append(f'Read "{mark}" in {quoted(cells[row])} as marking {meaning}.')
    return decimal
