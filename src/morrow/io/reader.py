"""Read anything that holds time series."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.core.panel import Panel, offsets_of
from morrow.io.dataset import Dataset, keys_of
from morrow.io.layout import Layout
from morrow.io.merging import Slots, lay_out
from morrow.io.options import Reading
from morrow.io.placing import unfinished_ends
from morrow.io.regressors import holiday_columns
from morrow.io.rows import Rows, infer_rows, rows_like
from morrow.io.sources import load
from morrow.io.text import counted, listed, plain, quoted

_NO_OPTIONS = Reading()


def read(data: Any, reading: Reading = _NO_OPTIONS, like: Layout | None = None) -> Dataset:
    """Read a path, "-", a frame or an array; with `like`, just as an earlier data set was read.

    Where `like` has no time column, steps count from 0 again and the caller joins them on.
    """
    table = load(data, reading.sheet)
    rows = infer_rows(table, reading) if like is None else rows_like(table, reading, like)
    dataset = _assembled(rows, lay_out(rows))
    if like is None:
        dataset = replace(dataset, layout=replace(dataset.layout, many=len(dataset) > 1))
    return dataset if reading.future is None else dataset.with_future(reading.future)


def _assembled(rows: Rows, slots: Slots) -> Dataset:
    layout, targets = rows.layout, len(rows.layout.target)
    whole, starts = _whole_panel(layout, slots)
    ids = _ids(rows)
    first, stop = _observed_range(rows, whole, starts)
    kept = np.flatnonzero(stop > first)
    if not len(kept):
        raise rows.table.error(f"{listed(map(quoted, layout.target))} has no values to forecast.")
    if len(kept) < len(ids):
        empty = ids.filter(stop <= first)
        rows.table.notes.append(f"Left out {listed(map(quoted, empty))}: no values.")
    if layout.grid.dated:
        stop = (starts + stop)[kept].max() - starts
    ends = (starts + stop)[kept]
    ahead = None
    if layout.exog:
        ahead = whole.window(whole.known, stop, int((whole.lengths - stop)[kept].max()))[kept]
    panel = whole
    if len(kept) < len(ids) or first.any() or (stop < whole.lengths).any():
        panel = whole.cut(first[kept], stop[kept], kept)
    if layout.holidays:
        steps = panel.positions + panel.spread(ends - panel.lengths)
        panel = replace(panel, known=np.hstack([panel.known, holiday_columns(layout, steps)]))
    aligned = len(kept) == len(ids) and not np.ptp(ends.reshape(-1, targets), axis=1).any()
    ids = ids.gather(kept).alias("id")
    panel = replace(panel, keys=keys_of(ids), targets=targets if aligned else 1)
    _note_gaps(rows, panel, ends)
    notes = tuple(dict.fromkeys(map(plain, rows.table.notes)))
    return Dataset(panel, ids, ends, layout, notes, rows.table.source, ahead)


def _whole_panel(layout: Layout, slots: Slots) -> tuple[Panel, Ints]:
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


def _ids(rows: Rows) -> pl.Series:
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


def _observed_range(rows: Rows, whole: Panel, starts: Ints) -> tuple[Ints, Ints]:
    """From each series' first value to just after its last, in whole periods."""
    first, stop = np.zeros_like(starts), whole.lengths
    if (gaps := np.isnan(whole.values)).any():
        observed = np.append(np.flatnonzero(~gaps), len(gaps))
        bounds = np.searchsorted(observed, whole.offsets)
        first = observed[bounds[:-1]] - whole.offsets[:-1]
        stop = np.where(np.diff(bounds), observed[bounds[1:] - 1] + 1 - whole.offsets[:-1], first)
    if not (rows.layout.aggregate and rows.timeline and rows.timeline.dated):
        return first, stop
    grid = rows.layout.grid
    valued = ~np.isnan(rows.columns[: len(rows.layout.target)]).all(axis=0)
    stamps = np.unique(rows.timeline.stamps[np.unique(rows.timeline.codes[valued])])
    if not len(stamps):
        return first, stop
    opening, closing = grid.locate(stamps[[0, -1]])
    late, early = unfinished_ends(stamps, grid)
    late &= rows.layout.aggregate == "sum"
    for partial, step in ((late, opening), (early, closing)):
        if partial:
            rows.table.notes.append(
                f"Left out the period of {grid.label(step)}: the rows cover only part of it."
            )
    if opening + late > closing - early:
        raise rows.table.error(
            f"the rows cover no whole period ({grid.name}). Give a finer --freq."
        )
    return np.maximum(first, opening + late - starts), np.minimum(
        stop, closing + 1 - early - starts
    )


def _note_gaps(rows: Rows, panel: Panel, ends: Ints) -> None:
    gaps = np.isnan(panel.values)
    if not gaps.any():
        return
    point = int(np.argmax(gaps))
    series = np.searchsorted(panel.offsets, point, side="right") - 1
    when = rows.layout.grid.label(ends[series] - (panel.offsets[series + 1] - point))
    count = int(np.count_nonzero(gaps))
    which = "gaps, the first" if count > 1 else "a gap,"
    note = f"Kept {counted(count, 'missing point')} as {which} at {when}."
    if count > len(gaps) / 4 and rows.layout.grid.dated and not rows.layout.aggregate:
        note += " If no row means zero, use --aggregate sum."
    rows.table.notes.append(note)
