"""Each series' season lengths: from the calendar, or found in its training data."""

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.panel import Panel
from morrow.core.threads import for_each_row
from morrow.kernels.seasons import find_seasons


def seasons(panel: Panel) -> Ints:
    """(series, seasons), shortest first, padded with 1 for "no season"."""
    if panel.own_periods is not None:
        return panel.own_periods
    if panel.periods is not None:
        return np.tile(np.array(panel.periods or (1,), dtype=np.int64), (len(panel), 1))
    found = np.ones((len(panel), 2), dtype=np.int64)
    seconds = np.minimum(panel.lengths, 2000) ** 2 * 2e-9
    for_each_row(find_seasons, seconds, panel.values, panel.offsets, found)
    return found


def main_season(panel: Panel, given: int | None = None) -> Ints:
    if given is not None:
        return np.full(len(panel), given, dtype=np.int64)
    return seasons(panel)[:, 0].copy()


def seen_twice(panel: Panel, periods: Ints) -> Ints:
    """One period or a row of them for each series, with 1 for those that it is too short for."""
    return np.ascontiguousarray(np.where(panel.counts >= 2 * periods.T, periods.T, 1).T)


def lagged_changes(panel: Panel, lag: Ints) -> Floats:
    """Each point minus the one `lag` steps before it in its series; NaN where there is none."""
    lags = panel.spread(lag)
    earlier = panel.values[np.maximum(np.arange(len(lags)) - lags, 0)]
    return np.where(panel.positions >= lags, panel.values - earlier, np.nan)
