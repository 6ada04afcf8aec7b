"""Telling apart the kinds of series that need different models."""

from enum import IntEnum

import numpy as np

from morrow.core.arrays import Ints
from morrow.core.decompose import seasonal_strength
from morrow.core.panel import Panel
from morrow.core.seasons import main_season, seen_twice
from morrow.core.shown_seasons import has_long_season
from morrow.core.zeros import has_stopped, mostly_zeros, zeros_repeat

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
    least, most = (panel.reduce(how, panel.values) for how in (np.fmin, np.fmax))
    sparse = mostly_zeros(panel)
    if sparse.any():
        period = np.where(sparse, seen_twice(panel, main_season(panel)), 1)
        sparse &= (seasonal_strength(panel, period) < REGULAR_ZEROS) & ~zeros_repeat(panel, period)
    tests = {
        Kind.FLAT: (panel.counts < 4) | (least == most),
        Kind.DISCONTINUED: has_stopped(panel),
        Kind.INTERMITTENT: sparse,
        Kind.LONG_SEASONS: has_long_season(panel, shown),
        Kind.SEASONAL: shown[:, 0] > 1,
    }
    return np.select(list(tests.values()), list(map(int, tests)), int(Kind.UNSEASONAL))
