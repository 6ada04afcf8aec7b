"""Lay rows out on their grid, one slot per series and step, and settle rows that share a slot."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.panel import offsets_of
from morrow.io.grid import DAY, HOUR, day_of_month, month_of, weekday_of
from morrow.io.roles import extremes
from morrow.io.rows import Rows
from morrow.io.text import counted, listed, quoted

MAX_POINTS = 500_000_000
_FREE_POINTS = 50_000_000  # past this, gaps may outnumber the rows by at most the factor below
_MAX_POINTS_PER_ROW = 20
_ONES_AS_PROOF = 5


@dataclass(frozen=True, eq=False)
class Slots:
    starts: Ints  # the first step of each entity
    offsets: Ints
    columns: list[Floats]


def lay_out(rows: Rows, end: int | None = None) -> Slots:
    """Dated series all run to the last row's step, or on to `end` where that is later."""
    if end is None and _in_turn(rows):
        count = len(rows.series)
        columns = [column.reshape(-1, count).T.ravel() for column in rows.columns]
        offsets = np.arange(count + 1) * (len(rows.steps) // count)
        return Slots(np.full(count, int(rows.steps[0])), offsets, columns)
    starts, lasts = extremes(rows.series, rows.steps)
    if rows.layout.grid.dated:
        lasts[:] = lasts.max() if end is None else max(lasts.max(), end - 1)
    _check_size(rows, (lasts - starts + 1).sum(dtype=np.float64))
    offsets = offsets_of(lasts - starts + 1)
    size = int(offsets[-1])
    if size == len(rows.steps) and _in_order(rows, offsets):
        return Slots(starts, offsets, rows.columns)
    slots = (offsets[:-1] - starts).astype(rows.steps.dtype)[rows.series.codes]
    slots += rows.steps
    if rows.layout.aggregate:
        columns = _aggregated(rows, slots, size)
    else:
        columns = [_scattered(column, slots, size) for column in rows.columns]
        lost = size - np.count_nonzero(np.isnan(columns[0])) < len(slots)  # to blanks or repeats
        if lost and np.bincount(slots).max() > 1:
            _settle_repeats(rows, slots, columns)
    if rows.layout.no_row_is_zero and (targets := len(rows.layout.target)):
        # Rows after the last value only give the regressors' future: nothing has happened there.
        valued = ~np.isnan(rows.columns[:targets]).all(axis=0)
        stop = max(rows.steps[valued].max(initial=starts.min() - 1) + 1, end or starts.min())
        empty = np.arange(size) < np.repeat(offsets[:-1] - starts + stop, np.diff(offsets))
        empty[slots] = False
        for column in columns[:targets]:
            column[empty] = 0.0
    return Slots(starts, offsets, columns)


def omits_zeros(rows: Rows, slots: Slots) -> bool:
    """Whether these are counts whose zeros have no rows: none is 0, and gaps lie beside the 1s."""
    has_gaps = len(slots.columns[0]) > len(rows.steps)
    return has_gaps and mostly_ones(counts_after_gaps(rows, slots))


def counts_after_gaps(rows: Rows, slots: Slots) -> Counter[float] | None:
    """How often each value follows a gap. None unless the values are counts from 1 up."""
    layout, values = rows.layout, slots.columns[0]
    if layout.aggregate or len(layout.target) > 1 or not layout.grid.dated:
        return None
    given = rows.columns[0][~np.isnan(rows.columns[0])]
    if (given < 1).any() or (given % 1).any():
        return None
    after_gaps = values[1:][np.isnan(values[:-1]) & ~np.isnan(values[1:])]
    counts, times = np.unique(after_gaps, return_counts=True)
    return Counter(dict(zip(counts.tolist(), times.tolist(), strict=True)))


def mostly_ones(times: Counter[float] | None) -> bool:
    return bool(times and len(times) > 1 and times[1] == max(times.values()) >= _ONES_AS_PROOF)


def _in_turn(rows: Rows) -> bool:
    """Whether each step in turn has one row of every series, so that a transpose will do."""
    count = len(rows.series)
    if count == 1 or len(rows.steps) % count or rows.series.codes[1] != 1:
        return False
    codes, steps = rows.series.codes.reshape(-1, count), rows.steps.reshape(-1, count)
    same_order = (codes == np.arange(count, dtype=codes.dtype)).all()
    return bool(same_order and (np.diff(steps[:, 0]) == 1).all() and (steps == steps[:, :1]).all())


def _in_order(rows: Rows, offsets: Ints) -> bool:
    """Whether the rows, as many as there are slots, already stand in them."""
    codes = rows.series.codes
    if (codes[1:] < codes[:-1]).any() or (codes[offsets[:-1]] != np.arange(len(rows.series))).any():
        return False
    rising = rows.steps[1:] > rows.steps[:-1]
    rising[offsets[1:-1] - 1] = True
    return bool(rising.all() and (codes[offsets[1:] - 1] == codes[offsets[:-1]]).all())


def _check_size(rows: Rows, steps: float) -> None:
    width = len(rows.columns)
    limit = min(MAX_POINTS, max(_FREE_POINTS, _MAX_POINTS_PER_ROW * len(rows.steps) * width))
    if steps * width > limit:
        raise rows.table.error(
            f"with their gaps, {len(rows.steps):,} rows would fill {steps * width:,.0f} points, "
            f"past the limit of {limit:,}. Check --id, or use --aggregate with a coarser --freq."
        )


def _scattered(column: Floats, slots: Ints, size: int) -> Floats:
    result = np.full(size, np.nan)
    result[slots] = column
    return result


def _aggregated(rows: Rows, slots: Ints, size: int) -> list[Floats]:
    how, targets = rows.layout.aggregate, len(rows.layout.target)
    if how == "last":
        assert rows.timeline is not None
        order = np.argsort(rows.timeline.ranks, kind="stable")
        kept = (order[~np.isnan(column[order])] for column in rows.columns)
        return [_scattered(c[k], slots[k], size) for c, k in zip(rows.columns, kept, strict=True)]
    merged = []
    for index, column in enumerate(rows.columns):
        known = ~np.isnan(column)
        total = np.bincount(slots[known], column[known], size)
        count = np.bincount(slots[known], minlength=size)
        if how == "sum" and index < targets:
            merged.append(np.where(count > 0, total, np.nan))
        else:
            merged.append(np.where(count > 0, total / np.maximum(count, 1), np.nan))
    return merged


def _settle_repeats(rows: Rows, slots: Ints, columns: list[Floats]) -> None:
    """Drop copies, average the hour that clocks repeat, and refuse any other disagreement."""
    repeats = np.flatnonzero(np.bincount(slots)[slots] > 1)
    repeats = repeats[np.argsort(slots[repeats], kind="stable")]
    shared, firsts, counts = np.unique(slots[repeats], return_index=True, return_counts=True)
    differ = np.zeros(len(shared), dtype=bool)
    for source, column in zip(rows.columns, columns, strict=True):
        low, high = (how.reduceat(source[repeats], firsts) for how in (np.fmin, np.fmax))
        differ |= low < high
        column[shared] = low + (high - low) / 2
    changes = (counts == 2) & _at_clock_change(rows, repeats[firsts], repeats[firsts + 1])
    if (conflicts := np.flatnonzero(differ & ~changes)).size:
        first = conflicts[0]
        raise _conflict(rows, repeats[firsts[first] :][: counts[first]], len(conflicts))
    if changes.any():
        days = {rows.layout.grid.label(step)[:10] for step in rows.steps[repeats[firsts[changes]]]}
        rows.table.notes.append(
            f"Averaged the hour that the clocks repeat on {listed(sorted(days), 3)}."
        )
    copies = np.delete(repeats, np.concatenate([firsts, firsts[changes] + 1]))
    if len(copies):
        dropped = counted(len(copies), "duplicate row")
        rows.table.notes.append(f"Dropped {dropped} ({rows.table.place(*copies[:1000])}).")


def _at_clock_change(rows: Rows, first: Ints, second: Ints) -> Bools:
    """Whether two rows have different offsets, or are in the small hours of a night of change."""
    grid, timeline = rows.layout.grid, rows.timeline
    if timeline is None or not grid.subdaily or grid.stride > HOUR:
        return np.zeros(len(first), dtype=bool)
    if timeline.offsets is not None:
        return timeline.offsets[timeline.codes[first]] != timeline.offsets[timeline.codes[second]]
    stamps = grid.stamps(rows.steps[first])
    date = (month_of(stamps) % 12 + 1) * 100 + day_of_month(stamps)
    autumn = ((date >= 1025) & (date <= 1107)) | ((date >= 401) & (date <= 407))  # north, south
    return autumn & (weekday_of(stamps) == 6) & (stamps % DAY <= 3 * HOUR)


def _conflict(rows: Rows, group: Ints, count: int) -> Exception:
    when = rows.layout.grid.label(rows.steps[group[0]])
    series = rows.series.levels[int(rows.series.codes[group[0]])]
    whose = f" for {quoted(series)}" if rows.layout.id else ""
    others = f", as do {counted(count - 1, 'other time')}" if count > 1 else ""
    return rows.table.error(
        f"{when} appears more than once{whose} with different values{others}. Merge such "
        "duplicates with --aggregate sum, mean or last, or name what tells them apart with --id.",
        *group[:1000],
    )
