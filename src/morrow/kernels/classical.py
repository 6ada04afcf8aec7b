"""Seasonal indices by classical decomposition."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel
from morrow.kernels.series import observed_span


@kernel
def seasonal_indices(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    period: Ints,
    as_ratio: Ints,
    indices: Floats,
    noise: Floats,
) -> None:
    """Average each place's distance from (or ratio to) the centred moving average.

    Place 0 is the first observation; `noise` is the sampling variance of an index. Series have no
    gaps between observations. Those shorter than two seasons are skipped.
    """
    for row in range(first, stop):
        start, end = observed_span(values, offsets[row], offsets[row + 1])
        y, m, index = values[start:end], period[row], indices[row]
        if m < 2 or len(y) < 2 * m:
            continue
        counts, half, squares, window = np.empty(m), m // 2, 0.0, 0.0
        for place in range(m):
            index[place], counts[place] = 0.0, 0.0
        for t in range(2 * half):
            window += y[t] - y[0]
        for t in range(half, len(y) - half):
            leaving, entering = y[t - half] - y[0], y[t + half] - y[0]
            window += entering
            trend = y[0] + (window - (0.5 * (leaving + entering) if m % 2 == 0 else 0.0)) / m
            window -= leaving
            departure = y[t] / trend if as_ratio[row] else y[t] - trend
            if math.isfinite(departure):
                index[t % m] += departure
                counts[t % m] += 1
                squares += departure * departure
        total, count = 0.0, 0.0
        for place in range(m):
            squares -= index[place] ** 2 / counts[place]
            index[place] /= counts[place]
            total, count = total + index[place], count + counts[place]
        for place in range(m):
            index[place] = index[place] * m / total if as_ratio[row] else index[place] - total / m
        variance = max(squares, 0.0) / (count - m)
        if count < 2 * m:  # most places have one departure, which says nothing of their noise
            variance = _noise_from_changes(y, m, as_ratio[row])
        noise[row] = variance * m / count


@inner
def _noise_from_changes(y: Floats, period: int, as_ratio: int) -> float:
    """Steps in the change over a season are free of trend and season, and hold four noises."""
    squares, previous = 0.0, 0.0
    for t in range(period, len(y)):
        change = math.log(y[t] / y[t - period]) if as_ratio else y[t] - y[t - period]
        squares += (change - previous) ** 2 if t > period else 0.0
        previous = change
    return squares / (4 * (len(y) - period - 1))


@kernel
def season_test(
    first: int, stop: int, values: Floats, offsets: Ints, period: Ints, scores: Floats
) -> None:
    """The autocorrelation at the period, over its standard error by Bartlett's formula."""
    for row in range(first, stop):
        y = values[offsets[row] : offsets[row + 1]]  # centred, with zeros in the gaps
        variance, spread = 0.0, 1.0
        for lag in range(period[row] + 1):
            products = 0.0
            for t in range(lag, len(y)):
                products += y[t] * y[t - lag]
            if lag == 0:
                variance = products
            elif lag < period[row]:
                spread += 2 * (products / variance) ** 2
            else:
                scores[row] = products / variance / math.sqrt(spread)
