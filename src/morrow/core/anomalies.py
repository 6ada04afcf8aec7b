"""Lone wild values and level shifts.

Both show as a step far from the usual one at that place in the season. After a wild value the
next step undoes it; after a shift none does.
"""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.decompose import without_gaps
from morrow.core.jumps import find_jumps
from morrow.core.panel import Panel
from morrow.core.seasons import seasons

OUT_OF_PROPORTION, DWARFING = 4.0, 3.0
FEWEST_POINTS = 10
YOUNG = 12  # points since a jump
RESCALING = 2.5  # a shift by this factor is taken to carry the season with it
POINTS_PER_OUTLIER = 100  # a series with more, beyond the first few, is spiky by nature


@dataclass(frozen=True, eq=False)
class Anomalies:
    """One entry per point. A shift is given as a jump or as a log ratio, whichever suits."""

    wild: Bools
    expected: Floats  # what a wild value's neighbours and season point to
    jump: Floats
    log_ratio: Floats
    unsettled: Bools  # (series,): a recent jump may yet be read another way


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
        plain, log = find_jumps(filled, periods[:, 0]), find_jumps(logs, periods[:, 0])
        in_ratios = log.typical * np.exp(panel.mean(logs.values)) < plain.typical
        less_excess = filled.values - plain.excess
        expected = np.where(
            positive & (log.excess != 0), np.exp(logs.values - log.excess), less_excess
        )
    wild = (plain.excess != 0) & (log.excess != 0) & eligible
    # A last value may begin a new level, so it must also be out of all proportion.
    ends = panel.offsets[1:][panel.lengths > 1] - 1
    pair = np.abs(filled.values[[ends, ends - 1]])
    wild[ends] &= pair.max(axis=0) > OUT_OF_PROPORTION * pair.min(axis=0)
    # One that dwarfs all before it needs no second opinion from the logs, where noise can hide it.
    earlier = panel.drop_last(1)
    dwarfs = pair[0] > DWARFING * earlier.reduce(np.fmax, np.abs(earlier.values))[panel.lengths > 1]
    wild[ends] |= dwarfs & (plain.excess[ends] != 0) & eligible[ends]
    few = np.clip(panel.counts // 15, 2, 4)
    wild = _lone(panel, wild, periods, few + panel.counts // POINTS_PER_OUTLIER)

    rescales = positive & (np.abs(log.shift) > np.log(RESCALING))
    shifted = rescales | (((plain.shift != 0) | (log.shift != 0)) & (plain.size * log.size > 0))
    # A fall to zero is a stop, not a new level.
    shifted = _lone(panel, shifted & eligible & (panel.values != 0), periods, few)
    as_ratio = positive & (panel.spread(in_ratios) | rescales | (plain.shift == 0))
    jump, log_ratio = plain.size * (shifted & ~as_ratio), log.size * (shifted & as_ratio)

    unexplained = (plain.abrupt | log.abrupt) & (plain.size * log.size > 0)
    unexplained &= ~(wild | np.roll(wild, 1))
    unexplained[ends] |= wild[ends]
    young = panel.between(panel.lengths - YOUNG, panel.lengths) & eligible
    unsettled = panel.reduce(np.add, young & (unexplained | shifted), 0) > 0
    return Anomalies(wild, expected, jump, log_ratio, unsettled)


def wild_values(panel: Panel) -> Bools:
    return find_anomalies(panel).wild


def _lone(panel: Panel, marked: Bools, periods: Ints, most: Ints) -> Bools:
    """Unmark what a series has many of, and what comes back a season later, such as a holiday."""
    at = np.flatnonzero(marked)
    (rows, position), flags = panel.locate(at), marked.astype(np.float64)
    keep = (np.bincount(rows, minlength=len(panel)) <= most)[rows]
    for period in periods[rows].T:
        slack = np.abs(np.arange(-2, 3)) <= (period > 50)[:, None] * 2
        for centre in (position - period, position + period):
            again = (panel.window(flags, centre - 2, 5, rows) == 1) & slack
            keep &= ~(again.any(axis=1) & (period > 1))
    lone = np.zeros_like(marked)
    lone[at[keep]] = True
    return lone
