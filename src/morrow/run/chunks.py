"""Fitting in chunks, and what is kept of each chunk's forecast."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.errors import InputError
from morrow.core.fit import Fit, Status
from morrow.core.forecast import bound_names
from morrow.core.model import Model, Remark, Task
from morrow.core.pooling import plan_chunks
from morrow.io import Dataset
from morrow.models.guarded import Guarded
from morrow.run.workers import Workers
from morrow.store import Snapshot


@dataclass(frozen=True, eq=False)
class Outcome:
    """A forecast reduced to the numbers that were asked for."""

    point: Floats  # (series, steps)
    bounds: Floats  # (series, steps, probabilities)
    replaced: Bools  # the model failed, and a naive forecast stood in
    status: Ints  # the model's own `Status`
    labels: list[str]
    remarks: list[Remark]

    @classmethod
    def of(cls, model: Guarded, fit: Fit, future: Floats, probabilities: Floats) -> "Outcome":
        with np.errstate(all="ignore"):
            forecast, replaced = model.project_and_mark(fit, future)
            bounds = np.empty((*forecast.point.shape, 0))
            if len(probabilities):
                bounds = forecast.quantiles(probabilities)
        shared_text: dict[str, str] = {}  # a million equal labels need only one string
        labels = [shared_text.setdefault(one, one) for one in model.labels(fit, replaced)]
        remarks = list(model.remarks(fit))
        return cls(forecast.point, bounds, replaced, fit.parts[0].status, labels, remarks)

    @classmethod
    def join(cls, outcomes: Sequence["Outcome"]) -> "Outcome":
        labels: list[str] = []
        remarks: list[Remark] = []
        for outcome in outcomes:
            remarks += [replace(one, row=one.row + len(labels)) for one in outcome.remarks]
            labels += outcome.labels
        point, bounds, replaced, status = (
            np.concatenate([getattr(outcome, name) for outcome in outcomes])
            for name in ("point", "bounds", "replaced", "status")
        )
        return cls(point, bounds, replaced, status, labels, remarks)

    def table(self, dataset: Dataset, levels: Sequence[float]) -> pl.DataFrame:
        series, steps = self.point.shape
        point, bounds, grid = self.point, self.bounds, dataset.layout.grid
        if grid.zone:  # dated series all end together
            places, own = grid.lived(int(dataset.ends[0]), steps)
            point, bounds, steps = point[:, places], bounds[:, places], len(places)
            times = own.gather(np.tile(np.arange(steps), series))
        else:
            times = grid.times(dataset.ends[:, None] + np.arange(steps))
        rows = np.repeat(np.arange(series), steps)
        bounds = bounds.reshape(series * steps, bounds.shape[2]).T
        return pl.DataFrame(
            {
                **({"id": dataset.ids.gather(rows)} if dataset.layout.many else {}),
                "time": times,
                "forecast": point.ravel(),
                **dict(zip(bound_names(levels), bounds, strict=True)),
                "model": pl.Series(self.labels).gather(rows),
            }
        )


def fit_chunks(
    dataset: Dataset, model: Guarded, task: Task, workers: Workers, must_fit: bool = True
) -> Iterator[Snapshot]:
    """The fit of each chunk in turn. After the last, refuses a model that fitted nothing."""
    planned, chunks = plan_chunks(model, dataset.panel, task)
    statuses = []
    for part in workers.over(partial(_fit_chunk, model, planned), dataset, chunks, "Fitting"):
        statuses.append(part.learned.parts[0].status.min())
        yield replace(part, task=task)
    if must_fit:
        refuse_total_failure(model, np.array(statuses) != Status.OK, np.array(statuses))


def _fit_chunk(model: Guarded, task: Task, piece: Dataset, first_row: int) -> Snapshot:
    return Snapshot.fitted(piece, model, task)


def refuse_total_failure(model: Model, replaced: Bools, status: Ints) -> None:
    """A fallback saves a batch, but is no answer when the model asked for fits nothing."""
    if replaced.all():
        raise InputError(
            f"{model} cannot be fitted to this data: {Status(status[0]).reason}. "
            "Choose another model, or leave --model out."
        )
