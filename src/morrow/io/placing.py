"""Give each row its step on the grid, refusing times that do not belong there."""

from dataclasses import replace

import numpy as np

from morrow.core.arrays import Ints
from morrow.io.grid import DAY, MONDAY, Grid, month_start, stamp_label
from morrow.io.spacing import evenness, infer_grid, step_grid
from morrow.io.table import Coded, Table
from morrow.io.timeline import Timeline

MAX_STEPS_PER_TIME = 100  # a grid may be this much longer than the number of distinct times
_BLOCK = 2**15  # stamps at a time, so that the work stays in the cache
_FREE_STEPS = 100_000  # and with --freq or --aggregate, always this long


def choose_grid(
    table: Table, timeline: Timeline, series: Coded, freq: str | None, aggregate: str | None
) -> Grid:
    stamps = timeline.distinct
    if not timeline.dated:
        return step_grid(stamps)
    own = _staggered_grid(table, timeline, series) or infer_grid(stamps)
    if timeline.freq and (len(stamps) < 4 or own is None):
        own = replace(Grid.named(timeline.freq), slack=None)
    if freq:
        grid = Grid.named(freq)
        if own and (own.unit, own.stride, len(own.days)) == (grid.unit, grid.stride, 1):
            grid = replace(own, slots=grid.slots)  # keeps month ends and the day of the week
    elif aggregate:
        regular = (
            own and own.holds(stamps).all() and evenness(stamps) > (0.8 if own.subdaily else 0.5)
        )
        grid = own if own and regular else Grid.named("daily")
        grid = replace(grid, slots=()) if aggregate == "sum" else grid
    elif own:
        grid = own
    elif len(stamps) == 1:
        raise table.error(
            f"there is only one time, {stamp_label(stamps[0])}, so the frequency is unknown. "
            "Give more rows, or choose the time column with --time."
        )
    else:
        raise table.error(
            "the times are not evenly spaced. Merge the rows into periods with --aggregate sum, "
            "mean or last, and --freq (daily, weekly, monthly...)."
        )
    zone = timeline.zone if grid.subdaily or timeline.zone != "UTC" else None
    return replace(grid.loosened() if aggregate else grid, zone=zone)


def _staggered_grid(table: Table, timeline: Timeline, series: Coded) -> Grid | None:
    """For series that share a frequency but not their stamps, as month starts and month ends."""
    if len(series) == 1 or len(table) > 0.7 * len(series) * len(timeline.distinct):
        return None
    longest = series.codes == np.argmax(np.bincount(series.codes))
    ranks = np.unique(timeline.ranks[longest])
    stamps = timeline.distinct[ranks]
    if len(ranks) < 6 or np.median(np.diff(ranks)) < 2 or evenness(stamps) < 0.8:
        return None
    table.notes.append("The series are stamped at different points of each period; aligned them.")
    grid = infer_grid(stamps)
    if grid and grid.unit == "clock" and grid.slack is None:  # take in the whole week, day or hour
        return replace(grid, slack=(grid.anchor - MONDAY) % grid.stride)
    return grid and grid.loosened()


def place(table: Table, timeline: Timeline, grid: Grid, merging: bool) -> np.ndarray:
    """The step of each row."""
    if timeline.freq and grid.unit == "month":
        grid = grid.loosened()  # "2024-03" is on a grid of month ends too
    ends = grid.locate(timeline.distinct[[0, -1]])
    steps = np.empty(len(timeline.stamps), np.int32 if abs(ends).max() < 2**30 else np.int64)
    for start in range(0, len(steps), _BLOCK):
        stamps = timeline.stamps[start : start + _BLOCK]
        steps[start : start + _BLOCK] = located = grid.locate(stamps)
        if not merging and not (held := grid.holds(stamps, located)).all():
            stray, near = stamps[np.argmin(held)], grid.label(located[np.argmin(held)])
            raise table.error(
                f"{_label(timeline, stray)} is off the grid of the other times ({grid.name}, as "
                f"in {near}). Correct it, or merge rows into periods with --aggregate and --freq.",
                timeline.row_at(stray),
            )
    return steps if len(steps) == len(table) else steps[timeline.codes]


def check_span(
    table: Table, timeline: Timeline, grid: Grid, chosen: bool, history: tuple[int, int] = (0, 0)
) -> None:
    """Refuse a mistyped year, or a grid that is nearly all gaps, before it is laid out.

    `history` runs from the start of a saved model's data to just past its end. A leap
    within it is a late row.
    """
    stamps = timeline.distinct
    if len(stamps) < 2:
        return
    first, last = grid.locate(stamps[[0, -1]])
    if last - first < len(stamps) + 20:
        return
    jumps = np.diff(stamps)
    usual, late = np.median(jumps), (stamps[:-1] >= history[0]) & (stamps[1:] <= history[1])
    jumps[late] = jumps[late].clip(max=int(usual))
    widest = int(np.argmax(jumps))
    isolated = min(widest + 1, len(jumps) - widest) <= 2 and len(stamps) >= 8
    far = jumps[widest] > max(jumps.sum() - jumps[widest], 30 * usual)
    limit = max(MAX_STEPS_PER_TIME * len(stamps), _FREE_STEPS * chosen)
    if (isolated and far) or last - first > limit:
        stray, beside = stamps[
            [widest, widest + 1] if widest < len(jumps) / 2 else [widest + 1, widest]
        ]
        raise table.error(
            f"{_label(timeline, stray)} is far from the next time, {_label(timeline, beside)}: "
            f"{len(stamps):,} times would spread over {last - first + 1:,} steps ({grid.name}). "
            "Correct or remove it, or give a coarser --freq with --aggregate.",
            timeline.row_at(stray),
        )


def unfinished_ends(stamps: Ints, grid: Grid, usual: Ints | None = None) -> tuple[bool, bool]:
    """Whether the rows cover only part of their first period, and only part of their last.

    `usual` are earlier times that show how the rows come, where `stamps` may be too few.
    """
    steps, usual = grid.locate(stamps), stamps if usual is None else usual
    if len(usual) < 2 or (np.diff(grid.locate(usual)) > 0).all():
        return False, False
    own = infer_grid(usual)
    if own and evenness(usual) > 0.9:
        beyond = own.stamps(own.locate(stamps[[0, -1]]) + np.array([-1, 1]))
        first, last = grid.locate(beyond) == steps[[0, -1]]
        return bool(first), bool(last)
    # Orders come at any time, so ask whether the quiet spell is longer than in other periods.
    (heads, tails), (usual_heads, usual_tails) = _spells(stamps, grid), _spells(usual, grid)
    gaps = np.diff(usual)
    return _is_unusual(heads[0], usual_heads[1:], gaps), _is_unusual(
        tails[-1], usual_tails[:-1], gaps
    )


def _spells(stamps: Ints, grid: Grid) -> tuple[Ints, Ints]:
    """In each period that has rows: the time before its first row, and after its last."""
    steps = grid.locate(stamps)
    starts = np.flatnonzero(np.diff(steps, prepend=steps[0] - 1))
    ends = np.append(starts[1:], len(steps)) - 1
    heads = stamps[starts] - _period_starts(grid, steps[starts])
    return heads, _period_starts(grid, steps[ends] + 1) - stamps[ends]


def _period_starts(grid: Grid, steps: Ints) -> Ints:
    if grid.unit == "month" and len(grid.days) == 1:
        return month_start(steps * grid.stride)
    return grid.stamps(steps) - (grid.slack or 0)


def _is_unusual(spell: int, others: Ints, gaps: Ints) -> bool:
    if len(others) < 4:
        return bool(spell > max(gaps.max(), others.max(initial=0)))
    low, high = np.quantile(others, [0.25, 0.75])
    usual_gap = np.quantile(gaps, 0.9) if gaps.min() >= DAY else 0
    return bool(spell > max(high + 3 * (high - low), usual_gap))


def _label(timeline: Timeline, stamp: int) -> str:
    return stamp_label(stamp) if timeline.dated else f"step {stamp}"
