"""Joining later rows to the history by id and step."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.errors import InputError
from morrow.core.panel import Panel
from morrow.io import Dataset
from morrow.io.dataset import keys_of
from morrow.io.later import LaterRows
from morrow.io.regressors import holiday_columns
from morrow.io.text import quoted

# A number that was printed to 15 digits, or summed in another order, has not changed.
SAME_WITHIN = 1e-12
CLEARLY_A_REPEAT = 3  # this many different values do not recur by chance


@dataclass(frozen=True, eq=False)
class Merged:
    dataset: Dataset
    added: Ints  # how many points each series gained at its end
    filled: Bools  # the series had a gap, in its values or regressors, that now has a number
    changes: int  # how many numbers of the history were replaced, or put before its start
    first_change: str
    differs: bool  # from the history in any way, the regressors' future included


def merge(old: Dataset, later: LaterRows, match: Ints, end: int | None) -> Merged:
    """`match` gives each old series' row in `later`, or -1. Dated series all end at `end`."""
    mine, lengths = later.take(match), old.panel.lengths
    first, stop = mine.observed
    seen, starts = stop > first, old.ends - lengths
    starts = np.where(seen & ((first < starts) | (lengths == 0)), first, starts)
    ends = np.where(seen, np.maximum(old.ends, stop), old.ends)
    ends = ends if end is None else np.full_like(ends, end)
    frame = Panel.from_lengths(ends - starts)
    before = _placed(old.panel, _cells(old), old.ends - lengths, frame, starts)
    given = _placed(mine.panel, _cells_of(mine.panel), mine.starts, frame, starts)

    steps = frame.positions + frame.spread(starts)
    past = steps < frame.spread(np.where(lengths > 0, old.ends, starts))
    early = past & (steps < frame.spread(old.ends - lengths))
    same = np.isclose(given, before, rtol=SAME_WITHIN, atol=0)
    news = ~np.isnan(given) & ~same
    changed = news & (~np.isnan(before) | early[:, None])
    cells = np.where(news, given, before)
    if old.layout.no_row_is_zero:
        covered = _placed(mine.panel, np.ones(len(mine.panel.values)), mine.starts, frame, starts)
        cells[~past & np.isnan(covered), 0] = 0.0

    dataset = _rebuilt(old, mine, frame, cells, ends)
    ahead_before, ahead = (one._supplied(one.future_steps or 0) for one in (old, dataset))
    return Merged(
        dataset,
        added=np.where(lengths > 0, ends - old.ends, frame.lengths),
        filled=frame.reduce(np.add, news.any(axis=1) & past, 0) > 0,
        changes=int(changed.sum()),
        first_change=_first_change(dataset, steps, changed, before, given),
        differs=news.any() or not past.all() or not np.array_equal(ahead, ahead_before, True),
    )


def without_history(like: Dataset, later: LaterRows, rows: Ints) -> Dataset:
    """Series that `later` brings for the first time, as yet empty, ready for `merge`."""
    ids, lengths = later.ids.gather(rows), np.zeros(len(rows), dtype=np.int64)
    panel = replace(like.panel.cut(0, 0, lengths), keys=keys_of(ids))
    return replace(like, panel=panel, ids=ids, ends=later.observed[0][rows], ahead=None)


def place_untimed(old: Dataset, later: LaterRows, match: Ints) -> LaterRows:
    """Rows without times are the whole series again, a repeat of the last rows, or new ones."""
    starts, (_, counts) = later.starts.copy(), later.observed
    for row in np.flatnonzero(match >= 0).tolist():
        history, new = old.panel.series(row), later.panel.series(match[row])[: counts[match[row]]]
        start = int(old.ends[row]) - len(history)
        skipped = len(history) - len(new)
        if _starts_alike(history, new[max(start, 0) :]):
            starts[match[row]] = 0
        elif len(new) and skipped >= 0 and _agree(history[skipped:], new).all():
            clear = len(np.unique(new)) >= CLEARLY_A_REPEAT
            if later.from_file and not clear:
                raise InputError(
                    f"{later.source}: the values of {quoted(old.ids[row])} equal the last "
                    "ones seen, and without times a repeat cannot be told from new rows. "
                    "Give the whole file again, or fit the model with a time column."
                )
            starts[match[row]] = old.ends[row] - len(new) * clear
        else:
            starts[match[row]] = old.ends[row]
    return replace(later, starts=starts)


def _starts_alike(history: Floats, new: Floats) -> bool:
    shared = min(len(history), len(new))
    agree = _agree(history[:shared], new[:shared])
    if len(new) >= len(history):
        return agree.sum() > shared / 2
    return len(np.unique(new[agree])) >= max(CLEARLY_A_REPEAT, len(np.unique(new)) / 2)


def _agree(one: Floats, other: Floats) -> Bools:
    return np.isclose(one, other, rtol=SAME_WITHIN, atol=0, equal_nan=True)


def _cells(dataset: Dataset) -> Floats:
    exog = dataset.panel.known[:, : len(dataset.layout.exog_names)]
    return _cells_of(replace(dataset.panel, known=exog))


def _cells_of(panel: Panel) -> Floats:
    return np.column_stack([panel.values, panel.known, panel.past])


def _placed(source: Panel, cells: Floats, firsts: Ints, frame: Panel, starts: Ints) -> Floats:
    """Move per-point cells, whose series begin at steps `firsts`, to a frame that has `starts`."""
    index = frame.positions + frame.spread(starts - firsts)
    inside = (index >= 0) & (index < frame.spread(source.lengths))
    placed = np.full((len(index), *cells.shape[1:]), np.nan)
    placed[inside] = cells[(index + frame.spread(source.offsets[:-1]))[inside]]
    return placed


def _rebuilt(old: Dataset, later: LaterRows, frame: Panel, cells: Floats, ends: Ints) -> Dataset:
    layout, starts = old.layout, ends - frame.lengths
    values, exog, past = np.split(cells, [1, 1 + len(layout.exog_names)], axis=1)
    ahead = None
    if layout.exog:
        # What was promised for the future serves where the rows themselves say nothing.
        promised = old._supplied()
        plans = Panel.from_lengths(np.full(len(old), promised.shape[1]))
        flat = promised.reshape(len(plans.values), exog.shape[1])
        exog = np.where(np.isnan(exog), _placed(plans, flat, old.ends, frame, starts), exog)
        reach = np.where(later.panel.lengths > 0, later.starts + later.panel.lengths - ends, 0)
        steps = int(max(reach.max(), (old.ends + plans.lengths - ends).max(), 0))
        given = later.panel.window(later.panel.known, ends - later.starts, steps)
        ahead = np.where(np.isnan(given), plans.window(flat, ends - old.ends, steps), given)
    known = np.hstack([exog, holiday_columns(layout, frame.positions + frame.spread(starts))])
    panel = replace(
        old.panel, values=values[:, 0].copy(), offsets=frame.offsets, known=known, past=past.copy()
    )
    return replace(old, panel=panel, ends=ends, ahead=ahead, stamps=later.stamps)


def _first_change(
    dataset: Dataset, steps: Ints, changed: Bools, before: Floats, given: Floats
) -> str:
    if not changed.any():
        return ""
    point, column = np.argwhere(changed)[0]
    row = int(dataset.panel.locate(point)[0])
    layout, name = dataset.layout, quoted(dataset.ids[row])
    if column:
        regressor = quoted((*layout.exog_names, *layout.past_names)[column - 1])
        name = f"{regressor} for {name}" if layout.many else regressor
    place = f"{name} at {layout.grid.label(steps[point])}"
    if np.isnan(before[point, column]):
        return f"{place} comes before the saved history"
    return f"{place} was {before[point, column]:.15g} and is now {given[point, column]:.15g}"
