"""Find the grid that a set of time stamps lies on."""

from dataclasses import replace

import numpy as np

from morrow.core.arrays import Ints
from morrow.io.grid import (
    BUSINESS_DAYS,
    DAY,
    HOUR,
    MINUTE,
    MONDAY,
    MONTH_END,
    SECOND,
    WEEK,
    Grid,
    day_of_month,
    month_of,
    weekday_of,
)

_ROUND_STRIDES = np.array(
    [1000, 10_000, 100_000]
    + [count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 3, 5, 10, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12)]
)
_ENOUGH = 50_000  # stamps to judge a spacing by


def infer_grid(stamps: Ints) -> Grid | None:
    """For sorted, distinct stamps; None if they are too few or not evenly spaced.

    A few strays do not change the answer: `Grid.holds` finds them afterwards.
    """
    if len(stamps) < 2:
        return None
    stamps = stamps[-_ENOUGH:]
    typical = np.median(np.diff(stamps))
    if typical < 20 * HOUR:
        return _within_days(stamps)
    return _by_months(stamps, typical) or _by_days(stamps)


def step_grid(numbers: Ints) -> Grid:
    stride = _stride(np.diff(numbers)) if len(numbers) > 1 else 1
    return Grid("step", stride, (commonest(numbers % stride) - 1) % stride + 1)


def evenness(stamps: Ints) -> float:
    """The share of their grid that the stamps fill: 1 without gaps, 0 without a grid."""
    stamps = np.unique(stamps)
    if (grid := infer_grid(stamps)) is None:
        return 0.0
    steps = grid.locate(stamps[grid.holds(stamps)])
    return len(np.unique(steps)) / (np.ptp(steps) + 1) * (1 if grid.slack is None else 0.9)


def commonest(values: Ints) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[np.argmax(counts)])


def _stride(jumps: Ints) -> int:
    """The usual jump if nearly all are multiples of it, else what all have in common."""
    usual = commonest(jumps)
    strays = (jumps % usual != 0).sum()
    return (
        usual
        if strays <= max(len(jumps) // 10, 2 * (len(jumps) > 8))
        else int(np.gcd.reduce(jumps))
    )


def _by_months(stamps: Ints, typical: float) -> Grid | None:
    if typical < 9 * DAY:
        return None
    jumps, days = np.diff(stamps // DAY), day_of_month(stamps)
    stamped = tuple(map(int, np.unique(days)))
    if typical < 27 * DAY:
        fortnightly = (jumps % 7 == 0).all() or len(set(jumps)) == 1
        twice = len(stamped) in (2, 3) and len(stamps) >= 2 * len(stamped) and not fortnightly
        return Grid("month", 1, 0, stamped) if twice and typical < 17 * DAY else None
    if len(stamped) > 1 and len(jumps) > 2 and (jumps % commonest(jumps) == 0).all():
        return None  # every 4 weeks, or every 30 days
    months = month_of(stamps)
    if (np.diff(months) == 0).mean() > 0.1:
        return None
    stride = _stride(np.diff(np.unique(months)).astype(np.int64))
    # Last trading days count as month ends, and first trading days as firsts.
    day = MONTH_END if np.median(days) > 27 and len(stamped) > 1 else commonest(days)
    if set(stamped) <= {commonest(days), MONTH_END} and commonest(days) in (28, 29, 30):
        day = commonest(days)
    grid = Grid("month", stride, commonest(months % stride), (day,))
    misses = abs(stamps - grid.stamps(grid.locate(stamps))) // DAY
    stray = 0 < (misses > 5).sum() <= max(1, len(stamps) // 10) < (misses == 0).sum()
    return grid if stray or not misses.any() else grid.loosened()


def _by_days(stamps: Ints) -> Grid | None:
    days = np.unique(stamps // DAY)
    if len(days) < max(2, 0.9 * len(stamps)):
        return None
    jumps = np.diff(days)
    stride, slack = _stride(jumps), None
    if commonest(jumps) == 7 and (jumps == 7).mean() > 0.5 and (jumps % 7).any():
        stride, slack = 7, 3 * DAY  # a weekly report that holidays move by a day or two
    clock = commonest(stamps % DAY)
    if (stamps % DAY != clock).any():
        clock, slack = 0, slack or 0
    anchor = MONDAY + commonest((days - MONDAY // DAY) % stride) * DAY + clock
    grid = Grid("clock", stride * DAY, anchor, slack=slack)
    if stride == 1:
        grid = replace(grid, slots=_open_days(days * DAY))
    return grid if (np.diff(grid.locate(stamps)) == 1).mean() >= 0.15 else None


def _open_days(stamps: Ints) -> tuple[int, ...]:
    """The days of the week in use, if the others are missing too often for chance."""
    seen = tuple(map(int, np.unique(weekday_of(stamps))))
    weeks = (stamps[-1] - stamps[0]) / WEEK
    if seen == BUSINESS_DAYS:
        return seen if weeks >= 1 else ()
    regular = weeks >= 3 and len(stamps) >= 0.75 * weeks * len(seen)
    return seen if regular and len(seen) < 7 else ()


def _within_days(stamps: Ints) -> Grid | None:
    jumps = np.diff(stamps)
    stride = _stride(jumps)
    grid = Grid("clock", stride, MONDAY + commonest((stamps - MONDAY) % stride))
    if (jumps == stride).mean() < 0.3 or not grid.holds(stamps).all():
        grid = _with_jitter(stamps) or grid
    steps = grid.locate(stamps)
    if (np.diff(steps) == 1).mean() < 0.3 or grid.holds(stamps).mean() < 0.5:
        return None
    return _with_opening_hours(grid, np.unique(steps))


def _with_jitter(stamps: Ints) -> Grid | None:
    """A logger that writes a little before or after each round time."""
    typical = np.median(np.diff(stamps))
    stride = int(_ROUND_STRIDES[np.argmin(abs(np.log(_ROUND_STRIDES / typical)))])
    # The mean angle finds the usual delay even when it straddles the round time.
    angle = np.angle(np.exp(2j * np.pi * (stamps % stride) / stride).mean())
    delay = round(angle / (2 * np.pi) * stride)
    misses = abs((stamps - delay + stride // 2) % stride - stride // 2)
    if misses.max() > stride / 4:
        return None
    return Grid("clock", stride, MONDAY, slack=stride // 2 - delay)


def _with_opening_hours(grid: Grid, steps: Ints) -> Grid:
    """Leave out the nights and weekdays on which nothing is ever recorded."""
    if DAY % grid.stride or grid.stride < MINUTE:
        return grid
    per_day = DAY // grid.stride
    days, hours = np.unique(steps // per_day), np.unique(steps % per_day)
    if len(days) < 3 or len(steps) < 0.7 * len(days) * len(hours):
        return grid
    weekdays = _open_days(days * DAY + MONDAY) or range(7)
    slots = tuple(day * per_day + int(hour) for day in weekdays for hour in hours)
    return replace(grid, slots=slots) if len(slots) < 7 * per_day else grid
