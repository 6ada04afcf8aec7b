"""The dates of daily series, for patterns that follow the month and so have no fixed period."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Ints

PLACES = 31
FIRST_DAYS, LAST_DAYS = 3, 2  # counted in open days from the month's edge, not by date
_EPOCH = np.datetime64("1970-01-01")


@dataclass(frozen=True, eq=False)
class Days:
    week: int  # a bit for each open weekday, Monday's the lowest
    starts: Ints  # (series,): how many open days since 1970 come before the first point

    @classmethod
    def of(cls, weekdays: Ints, firsts: Ints) -> "Days":
        """`firsts` are the series' first dates, in days since 1970."""
        blank = cls(int(np.bitwise_or.reduce(1 << weekdays)), firsts)
        return replace(blank, starts=np.busday_count(_EPOCH, _EPOCH + firsts, blank._mask))

    def later(self, rows: Ints, steps: Ints) -> "Days":
        return replace(self, starts=self.starts[rows] + steps)

    def in_month(self, rows: Ints, steps: Ints) -> tuple[Ints, Ints]:
        """The month of these steps of these series, and their place in it, below `PLACES`."""
        counts = self.starts[rows] + steps
        low = counts.min(initial=counts.max(initial=0))
        every = np.arange(low, counts.max(initial=low) + 1)
        dates = np.busday_offset(_EPOCH, every, "forward", self._mask)
        months = dates.astype("datetime64[M]")
        first, following = (one.astype("datetime64[D]") for one in (months, months + 1))
        since = np.busday_count(first, dates, self._mask)
        left = np.busday_count(dates, following, self._mask)
        by_date = (dates - first).astype(np.int64).clip(FIRST_DAYS, PLACES - LAST_DAYS - 1)
        places = np.select([since < FIRST_DAYS, left <= LAST_DAYS], [since, PLACES - left], by_date)
        return months.astype(np.int64)[counts - low], places[counts - low]

    @property
    def _mask(self) -> list[int]:
        return [self.week >> day & 1 for day in range(7)]
