"""Splitting series into trend, seasons and remainder, and testing what differencing they need."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, ratio
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes
from morrow.core.threads import for_each_row
from morrow.kernels.classical import seasonal_indices
from morrow.kernels.kpss import kpss
from morrow.kernels.series import fill_gaps
from morrow.kernels.stl import decompose

KPSS_CRITICAL = 0.463  # at 5%
STRONG_SEASON = 0.64  # above this strength a season is differenced (Wang, Smith and Hyndman 2006)


@dataclass(frozen=True, eq=False)
class Components:
    """One entry per point of the panel. The remainder is NaN in gaps."""

    trend: Floats
    seasons: Floats  # (periods, points); zero for a period that is 1, or not seen twice
    remainder: Floats


def without_gaps(panel: Panel, period: Ints) -> Panel:
    """Fill the gaps between observations, for methods that cannot skip them."""
    if not np.isnan(panel.values).any():
        return panel
    values = panel.values.copy()
    for_each_row(fill_gaps, panel.lengths * 5e-9, values, panel.offsets, period)
    return panel.with_values(values)


def stl(
    panel: Panel,
    periods: Ints,
    spans: tuple[int, ...] | None = None,
    degree: int = 0,
    weights: Floats | None = None,
) -> Components:
    """STL by `periods`, (series, seasons). Each season is smoothed over `spans` of its cycles."""
    count, points = periods.shape[1], len(panel.values)
    widths = np.array(spans or 11 + 4 * np.arange(count), dtype=np.int64)
    seasons, trend = np.zeros((count, points)), np.zeros(points)
    filled = without_gaps(panel, periods[:, 0]).values
    data = (filled, np.ones(points) if weights is None else weights, panel.offsets)
    seconds = panel.lengths * count * 3e-7
    for_each_row(decompose, seconds, *data, periods, widths, degree, seasons, trend)
    return Components(trend, seasons, panel.values - trend - seasons.sum(axis=0))


def better_in_logs(
    panel: Panel, plain: Components, periods: Ints, spans: tuple[int, ...] | None = None
) -> tuple[Components, Bools]:
    """Use the decomposition of the logs for the series whose season grows with their level."""
    positive = panel.spread(panel.reduce(np.fmin, panel.values) > 0)
    logs = stl(panel.with_values(np.log(np.where(positive, panel.values, 1.0))), periods, spans)
    left = np.where(positive, panel.values * -np.expm1(-logs.remainder), np.nan)
    better = panel.mean(left**2) < panel.mean(plain.remainder**2)
    pairs = zip(vars(logs).values(), vars(plain).values(), strict=True)
    return Components(*(np.where(panel.spread(better), *pair) for pair in pairs)), better


def classical_indices(panel: Panel, period: Ints, as_ratio: Bools) -> tuple[Floats, Floats]:
    """Each place's seasonal index, from the first observation on, and their sampling variance.

    Places beyond a series' period, and series without two seasons, get the neutral index.
    """
    indices = np.outer(as_ratio * 1.0, np.ones(period.max(initial=1)))
    noise, kind = np.zeros(len(panel)), as_ratio.astype(np.int64)
    if period.max(initial=1) > 1:
        data = (without_gaps(panel, period).values, panel.offsets)
        for_each_row(seasonal_indices, panel.lengths * 1e-8, *data, period, kind, indices, noise)
    return indices, noise


def seasonal_strength(panel: Panel, period: Ints) -> Floats:
    """The share of the detrended variance that the season explains, from 0 to 1."""
    usable = (period > 1) & (panel.counts > 2 * period)
    if not usable.any():
        return np.zeros(len(panel))
    parts = stl(panel, np.where(usable, period, 1)[:, None])
    left, whole = (variance(panel, parts.remainder + extra) for extra in (0, parts.seasons[0]))
    return np.where(usable, (1 - ratio(left, whole, otherwise=1.0)).clip(0, 1), 0.0)


def variance(panel: Panel, per_point: Floats) -> Floats:
    return panel.mean((per_point - panel.spread(panel.mean(per_point))) ** 2)


def kpss_statistic(panel: Panel, lags: Ints) -> Floats:
    statistic = np.empty(len(panel))
    seconds = panel.lengths * (lags + 3) * 1e-9
    for_each_row(kpss, seconds, panel.values, panel.offsets, lags, statistic)
    return statistic


def differences_needed(panel: Panel, period: Ints, seasonal_differences: Ints) -> Ints:
    """How many ordinary differences (up to 2) KPSS asks for, after the seasonal ones."""
    for done in range(seasonal_differences.max(initial=0)):
        wanted = panel.spread(seasonal_differences > done)
        panel = panel.with_values(np.where(wanted, lagged_changes(panel, period), panel.values))
    needed, wandering = np.zeros(len(panel), dtype=np.int64), np.ones(len(panel), dtype=bool)
    for _ in range(2):
        lags = (3 * np.sqrt(panel.counts) / 13).astype(np.int64)
        wandering &= kpss_statistic(panel, lags) > KPSS_CRITICAL
        needed += wandering
        panel = panel.with_values(lagged_changes(panel, np.ones_like(needed)))
    return needed
