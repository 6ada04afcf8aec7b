"""Passing disruptions: stretches, such as a closure, after which a series went back to its path."""

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, ratio
from morrow.core.medians import median_path, typical_size
from morrow.core.panel import Panel
from morrow.core.seasons import seasons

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


def _astray(panel: Panel, departure: Floats, periods: Ints) -> Bools:
    size = np.abs(departure)
    unit = panel.spread(typical_size(panel, size, 3, 5) + 1e-3 * panel.mean(size))
    astray = size > ASTRAY * unit  # on either side: a sale booked late is a dip, then a peak
    starts = np.flatnonzero(np.diff(astray, prepend=False) | (panel.positions == 0))
    if not len(starts):
        return astray
    lengths = np.diff(starts, append=len(astray))
    rows, begins = panel.locate(starts)
    first, stop = (edge[rows] for edge in panel.observed_span())
    found = np.add.reduceat(size > FAR_ASTRAY * unit, starts, dtype=np.int64) >= 2
    found &= (begins >= first + SETTLED) & (begins + lengths < stop)
    for run in np.flatnonzero(found).tolist():
        series = panel.with_values(departure).series(rows[run])
        found[run] = not _recurs(series, begins[run], lengths[run], periods[rows[run]])
    count = np.bincount(rows[found], minlength=len(panel))
    found &= (count <= MOST + panel.counts // POINTS_PER_DISRUPTION)[rows]
    return np.repeat(found, lengths)


def _recurs(departures: Floats, start: int, length: int, periods: Ints) -> bool:
    """Whether the like came a season before or after, as Christmas does in daily data."""
    own = departures[start : start + length]
    bulk = max(own.clip(0).sum(), own.clip(max=0).sum(), key=abs)
    for period in periods[periods > length + 1].tolist():
        least = RECURRING_MAIN if period == periods[0] else RECURRING
        for at in (start - period, start + period):
            other = departures[max(at - 1, 0) : max(at + length + 1, 0)]
            if np.nansum((other / bulk).clip(0)) > least:
                return True
    return False
