"""Fitting and forecasting in chunks, so that only the results grow with the panel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.fit import Fit
from morrow.core.model import Remark, Task
from morrow.core.panel import Panel
from morrow.core.pooling import plan_chunks
from morrow.core.progress import progress
from morrow.core.threads import in_parallel
from morrow.models.guarded import Guarded

Result = TypeVar("Result")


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
        labels, remarks = model.labels(fit, replaced), list(model.remarks(fit))
        return cls(forecast.point, bounds, replaced, fit.parts[0].status, labels, remarks)

    @classmethod
    def join(cls, outcomes: Sequence["Outcome"]) -> "Outcome":
        labels: list[str] = []
        remarks: list[Remark] = []
        shared_text: dict[str, str] = {}  # a million equal labels need only one string
        for outcome in outcomes:
            remarks += [replace(one, row=one.row + len(labels)) for one in outcome.remarks]
            labels += [shared_text.setdefault(label, label) for label in outcome.labels]
        point, bounds, replaced, status = (
            np.concatenate([getattr(outcome, name) for outcome in outcomes])
            for name in ("point", "bounds", "replaced", "status")
        )
        return cls(point, bounds, replaced, status, labels, remarks)


def fit_panel(model: Guarded, panel: Panel, task: Task) -> Fit:
    return Fit.join(_fit_chunks(model, panel, task, lambda fit, rows: fit))


def forecast_panel(
    model: Guarded, panel: Panel, task: Task, future: Floats, probabilities: Floats
) -> Outcome:
    def reduce(fit: Fit, rows: Ints) -> Outcome:
        return Outcome.of(model, fit, future[rows], probabilities)

    return Outcome.join(_fit_chunks(model, panel, task, reduce))


def _fit_chunks(
    model: Guarded, panel: Panel, task: Task, reduce: Callable[[Fit, Ints], Result]
) -> list[Result]:
    task, chunks = plan_chunks(model, panel, task)
    if len(chunks) == 1:  # leaves the progress bar to the model, which knows its own steps
        return in_parallel(lambda rows: reduce(model.fit(panel, task), rows), chunks)
    with progress("Fitting", len(panel)) as advance:

        def work(rows: Ints) -> Result:
            result = reduce(model.fit(panel.take(rows), task), rows)
            advance(len(rows))
            return result

        return in_parallel(work, chunks)
