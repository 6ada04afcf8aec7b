"""Finding season lengths in data that has no calendar.

Each candidate length is scored by how much its seasonal means improve a trend-plus-AR(1)
description of the series, as a likelihood ratio with a penalty for each mean.
"""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel

RECENT_POINTS = 2000
LONGEST = 400
SIGNIFICANT = 4.0  # in standard deviations: strict, since hundreds of lengths are tried
SPLIT_ABOVE = 24  # a longer season may be a short one nested in a long one


@inner
def _unexplained(x: Floats, period: int, sums: Floats, counts: Floats) -> float:
    """The variance left by the seasonal means and an AR(1) term."""
    for phase in range(period):
        sums[phase], counts[phase] = 0.0, 0.0
    phase = 0
    for value in x:
        if not math.isnan(value):
            sums[phase] += value
            counts[phase] += 1.0
        phase = phase + 1 if phase + 1 < period else 0
    for phase in range(period):
        sums[phase] /= counts[phase]
    squares, products, previous, count, phase = 0.0, 0.0, 0.0, 0, 0
    for value in x:
        residual = 0.0
        if not math.isnan(value):
            residual = value - sums[phase]
            count += 1
        squares += residual * residual
        products += residual * previous
        previous = residual
        phase = phase + 1 if phase + 1 < period else 0
    return (squares - products * products / squares) / count if squares > 0 else 0.0


@inner
def _gain(variance: Floats, period: int, simpler: int, n: int, skew: float) -> float:
    """The penalised gain of `period` over `simpler`, or zero if chance could explain it."""
    extra, left = period - simpler, n - period - 3
    if left < 2:
        return 0.0
    f_ratio = (variance[simpler] / variance[period] - 1.0) * left / extra
    if not f_ratio > 1.0:
        return 0.0
    # Paulson's (1942) normal approximation to the F distribution.
    root, a, b = f_ratio ** (1 / 3), 2 / (9 * extra), 2 / (9 * left)
    # A few peaks, such as rare sales, line up by luck. The statistic is a sum over the pairs of
    # points in one place, so it is skewed too, which Cornish and Fisher's first term allows for.
    luck = skew**2 / math.sqrt(n * (n / period - 1) / 2) * (SIGNIFICANT**2 - 1) / 6
    luck *= min(variance[period] / variance[simpler] * n / left, 1.0)  # luck leaves stray peaks
    if ((1 - b) * root - (1 - a)) / math.sqrt(a + b * root * root) < SIGNIFICANT + luck:
        return 0.0
    return max(n * math.log(variance[simpler] / variance[period]) - 2.0 * extra * n / left, 1e-9)


@inner
def _best_multiple(variance: Floats, base: int, longest: int, n: int, skew: float) -> int:
    best, best_gain = 1, 0.0
    for period in range(2 * base, longest + 1, base):
        gain = _gain(variance, period, base, n, skew)
        if gain > best_gain:
            best, best_gain = period, gain
    return best


@inner
def _detrend(y: Floats, out: Floats) -> int:
    count, mean_t, mean_y, cross, spread = 0, 0.0, 0.0, 0.0, 0.0
    for t in range(len(y)):
        if not math.isnan(y[t]):
            count += 1
            step = t - mean_t
            mean_t += step / count
            mean_y += (y[t] - mean_y) / count
            cross += step * (y[t] - mean_y)
            spread += step * (t - mean_t)
    for t in range(len(y)):
        out[t] = y[t] - mean_y - cross / spread * (t - mean_t)
    return count


@inner
def _skewness(centred: Floats, size: float, n: int) -> float:
    squares, cubes = 0.0, 0.0
    for value in centred:
        if not math.isnan(value):
            squares += (value / size) ** 2
            cubes += (value / size) ** 3
    return cubes / squares * math.sqrt(n / squares) if squares > 0 else 0.0


@kernel
def find_seasons(first: int, stop: int, values: Floats, offsets: Ints, found: Ints) -> None:
    level, change = np.empty(RECENT_POINTS), np.empty(RECENT_POINTS)
    sums, counts, variance = np.empty(LONGEST), np.empty(LONGEST), np.empty(LONGEST + 1)
    for row in range(first, stop):
        y = values[max(offsets[row], offsets[row + 1] - RECENT_POINTS) : offsets[row + 1]]
        n = _detrend(y, level)
        longest = min(n // 2, LONGEST)
        if longest < 3:
            continue
        size = 0.0
        for t in range(1, len(y)):
            change[t] = y[t] - y[t - 1]
            if abs(y[t]) > size:
                size = abs(y[t])
        for period in range(1, longest + 1):
            of_levels = _unexplained(level[: len(y)], period, sums, counts)
            of_changes = _unexplained(change[1 : len(y)], period, sums, counts)
            least = of_changes if 0 < of_changes < of_levels else of_levels
            variance[period] = least + (1e-12 * size) ** 2  # rounding error is no pattern
        skew = _skewness(level[: len(y)], size, n)
        best = _best_multiple(variance, 1, longest, n, skew)
        for period in range(2, best // 2 + 1):  # a multiple of the season fits as well as it does
            as_good = best % period == 0 and _gain(variance, best, period, n, skew) == 0
            if as_good and _gain(variance, period, 1, n, skew) > 0:
                best = period
                break
        short = best
        if best > SPLIT_ABOVE:
            enough = 0.5 * _gain(variance, best, 1, n, skew)
            for period in range(3, best // 3 + 1):
                gain = _gain(variance, period, 1, n, skew) if best % period == 0 else 0.0
                if gain > enough:
                    short, enough = period, gain
        found[row, 0] = short
        if short > 1:
            found[row, 1] = (
                best if short < best else _best_multiple(variance, best, longest, n, skew)
            )
