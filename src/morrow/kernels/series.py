"""Small steps that several kernels take on one series."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel


@inner
def snap(value: float) -> float:
    """Round scaled data, so that an optimiser takes the same path whatever the data's units."""
    return np.rint(value * 2.0**30) / 2.0**30


@inner
def observed_span(values: Floats, start: int, stop: int) -> tuple[int, int]:
    """Narrow `start:stop` to run from the first to the last observed value."""
    while start < stop and math.isnan(values[start]):
        start += 1
    while start < stop and math.isnan(values[stop - 1]):
        stop -= 1
    return start, stop


@inner
def typical_step(y: Floats) -> float:
    """The mean absolute change between observations: a unit that makes noise about 1."""
    total, count, previous = 0.0, 0, y[0]
    for value in y[1:]:
        if not math.isnan(value):
            total, count, previous = total + abs(value - previous), count + 1, value
    return total / count if total > 0 else abs(y[0]) if y[0] != 0 else 1.0


@inner
def _bridge(y: Floats, phase: int, lag: int) -> None:
    """Fill the gaps among every `lag`-th point by straight lines, held flat at the ends."""
    previous = -1
    for t in range(phase, len(y), lag):
        if not math.isnan(y[t]):
            for gap in range(phase if previous < 0 else previous + lag, t, lag):
                share = 1.0 if previous < 0 else (gap - previous) / (t - previous)
                y[gap] = y[t] if previous < 0 else y[previous] + share * (y[t] - y[previous])
            previous = t
    for gap in range(previous + lag if previous >= 0 else len(y), len(y), lag):
        y[gap] = y[previous]


@kernel
def fill_gaps(first: int, stop: int, values: Floats, offsets: Ints, period: Ints) -> None:
    """Fill gaps between observations, in place, from the same place in neighbouring seasons."""
    for row in range(first, stop):
        start, end = observed_span(values, offsets[row], offsets[row + 1])
        for phase in range(min(period[row], end - start)):
            _bridge(values[start:end], phase, period[row])
        _bridge(values[start:end], 0, 1)
