"""Read the columns that tell the time."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import polars as pl

from morrow.core.arrays import Floats, Ints
from morrow.io import dates
from morrow.io.dates import Parsed
from morrow.io.grid import DAY, HOUR, MINUTE, SECOND, month_of, month_start, stamp_label
from morrow.io.layout import DATE_ORDERS
from morrow.io.names import calendar_part
from morrow.io.spacing import evenness
from morrow.io.table import Coded, Table, as_array, as_text, squashed
from morrow.io.text import listed, quoted
from morrow.io.time_columns import is_clock, kind_by_size, without_flags

_EXCEL_1970 = 25569
_RANGES = {"step": (-1e15, 1e15), "year": (1000, 2999), "unix": (0, 1e11), "serial": (0, 1e6)}
_YEAR_SPAN = r"^(\d{4})(?:[-/](?:\d\d|\d{4})|\.0)$"

_PREFIXES = {"quarter": "q", "week": "w", "ordinal": "d", "month": "m"}
_CLOCK_UNITS = {"hour": HOUR, "minute": MINUTE, "second": SECOND}


@dataclass(frozen=True, eq=False)
class Timeline:
    """Row i is at `stamps[codes[i]]`: microseconds on the local clock, or a step number."""

    stamps: Ints
    codes: np.ndarray
    dated: bool = True
    order: str | None = None
    freq: str | None = None
    zone: str | None = None
    offsets: Ints | None = None  # from UTC, for each stamp

    @cached_property
    def distinct(self) -> Ints:
        rising = (self.stamps[1:] > self.stamps[:-1]).all()
        return self.stamps if rising else pl.Series(self.stamps).unique().sort().to_numpy()

    @cached_property
    def ranks(self) -> np.ndarray:
        """For each row, how many distinct times come before its own."""
        if self.distinct is self.stamps:
            return self.codes
        return np.searchsorted(self.distinct, self.stamps).astype(np.int32)[self.codes]

    def row_at(self, stamp: int) -> int:
        return int(np.argmax((self.stamps == stamp)[self.codes]))


def read_timeline(
    table: Table, names: tuple[str, ...], order: str | None, zone: str | None
) -> Timeline:
    """`order` and `zone` are those that the user or a saved model asks for, if any."""
    clocks = [
        name for name in names[1:] if is_clock(table, name) or _counts_in_day(table, names, name)
    ]
    days = [name for name in names if name not in clocks]
    column = table[days[0]]
    if len(days) == 1 and column.dtype in (pl.Date, pl.Datetime):
        timeline = _from_temporal(table, column, zone)
    else:
        timeline = _from_text(table, days, order, zone)
    for name in clocks:
        timeline = _with_clock(table, timeline, name)
    return timeline


def _counts_in_day(table: Table, names: tuple[str, ...], name: str) -> bool:
    after_date = len(names) == 2 and "year" not in (calendar_part(names[0]), calendar_part(name))
    if after_date and (as_text(table.sample(names[0])).str.len_chars() <= 4).all():
        return False
    return after_date or calendar_part(name) in _CLOCK_UNITS


def _from_temporal(table: Table, column: pl.Series, wanted_zone: str | None) -> Timeline:
    if column.has_nulls():
        raise _unreadable(table, [column.name], column.is_null().arg_true()[0])
    rising = column.dtype == pl.Datetime and column.head(1000).n_unique() == 1000
    coded = Coded(column, np.arange(len(column), dtype=np.int32)) if rising else Coded.of(column)
    times, zone, offsets = coded.levels, getattr(column.dtype, "time_zone", None), None
    if zone:
        zone = wanted_zone or zone
        times = times.dt.convert_time_zone(zone)
        offsets = (times.dt.base_utc_offset() + times.dt.dst_offset()).dt.total_microseconds()
        times = times.dt.replace_time_zone(None)
    stamps = as_array(times.cast(pl.Datetime("us")).to_physical())
    return Timeline(
        stamps, coded.codes, zone=zone, offsets=None if offsets is None else offsets.to_numpy()
    )


def _from_text(table: Table, names: list[str], order: str | None, zone: str | None) -> Timeline:
    column = table[names[0]]
    varied = len(names) == 1 and column.dtype == pl.String and column.head(1000).n_unique() == 1000
    if varied and (stamps := dates.parse_iso(column)) is not None:
        return Timeline(stamps.to_numpy(), np.arange(len(column), dtype=np.int32))
    coded = reduce(lambda a, b: a.paired(b, " "), (_part(table, name, names) for name in names))
    texts = coded.levels
    if len(names) == 1 and (numbers := _as_numbers(table, names[0], coded)) is not None:
        if (kind := kind_by_size(numbers, names[0])) != "digits":
            return _from_numbers(table, names[0], numbers, coded, kind)
        texts = texts.str.replace(r"^(\d{4})([1-4])$", "$1 q$2").str.replace(r"^\d{7}$", "0$0")
    if "week" in squashed(names[0]):
        texts = texts.str.replace(r"^(\d{4})\W?(\d\d?)$", "$1 w$2")
    readings = dates.parse_dates(texts, (order,) if order else DATE_ORDERS)
    parsed = _most_even(table, names, coded, readings)
    timeline = Timeline(parsed.stamps.to_numpy(), coded.codes, True, parsed.order, parsed.freq)
    if len(names) == 2 and parsed.freq == "M":
        timeline = _in_calendar_years(table, timeline, names[0])
    if parsed.short_years:
        _check_years(table, timeline, texts[0])
    if parsed.offsets is None:
        return timeline
    return _with_offsets(table, timeline, parsed.offsets, zone)


def _as_numbers(table: Table, name: str, coded: Coded) -> np.ndarray | None:
    """The levels of a column that holds numbers, or counts such as "Week 12" and d_12."""
    texts = without_flags(coded.levels)
    if texts.str.contains(r"^0\d\.\d{4}$").any():  # a month and its year
        return None
    words = texts.str.replace(r"\d+$", "").unique()
    if len(words) == 1 and re.fullmatch(r"[^\W\d]+[ _]?", words[0]):
        if words[0].strip().lower() in ("fy", *dates.MONTH_NUMBERS):
            return None
        texts = texts.str.strip_prefix(words[0])
    numbers = texts.cast(pl.Float64, strict=False).to_numpy()
    if (wrong := ~np.isfinite(numbers)).sum() > len(texts) / 10:
        return None
    if wrong.any():
        raise _unreadable(table, [name], coded.first_row(wrong))
    return numbers


def _in_calendar_years(table: Table, timeline: Timeline, name: str) -> Timeline:
    """Where January follows December under one year's name, that year is a financial one."""
    months = month_of(timeline.stamps)
    moves = np.diff(months)
    if -11 not in moves or np.isin(moves, (1, -11, 13)).mean() < 0.9:
        return timeline
    if not table.labels(name).levels.str.contains(r"\d[-/]\d").any():
        raise table.error(
            f"January follows December within one {quoted(name)}, so it may name the start or the "
            "end of a financial year. Write it as 2024-25, or give calendar years.",
            timeline.row_at(timeline.stamps[np.argmax(moves == -11) + 1]),
        )
    opening = months[np.argmax(moves == 13) + 1 if 13 in moves else 0] % 12
    return replace(timeline, stamps=month_start(months + 12 * (months % 12 < opening)))


def _check_years(table: Table, timeline: Timeline, example: str) -> None:
    """ "05-Jan" and "06-Jan" look like years without a century, but are more likely days."""
    stamps, years = timeline.stamps, month_of(timeline.stamps) // 12 + 1970
    by_years = len(stamps) > 1 and np.median(abs(np.diff(stamps))) > 360 * DAY
    like_days = np.ptp(month_of(stamps) % 12) > 0 or years.min() == 2001
    if timeline.freq == "M" and by_years and like_days and (years % 100 <= 31).all():
        raise table.error(f"{quoted(example)} has no year. Write dates as 2024-12-31.", 0)
    table.notes.append(
        f"Read {quoted(example)}, which has no century, as {stamp_label(stamps[0])}."
    )


def _part(table: Table, name: str, names: list[str]) -> Coded:
    """One column of a date that is spread over several, marked so that it parses once joined."""
    coded = table.labels(name)
    if name == names[0]:
        coded = coded.filled_down()
        if len(names) > 1:
            return coded.relabelled(without_flags(coded.levels).str.replace(_YEAR_SPAN, "$1"))
    levels = without_flags(coded.levels.str.replace(r"^(\d+)\.0$", "$1"))
    if len(names) == 2 and name == names[1] and levels.str.contains(r"^\d+$").all():
        highest = levels.cast(pl.Int64, strict=False).to_numpy().max()
        by_count = "quarter" if highest <= 4 else "month" if highest <= 12 else "week"
        prefix = _PREFIXES.get(calendar_part(name) or by_count, "d")
        levels = ("" if prefix == "m" else prefix) + levels
    return coded.relabelled(levels)


def _from_numbers(table: Table, name: str, numbers: Floats, coded: Coded, kind: str) -> Timeline:
    if kind == "unix":  # in seconds, whichever unit it came in
        numbers = numbers / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.median(numbers))
    low, high = _RANGES[kind]
    whole = numbers % 1 == 0
    if (odd := (numbers < low) | (numbers > high) | (~whole & (kind == "step"))).any():
        raise _unreadable(table, [name], coded.first_row(odd))
    if kind == "step":
        return Timeline(numbers.astype(np.int64), coded.codes, dated=False)
    if kind == "year" and whole.all():
        return Timeline(month_start((numbers.astype(np.int64) - 1970) * 12), coded.codes, freq="Y")
    if kind == "year":
        months = _months_of_fractions(table, name, numbers, coded)
        return Timeline(month_start(months.astype(np.int64)), coded.codes)
    if kind == "unix":
        stamps = np.round(numbers * 1000).astype(np.int64) * 1000
    else:
        stamps = np.round((numbers - _EXCEL_1970) * (DAY / SECOND)).astype(np.int64) * SECOND
    meaning = "Unix time in UTC" if kind == "unix" else "spreadsheet dates"
    table.notes.append(f"Read {name} as {meaning}: {coded.levels[0]} is {stamp_label(stamps[0])}.")
    return Timeline(stamps, coded.codes)


def _months_of_fractions(table: Table, name: str, years: np.ndarray, coded: Coded) -> np.ndarray:
    """February as R writes it (1949.083), as its middle, as 1949.02; or 1949.2 for a quarter."""
    whole, fraction = np.divmod(years, 1)
    for months in (fraction * 12, fraction * 12 - 0.5, fraction * 100 - 1, (fraction * 10 - 1) * 3):
        if (
            np.allclose(months, months.round(), atol=0.07)
            and 0 <= months.round().min() <= months.max() < 11.5
        ):
            return (whole - 1970) * 12 + months.round()
    raise _unreadable(table, [name], coded.first_row(fraction != 0))


def _most_even(table: Table, names: list[str], coded: Coded, readings: list[Parsed]) -> Parsed:
    """Of day first, month first and year first, the reading that gives an even grid."""
    whole = [one for one in readings if not one.stamps.has_nulls()]
    if not whole:
        best = min(readings, key=lambda one: one.stamps.null_count())
        raise _unreadable(table, names, coded.first_row(best.stamps.is_null().to_numpy()))
    example = coded.levels[0]
    if len(whole) > 1 and re.match(r"\d+[/.]\d+[/.]|\d+\W[^\W\d]+\W\d", example):
        usual = [one for one in whole if one.order != "ymd"]
        whole = usual if max(evenness(one.stamps.to_numpy()) for one in usual) > 0.5 else whole
    if len(whole) == 1:
        return whole[0]
    scores = np.array([evenness(one.stamps.to_numpy()) for one in whole])
    close = [one for one, score in zip(whole, scores, strict=True) if score >= scores.max() / 1.5]
    if len(close) == 1 or (close[0].order == "dmy" and re.match(r"\d+\. ?\d+\.", example)):
        return close[0]
    level = (close[0].stamps != close[1].stamps).arg_true()[0]
    first, second = (stamp_label(one.stamps[level]) for one in close[:2])
    raise table.error(
        f"{quoted(coded.levels[level])} could be {first} or {second}, and the other dates do not "
        "settle it. Give --dayfirst or --monthfirst, or write dates as 2024-12-31.",
        coded.first_row(np.arange(len(coded)) == level),
    )


def _with_offsets(table: Table, timeline: Timeline, offsets: Ints, zone: str | None) -> Timeline:
    """Keep the local clock, which daily habits follow, unless only UTC gives an even grid."""
    instants = timeline.stamps - offsets
    if zone or not offsets.any():
        times = (
            pl.Series(instants).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone or "UTC")
        )
        local = times.dt.replace_time_zone(None).to_physical().to_numpy()
        return replace(timeline, stamps=local, zone=zone or "UTC", offsets=local - instants)
    table.notes.append("Times are on the local clock, without their offsets from UTC.")
    if np.ptp(offsets) and evenness(instants) > evenness(timeline.stamps) + 0.08:
        return replace(timeline, stamps=instants + offsets[np.argmax(instants)])
    return replace(timeline, offsets=offsets)


def _with_clock(table: Table, timeline: Timeline, name: str) -> Timeline:
    coded = table.labels(name)
    texts = dates.folded(coded.levels).str.replace(r"^(\d\d?)\.(\d\d)\.", "$1:$2:")
    texts = texts.str.replace(r"(:\d\d) ?- ?\d\d?:\d\d$", "$1")
    counts = texts.str.extract(r"^\D{0,5}(\d{1,4})$").cast(pl.Int64)
    if counts.has_nulls():
        clock = dates.parse_clocks(texts)[0]
    elif (counts > 100).any():  # 1330 for half past one
        clock = counts // 100 * HOUR + counts % 100 * MINUTE
    else:
        highest = int(counts.to_numpy().max())
        slot = HOUR if highest <= 25 else HOUR // 2 if highest <= 50 else HOUR // 4
        unit = _CLOCK_UNITS.get(calendar_part(name) or "", slot)
        clock = counts * unit
        if counts.min() == 1 and highest * unit == DAY:
            clock -= unit
            table.notes.append(f"Read {name} 1 as starting at midnight.")
    if (wrong := ~clock.is_between(0, DAY).fill_null(False)).any():
        raise _unreadable(table, [name], coded.first_row(wrong.to_numpy()))
    joined = Coded.of(pl.Series(timeline.stamps[timeline.codes] + clock.to_numpy()[coded.codes]))
    return replace(timeline, stamps=joined.levels.to_numpy(), codes=joined.codes, offsets=None)


def _unreadable(table: Table, names: list[str], row: int) -> Exception:
    text = " ".join(as_text(table[name][row : row + 1])[0] for name in names).strip()
    fault = f"{quoted(text)} is not a date or time like the others" if text else "the time is blank"
    mend = "Correct or remove the row, or choose another column with --time."
    return table.error(f"{fault} (in {listed(map(quoted, names))}). {mend}", row)
