"""`forecast`, the main job, and its result."""

import html
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import polars as pl

from morrow.api.options import (
    DEFAULT_LEVELS,
    DataOptions,
    Levels,
    checked_horizon,
    checked_levels,
    make_task,
    read_data,
    ready_to_run,
)
from morrow.api.summary import TrackRecord, refuse_total_failure, what_was_done
from morrow.api.table import Table
from morrow.core.forecast import bound_names, bound_probabilities
from morrow.core.model import Model, Task
from morrow.core.threads import using_threads
from morrow.io import Dataset
from morrow.models.guarded import Guarded
from morrow.run.chunks import Outcome, forecast_panel
from morrow.spec.parse import one_model


def forecast(
    data: Any,
    horizon: int | None = None,
    *,
    model: str | Model = "auto",
    level: Levels = DEFAULT_LEVELS,
    holdout: int = 0,
    jobs: int | None = None,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> "ForecastResult":
    """Forecast every series in `data`: a path, a pandas or Polars frame or series, or an array."""
    chosen, levels = one_model(model), checked_levels(level)
    with using_threads(jobs):
        dataset = read_data(data, options, holdout)
        task = make_task(checked_horizon(dataset, horizon), seed, intervals=bool(levels))
        guarded = ready_to_run(chosen, dataset.panel)
        future = dataset.future(task.horizon)
        outcome = forecast_panel(guarded, dataset.panel, task, future, bound_probabilities(levels))
    refuse_total_failure(guarded, outcome.replaced, outcome.status)
    return ForecastResult(dataset, guarded, task, levels, outcome, jobs)


class ForecastResult(Table):
    """Forecasts with their bounds, one row per series and step."""

    def __init__(
        self,
        dataset: Dataset,
        model: Guarded,
        task: Task,
        levels: tuple[float, ...],
        outcome: Outcome,
        jobs: int | None = None,
    ) -> None:
        self.dataset, self.model, self.task = dataset, model, task
        self.levels, self.outcome, self._jobs = levels, outcome, jobs

    def to_polars(self) -> pl.DataFrame:
        series, steps = self.outcome.point.shape
        rows = np.repeat(np.arange(series), steps)
        future_steps = (self.dataset.ends[:, None] + np.arange(steps)).ravel()
        bounds = self.outcome.bounds.reshape(series * steps, -1).T
        return pl.DataFrame(
            {
                **({"id": self.dataset.ids.gather(rows)} if self.dataset.layout.many else {}),
                "time": self.dataset.layout.grid.times(future_steps),
                "forecast": self.outcome.point.ravel(),
                **dict(zip(bound_names(self.levels), bounds, strict=True)),
                "model": pl.Series(self.outcome.labels).gather(rows),
            }
        )

    @cached_property
    def track_record(self) -> TrackRecord | None:
        """A short backtest against the naive forecasts; None where the data is too short."""
        with using_threads(self._jobs):
            return TrackRecord.measure(self.model, self.dataset.panel, self.task, self.levels)

    @property
    def notes(self) -> list[str]:
        """What was found, repaired and used."""
        found = [f"Found {self.dataset.describe()}.", *self.dataset.notes]
        return found + what_was_done(self.dataset, self.model, self.outcome)

    def summary(self) -> str:
        """The notes, and how the model has done against the naive forecasts."""
        record = self.track_record
        verdict = record.verdict() if record else "There is too little data for a backtest."
        return "\n".join([*self.notes, verdict])

    def __repr__(self) -> str:
        return "\n".join([*self.notes, super().__repr__()])

    def _repr_html_(self) -> str:
        notes = "<br>".join(map(html.escape, self.notes))
        return f"<p>{notes}</p>{super()._repr_html_()}"
