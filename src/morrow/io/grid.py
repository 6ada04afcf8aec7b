"""The calendar behind integer steps. Times are microseconds on the local clock since 1970."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from morrow.core.arrays import Bools, Ints
from morrow.core.errors import InputError
from morrow.io.text import quoted

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MONDAY = 4 * DAY  # the first Monday of 1970
MONTH_END = 31
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
BUSINESS_DAYS = (0, 1, 2, 3, 4)

_UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
_UNITS |= {"millisecond": 1000, "microsecond": 1}
_MONTH_NAMES = {1: "monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"}
_CLOCK_NAMES = {WEEK: "weekly", DAY: "daily", HOUR: "hourly", HOUR // 2: "half-hourly"}
_FREQUENCIES = {
    r"[ya][se]?|year(s|ly)?|annual(ly)?": ("month", 12),
    r"half-?yearly": ("month", 6),
    r"q[se]?|quarter(s|ly)?": ("month", 3),
    r"m[seo]?|month(s|ly)?": ("month", 1),
    r"w(-(mon|tue|wed|thu|fri|sat|sun))?|week(s|ly)?": ("clock", WEEK),
    r"d|days?|daily": ("clock", DAY),
    r"h|hour(s|ly)?": ("clock", HOUR),
    r"half-?hourly": ("clock", HOUR // 2),
    r"t|mins?|minute(s|ly)?": ("clock", MINUTE),
    r"s|secs?|seconds?": ("clock", SECOND),
}


@dataclass(frozen=True)
class Grid:
    """Numbers the periods of a calendar, so that every file on it gets the same step numbers."""

    unit: str = "step"  # what stride and anchor count: "step", "month" or "clock" (microseconds)
    stride: int = 1
    anchor: int = 1  # where step 0 lies
    days: tuple[int, ...] = (1,)  # month grids: the days of the month that are stamped
    slots: tuple[int, ...] = ()  # clock grids: which strides of a week are open; () for all
    slack: int | None = None  # how early a stamp may come for its period; None: stamps are exact
    zone: str | None = None

    @classmethod
    def named(cls, freq: str) -> "Grid":
        """The grid for --freq. Its periods begin at midnight, on Mondays or on the first."""
        text = freq.strip().lower().removeprefix("every ")
        if re.fullmatch(r"b|business([- ]?(days?|daily))?|weekdays?", text):
            return cls("clock", DAY, MONDAY, slots=BUSINESS_DAYS, slack=0)
        digits, word = re.findall(r"^([1-9]\d{0,3})? ?(.*)", text)[0]
        # "15m" means minutes to some and months to others.
        unclear = digits and word == "m" and "M" not in freq
        for pattern, (unit, stride) in _FREQUENCIES.items():
            if unclear or not re.fullmatch(pattern, word):
                continue
            stride *= int(digits or 1)
            if unit == "month":
                days = (MONTH_END,) if word in ("me", "qe", "ye") else (1,)
                return cls(unit, stride, stride - 1 if days != (1,) else 0, days, slack=0)
            if word.startswith("w-"):  # as in pandas: the week that ends on that day
                return cls(unit, stride, MONDAY + WEEKDAYS.index(word[2:]) * DAY, slack=6 * DAY)
            return cls(unit, stride, MONDAY, slack=0)
        raise InputError(
            f"--freq {quoted(freq)} is not a frequency. Use yearly, quarterly, monthly, weekly, "
            "daily, business, hourly, or a multiple such as 15min, 6h or 2w."
        )

    @property
    def dated(self) -> bool:
        return self.unit != "step"

    @property
    def daily(self) -> bool:
        return self.unit == "clock" and self.stride == DAY

    @property
    def subdaily(self) -> bool:
        return self.unit == "clock" and self.stride < DAY

    @property
    def name(self) -> str:
        if not self.dated:
            return "steps"
        if self.unit == "month":
            if len(self.days) > 1:
                return "twice-monthly" if len(self.days) == 2 else "thrice-monthly"
            every = f"{self.stride} months" if self.stride % 12 else f"{self.stride // 12} years"
            return _MONTH_NAMES.get(self.stride, f"every {every}")
        if self.slots and self.stride == DAY:
            return "business-daily"
        word, size = next(unit for unit in _UNITS.items() if self.stride % unit[1] == 0)
        every = f"every {word}" if self.stride == size else f"every {self.stride // size} {word}s"
        return _CLOCK_NAMES.get(self.stride, every)

    @property
    def periods(self) -> tuple[int, ...] | None:
        """The calendar's season lengths, shortest first."""
        if not self.dated:
            return None
        if self.unit == "month":
            lengths = [12 * len(self.days) / self.stride]
        elif self.stride > DAY:
            lengths = [round(365.25 * DAY / self.stride)] if self.stride <= 4 * WEEK else []
        else:
            week = len(self.slots) or WEEK / self.stride
            open_days = len({self._slot_time(slot) // DAY for slot in self.slots}) or 7
            lengths = [week / open_days, week] if self.subdaily else [week, round(week * 365 / 7)]
        return tuple(sorted({int(length) for length in lengths if length > 1 and length % 1 == 0}))

    @property
    def default_horizon(self) -> int:
        if self.unit == "month":
            return {1: 12 * len(self.days), 3: 8}.get(self.stride, 6)
        if self.subdaily:
            day = (self.periods or (24,))[0]
            return 2 * day if day <= 24 else day if day <= 288 else 60
        if self.daily:
            return 2 * (len(self.slots) or 7)
        return 13 if self.dated else 10

    def times(self, steps: Ints) -> pl.Series:
        """Dates, datetimes or step numbers, as they are shown to the user."""
        steps = np.asarray(steps, dtype=np.int64).ravel()
        if len(steps) > 1000 and np.ptp(steps) < len(steps) // 2:
            low = steps.min()
            return self.times(np.arange(low, steps.max() + 1)).gather(steps - low)
        stamps = pl.Series("time", self.stamps(steps))
        if not self.dated:
            return stamps
        whole_days = self.unit == "month" or self.stride % DAY == self.anchor % DAY == 0
        if whole_days and self.zone is None:
            return (stamps // DAY).cast(pl.Date)
        clock = stamps.cast(pl.Datetime("us"))
        return clock if self.zone is None else _in_zone(clock, self.zone)

    def lived(self, first: int, count: int) -> tuple[Ints, pl.Series]:
        """The times that really pass in a run of steps, at most `count`, and their places in it.

        In a time zone, the hour that spring skips has none and the one that autumn repeats has two.
        """
        places = np.arange(count)
        if not (self.zone and self.subdaily and self.stride <= HOUR):
            return places, self.times(first + places)
        clock = pl.Series("time", self.stamps(first + places)).cast(pl.Datetime("us"))
        in_zone = partial(clock.dt.replace_time_zone, self.zone, non_existent="null")
        times = pl.concat([in_zone(ambiguous="earliest"), in_zone(ambiguous="latest")])
        both = pl.DataFrame({"place": np.tile(places, 2), "time": times})
        real = both.drop_nulls().unique().sort("time").head(count)
        return real["place"].to_numpy(), real["time"]

    def label(self, step: int) -> str:
        """One step, for a message."""
        if not self.dated:
            return f"step {self.times(np.array([step]))[0]}"
        return stamp_label(self.stamps(np.array([step]))[0])

    def stamps(self, steps: Ints) -> Ints:
        steps = steps.astype(np.int64, copy=False)
        if self.unit == "month":
            cycles, index = np.divmod(steps, len(self.days))
            months = cycles * self.stride + self.anchor
            stamped = month_start(months) + (np.array(self.days)[index] - 1) * DAY
            return np.minimum(stamped, month_start(months + 1) - DAY)
        if self.slots:
            weeks, index = np.divmod(steps, len(self.slots))
            return weeks * WEEK + np.array(self.slots)[index] * self.stride + self.anchor
        return steps * self.stride + self.anchor

    def locate(self, stamps: Ints) -> Ints:
        """The step whose period holds each stamp."""
        if self.unit == "month":
            months = month_of(stamps)
            # A quarter stamped in its last month takes in the two months before.
            early = self.anchor if self.slack is not None else 0
            cycles = (months - self.anchor + early) // self.stride
            index = np.searchsorted(self.days[1:], day_of_month(stamps), side="right")
            return cycles * len(self.days) + index
        strides = (stamps + ((self.slack or 0) - self.anchor)) // self.stride
        if not self.slots:
            return strides
        weeks, slot = np.divmod(strides, WEEK // self.stride)
        return weeks * len(self.slots) + np.searchsorted(self.slots, slot, side="right") - 1

    def holds(self, stamps: Ints, steps: Ints | None = None) -> Bools:
        """Whether each stamp is one that this grid expects; `steps` saves locating them."""
        expected = self.stamps(self.locate(stamps) if steps is None else steps)
        if self.slack is None:
            return expected == (stamps - stamps % DAY if self.unit == "month" else stamps)
        if self.slots:
            return stamps + self.slack - expected < self.stride
        return np.ones(len(stamps), dtype=bool)

    def loosened(self) -> "Grid":
        return replace(self, slack=self.slack or 0)

    def _slot_time(self, slot: int) -> int:
        return self.anchor - MONDAY + slot * self.stride


def month_of(stamps: Ints) -> Ints:
    """Months since January 1970."""
    return stamps.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def month_start(months: Ints) -> Ints:
    return months.astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)


def day_of_month(stamps: Ints) -> Ints:
    """From 1, with every month's last day as `MONTH_END`."""
    months = month_of(stamps)
    days = (stamps - month_start(months)) // DAY + 1
    return np.where(month_of(stamps + DAY) > months, MONTH_END, days)


def weekday_of(stamps: Ints) -> Ints:
    return (stamps - MONDAY) // DAY % 7


def stamp_label(stamp: int) -> str:
    text = np.datetime_as_string(np.datetime64(int(stamp), "us"), unit="auto")
    return str(text).replace("T", " ")


def _in_zone(clock: pl.Series, zone: str) -> pl.Series:
    """A time that the clocks skip is shown as the hour after it."""
    on_time, later = (
        times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for times in (clock, clock.dt.offset_by("1h"))
    )
    return on_time.fill_null(later)
