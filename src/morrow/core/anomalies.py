"""Lone wild values and level shifts.

Both show as a step far from the usual one at that place in the season. After a wild value the
next step undoes it; after a shift none does.
"""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, ratio
from morrow.core.decompose import without_gaps
from morrow.core.disruptions import SEASON_CYCLES, medians_nearby
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, seasons

# In typical surprises (mean absolute, the largest left out), which are about 0.7 deviations.
LARGE, WILD, WILD_AT_THE_END, SHIFT = 4.0, 7.0, 15.0, 8.0
OUT_OF_PROPORTION, DWARFING = 4.0, 3.0
FEWEST_POINTS = 10
RESCALING = 2.5  # a shift by this factor is taken to carry the season with it
POINTS_PER_ANOMALY = 100  # a series with more, beyond the first few, is spiky by nature
SETTLED = 3  # points on each side that show a shift has lasted


@dataclass(frozen=True, eq=False)
class Anomalies:
    """One entry per point. A shift is given as a jump or as a log ratio, whichever suits."""

    wild: Bools
    expected: Floats  # what a wild value's neighbours and season point to
    jump: Floats
    log_ratio: Floats


def find_anomalies(panel: Panel) -> Anomalies:
    periods = seasons(panel)
    filled = without_gaps(panel, periods[:, 0])
    zeros, least = panel.reduce(np.add, panel.values == 0, 0), panel.reduce(np.fmin, panel.values)
    judged = (panel.counts >= FEWEST_POINTS) & (zeros <= 0.3 * panel.counts)
    eligible = panel.spread(judged) & ~np.isnan(panel.values)
    positive = panel.spread(least > 0)
    with np.errstate(all="ignore"):
        logs = filled.with_values(np.where(positive, np.log(filled.values), filled.values))
        # Where swings grow with the level, what is odd on one scale is often usual on the other.
        excess, jump, lasts, noise = _judge(filled, periods[:, 0])
        log_excess, log_ratio, log_lasts, log_noise = _judge(logs, periods[:, 0])
        in_ratios = log_noise * np.exp(panel.mean(logs.values)) < noise
        expected = np.where(positive, np.exp(logs.values - log_excess), filled.values - excess)
    wild = (excess != 0) & (log_excess != 0) & eligible
    # A last value may begin a new level, so it must also be out of all proportion.
    ends = panel.offsets[1:][panel.lengths > 1] - 1
    pair = np.abs(filled.values[[ends, ends - 1]])
    wild[ends] &= pair.max(axis=0) > OUT_OF_PROPORTION * pair.min(axis=0)
    # One that dwarfs all before it needs no second opinion from the logs, where noise can hide it.
    earlier = panel.drop_last(1)
    dwarfs = pair[0] > DWARFING * earlier.reduce(np.fmax, np.abs(earlier.values))[panel.lengths > 1]
    wild[ends] |= dwarfs & (excess[ends] != 0) & eligible[ends]
    expected[ends] = np.where(log_excess == 0, filled.values - excess, expected)[ends]
    # A fall to zero is a stop, not a new level.
    shifted = (lasts | log_lasts) & (jump * log_ratio > 0) & eligible & (panel.values != 0)
    shifted = _lone(panel, shifted, periods)
    rescales = np.abs(log_ratio) > np.log(RESCALING)
    as_ratio = positive & (panel.spread(in_ratios) | rescales | ~lasts)
    jump, log_ratio = jump * (shifted & ~as_ratio), log_ratio * (shifted & as_ratio)
    return Anomalies(_lone(panel, wild, periods), expected, jump, log_ratio)


def wild_values(panel: Panel) -> Bools:
    return find_anomalies(panel).wild


def _judge(panel: Panel, period: Ints) -> tuple[Floats, Floats, Bools, Floats]:
    """Each wild value's size, each large jump's, which are shifts, and the typical surprises."""
    steps = lagged_changes(panel, np.ones_like(period))
    surprise = steps - medians_nearby(panel, steps, period, SEASON_CYCLES)
    size = np.abs(surprise)
    typical = panel.mean(size)
    for _ in range(3):
        typical = panel.mean(np.where(size <= 4 * panel.spread(typical), size, np.nan))
    typical += 1e-9 * panel.mean(np.abs(steps))
    # Beside one other season, both look surprising. The culprit is the one that really moved.
    moved = np.abs(steps) > 0.4 * size
    at = np.flatnonzero((size > LARGE * panel.spread(typical)) & moved)
    rows = np.searchsorted(panel.offsets, at, side="right") - 1
    position, jump, unit = at - panel.offsets[rows], surprise[at], typical[rows]
    nearby = panel.window(surprise, position - SETTLED, 2 * SETTLED + 1, rows)
    after, before = nearby[:, SETTLED + 1 :], nearby[:, SETTLED - 1 :: -1]

    excess, shift = np.zeros((2, len(steps)))
    undone = ratio(-after[:, 0], jump)
    calm = ~(np.abs(before[:, 0]) > 0.5 * np.abs(jump))
    last = (position == panel.lengths[rows] - 1) & (np.abs(jump) > WILD_AT_THE_END * unit)
    wild = calm & (np.abs(jump) > WILD * unit) & (((undone > 0.6) & (undone < 1.6)) | last)
    excess[at] = np.where(wild, jump * (1 + np.nan_to_num(undone, nan=1.0)) / 2, 0.0)

    # Two new points will do. So will one old one: a first period is often only part of one.
    after = np.column_stack([after[:, 0], np.nan_to_num(after[:, 1:])])
    before = np.nan_to_num(before)
    paths = np.hstack([np.cumsum(side, axis=1) for side in (before, after)])
    lasting = (np.abs(paths) < 0.45 * np.abs(jump)[:, None]).all(axis=1)
    lasting &= np.abs(jump) > SHIFT * unit
    shift[at] = jump
    lasts = np.zeros(len(steps), dtype=bool)
    lasts[at] = lasting
    return excess, shift, lasts, typical


def _lone(panel: Panel, marked: Bools, periods: Ints) -> Bools:
    """Unmark what comes back a season later, such as a yearly holiday in daily data."""
    at = np.flatnonzero(marked)
    rows = np.searchsorted(panel.offsets, at, side="right") - 1
    position, flags = at - panel.offsets[rows], marked.astype(np.float64)
    most = np.clip(panel.counts // 15, 2, 4) + panel.counts // POINTS_PER_ANOMALY
    keep = (np.bincount(rows, minlength=len(panel)) <= most)[rows]
    for period in periods[rows].T:
        slack = np.abs(np.arange(-2, 3)) <= (period > 50)[:, None] * 2
        for centre in (position - period, position + period):
            again = (panel.window(flags, centre - 2, 5, rows) == 1) & slack
            keep &= ~(again.any(axis=1) & (period > 1))
    lone = np.zeros_like(marked)
    lone[at[keep]] = True
    return lone
