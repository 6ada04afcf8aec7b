"""Find the columns that tell the time, and read them."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.io import dates
from morrow.io.dates import Parsed
from morrow.io.grid import DAY, HOUR, MINUTE, SECOND, month_start, stamp_label
from morrow.io.layout import DATE_ORDERS
from morrow.io.names import calendar_part, is_counter_name, is_only_time_name, is_time_name
from morrow.io.numbers import share_of_numbers
from morrow.io.spacing import evenness
from morrow.io.table import Coded, Table, as_array, as_text, squashed
from morrow.io.text import listed, quoted

_EXCEL_1970 = 25569
_PERIOD_OF_YEAR = rf"^({'|'.join(dates.MONTH_NUMBERS)})\.?$|^([qmwh]|kw|qtr|quarter|week) ?\d\d?$"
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


def find_time_columns(table: Table, free: list[str]) -> tuple[str, ...]:
    """A date, perhaps with a clock beside it; else a year and its parts; else a count."""
    parts = {calendar_part(name): name for name in reversed(free)}
    worded = [name for name in free if dates.share_of_dates(table.sample(name)) > 0.5]
    numbered = [name for name in free if name not in worded and _numeric_kind(table, name, free)]
    dated = [name for name in numbered if _numeric_kind(table, name, free) not in ("step", "year")]
    years = [name for name in numbered if _numeric_kind(table, name, free) == "year"]
    year = parts.get("year") or next(iter(years), None)
    if candidates := worded or dated:
        main = max(candidates, key=lambda name: _merit_as_time(table, name))
        if len(candidates) > 1:
            table.notes.append(f"Took the time from {main}; --time can choose another column.")
        if not (year and year != main and _is_period_of_year(table, main)):
            return (main, *_clock_columns(table, free, main))
    if year and (rest := _parts_of_year(table, [name for name in free if name != year])):
        return (year, *rest)
    return tuple((years or numbered)[:1])


def _merit_as_time(table: Table, name: str) -> tuple[bool, bool, bool, int]:
    cells = table.sample(name)
    full = not table[name].has_nulls()
    return cells.n_unique() > 1, full, is_time_name(name), round(np.log2(cells.n_unique()))


def _is_period_of_year(table: Table, name: str) -> bool:
    cells = table.sample(name)
    if cells.dtype.is_numeric() or cells.dtype.is_temporal() or cells.is_empty():
        return False
    return dates.folded(cells).str.contains(_PERIOD_OF_YEAR).sum() > 0.7 * len(cells)


def _parts_of_year(table: Table, free: list[str]) -> list[str]:
    parts = {calendar_part(name): name for name in reversed(free)}
    month = parts.get("month") or next((n for n in free if _is_period_of_year(table, n)), None)
    if month and "day" in parts and share_of_numbers(table.sample(parts["day"])) > 0.5:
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
    if cells.str.contains(r":").any() and not cells.str.contains(r"00:00(:00(\.0+)?)?$").all():
        return []
    for name in free:
        if name != day and not table[name].dtype.is_numeric():
            cells = as_text(table.sample(name))
            clocks = cells.str.contains(r"(?i)^(1899-12-3. )?\d\d?(:\d\d|\.\d\d\.\d\d| ?[ap]m$)")
            if clocks.sum() > len(cells) / 2 and table[day].n_unique() < len(table):
                return [name]
    parts = {calendar_part(name): name for name in free if name != day}
    if "hour" not in parts:
        return []
    return [parts[part] for part in _CLOCK_UNITS if part in parts and _is_whole(table, parts[part])]


def _is_whole(table: Table, name: str) -> bool:
    cells = as_text(table.sample(name))
    return bool(cells.str.contains(r"^\D{0,5}\d+$").all()) and cells.n_unique() <= 60


def _numeric_kind(table: Table, name: str, free: list[str]) -> str | None:
    """What sort of time a column of numbers holds, judging by its name, place and spacing."""
    leading = name == free[0] and len(table.names) > 1
    if not (is_time_name(name) or leading) or len(table.names) == 1:
        return None
    texts = as_text(table[name].drop_nulls().head(2000))
    if is_only_time_name(name) and len(texts) and texts.str.contains(r"^\D{1,8}\d+$").all():
        return "step" if calendar_part(name) != "quarter" else None
    numbers = texts.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    if len(numbers) < max(1, 0.9 * len(texts)) or not np.isfinite(numbers).all():
        return None
    kind, jumps = _kind_by_size(numbers, name), np.diff(np.unique(numbers))
    even = len(jumps) > 1 and np.isclose(jumps, np.median(jumps), rtol=0.05).mean() > 0.7
    if kind == "step":
        cyclic = calendar_part(name) in ("weekday", "minute", "second") and not leading
        named = is_only_time_name(name) and not cyclic
        return "step" if named and even and (numbers % 1 == 0).all() else None
    ordered = len(jumps) > 1 and abs(np.sign(np.diff(numbers)).mean()) > 0.9
    if is_only_time_name(name) or (is_time_name(name) and kind in ("digits", "unix")):
        return kind
    counter = is_counter_name(name) or not table.named
    if kind == "year":
        return kind if even and (is_time_name(name) or np.median(jumps) == 1) else None
    if kind == "serial":
        return kind if is_time_name(name) and ordered else None
    return kind if even and (counter or (kind == "digits" and ordered)) else None


def _kind_by_size(numbers: np.ndarray, name: str) -> str:
    low, high = np.quantile(numbers, [0.02, 0.98], method="nearest")
    if low >= 1500 and high <= 2200:
        return "year"
    shape = r"(1[89]|20)\d\d([0-5]\d|[01]\d[0-3]\d([0-2]\d([0-5]\d){0,2})?|[1-4])"
    long = high > 99_999 or calendar_part(name) == "quarter"
    if long and all(re.fullmatch(shape, f"{number:.0f}") for number in (low, high)):
        return "digits"
    if low >= 1e8:
        return "unix"
    return "serial" if low >= 10_000 and high <= 80_000 and not is_counter_name(name) else "step"


def read_timeline(
    table: Table, names: tuple[str, ...], order: str | None, zone: str | None
) -> Timeline:
    """`order` and `zone` are those that the user or a saved model asks for, if any."""
    clocks = [name for name in names[1:] if _tells_clock(table, name)]
    days = [name for name in names if name not in clocks]
    column = table[days[0]]
    if len(days) == 1 and column.dtype in (pl.Date, pl.Datetime):
        timeline = _from_temporal(table, column, zone)
    else:
        timeline = _from_text(table, days, order, zone)
    for name in clocks:
        timeline = _with_clock(table, timeline, name)
    return timeline


def _tells_clock(table: Table, name: str) -> bool:
    clocks = as_text(table.sample(name)).str.contains(r"(?i):|\d ?[ap]m$|\.\d\d\.")
    return calendar_part(name) in _CLOCK_UNITS or bool(clocks.any())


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
    if len(names) == 1:
        texts = (
            texts.str.replace(r"^(?:[^\d\W]{1,7}[ _]?)(\d{1,3})$", "$1")
            if _is_count(texts)
            else texts
        )
        numbers = texts.cast(pl.Float64, strict=False)
        if numbers.null_count() <= len(texts) / 10 and not texts.str.contains(r"^0\d\.\d{4}").any():
            if (wrong := ~numbers.is_finite().fill_null(False)).any():
                raise _unreadable(table, names, coded.first_row(wrong.to_numpy()))
            kind = _kind_by_size(numbers.to_numpy(), names[0])
            if kind != "digits":
                return _from_numbers(table, names[0], numbers.to_numpy(), coded, kind)
            texts = _digits_spelled(texts, names[0])
    readings = dates.parse_dates(texts, (order,) if order else DATE_ORDERS)
    parsed = _most_even(table, names, coded, readings)
    if parsed.short_years:
        first = stamp_label(parsed.stamps[0])
        table.notes.append(f"Read {quoted(texts[0])}, which has no century, as {first}.")
    timeline = Timeline(parsed.stamps.to_numpy(), coded.codes, True, parsed.order, parsed.freq)
    return (
        timeline if parsed.offsets is None else _with_offsets(table, timeline, parsed.offsets, zone)
    )


def _is_count(texts: pl.Series) -> bool:
    """Labels such as "Week 12" or d_12, all with the same word."""
    words = texts.str.replace(r"\d+$", "").unique()
    return len(words) == 1 and words[0].strip(" _-").lower() not in ("", "fy", *dates.MONTH_NUMBERS)


def _part(table: Table, name: str, names: list[str]) -> Coded:
    """One column of a date that is spread over several, marked so that it parses once joined."""
    coded = table.labels(name)
    if name == names[0]:
        coded = coded.filled_down()
    levels = coded.levels.str.replace(r"^(\d+)\.0$", "$1")
    if len(names) == 2 and name == names[1] and levels.str.contains(r"^\d+$").all():
        highest = levels.cast(pl.Int64, strict=False).to_numpy().max()
        by_count = "quarter" if highest <= 4 else "month" if highest <= 12 else "week"
        prefix = _PREFIXES.get(calendar_part(name) or by_count, "d")
        levels = ("" if prefix == "m" else prefix) + levels
    return coded.relabelled(levels)


def _digits_spelled(texts: pl.Series, name: str) -> pl.Series:
    """202413 can only be a week, and 20241 a quarter."""
    weeks = texts.str.contains(r"^\d{4}(1[3-9]|[2-5]\d)$").sum() > len(texts) / 10
    if weeks or "week" in squashed(name):
        texts = texts.str.replace(r"^(\d{4})(\d\d)$", "$1 w$2")
    return texts.str.replace(r"^(\d{4})([1-4])$", "$1 q$2")


def _from_numbers(
    table: Table, name: str, numbers: np.ndarray, coded: Coded, kind: str
) -> Timeline:
    whole = numbers % 1 == 0
    if kind == "year":
        months = (numbers - 1970) * 12
        if not whole.all():  # as R writes them: 1949.083 is February
            months = _months_of_fractions(table, name, numbers, coded)
        odd = (numbers < 1000) | (numbers > 2999)
        if odd.any():
            raise _unreadable(table, [name], coded.first_row(odd))
        return Timeline(
            month_start(months.astype(np.int64)), coded.codes, freq="Y" if whole.all() else None
        )
    if kind == "unix":
        per_second = 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.median(numbers))
        stamps = np.round(numbers / per_second * 1000).astype(np.int64) * 1000
        table.notes.append(f"Read {name} as Unix time, in UTC.")
        return Timeline(stamps, coded.codes)
    if kind == "serial":
        stamps = np.round((numbers - _EXCEL_1970) * (DAY / SECOND)).astype(np.int64) * SECOND
        table.notes.append(
            f"Read {name} as spreadsheet dates: {numbers[0]:g} is {stamp_label(stamps[0])}."
        )
        return Timeline(stamps, coded.codes)
    if not whole.all():
        raise _unreadable(table, [name], coded.first_row(~whole))
    return Timeline(numbers.astype(np.int64), coded.codes, dated=False)


def _months_of_fractions(table: Table, name: str, years: np.ndarray, coded: Coded) -> np.ndarray:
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
    elif (counts >= 100).any():  # 1330 for half past one
        clock = counts // 100 * HOUR + counts % 100 * MINUTE
    else:
        clock = counts * _CLOCK_UNITS.get(calendar_part(name) or "", HOUR)
        if calendar_part(name) == "hour" and (counts.min(), counts.max()) == (1, 24):
            clock -= HOUR
            table.notes.append(f"Read {name} 1 to 24 as the hours that start at 00:00 to 23:00.")
    if (wrong := ~clock.is_between(0, DAY).fill_null(False)).any():
        raise _unreadable(table, [name], coded.first_row(wrong.to_numpy()))
    joined = Coded.of(pl.Series(timeline.stamps[timeline.codes] + clock.to_numpy()[coded.codes]))
    return replace(timeline, stamps=joined.levels.to_numpy(), codes=joined.codes, offsets=None)


def _unreadable(table: Table, names: list[str], row: int) -> Exception:
    text = " ".join(as_text(table[name][row : row + 1])[0] for name in names).strip()
    fault = f"{quoted(text)} is not a date or time like the others" if text else "the time is blank"
    mend = "Correct or remove the row, or choose another column with --time."
    return table.error(f"{fault} (in {listed(map(quoted, names))}). {mend}", row)
