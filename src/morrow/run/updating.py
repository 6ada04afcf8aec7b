"""Bringing a fitted model up to date with later rows, one block of series at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.errors import InputError
from morrow.core.fit import Fit, Status
from morrow.core.model import Model, Task
from morrow.core.pooling import CHUNK_POINTS
from morrow.core.threads import in_parallel
from morrow.core.transform import Pipeline
from morrow.io import Dataset
from morrow.io.later import LaterRows
from morrow.io.outline import join_datasets
from morrow.io.text import counted, listed, quoted
from morrow.run.chunks import fit_chunks
from morrow.run.hindsight import Hindsight
from morrow.run.history import Merged, merge, place_untimed, without_history
from morrow.run.workers import Workers
from morrow.store import Snapshot
from morrow.transforms.robust import Robust

LONGEST_SILENCE = 100  # steps without a row, or the history's length if that is more
STARTLING = 6.0  # deviations of the one-step forecast
RARE = 0.99


class Update:
    """`outline` needs only the ids and dates of the series that the model has seen."""

    def __init__(self, outline: Dataset, later: LaterRows, refit: bool, future: Any) -> None:
        self.later, self.refit, self.future = later, refit, future
        self.match = _rows_among(outline.ids, later.ids)
        first, stop = later.observed
        seen = _whole_entities(stop > first, outline.panel.targets)
        seen[self.match[self.match >= 0]] = False
        self.newcomers = np.flatnonzero(seen)
        self.layout = replace(outline.layout, many=outline.layout.many or bool(seen.any()))
        self.end = None
        if self.layout.grid.dated:
            self.end = int(stop[stop > first].max(initial=outline.ends[0]))
        if self.layout.time:
            self._refuse_a_leap(outline)
        self.hindsight = Hindsight()
        self.differs = refit
        self.points = self.gaps = self.filled = self.changes = 0
        self.startled: list[str] = []

    def apply(self, blocks: Iterable[Snapshot], workers: Workers) -> Iterator[Snapshot]:
        histories, row = [], 0
        for block in blocks:
            merged = self._merged(block.dataset, self.match[row : row + len(block.dataset)])
            row += len(block.dataset)
            with np.errstate(all="ignore"):
                self.hindsight.add(block, merged)
            if self.refit:
                histories.append(merged.dataset)
            else:
                yield self._reconsidered(block, *_advanced(block, merged))
        if len(self.newcomers):
            empty = without_history(block.dataset, self.later, self.newcomers)
            histories.append(self._merged(empty, self.newcomers).dataset)
        if histories:
            task = block.task if self.refit else _borrowing(block)
            parts = fit_chunks(join_datasets(histories), block.model, task, workers, self.refit)
            yield from (replace(part, task=block.task) for part in parts)

    def _reconsidered(self, old: Snapshot, new: Snapshot, errors: Floats) -> Snapshot:
        """One-off events are found only in training, so train on any that come, until settled."""
        if not (screens := list(_robust_fits(old.model, old.learned))):
            return new
        unsettled = np.any([one["unsettled"] for one in screens], axis=0) & ~np.isnan(errors)
        panel = new.dataset.panel
        with np.errstate(all="ignore"):
            future = np.nan_to_num(panel.window(panel.known, old.dataset.panel.lengths, 1))
            forecast = old.model.project(old.learned, future)
            # Where most periods sell nothing, an ordinary sale is many deviations away.
            rare = forecast.quantiles(np.array([RARE]))[..., 0] - forecast.point
            limit = np.fmax(STARTLING * forecast.deviation, 2 * rare)[:, 0]
            rounding = 1e-9 * panel.mean(np.abs(panel.values))
            startled = unsettled | (errors > limit + rounding)
            startled = _whole_entities(startled, panel.targets)
            if not len(rows := np.flatnonzero(startled)):
                return new
            initial = old.model.learn(panel.take(rows), _borrowing(old))
            learned = old.model.advance(initial, panel.take(rows))[0]
        self.startled += new.dataset.ids.gather(rows).to_list()
        return replace(
            new,
            learned=_spliced(new.learned, rows, learned),
            initial=_spliced(new.initial, rows, initial),
            trained=np.where(startled, panel.lengths, new.trained),
        )

    def _merged(self, old: Dataset, match: Ints) -> Merged:
        later = self.later if self.layout.time else place_untimed(old, self.later, match)
        merged = merge(replace(old, layout=self.layout, notes=()), later, match, self.end)
        if merged.changes and not self.refit:
            others = f" (and {merged.changes - 1:,} more)" if merged.changes > 1 else ""
            raise InputError(
                f"{later.source} changes the history: {merged.first_change}{others}. "
                "To accept that and estimate the model again, add --refit."
            )
        if self.future is not None:
            merged = replace(merged, dataset=merged.dataset.with_future(self.future), differs=True)
        panel = merged.dataset.panel
        counts = panel.cut(panel.lengths - merged.added, panel.lengths).counts
        self.points += int(counts.sum())
        self.gaps += int((merged.added - counts).sum())
        self.filled += int(merged.filled.sum())
        self.changes += merged.changes
        self.differs |= merged.differs
        return merged

    def _refuse_a_leap(self, outline: Dataset) -> None:
        """A mistyped year would bury the model's state under gaps, for good."""
        panel, grid = self.later.panel, self.layout.grid
        steps = (panel.positions + panel.spread(self.later.starts))[~np.isnan(panel.values)]
        first, last = (outline.ends - outline.panel.lengths).min(), outline.ends.max() - 1
        longest = max(LONGEST_SILENCE, last - first)
        for edge, beyond in ((last, steps[steps > last]), (first, steps[steps < first])):
            distances = np.unique(np.abs(beyond - edge))
            leaps = np.flatnonzero(np.diff(distances, prepend=0) > longest)
            if len(leaps):
                stray = edge + distances[leaps[0]] * np.sign(beyond[0] - edge)
                raise InputError(
                    f"{self.later.source}: {grid.label(stray)} is far from the model's data, "
                    f"{grid.label(first)} to {grid.label(last)}. Correct the time, or fit anew."
                )

    def notes(self) -> list[str]:
        lines = list(self.later.notes)
        if self.points:
            up_to = "" if self.end is None else f", up to {self.layout.grid.label(self.end - 1)}"
            lines.append(f"Took in {counted(self.points, 'new point')}{up_to}.")
        elif not self.differs:
            lines.append("Nothing is new: the model is as it was.")
        elif not (self.filled or self.refit):
            lines.append("Took in the regressors' future values.")
        if self.gaps:
            lines.append(f"Kept {counted(self.gaps, 'missing point')} open, to be filled later.")
        if self.changes:
            lines.append(f"Changed {counted(self.changes, 'value')} of the history.")
        elif self.filled:
            lines.append(f"Filled earlier gaps in {self.filled:,} series.")
        if len(self.newcomers):
            names = listed(map(quoted, self.later.ids.gather(self.newcomers)), 3)
            lines.append(f"Added {len(self.newcomers):,} new series: {names}.")
        if self.startled:
            names = listed(map(quoted, self.startled), 3)
            lines.append(f"Estimated {names} again, after a recent value far from its forecast.")
        if self.refit:
            lines.append("Estimated the model again on the whole history.")
        return lines + self.hindsight.verdict()


def _advanced(old: Snapshot, merged: Merged) -> tuple[Snapshot, Floats]:
    """Feed in the new points. Only a series with a filled gap goes back to its start.

    Also gives each series' largest one-step error on points that it was not trained on.
    """
    dataset, model, targets = merged.dataset, old.model, merged.dataset.panel.targets
    panel, trained = dataset.panel, old.trained
    # One that was too short for the model gets another try, as a new series would.
    too_short = (old.initial.parts[0].status == Status.TOO_SHORT) | ~old.initial.ok
    retried = _whole_entities(too_short & (panel.counts > old.dataset.panel.counts), targets)
    initial = old.initial
    if retried.any():
        rows = np.flatnonzero(retried)
        with np.errstate(all="ignore"):
            initial = _spliced(initial, rows, model.learn(panel.take(rows), _borrowing(old)))
        trained = np.where(retried, panel.lengths, trained)
    replayed = _whole_entities(merged.filled, targets) | retried
    rows = np.flatnonzero(replayed)
    state = _spliced(old.learned, rows, initial.take(rows)) if len(rows) else old.learned
    fed = panel.cut(np.where(replayed, 0, panel.lengths - merged.added), panel.lengths)
    chunks = list(fed.chunks(CHUNK_POINTS))
    moves = in_parallel(lambda some: model.advance(state.take(some), fed.take(some)), chunks)
    fits, predictions = zip(*moves, strict=True)
    unseen = fed.positions >= fed.spread(trained - panel.lengths + fed.lengths)
    errors = np.where(unseen, np.abs(fed.values - np.concatenate(predictions)), np.nan)
    moved = Snapshot(dataset, model, old.task, Fit.join(fits), initial, trained)
    return moved, fed.reduce(np.fmax, errors)


def _robust_fits(model: Model, fit: Fit) -> Iterator[Fit]:
    if isinstance(model, Pipeline) and isinstance(model.transform, Robust):
        yield fit.parts[1]
    for inner, part in zip(model.nested, fit.parts, strict=False):
        yield from _robust_fits(inner, part)


def _borrowing(old: Snapshot) -> Task:
    """The task for series that join later: they use what the others share, and add nothing."""
    return replace(old.task, start=old.learned.shared_only(), tune=False)


def _spliced(fit: Fit, rows: Ints, others: Fit) -> Fit:
    order = np.arange(len(fit))
    order[rows] = len(fit) + np.arange(len(rows))
    return Fit.join([fit, others]).take(order)


def _whole_entities(marked: Bools, targets: int) -> Bools:
    return np.repeat(np.any(marked.reshape(-1, targets), axis=1), targets)


def _rows_among(ids: pl.Series, others: pl.Series) -> Ints:
    rows = pl.int_range(len(others), eager=True)
    return ids.replace_strict(others, rows, default=-1, return_dtype=pl.Int64).to_numpy()
