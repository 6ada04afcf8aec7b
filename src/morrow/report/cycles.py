"""Cutting a series into its days, weeks or years, to lay them over each other."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from morrow.io.grid import DAY
from morrow.report.series import Series

_START = datetime(2001, 1, 1)  # begins a day, a week and a year at once


@dataclass(frozen=True)
class Cycle:
    name: str
    steps: int
    part: str = "position"  # what its seasons are called
    every: str | None = None  # in Polars' notation; None for a cycle that the calendar lacks
    label: str = ""  # the format that names one cycle
    part_label: str = ""

    @classmethod
    def of(cls, series: Series, period: int) -> "Cycle":
        days = period * _days_a_step(series)
        if 360 < days < 370:
            quarters = series.grid.name == "quarterly"
            part, label = ("quarter", "Q%q") if quarters else ("month", "%b")
            return cls("year", period, part, "1y", "%Y", label)
        if 6.5 < days < 7.5:
            return cls("week", period, "weekday", "1w", "%-d %b %Y", "%a")
        if series.grid.subdaily and len(series.grid.periods or ()) > 1 and 0.65 < days < 1.45:
            return cls("day", period, "hour", "1d", "%-d %b %Y", "%H")
        return cls("cycle", period)

    @classmethod
    def longest(cls, series: Series, most_steps: float = np.inf) -> "Cycle | None":
        """The year where the data has more than one, else the longest season that repeats."""
        periods = set(series.periods)
        if 0 < (days := _days_a_step(series)) < 200:
            periods.add(round(365.25 / days))
        usable = [one for one in periods if one <= min(len(series) / 1.5, most_steps)]
        return cls.of(series, max(usable)) if usable else None

    def split(self, series: Series) -> pl.DataFrame:
        """For each point: the name of its `cycle`, its `place` in it, and its season's name."""
        if self.every is None:
            number, position = np.divmod(np.arange(len(series)), self.steps)
            frame = pl.DataFrame({"cycle": number + 1, "place": position + 1})
            return frame.with_columns(pl.col("cycle").cast(str), part=pl.col("place").cast(str))
        times = series.times().cast(pl.Datetime("us")) if not series.grid.zone else series.times()
        times = times.dt.replace_time_zone(None)
        starts = times.dt.truncate(self.every)
        # Leap years would otherwise shift their later months by a day.
        place = (times - starts) + pl.Series([_START])
        if self.name == "year":
            place = times.dt.replace(year=2000)
        cycle, part = starts.dt.to_string(self.label), times.dt.to_string(self.part_label)
        return pl.DataFrame({"cycle": cycle, "place": place, "part": part})


def _days_a_step(series: Series) -> float:
    """On average, closed days included; 0 without dates."""
    grid = series.grid
    steps = len(grid.slots) or 48
    return float(np.ptp(grid.stamps(np.array([0, steps])))) / steps / DAY if grid.dated else 0.0
