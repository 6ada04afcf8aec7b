"""Passing disruptions: stretches, such as a closure, after which a series went back to its path."""

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, ratio
from morrow.core.panel import Panel
from morrow.core.seasons import seasons
from morrow.core.threads import for_each_row
from morrow.kernels.anomalies import nearby_medians

# Odd, so that no median falls between two levels. A disruption may last up to about 12 points.
LEVEL_POINTS, SEASON_CYCLES = 31, 7
FEWEST_POINTS, FEWEST_CYCLES = 24, 2
# In typical departures from the path: what every point exceeds, and what two points do.
ASTRAY, FAR_ASTRAY = 2.5, 8.0
SETTLED = 3  # points that must lie before one; after it, one back on the path is enough
MOST, POINTS_PER_DISRUPTION = 3, 300  # a series with more is unsteady by nature
# A stretch is seasonal if this share of it shows a season away: the main one, or a longer one.
RECURRING_MAIN, RECURRING = 0.7, 0.3


def find_disruptions(panel: Panel) -> tuple[Bools, Floats]:
    """Which points lie in one, and what would have been expected there."""
    periods, least = seasons(panel), panel.reduce(np.fmin, panel.values)
    judged = panel.counts >= np.maximum(FEWEST_POINTS, FEWEST_CYCLES * periods[:, 0])
    judged &= panel.reduce(np.add, panel.values == 0, 0) <= 0.3 * panel.counts
    values = np.where(panel.spread(judged), panel.values, np.nan)
    # Logs keep a season's size steady. The cushion lets zeros in.
    in_logs, cushion = panel.spread(least >= 0), panel.spread(0.05 * panel.mean(values))
    scaled = np.log(values + cushion, out=values.copy(), where=in_logs & (cushion > 0))
    departure = scaled - median_path(panel, scaled, periods[:, 0])
    # Beside one other season, both look astray. The culprit is the one that left the level.
    twice = panel.spread(judged & (panel.counts < 3 * periods[:, 0]))
    if twice.any():
        level = median_path(panel, np.where(twice, scaled, np.nan), np.ones_like(panel.counts))
        departure[ratio(scaled - level, departure) < 0.5] = np.nan
    disrupted = _astray(panel, departure, periods)
    if not disrupted.any():
        return disrupted, values
    concerned = panel.spread(panel.reduce(np.add, disrupted) > 0)
    path = median_path(panel, np.where(concerned & ~disrupted, scaled, np.nan), periods[:, 0])
    expected = np.where(in_logs, np.exp(np.where(in_logs, path, 0.0)) - cushion, path)
    return disrupted & ~np.isnan(expected), np.where(in_logs, expected.clip(0), expected)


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


def _astray(panel: Panel, departure: Floats, periods: Ints) -> Bools:
    size = np.abs(departure)
    typical = panel.mean(size)
    for _ in range(5):
        typical = panel.mean(np.where(size <= 3 * panel.spread(typical), size, np.nan))
    unit = panel.spread(typical + 1e-3 * panel.mean(size))
    astray = size > ASTRAY * unit  # on either side: a sale booked late is a dip, then a peak
    starts = np.flatnonzero(np.diff(astray, prepend=False) | (panel.positions == 0))
    if not len(starts):
        return astray
    lengths = np.diff(starts, append=len(astray))
    rows = np.searchsorted(panel.offsets, starts, side="right") - 1
    first, stop = (edge[rows] + panel.offsets[rows] for edge in panel.observed_span())
    found = np.add.reduceat(size > FAR_ASTRAY * unit, starts, dtype=np.int64) >= 2
    found &= (starts >= first + SETTLED) & (starts + lengths < stop)
    for run in np.flatnonzero(found).tolist():
        row, own = rows[run], slice(starts[run], starts[run] + lengths[run])
        series = departure[panel.offsets[row] : panel.offsets[row + 1]]
        found[run] = not _recurs(
            series, own.start - panel.offsets[row], departure[own], periods[row]
        )
    count = np.bincount(rows[found], minlength=len(panel))
    found &= (count <= MOST + panel.counts // POINTS_PER_DISRUPTION)[rows]
    return np.repeat(found, lengths)


def _recurs(departures: Floats, start: int, own: Floats, periods: Ints) -> bool:
    """Whether the like came a season before or after, as Christmas does in daily data."""
    bulk = max(own.clip(0).sum(), own.clip(max=0).sum(), key=abs)
    for period in periods[periods > len(own) + 1].tolist():
        least = RECURRING_MAIN if period == periods[0] else RECURRING
        for at in (start - period, start + period):
            other = departures[max(at - 1, 0) : max(at + len(own) + 1, 0)]
            if np.nansum((other / bulk).clip(0)) > least:
                return True
    return False
