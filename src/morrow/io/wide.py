"""Tables with periods across the top, turned into one row per value."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from morrow.io.dates import MONTH_NUMBERS, folded, look_like_dates, share_of_dates
from morrow.io.names import calendar_part, is_only_time_name
from morrow.io.numbers import share_of_numbers
from morrow.io.table import Table, as_text, distinct_names

_YEAR = r"^(?:x|y|yr|fy)? ?((?:1[89]|20)\d\d)(?:\.0| ?\[.*\]| ?\(\w\)| ?[a-z*])?$"
_NUMBERED = r"^([^\W\d]*[ _]?)(\d{1,6})$"


def lengthened(table: Table, least: int = 2) -> tuple[Table, str] | None:
    """The long table and the name of its column of values; None without `least` periods across."""
    if len(table.names) <= least or (found := _periods_across(table, least)) is None:
        return None
    role, labels = found
    across = [name for name, label in zip(table.names, labels, strict=True) if label is not None]
    # What follows the periods is totals and remarks, unless nothing comes before them.
    start = table.names.index(across[0])
    beside = table.names[:start] or [name for name in table.names if name not in set(across)]
    columns = table.frame.select(pl.nth([table.names.index(name) for name in across]))
    if len(set(columns.dtypes)) > 1:
        numeric = all(kind.is_numeric() for kind in columns.dtypes)
        columns = columns.cast(pl.Float64 if numeric else pl.String)
    rows, periods = np.divmod(np.arange(len(table) * len(across)), len(across))
    values = pl.concat(columns.get_columns(), rechunk=True).gather(periods * len(table) + rows)
    names = distinct_names([*beside, role, "value"])
    long = [
        *(table[name].gather(rows) for name in beside),
        labels.drop_nulls().gather(periods),
        values,
    ]
    frame = pl.DataFrame(dict(zip(names, long, strict=True)))
    return replace(table, frame=frame, lines=table.line_numbers(rows), named=True), names[-1]


def _periods_across(table: Table, least: int) -> tuple[str, pl.Series] | None:
    """What the headers count, and each one's label (null for the other columns)."""
    names = pl.Series(table.names)
    if names.str.contains(r"\d").sum() < least and len(names) < 7:
        return None
    lower = folded(names)
    parts = {calendar_part(name) for name in table.names[:20]}
    dated = any(_holds_dates(table, name) for name in table.names[:8])
    first = table.sample(table.names[0]).cast(pl.String)
    yearly = "year" in parts or first.str.contains(r"^(1[89]|20)\d\d$").all()
    periods = look_like_dates(names) | names.str.contains(r"^(19|20)\d\d[01]\d([0-3]\d)?$")
    months = lower.str.strip_chars(".").is_in(list(MONTH_NUMBERS))
    clocks = lower.str.contains(r"^(1899-12-3. )?\d\d?:\d\d")
    hours = lower.str.extract(r"^(?:h|he|hr|hour)[ _]?(\d\d?)$")
    years = lower.str.extract(_YEAR)
    options = [
        ("time", _where(names, clocks), dated),
        ("hour", hours, dated and hours.count() >= 23),
        ("month", _where(names, months), yearly),
        ("quarter", lower.str.extract(r"^((?:q|qtr|quarter) ?[1-4])$"), yearly),
        ("time", _where(names.str.replace(r"^X(\d)", "$1"), periods), True),
        ("year", years, not dated and years.count() >= lower.str.contains(r"^\d+$").sum() / 2),
    ]
    for role, labels, possible in options:
        if possible and labels.count() >= max(least, min(4, len(names) // 2)):
            return role, labels
    if dated or any(map(is_only_time_name, table.names[:8])):
        return None
    return _steps_across(table, lower, months)


def _holds_dates(table: Table, name: str) -> bool:
    """Age bands such as 10-14 do not count."""
    cells = table.sample(name)
    if share_of_dates(cells) <= 0.5:
        return False
    return is_only_time_name(name) or not as_text(cells).str.contains(r"^\d\d?-\d\d?$").any()


def _steps_across(
    table: Table, names: pl.Series, months: pl.Series
) -> tuple[str, pl.Series] | None:
    """A named series on each row, under headers such as d_1, d_2... or months without a year."""
    numbered = names.str.extract_groups(_NUMBERED).struct.unnest()
    word = numbered["1"][-1] or ""
    across = months if months.sum() >= 6 else (numbered["1"] == word).fill_null(False)
    if share_of_numbers(table.sample(table.names[0])) > 0.5:
        return None
    across = across.scatter(0, False)
    timely = is_only_time_name(re.sub(r"^(d|w|m)[ _]?$", "day", word))
    if across.sum() < (3 if timely else 6):
        return None
    return "step", _where(across.cum_sum(), across)


def _where(labels: pl.Series, wanted: pl.Series) -> pl.Series:
    return labels.clone().scatter((~wanted).arg_true(), None)
