"""Telling apart the kinds of series that need different models."""

from enum import IntEnum

import numpy as np

from morrow.core.arrays import Bools, Ints, ratio
from morrow.core.decompose import seasonal_strength
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, seasons
from morrow.core.shown_seasons import has_long_season

INTERMITTENT_ZEROS = 0.3
REGULAR_ZEROS = 0.7  # the seasonal strength above which zeros are closing days, not chance


class Kind(IntEnum):
    UNSEASONAL = 0
    SEASONAL = 1
    LONG_SEASONS = 2
    INTERMITTENT = 3
    DISCONTINUED = 4
    FLAT = 5  # constant, or too short to show more than a level


def classify(panel: Panel, shown: Ints) -> Ints:
    """`shown` holds the seasons that the data bears out. Zeros are judged by all of them."""
    periods = seasons(panel)
    seen_twice = np.where(panel.counts[:, None] >= 2 * periods, periods, 1)
    least, most = (panel.reduce(how, panel.values) for how in (np.fmin, np.fmax))
    sparse = mostly_zeros(panel)
    if sparse.any():
        period = np.where(sparse, seen_twice[:, 0], 1)
        sparse &= (seasonal_strength(panel, period) < REGULAR_ZEROS) & ~_zeros_repeat(panel, period)
    tests = {
        Kind.FLAT: (panel.counts < 4) | (least == most),
        Kind.DISCONTINUED: has_stopped(panel),
        Kind.INTERMITTENT: sparse,
        Kind.LONG_SEASONS: has_long_season(panel, shown),
        Kind.SEASONAL: shown[:, 0] > 1,
    }
    return np.select(list(tests.values()), list(map(int, tests)), int(Kind.UNSEASONAL))


def mostly_zeros(panel: Panel) -> Bools:
    many = panel.reduce(np.add, panel.values == 0) > INTERMITTENT_ZEROS * panel.counts
    return many & (panel.reduce(np.fmin, panel.values) == 0)


def _zeros_repeat(panel: Panel, period: Ints) -> Bools:
    """Whether zeros fall in the same places each season, far more often than chance has it."""
    zero = panel.with_values(np.where(np.isnan(panel.values), np.nan, panel.values == 0))
    share = panel.mean(zero.values)
    return (period > 1) & (
        panel.mean(np.abs(lagged_changes(zero, period))) < 0.3 * share * (1 - share)
    )


def has_stopped(panel: Panel) -> Bools:
    """Whether the final run of zeros is too long for chance, or for a closed season."""
    down_to_zero = panel.reduce(np.fmin, panel.values) == 0
    if not down_to_zero.any():
        return down_to_zero
    period = seasons(panel).max(axis=1)
    selling = panel.with_values(np.where(panel.values > 0, 1.0, np.nan))
    first, stop = selling.observed_span()
    zero = panel.values == 0
    run = panel.reduce(np.add, zero & (panel.positions >= panel.spread(stop)), 0)
    chance = ratio(selling.counts, stop - first + 1, otherwise=0.0)
    # Zeros where the season before had them too are no sign of anything.
    also_before = (
        zero & (lagged_changes(panel, period) == 0) & (panel.positions >= panel.spread(stop))
    )
    news = run - np.where(period > 1, panel.reduce(np.add, also_before, 0), 0)
    unlikely = (news >= 3) & ((1 - chance) ** run < 0.002)
    return down_to_zero & unlikely & ((news >= run / 2) | (run >= period))
