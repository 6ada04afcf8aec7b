"""Seasonal-trend decomposition by loess (Cleveland, Cleveland, McRae and Terpenning 1990)."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import helper, inner, kernel
from morrow.kernels.series import observed_span

INNER_PASSES = 2


@inner
def _local_fit(y: Floats, weights: Floats, at: int, left: int, span: int, degree: int) -> float:
    """The tricube-weighted constant or line through the `span` points from `left`, at `at`."""
    n = len(y)
    right = min(left + span, n) - 1
    reach = float(max(at - left, right - at) + max(span - n, 0) // 2)
    total, first, second, level, cross = 0.0, 0.0, 0.0, 0.0, 0.0
    for t in range(left, right + 1):
        distance = abs(t - at) / reach
        closeness = max(1.0 - distance * distance * distance, 0.0)
        weight = weights[t] * closeness * closeness * closeness
        total += weight
        first += weight * (t - at)
        second += weight * (t - at) * (t - at)
        level += weight * y[t]
        cross += weight * (t - at) * y[t]
    if not total > 0:
        return y[min(max(at, 0), n - 1)]
    centre, level = first / total, level / total
    spread = second / total - centre * centre
    if degree == 0 or spread <= 1e-6 * min(n - 1, span) ** 2:
        return level
    return level - centre * (cross / total - centre * level) / spread


@inner
def _loess(y: Floats, weights: Floats, span: int, degree: int, out: Floats) -> None:
    """Smooth at every tenth of the span, as the paper advises, and join by straight lines."""
    n, jump, previous = len(y), (span + 9) // 10, 0
    for step in range(0, n - 1 + jump, jump):
        at = min(step, n - 1)
        left = max(min(at - span // 2, n - span), 0)
        out[at] = _local_fit(y, weights, at, left, span, degree)
        for t in range(previous + 1, at):
            out[t] = out[previous] + (out[at] - out[previous]) * (t - previous) / (at - previous)
        previous = at


@inner
def _moving_average(x: Floats, count: int, width: int) -> None:
    """In place: the first `count` entries become the means of `width` from there on."""
    total = 0.0
    for t in range(width - 1):
        total += x[t]
    for t in range(count):
        total += x[t + width - 1]
        leaving, x[t] = x[t], total / width
        total -= leaving


@helper
def stl(
    y: Floats, weights: Floats, period: int, span: int, degree: int, season: Floats, trend: Floats
) -> None:
    """Split `y`, of two seasons or more. `span` seasons are smoothed together, by `degree`."""
    n, longest = len(y), len(y) // period + 1
    cycle, adjusted, ones = np.empty(n + 2 * period), np.empty(n), np.empty(n)
    strand, strand_weights, smooth = np.empty(longest), np.empty(longest), np.empty(longest)
    trend_span = math.ceil(1.5 * period / (1 - 1.5 / span)) | 1
    for t in range(n):
        trend[t], ones[t] = 0.0, 1.0
    for _ in range(INNER_PASSES):
        for phase in range(period):
            count = (n - phase + period - 1) // period
            for k in range(count):
                t = phase + k * period
                strand[k], strand_weights[k] = y[t] - trend[t], weights[t]
            _loess(strand[:count], strand_weights, span, degree, smooth)
            for k in range(count):
                cycle[phase + (k + 1) * period] = season[phase + k * period] = smooth[k]
            for at in (-1, count):
                left = 0 if at < 0 else max(count - span, 0)
                beyond = _local_fit(strand[:count], strand_weights, at, left, span, degree)
                cycle[phase + (at + 1) * period] = beyond
        _moving_average(cycle, n + period + 1, period)
        _moving_average(cycle, n + 2, period)
        _moving_average(cycle, n, 3)
        _loess(cycle[:n], ones, (period + 1) | 1, 1, trend)
        for t in range(n):
            season[t] -= trend[t]
            adjusted[t] = y[t] - season[t]
        _loess(adjusted, weights, trend_span, 1, trend)


@kernel
def decompose(
    first: int,
    stop: int,
    values: Floats,
    weights: Floats,
    offsets: Ints,
    periods: Ints,
    spans: Ints,
    degree: int,
    seasons: Floats,
    trend: Floats,
) -> None:
    """STL for each season in turn (Bandara, Hyndman and Bergmeir 2021), skipping periods of 1.

    `seasons` is (periods, points) and starts at zero. Series have no gaps between observations.
    """
    for row in range(first, stop):
        start, end = observed_span(values, offsets[row], offsets[row + 1])
        rest, used = np.empty(end - start), 0
        for t in range(end - start):
            rest[t] = values[start + t] - values[start]
        for k in range(periods.shape[1]):
            used += periods[row, k] > 1
        for _ in range(min(used, 2)):
            for k in range(periods.shape[1]):
                if periods[row, k] > 1 and end - start >= 2 * periods[row, k]:
                    season = seasons[k, start:end]
                    for t in range(end - start):
                        rest[t] += season[t]
                    period, own = periods[row, k], trend[start:end]
                    stl(rest, weights[start:end], period, spans[k], degree, season, own)
                    for t in range(end - start):
                        rest[t] -= season[t]
        for t in range(start, end):
            trend[t] += values[start]
