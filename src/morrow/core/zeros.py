"""What the zeros in sales mean: not yet launched, paused, discontinued, closed, or seldom sold."""

import numpy as np

from morrow.core.arrays import Bools, Ints, ratio
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, seasons

INTERMITTENT_ZEROS = 0.3
NO_CHANCE = 0.002
STEADY_ZEROS = 0.1  # the most that a steady seller has, outside a pause
RESUMED = 0.25  # of the usual sales: a few stray ones do not end a stop


def mostly_zeros(panel: Panel) -> Bools:
    many = panel.reduce(np.add, panel.values == 0) > INTERMITTENT_ZEROS * panel.counts
    return many & (panel.reduce(np.fmin, panel.values) == 0)


def zeros_repeat(panel: Panel, period: Ints) -> Bools:
    """Whether zeros fall in the same places each season, far more often than chance has it."""
    zero = panel.with_values(np.where(np.isnan(panel.values), np.nan, panel.values == 0))
    share = panel.mean(zero.values)
    return (period > 1) & (
        panel.mean(np.abs(lagged_changes(zero, period))) < 0.3 * share * (1 - share)
    )


def sales_span(panel: Panel) -> tuple[Ints, Ints]:
    """Where each series' first value above zero stands, and one past its last."""
    return panel.with_values(np.where(panel.values > 0, 1.0, np.nan)).observed_span()


def has_stopped(panel: Panel) -> Bools:
    """Whether the final run of zeros is too long for chance, or for a closed season."""
    down_to_zero = panel.reduce(np.fmin, panel.values) == 0
    if not down_to_zero.any():
        return down_to_zero
    period, (first, stop) = seasons(panel).max(axis=1), sales_span(panel)
    since = (panel.values == 0) & (panel.positions >= panel.spread(stop))
    run = panel.reduce(np.add, since, 0)
    chance = ratio(panel.reduce(np.add, panel.values > 0, 0), stop - first + 1, otherwise=0.0)
    # Zeros where the season before had them too are no sign of anything.
    also_before = panel.reduce(np.add, since & (lagged_changes(panel, period) == 0), 0)
    news = run - np.where(period > 1, also_before, 0)
    unlikely = (news >= 3) & ((1 - chance) ** run < NO_CHANCE)
    return down_to_zero & unlikely & ((news >= run / 2) | (run >= period))


def launch_positions(panel: Panel) -> Ints:
    """Where sales began after a run of zeros that would be a stop if time ran backward; else 0."""
    if not (panel.values == 0).any():
        return np.zeros(len(panel), dtype=np.int64)
    mirrored = panel.spread(panel.offsets[1:]) - 1 - panel.positions
    first, sales = sales_span(panel)[0], panel.reduce(np.add, panel.values > 0, 0)
    since = panel.reduce(np.add, (panel.values >= 0) & (panel.positions >= panel.spread(first)), 0)
    # A few rare sales may all fall late by luck.
    luck = ratio(since - (sales - 1) / 2, panel.counts - (sales - 1) / 2, 1.0) ** sales
    convincing = (sales >= 2) & ((sales == since) | (luck < NO_CHANCE))
    return first * (convincing & has_stopped(panel.with_values(panel.values[mirrored])))


def pauses(panel: Panel) -> tuple[Ints, Ints]:
    """Where a steady seller's longest run of zeros starts and stops, if sales then resumed."""
    zero = panel.values == 0
    if not zero.any():
        return np.zeros(len(panel), dtype=np.int64), np.zeros(len(panel), dtype=np.int64)
    inside, index = panel.between(*sales_span(panel)), np.arange(len(zero))
    run = (index - np.maximum.accumulate(np.where(zero, 0, index))) * inside
    length = panel.reduce(np.maximum, run, 0).astype(np.int64)
    ends = np.where(run == panel.spread(length), panel.positions + 1, 0)
    stop = panel.reduce(np.maximum, ends, 0).astype(np.int64)
    paused = panel.between(stop - length, stop)
    steady = panel.mean(np.where(inside & ~paused, panel.values <= 0, np.nan)) <= STEADY_ZEROS
    # It may be a closed season, so compare: paused points differ from sales by 3, from zeros by 2.
    marked = panel.with_values(np.where(inside, zero + 2.0 * paused, np.nan))
    periods = seasons(panel)
    shortest, longest = periods[:, 0], periods.max(axis=1)
    sold_then, shut_then = (
        panel.reduce(np.add, np.abs(lagged_changes(marked, period)) == difference, 0)
        for period, difference in ((shortest, 3), (longest, 2))
    )
    found = steady & (length >= 3) & (sold_then >= np.minimum(length, shortest))
    since = panel.mean(np.where(panel.positions >= panel.spread(stop), panel.values, np.nan))
    usual = panel.mean(np.where(zero, np.nan, panel.values))
    found &= (shut_then < length / 2) & (since > RESUMED * usual)
    return (stop - length) * found, stop * found
