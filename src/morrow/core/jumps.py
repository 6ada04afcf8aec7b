"""Steps that are far larger than a series' usual ones, its season allowed for."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, ratio
from morrow.core.medians import SEASON_CYCLES, medians_nearby, typical_size
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes

# In typical surprises (mean absolute, the largest left out), which are about 0.7 deviations.
LARGE, WILD, WILD_AT_THE_END, SHIFT, SHIFT_IN_TWO_STEPS = 4.0, 7.0, 15.0, 8.0, 11.0
MOST_JUMPS = 8  # a series with more of a shift's size is jumpy by nature
SETTLED = 3  # points on each side that must keep their level
# Of this many points after a shift, most must still show this share of it against seasons before.
BORNE_OUT, KEPT = 12, 0.7


@dataclass(frozen=True, eq=False)
class Jumps:
    """What each jump may be. But for `typical`, one entry per point, and zero where it is not."""

    typical: Floats  # (series,): the usual surprise
    size: Floats
    abrupt: Bools  # large enough for a shift, in a series with few such
    excess: Floats  # as a wild value, which the next step undoes
    shift: Floats  # as a change of level, or one of its two steps: the size of the whole


def find_jumps(panel: Panel, period: Ints) -> Jumps:
    steps = lagged_changes(panel, np.ones_like(period))
    surprise = steps - medians_nearby(panel, steps, period, SEASON_CYCLES)
    size = np.abs(surprise)
    typical = typical_size(panel, size, 4, 3) + 1e-9 * panel.mean(np.abs(steps))
    # Beside one other season, both look surprising. The culprit is the one that really moved.
    large = (size > LARGE * panel.spread(typical)) & (np.abs(steps) > 0.4 * size)
    at = np.flatnonzero(large)
    rows, position = panel.locate(at)
    jump, unit = surprise[at], typical[rows]
    nearby = panel.window(surprise, position - SETTLED, 2 * SETTLED + 1, rows)
    sides = np.array([nearby[:, SETTLED - 1 :: -1], nearby[:, SETTLED + 1 :]])
    excess, shift = np.zeros((2, len(steps)))
    excess[at] = _excess(jump, unit, sides, position == panel.lengths[rows] - 1)
    abrupt = large & (size > SHIFT * panel.spread(typical))
    steady = panel.reduce(np.add, abrupt, 0) <= MOST_JUMPS
    shift[at] = _shift(jump, unit, sides) * steady[rows]
    lag = period[rows] * -(-BORNE_OUT // period[rows])
    since, earlier = (
        panel.window(panel.values, position - back, BORNE_OUT, rows) for back in (0, lag)
    )
    kept = ratio(since - earlier, shift[at, None])
    shift[at] *= (kept > KEPT).sum(axis=1) >= (kept <= KEPT).sum(axis=1)
    abrupt &= panel.spread(steady)
    return Jumps(typical, np.where(large, surprise, 0.0), abrupt, excess, shift)


def _excess(jump: Floats, unit: Floats, sides: Floats, last: Bools) -> Floats:
    """`sides` is (before and after, jumps, distance): the surprises around each jump."""
    before, after = sides[..., 0]
    undone, size = ratio(-after, jump), np.abs(jump)
    wild = ((undone > 0.6) & (undone < 1.6)) | (last & (size > WILD_AT_THE_END * unit))
    wild &= (size > WILD * unit) & ~(np.abs(before) > 0.5 * size)
    return np.where(wild, jump * (1 + np.nan_to_num(undone, nan=1.0)) / 2, 0.0)


def _shift(jump: Floats, unit: Floats, sides: Floats) -> Floats:
    # Two new points will do. So will one old one: a first period is often only part of one.
    followed = ~np.isnan(sides[1, :, :2].T)
    # A change in the middle of a period takes two steps, so each may lean on the other.
    nearest = sides[..., 0]
    paired = (ratio(nearest, jump) > 0) & (np.abs(nearest) > LARGE * unit) & followed
    paired &= ~paired[::-1]
    whole = jump + np.where(paired, nearest, 0.0).sum(axis=0)
    steps = np.nan_to_num(sides)
    steps[paired, 0] = 0.0
    strays = np.abs(np.cumsum(steps, axis=2)) > 0.45 * np.abs(whole)[:, None]
    least = np.where(paired.any(axis=0), SHIFT_IN_TWO_STEPS, SHIFT) * unit
    lasts = followed[0] & (np.abs(whole) > least) & ~strays.any(axis=(0, 2))
    return whole * lasts
