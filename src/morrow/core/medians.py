"""What is usual in a series, by measures that a few odd points do not move."""

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.panel import Panel
from morrow.core.threads import for_each_row
from morrow.kernels.medians import nearby_medians

LEVEL_POINTS, SEASON_CYCLES = 31, 7  # odd, so that no median falls between two levels


def medians_nearby(panel: Panel, values: Floats, spacing: Ints, count: int) -> Floats:
    """For each point, the median of the `count` nearest others that are whole spacings away."""
    medians = np.empty(len(values))
    seconds = panel.lengths * count * 1e-8
    for_each_row(nearby_medians, seconds, values, panel.offsets, spacing, count, medians)
    return medians


def median_path(panel: Panel, values: Floats, period: Ints) -> Floats:
    """Level and season by medians, so that neither follows a disruption."""
    level = medians_nearby(panel, values, np.ones_like(period), LEVEL_POINTS)
    if (period == 1).all():
        return level
    season = np.nan_to_num(medians_nearby(panel, values - level, period, SEASON_CYCLES))
    season *= panel.spread(period > 1)
    return season + medians_nearby(panel, values - season, np.ones_like(period), LEVEL_POINTS)


def typical_size(panel: Panel, sizes: Floats, limit: float, rounds: int) -> Floats:
    """Each series' mean size, leaving out in each round those over `limit` times the mean."""
    typical = panel.mean(sizes)
    for _ in range(rounds):
        typical = panel.mean(np.where(sizes <= limit * panel.spread(typical), sizes, np.nan))
    return typical
