"""`fit`, and the fitted model that it gives."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from morrow.api.forecasting import ForecastResult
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
from morrow.api.summary import refuse_total_failure
from morrow.api.table import Table
from morrow.core.errors import InputError
from morrow.core.fit import Fit
from morrow.core.forecast import bound_probabilities
from morrow.core.model import Description, Model, Task
from morrow.core.threads import using_threads
from morrow.io import Dataset
from morrow.models.guarded import Guarded
from morrow.run.chunks import Outcome, fit_panel
from morrow.spec.parse import one_model


def fit(
    data: Any,
    model: str | Model = "auto",
    *,
    horizon: int | None = None,
    holdout: int = 0,
    jobs: int | None = None,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> "Fitted":
    """Fit a model to every series in `data`, to inspect it or forecast from it later."""
    chosen = one_model(model)
    with using_threads(jobs):
        dataset = read_data(data, options, holdout)
        task = make_task(checked_horizon(dataset, horizon), seed, intervals=True)
        guarded = ready_to_run(chosen, dataset.panel)
        learned = fit_panel(guarded, dataset.panel, task)
    refuse_total_failure(guarded, ~learned.parts[0].ok, learned.parts[0].status)
    return Fitted(dataset, guarded, task, learned)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model with what it has learned, and the data that it has seen."""

    dataset: Dataset
    model: Guarded
    task: Task
    learned: Fit

    def predict(
        self, horizon: int | None = None, *, level: Levels = DEFAULT_LEVELS, future: Any = None
    ) -> ForecastResult:
        """Forecast from the last point seen. `future` holds the known regressors' next values."""
        dataset = self.dataset if future is None else self.dataset.with_future(future)
        levels = checked_levels(level)
        wanted = dataset.future_steps or self.task.horizon if horizon is None else horizon
        known = dataset.future(checked_horizon(dataset, wanted))
        outcome = Outcome.of(self.model, self.learned, known, bound_probabilities(levels))
        return ForecastResult(dataset, self.model, self.task, levels, outcome)

    def describe(self, series: str | None = None) -> Description:
        """Coefficients, standard errors and measures of fit for one series (the first, unnamed)."""
        rows = self._row_of(series)
        names = (*self.dataset.layout.known_names, *self.dataset.layout.past_names)
        panel = replace(self.dataset.panel.take(rows), names=names)
        with np.errstate(all="ignore"):
            return self.model.describe(self.learned.take(rows), panel)

    def residuals(self) -> Table:
        """Each training point beside its one-step fitted value. These errors are in-sample."""
        panel = self.dataset.panel
        with np.errstate(all="ignore"):
            fitted = self.model.advance(self.model.learn(panel, self.task), panel)[1]
        rows = panel.spread(np.arange(len(panel)))
        steps = panel.spread(self.dataset.ends - panel.lengths) + panel.positions
        columns = {
            **({"id": self.dataset.ids.gather(rows)} if self.dataset.layout.many else {}),
            "time": self.dataset.layout.grid.times(steps),
            "actual": panel.values,
            "fitted": fitted,
            "residual": panel.values - fitted,
        }
        return Table(pl.DataFrame(columns).fill_nan(None))

    def _row_of(self, series: str | None) -> np.ndarray:
        row = 0 if series is None else self.dataset.ids.index_of(str(series))
        if row is None:
            some = ", ".join(self.dataset.ids.head(3))
            raise InputError(f"There is no series called '{series}'. The ids are like: {some}.")
        return np.array([row])

    def __repr__(self) -> str:
        return f"{self.model}, fitted to {self.dataset.describe()}"
