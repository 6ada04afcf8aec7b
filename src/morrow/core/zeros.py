"""What the zeros in sales mean: not yet launched, discontinued, closed, or seldom sold."""

import numpy as np

from morrow.core.arrays import Bools, Ints, ratio
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, seasons

INTERMITTENT_ZEROS = 0.3
NO_CHANCE = 0.002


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
