"""Read anything that holds time series."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.core.panel import Panel, offsets_of
from morrow.io.dataset import Dataset, keys_of
from morrow.io.layout import Layout
from morrow.io.merging import Slots, lay_out, omits_zeros
from morrow.io.options import Reading
from morrow.io.placing import unfinished_ends
from morrow.io.regressors import holiday_columns
from morrow.io.rows import Rows, infer_rows, rows_like
from morrow.io.sources import load
from morrow.io.table import Table
from morrow.io.text import counted, listed, plain, quoted

_NO_OPTIONS = Reading()
TOOK_AS_ZERO = (
    "Took periods without a row as zero, since these counts go down to 1 but never to 0. "
    "To keep them as gaps, use --aggregate last."
)


def read(data: Any, reading: Reading = _NO_OPTIONS, like: Layout | None = None) -> Dataset:
    """Read a path, "-", a frame or an array; with `like`, just as an earlier data set was read.

    Where `like` has no time column, steps count from 0 again and the caller joins them on.
    """
    table = load(data, reading.sheet)
    rows = infer_rows(table, reading) if like is None else rows_like(table, reading, like)
    slots = lay_out(rows)
    if like is None and omits_zeros(rows, slots):
        rows = replace(rows, layout=replace(rows.layout, omits_zeros=True))
        slots = lay_out(rows)
        rows.table.notes.append(TOOK_AS_ZERO)
    dataset = _assembled(rows, slots)
    if like is None:
        dataset = replace(dataset, layout=replace(dataset.layout, many=len(dataset) > 1))
    return dataset if reading.future is None else dataset.with_future(reading.future)


def _assembled(rows: Rows, slots: Slots) -> Dataset:
    layout, targets, table = rows.layout, len(rows.layout.target), rows.table
    whole, starts = whole_panel(layout, slots)
    ids, stamps = ids_of(rows), merged_stamps(rows)
    kept, first, stop = settle_range(table, layout, ids, *observed_steps(whole, starts), stamps)
    dataset = between(layout, whole, starts, ids, kept, first, stop)
    panel = replace(dataset.panel, targets=joint_targets(targets, len(ids), stop))
    note_gaps(table, layout, *gaps_in(panel, stop))
    notes = tuple(dict.fromkeys(map(plain, table.notes)))
    return replace(dataset, panel=panel, notes=notes, source=table.source, stamps=stamps)


def settle_range(
    table: Table, layout: Layout, ids: pl.Series, first: Ints, stop: Ints, stamps: Ints | None
) -> tuple[Ints, Ints, Ints]:
    """From each series' observed steps: which series are kept, and the steps that they cover."""
    if stamps is not None:
        opening, closing = _whole_periods(table, layout, stamps)
        first, stop = np.maximum(first, opening), np.minimum(stop, closing)
    kept = np.flatnonzero(stop > first)
    if not len(kept):
        raise table.error(f"{listed(map(quoted, layout.target))} has no values to forecast.")
    if len(kept) < len(ids):
        table.notes.append(f"Left out {listed(map(quoted, ids.filter(stop <= first)))}: no values.")
    first, stop = first[kept], stop[kept]
    return kept, first, np.full_like(stop, stop.max()) if layout.grid.dated else stop


def between(
    layout: Layout, whole: Panel, starts: Ints, ids: pl.Series, kept: Ints, first: Ints, stop: Ints
) -> Dataset:
    """The `kept` series from step `first` to `stop`, with the regressors that follow."""
    begin, end = first - starts[kept], stop - starts[kept]
    ahead = None
    if layout.exog:
        ahead = whole.window(whole.known, end, int((whole.lengths[kept] - end).max()), kept)
    panel = whole
    if not np.array_equal(kept, np.arange(len(whole))) or (end - begin < whole.lengths).any():
        panel = whole.cut(begin, end, kept)
    if layout.holidays:
        steps = panel.positions + panel.spread(first)
        panel = replace(panel, known=np.hstack([panel.known, holiday_columns(layout, steps)]))
    ids = ids.gather(kept).alias("id")
    return Dataset(replace(panel, keys=keys_of(ids)), ids, stop, layout, ahead=ahead)


def joint_targets(targets: int, series: int, ends: Ints) -> int:
    """Targets go together only if none was left out, and those of an entity end together."""
    aligned = len(ends) == series and not np.ptp(ends.reshape(-1, targets), axis=1).any()
    return targets if aligned else 1


def whole_panel(layout: Layout, slots: Slots) -> tuple[Panel, Ints]:
    """Every slot of every series, entity by entity, and the step at which each series starts."""
    targets, known = len(layout.target), len(layout.exog_names)
    values, offsets = slots.columns[0], slots.offsets
    regressors = np.empty((len(values), len(slots.columns) - targets))
    for index, column in enumerate(slots.columns[targets:]):
        regressors[:, index] = column
    if targets > 1:
        lengths = np.repeat(np.diff(offsets), targets)
        source = np.repeat(offsets[:-1], targets)
        offsets = offsets_of(lengths)
        slot = np.repeat(source - offsets[:-1], lengths) + np.arange(offsets[-1])
        target = np.repeat(np.arange(len(lengths)) % targets, lengths)
        values, regressors = np.stack(slots.columns[:targets])[target, slot], regressors[slot]
    keys = np.zeros(len(offsets) - 1, dtype=np.uint64)
    parts = (np.ascontiguousarray(part) for part in np.hsplit(regressors, [known]))
    panel = Panel(values, offsets, keys, next(parts), next(parts), layout.periods)
    return panel, np.repeat(slots.starts, targets)


def ids_of(rows: Rows) -> pl.Series:
    targets, entities = pl.Series(rows.layout.target), rows.series.levels
    if not rows.layout.id:
        return targets
    if len(targets) > 1:
        entity, target = np.divmod(np.arange(len(entities) * len(targets)), len(targets))
        entities = entities.gather(entity) + "/" + targets.gather(target)
    if (len(rows.layout.id) > 1 or len(targets) > 1) and entities.is_duplicated().any():
        clash = quoted(entities.filter(entities.is_duplicated())[0])
        raise rows.table.error(f'two series would be named {clash}. Take "/" out of their ids.')
    return entities


def observed_steps(whole: Panel, starts: Ints) -> tuple[Ints, Ints]:
    """From each series' first value to just after its last."""
    if not (gaps := np.isnan(whole.values)).any():
        return starts, starts + whole.lengths
    observed = np.append(np.flatnonzero(~gaps), len(gaps))
    bounds = np.searchsorted(observed, whole.offsets)
    first = observed[bounds[:-1]] - whole.offsets[:-1]
    stop = np.where(np.diff(bounds), observed[bounds[1:] - 1] + 1 - whole.offsets[:-1], first)
    return starts + first, starts + stop


def merged_stamps(rows: Rows) -> Ints | None:
    """With --aggregate, the distinct times of the rows that have a value."""
    if not (rows.layout.aggregate and rows.timeline and rows.timeline.dated):
        return None
    valued = ~np.isnan(rows.columns[: len(rows.layout.target)]).all(axis=0)
    stamps = np.unique(rows.timeline.stamps[np.unique(rows.timeline.codes[valued])])
    return stamps if len(stamps) else None


def _whole_periods(table: Table, layout: Layout, stamps: Ints) -> tuple[int, int]:
    grid = layout.grid
    opening, closing = grid.locate(stamps[[0, -1]])
    late, early = unfinished_ends(stamps, grid)
    late &= layout.aggregate == "sum"
    for partial, step in ((late, opening), (early, closing)):
        if partial:
            table.notes.append(left_out_period(grid.label(step)))
    if opening + late > closing - early:
        raise table.error(f"the rows cover no whole period ({grid.name}). Give a finer --freq.")
    return opening + late, closing + 1 - early


def left_out_period(label: str) -> str:
    return f"Left out the period of {label}: the rows cover only part of it."


def gaps_in(panel: Panel, ends: Ints) -> tuple[int, int, int]:
    """How many points there are, how many are gaps, and the step of the first gap."""
    gaps = np.isnan(panel.values)
    point = int(np.argmax(gaps))
    series = np.searchsorted(panel.offsets, point, side="right") - 1
    return len(gaps), int(np.count_nonzero(gaps)), ends[series] - panel.offsets[series + 1] + point


def note_gaps(table: Table, layout: Layout, points: int, count: int, first: int) -> None:
    if not count:
        return
    which = "gaps, the first" if count > 1 else "a gap,"
    note = f"Kept {counted(count, 'missing point')} as {which} at {layout.grid.label(first)}."
    rowless = layout.grid.dated and not (layout.aggregate or layout.omits_zeros)
    if rowless and (count > points / 4 or layout.id):
        note += " If no row means zero, use --aggregate sum."
    table.notes.append(note)
