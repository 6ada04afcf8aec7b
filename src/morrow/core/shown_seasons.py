"""Which long seasons the data really shows.

The calendar offers every daily series a year. Fitted to a price that merely wanders, that season
replays old moves as if they were due again.
"""

from dataclasses import replace

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, mean_of_known, ratio
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, seasons, seen_twice

LONGEST_ORDINARY_SEASON = 24
MOST_CYCLES = 8
NEIGHBOURS = 8  # frequencies between the harmonics that each one is compared with
SIGNIFICANT = 2.5  # in standard deviations; 2 to 7% of random walks pass


def shown_seasons(panel: Panel) -> Ints:
    """As `seasons`, with 1 for each long season that is seen twice and does not repeat."""
    periods = seasons(panel)
    tested = (periods > LONGEST_ORDINARY_SEASON) & (panel.counts[:, None] > 2 * periods)
    if panel.own_periods is not None or not tested.any():
        return periods
    positive = panel.spread(panel.reduce(np.fmin, panel.values) > 0)
    levels = np.log(panel.values, out=panel.values.copy(), where=positive)
    steps = lagged_changes(panel.with_values(levels), np.ones(len(panel), dtype=np.int64))
    rows, slots = np.nonzero(tested)
    long, stop = periods[rows, slots], panel.observed_span()[1]
    cycles = np.minimum((panel.counts[rows] - 1) // long, MOST_CYCLES)
    shapes, shown = np.column_stack([long, cycles, periods[rows, 0]]), periods.copy()
    for shape in np.unique(shapes, axis=0):
        (period, count, shortest), alike = shape.tolist(), (shapes == shape).all(axis=1)
        own = panel.window(steps, stop[rows[alike]] - period * count, period * count, rows[alike])
        if period % shortest:  # a week would leak into the harmonics of a year
            evidence = _evidence(_centred(own, shortest), count)
        else:  # a week of hours repeats if its days do
            lengths = {period, shortest} - {1}
            own = _centred(own, 1)
            evidence = np.max([_evidence(own, count * period // one) for one in lengths], axis=0)
        shown[rows[alike], slots[alike]] = np.where(evidence < SIGNIFICANT, 1, period)
    return shown


def own_seasons(panel: Panel) -> Ints:
    """The shown seasons or, where the calendar's long ones do not hold, any that the data has."""
    shown = shown_seasons(panel)
    if max(panel.periods or (1,)) <= LONGEST_ORDINARY_SEASON:
        return shown
    found = seasons(replace(panel.only(~has_long_season(panel, shown)), periods=None))
    width = max(found.shape[1], shown.shape[1])
    found, shown = (
        np.pad(one, ((0, 0), (0, width - one.shape[1])), constant_values=1)
        for one in (found, shown)
    )
    return np.where(found[:, :1] > 1, found, shown)


def has_long_season(panel: Panel, periods: Ints) -> Bools:
    return np.count_nonzero(seen_twice(panel, periods) > LONGEST_ORDINARY_SEASON, axis=1) > 0


def _centred(steps: Floats, period: int) -> Floats:
    """Less the mean at each place of a short season, with zero for a gap."""
    count, width = steps.shape
    padded = np.pad(steps, ((0, 0), (0, -width % period)), constant_values=np.nan)
    by_place = padded.reshape(count, -1, period)
    centred = by_place - mean_of_known(by_place, 1)[:, None]
    return np.nan_to_num(centred.reshape(count, -1)[:, :width])


def _evidence(steps: Floats, cycles: int) -> Floats:
    """How far the power at a season's harmonics stands above that of the frequencies beside them.

    Each harmonic gets an F test. They are joined by Fisher's method, over the first 1, 2, 4 and
    so on, since a smooth season lives in the first few and a yearly peak in all of them.
    """
    harmonics = steps.shape[1] // cycles // 2
    power = np.abs(np.fft.rfft(ratio(steps, np.abs(steps).max(axis=1)[:, None], 0.0))) ** 2
    power = power[:, 1 : harmonics * cycles + 1].reshape(len(steps), harmonics, cycles)
    below = np.cumsum(np.pad(power[..., :-1].sum(axis=2), ((0, 0), (1, 0))), axis=1)
    reach, order = -(-NEIGHBOURS // (2 * cycles - 2)), np.arange(1, harmonics + 1)
    low, high = np.maximum(order - reach, 0), np.minimum(order + reach, harmonics)
    beside = np.maximum(below[:, high] - below[:, low], 1e-12)
    surprise = (high - low) * (cycles - 1) * np.log1p(power[..., -1] / beside)  # minus log p
    taken = np.unique(np.minimum(2 ** np.arange(harmonics.bit_length() + 1), harmonics))
    mean = np.cumsum(surprise, axis=1)[:, taken - 1] / taken
    # Wilson and Hilferty's cube root makes a chi-square nearly normal.
    return ((np.cbrt(mean) - 1 + 1 / (9 * taken)) * np.sqrt(9 * taken)).max(axis=1)
