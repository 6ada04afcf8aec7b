"""Find the columns that tell the time."""

import re

import numpy as np
import polars as pl

from morrow.io import dates
from morrow.io.layout import DATE_ORDERS
from morrow.io.names import calendar_part, is_counter_name, is_only_time_name, is_time_name
from morrow.io.table import Table, as_text, is_text, squashed
from morrow.io.text import counted

CLOCK_PARTS = ("hour", "minute", "second")
_PERIOD_OF_YEAR = rf"^({'|'.join(dates.MONTH_NUMBERS)})\.?$|^([qmwh]|kw|qtr|quarter|week) ?\d\d?$"
_HIGHEST = {"year": 2200, "quarter": 4, "month": 13, "week": 53, "ordinal": 366, "day": 31}
_HIGHEST |= {"hour": 2400, "minute": 59, "second": 59, "weekday": 7}
_DIGITS = (
    r"(1[89]|20)\d\d([0-5]\d|[01]\d[0-3]\d([0-2]\d([0-5]\d){0,2})?|[1-4])"
    r"|[0-3]?\d[0-3]\d(19|20)\d\d|\d\d[01]\d[0-3]\d"
)


def find_time_columns(table: Table, free: list[str]) -> tuple[str, ...]:
    """A date, perhaps with a clock beside it; else a year and its parts; else a count."""
    if "ds" in free and "y" in table.names and table["ds"].dtype in (pl.Date, pl.Datetime):
        return ("ds",)  # statsforecast's convention leaves nothing to infer
    kinds = {name: kind for name in free if (kind := _kind(table, name))}
    years = [name for name in kinds if kinds[name] == "year"]
    year = next((name for name in free if part_in(table, name) == "year"), None)
    year = year or next(iter(years), None)
    if varying := {name: kind for name, kind in kinds.items() if table.sample(name).n_unique() > 1}:
        kinds = varying  # rather than the date of the download
    if year is not None:  # beside a year, 10-14 is an age band rather than a month
        kinds = {name: kind for name, kind in kinds.items() if kind != "short"}
    if candidates := [name for name in kinds if kinds[name] not in ("step", "year", "unknown")]:
        main = max(candidates, key=lambda name: _merit(table, name))
        if len(candidates) > 1:
            table.notes.append(f"Took the time from {main}; --time can choose another column.")
        if main != year:
            return (main, *_clock_columns(table, free, main))
    if year and (rest := _parts_of_year(table, [name for name in free if name != year])):
        return (year, *rest)
    return tuple((candidates or years or sorted(kinds, key=kinds.__getitem__))[:1])


def part_in(table: Table, name: str) -> str | None:
    """The part of the calendar that a column holds. "HR" at 72 and "mm" at 600 are amounts."""
    if (part := calendar_part(name)) is None:
        return None
    numbers = as_text(table.sample(name)).cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    if not ((numbers >= 0) & (numbers <= _HIGHEST[part])).all() or (numbers % 1).any():
        return None
    return None if part == "hour" and (numbers[numbers > 24] % 5).any() else part


def without_flags(texts: pl.Series) -> pl.Series:
    """Drop the footnote marks of 2023*, 2024e or 2024 (p)."""
    return texts.str.replace(r"^(\d{4}) ?(?:[*†¹²³]+|[(\[]\w+[)\]]|[a-zA-Z]|est\.?)$", "$1")


def kind_by_size(numbers: np.ndarray, name: str) -> str:
    low, high = np.sort(numbers)[[len(numbers) // 50, -1 - len(numbers) // 50]]
    if low >= 1500 and high <= 2200:
        return "year"
    long = high > 99_999 or calendar_part(name) == "quarter"
    if long and all(re.fullmatch(_DIGITS, f"{number:.0f}") for number in (low, high)):
        return "digits"
    if low >= 1e8:
        return "unix"
    return "serial" if low >= 10_000 and high <= 80_000 else "step"


def finest_rows(table: Table, names: tuple[str, ...]) -> Table:
    """Statistics offices list years and quarters among the months: keep the finest periods."""
    if len(names) > 2 or not is_text(table[names[-1]]):
        return table
    coarse = r"^(\d{4}|m13|q05|annual|year|total)$"
    if not dates.folded(table.sample(names[-1])).str.contains(coarse + r"|q ?[1-4]").any():
        return table
    coded = table.labels(names[-1])
    texts = dates.folded(without_flags(coded.levels))
    coarseness = np.where(texts.str.contains(coarse), 2, texts.str.contains(r"q ?0?[1-4]"))
    counts = np.bincount(coarseness[coded.codes], minlength=3)
    kept = coarseness[coded.codes] <= np.argmax(counts)
    clock = len(names) == 2 and part_in(table, names[0]) != "year"
    if kept.all() or clock:
        return table
    rows = counted(int((~kept).sum()), "row")
    example = coded.levels[int(coded.codes[np.argmin(kept)])]
    table.notes.append(f"Skipped {rows} for longer periods, such as {example}.")
    return table.filtered(kept)


def _kind(table: Table, name: str) -> str | None:
    """What sort of time a column holds, judging by its cells, name and place."""
    cells, leading = table.sample(name), name == table.names[0]
    if cells.dtype in (pl.Date, pl.Datetime):
        return None if cells.dt.year().max() == 1899 else "date"  # a spreadsheet's bare clock
    if len(table.names) == 1 or cells.is_empty():
        return None
    if dates.share_of_dates(cells) > 0.5:
        return _worded_kind(as_text(cells), is_time_name(name), leading)
    if not (leading or is_time_name(name)):
        return None
    texts = without_flags(as_text(table[name].head(2000).drop_nulls()))
    numbers = texts.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    if len(numbers) >= max(1, 0.9 * len(texts)):
        return _numeric_kind(table, name, numbers) if np.isfinite(numbers).all() else None
    if not is_only_time_name(name) or not texts.str.contains(r"\d").sum() > len(texts) / 2:
        return None
    if texts.str.contains(r"^\D{1,8}\d+$").all():
        return None if _starts_over(table, name) else "step"
    # Taking it for the time gets it refused by name, where passing over it would lose the dates.
    return None if texts.str.contains(r"^\d\d?:\d\d").all() else "unknown"


def _worded_kind(texts: pl.Series, named: bool, leading: bool) -> str | None:
    if texts.str.starts_with("1899-12-3").all():
        return None
    if named:
        return "date"
    if texts.str.contains(r"^\d\d?[-/]\d\d?$").sum() > len(texts) / 2:
        return "short" if leading else None
    unread = min(one.stamps.null_count() for one in dates.parse_dates(texts, DATE_ORDERS))
    return (
        "date"
        if unread < len(texts) / 2
        else "unknown"
        if leading and texts.is_unique().all()
        else None
    )


def _numeric_kind(table: Table, name: str, numbers: np.ndarray) -> str | None:
    kind, moves = kind_by_size(numbers, name), np.diff(numbers)
    moves = moves[moves != 0]
    usual = np.sort(moves)[len(moves) // 2] if len(moves) else 0
    steady = len(moves) > 1 and np.isclose(moves, usual, rtol=0.11).mean() > 0.7
    ordered = len(moves) > 1 and abs(np.sign(moves).mean()) > 0.8
    if is_only_time_name(name) and (squashed(name) != "t" or steady or ordered):
        if kind != "step":
            return kind
        cyclic = part_in(table, name) in ("weekday", "minute", "second") and name != table.names[0]
        spaced = len(np.unique(numbers)) > 0.5 * np.ptp(numbers) or steady or ordered
        whole = (numbers % 1 == 0).all()
        return "step" if whole and spaced and not cyclic and not _starts_over(table, name) else None
    named = is_time_name(name)
    if kind == "year":
        few = len(moves) < 2 < len(numbers) and (abs(usual) == 1 or is_counter_name(name))
        return kind if few or (steady and (named or abs(usual) in (1, 5, 10))) else None
    if kind == "digits":
        return kind if (ordered or steady) and (named or _are_dates(numbers)) else None
    if kind == "unix":
        unnamed = is_counter_name(name) or not table.named
        return kind if (named and (ordered or steady)) or (unnamed and steady) else None
    return kind if kind == "serial" and named and steady else None


def _are_dates(numbers: np.ndarray) -> bool:
    texts = pl.Series(numbers.astype(np.int64)).cast(pl.String)
    valid = texts.str.contains(r"^(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d([0-2]\d)?\d*)?$").all()
    return bool(valid and (numbers % 1 == 0).all())


def _starts_over(table: Table, name: str) -> bool:
    """Months 1 to 12 and then 1 again, with no year and no id: the rows are simply in order."""
    repeats = calendar_part(name) and table[name].n_unique() < 0.9 * len(table)
    return bool(repeats) and len(table.names) == 2


def _merit(table: Table, name: str) -> tuple[bool, bool, int]:
    variety = round(np.log2(table.sample(name).n_unique() + 1))
    return not table[name].has_nulls(), is_time_name(name), variety


def _is_period_of_year(table: Table, name: str) -> bool:
    cells = table.sample(name)
    if not is_text(cells) or cells.is_empty():
        return False
    texts = dates.folded(cells)
    if not (is_time_name(name) or texts.str.contains(r"^q|^\D+$").all()):
        return False  # M1, W2 and H3 are as often the names of series
    return texts.str.contains(_PERIOD_OF_YEAR).sum() > 0.7 * len(cells)


def _parts_of_year(table: Table, free: list[str]) -> list[str]:
    parts = {part_in(table, name): name for name in reversed(free)}
    month = parts.get("month") or next((n for n in free if _is_period_of_year(table, n)), None)
    if month and "day" in parts and _are_whole(table, parts["day"]):
        found = [month, parts["day"]]
    elif "ordinal" in parts:
        found = [parts["ordinal"]]
    else:
        period = parts.get("week") or month or parts.get("quarter")
        period = period or next((name for name in free if squashed(name) == "period"), None)
        return [period] if period else []
    return found + _clock_columns(table, free, found[-1])


def _clock_columns(table: Table, free: list[str], day: str) -> list[str]:
    """The time of day, where it has columns of its own."""
    cells = as_text(table.sample(day))
    if cells.str.contains(":").any() and not cells.str.contains(r"00:00(:00(\.0+)?)?$").all():
        return []
    others = [name for name in free if name != day and len(table.sample(name))]
    parts = {part_in(table, name): name for name in others}
    found = [name for name in others if is_clock(table, name)][:1]
    if not found and "hour" in parts:
        found = [parts[part] for part in CLOCK_PARTS if part in parts]
    if not found:  # 0030 for half past midnight, or the half-hours numbered 1 to 48
        found = [
            name for name in others if squashed(name) in ("time", "period", "settlementperiod")
        ]
        found = [name for name in found if _are_whole(table, name) and len(table.labels(name)) > 3]
        found = [
            name
            for name in found
            if len(table.labels(name)) < len(table) / len(table.labels(day)) * 2
        ][:1]
    return found if found and table[day].n_unique() < len(table) else []


def is_clock(table: Table, name: str) -> bool:
    if table[name].dtype.is_numeric():
        return False
    pattern = r"(?i)^(1899-12-3. )?\d\d?(:\d\d|\.\d\d\.\d\d$| ?[ap]m$)"
    cells = as_text(table.sample(name))
    return cells.str.contains(pattern).sum() > len(cells) / 2


def _are_whole(table: Table, name: str) -> bool:
    return bool(as_text(table.sample(name)).str.contains(r"^\d+$").all())
