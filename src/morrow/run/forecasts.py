"""Forecasting in chunks, so that memory does not grow with the points or the results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from morrow.core.forecast import bound_probabilities
from morrow.core.model import Task
from morrow.core.pooling import plan_chunks
from morrow.io import Dataset
from morrow.io.outline import Outline
from morrow.models.guarded import Guarded
from morrow.run.chunks import Outcome, refuse_total_failure
from morrow.run.parts import Parts
from morrow.run.workers import Workers
from morrow.store import Snapshot

MOST_HELD = 2_000_000  # forecast points; more than this, of data on disk, stay on disk too


@dataclass(frozen=True, eq=False)
class Report:
    """What comes back from one chunk."""

    first_row: int
    outcome: Outcome
    table: pl.DataFrame | None  # where the collector is to write it
    fitted: Snapshot | None = None


@dataclass(frozen=True)
class Order:
    """What is wanted from each chunk. It travels to the workers."""

    horizon: int
    levels: tuple[float, ...]
    held: bool  # the numbers stay in memory
    folder: Parts | None  # the workers write there

    def fill(self, part: Snapshot, first_row: int) -> Report:
        future, probabilities = part.dataset.future(self.horizon), bound_probabilities(self.levels)
        outcome = Outcome.of(part.model, part.learned, future, probabilities)
        table = None
        if self.folder:
            self.folder.add(first_row, outcome.table(part.dataset, self.levels))
        elif not self.held:
            table = outcome.table(part.dataset, self.levels)
        if not self.held:
            point, bounds = outcome.point[:, :0].copy(), outcome.bounds[:, :0].copy()
            outcome = replace(outcome, point=point, bounds=bounds)
        return Report(first_row, outcome, table)


class Collector:
    """Gathers the chunks' forecasts: in memory, or else in `parts`."""

    def __init__(
        self, dataset: Dataset, horizon: int, levels: tuple[float, ...], folder: Parts | None
    ) -> None:
        held = not isinstance(dataset, Outline) or len(dataset) * horizon <= MOST_HELD
        self.order = Order(horizon, levels, held, folder)
        self.parts = None if held else folder or Parts()
        self._outcomes: list[Outcome] = []

    def add(self, report: Report) -> None:
        self._outcomes.append(report.outcome)
        if self.parts and report.table is not None:
            self.parts.add(report.first_row, report.table)

    def outcome(self) -> Outcome:
        """Where the numbers are on disk, its points are NaN and take no memory."""
        self._outcomes = [Outcome.join(self._outcomes)]
        (outcome,) = self._outcomes
        if self.order.held:
            return outcome
        shape = (len(outcome.status), self.order.horizon, outcome.bounds.shape[2])
        point, bounds = np.broadcast_to(np.nan, shape[:2]), np.broadcast_to(np.nan, shape)
        return replace(outcome, point=point, bounds=bounds)


def forecast_chunks(
    dataset: Dataset, model: Guarded, task: Task, workers: Workers, into: Collector, keep_fits: bool
) -> Iterator[Snapshot]:
    """Fit and forecast each chunk. The work is done as the fits, if wanted, are drawn."""
    planned, chunks = plan_chunks(model, dataset.panel, task)
    work = partial(_forecast_chunk, model, planned, into.order, keep_fits)
    for report in workers.over(work, dataset, chunks, "Forecasting"):
        into.add(report)
        if report.fitted:
            yield replace(report.fitted, task=task)
    outcome = into.outcome()
    refuse_total_failure(model, outcome.replaced, outcome.status)


def _forecast_chunk(
    model: Guarded, task: Task, order: Order, keep_fit: bool, piece: Dataset, first_row: int
) -> Report:
    piece.future(order.horizon)  # a missing regressor is refused before the wait, not after
    fitted = Snapshot.fitted(piece, model, task)
    return replace(order.fill(fitted, first_row), fitted=fitted if keep_fit else None)
