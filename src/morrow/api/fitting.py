"""`fit`, and the fitted model that it gives."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
    ready_to_run,
    whole_number,
    working_on,
)
from morrow.api.presenting import row_of
from morrow.api.table import Table
from morrow.api.transfer import Start, Transfer
from morrow.core.forecast import bound_probabilities
from morrow.core.model import Description, Model
from morrow.core.threads import using_threads
from morrow.io import Dataset, Reading, check_output
from morrow.io.later import read_later
from morrow.run.chunks import Outcome, fit_chunks
from morrow.run.updating import Update
from morrow.run.workers import Workers
from morrow.spec.parse import one_model
from morrow.store import SUFFIX, Snapshot, save


def fit(
    data: Any,
    model: str | Model = "auto",
    *,
    horizon: int | None = None,
    holdout: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    seed: int = 0,
    start: Start = None,
    tune: bool = False,
    **options: Unpack[DataOptions],
) -> "Fitted":
    """Fit a model to every series in `data`, to inspect it or forecast from it later.

    `start` is a trained network, or its file, to use as it is or, with `tune`, to train further.
    """
    settings = (horizon, holdout, jobs, cluster, seed, start, tune)
    with _fitting(data, model, *settings, **options) as (found, parts):
        whole = Snapshot.join(list(parts))
    return Fitted.of(replace(whole, dataset=replace(whole.dataset, notes=found.notes)))


def fit_to_file(
    data: Any, path: str | os.PathLike[str], model: str | Model = "auto", **keywords: Any
) -> list[str]:
    """As `fit(...).save(path)`, but holding only a chunk at a time. Says what was done."""
    check_output(path, [data, keywords.get("future"), keywords.get("start")], [SUFFIX])
    fell_back = 0

    def counted(parts: Iterator[Snapshot]) -> Iterator[Snapshot]:
        nonlocal fell_back, model
        for part in parts:
            fell_back += int((~part.learned.parts[0].ok).sum())
            model = part.model.labels(part.learned)[0] if len(found) == 1 else part.model
            yield part

    with _fitting(data, model, **keywords) as (found, parts):
        save(path, counted(parts))
    failures = f"; {fell_back:,} series fell back to a naive forecast" if fell_back else ""
    return [f"Found {found.describe()}.", *found.notes, f"Fitted {model}{failures}."]


@contextmanager
def _fitting(
    data: Any,
    model: str | Model,
    horizon: int | None = None,
    holdout: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    seed: int = 0,
    start: Start = None,
    tune: bool = False,
    **options: Unpack[DataOptions],
) -> Iterator[tuple[Dataset, Iterator[Snapshot]]]:
    transfer = Transfer.of(start, model, tune)
    chosen = transfer.model if transfer else one_model(model)
    options = transfer.reading(options) if transfer else options
    with working_on(data, options, holdout, jobs, cluster) as (dataset, workers):
        task = make_task(checked_horizon(dataset, horizon), seed, intervals=True)
        task = transfer.task(task, dataset) if transfer else task
        yield dataset, fit_chunks(dataset, ready_to_run(chosen, dataset.panel), task, workers)


def prepare_update(
    outline: Dataset, data: Any, refit: bool, options: DataOptions, holdout: int = 0
) -> Update:
    reading = Reading.of(**options)
    whole_number("holdout", holdout, least=0)
    later = read_later(data, reading, outline).drop_last(holdout, outline.layout.grid.dated)
    return Update(outline, later, refit, reading.future)


@dataclass(frozen=True, eq=False, repr=False)
class Fitted(Snapshot):
    """A model with what it has learned, and the data that it has seen."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Fitted":
        return cls(**vars(snapshot))

    @property
    def notes(self) -> list[str]:
        """What was repaired in the data, or what the last `update` did."""
        return list(self.dataset.notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .morrow file. An older one is replaced only once the new one is whole."""
        save(path, [self])

    def update(
        self,
        data: Any,
        *,
        refit: bool = False,
        jobs: int | None = None,
        **options: Unpack[DataOptions],
    ) -> "Fitted":
        """A new model that has also seen `data`: later rows, or the whole history again."""
        with using_threads(jobs):
            plan = prepare_update(self.dataset, data, refit, options)
            whole = Snapshot.join(list(plan.apply([self], Workers())))
        return Fitted.of(replace(whole, dataset=replace(whole.dataset, notes=tuple(plan.notes()))))

    def predict(
        self, horizon: int | None = None, *, level: Levels = DEFAULT_LEVELS, future: Any = None
    ) -> ForecastResult:
        """Forecast from the last point seen. `future` holds the known regressors' next values."""
        dataset = self.dataset if future is None else self.dataset.with_future(future)
        levels = checked_levels(level)
        wanted = dataset.future_steps or self.task.horizon if horizon is None else horizon
        known = dataset.future(checked_horizon(dataset, wanted))
        with using_threads(None):  # the number of BLAS threads moves a network's last digits
            outcome = Outcome.of(self.model, self.learned, known, bound_probabilities(levels))
        return ForecastResult(dataset, self.model, self.task, levels, outcome, trained=self.trained)

    def describe(self, series: str | None = None) -> Description:
        """Coefficients, standard errors and measures of fit for one series (the first, unnamed)."""
        rows = np.array([row_of(self.dataset, series)])
        names = (*self.dataset.layout.known_names, *self.dataset.layout.past_names)
        panel = replace(self.dataset.panel.cut(0, self.trained[rows], rows), names=names)
        with np.errstate(all="ignore"):
            return self.model.describe(self.learned.take(rows), panel)

    def residuals(self) -> Table:
        """Each point beside its one-step fitted value. Those of training points are in-sample."""
        panel = self.dataset.panel
        with np.errstate(all="ignore"):
            fitted = self.model.advance(self.initial, panel)[1]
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

    def __repr__(self) -> str:
        return f"{self.model}, fitted to {self.dataset.describe()}"
