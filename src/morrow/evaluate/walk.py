"""Walk-forward forecasts: at each origin, a model sees only what came before it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Model, Task
from morrow.core.panel import Panel
from morrow.core.pooling import CHUNK_POINTS, plan_chunks
from morrow.core.threads import in_parallel, stop_if_abandoned
from morrow.evaluate.folds import Folds
from morrow.models.guarded import Guarded

NO_BOUNDS = np.empty(0)


@dataclass(frozen=True, eq=False)
class Walk:
    """One model's forecasts by series, origin and step; NaN where an origin is skipped."""

    point: Floats  # (series, origins, steps)
    bounds: Floats  # (series, origins, steps, probabilities)
    replaced: Bools  # (series, origins): the fit failed, and a naive forecast stood in
    parameter_count: Floats  # (series, origins)

    @classmethod
    def blank(cls, folds: Folds, probabilities: int) -> "Walk":
        shape = (*folds.cuts.shape, folds.horizon)
        point, bounds = np.full(shape, np.nan), np.full((*shape, probabilities), np.nan)
        return cls(point, bounds, np.zeros(shape[:2], dtype=bool), np.full(shape[:2], np.nan))


def walk_forward(
    models: Sequence[Model],
    panel: Panel,
    folds: Folds,
    task: Task,
    probabilities: Floats = NO_BOUNDS,
    advance_bar: Callable[[float], None] = lambda amount: None,
) -> list[Walk]:
    """Walk each model through the folds. `advance_bar` is given 1 per model, in pieces."""
    task = replace(task, horizon=folds.horizon, intervals=len(probabilities) > 0)
    walkers = [Walker(model, panel, folds, probabilities, advance_bar) for model in models]
    in_parallel(lambda job: job(), [job for walker in walkers for job in walker.jobs(task)])
    return [walker.walk for walker in walkers]


class Walker:
    """Fills in one model's `Walk`."""

    def __init__(
        self,
        model: Model,
        panel: Panel,
        folds: Folds,
        probabilities: Floats = NO_BOUNDS,
        advance_bar: Callable[[float], None] = lambda amount: None,
    ) -> None:
        self.model, self.panel, self.folds = model, panel, folds
        self.probabilities, self.advance_bar = probabilities, advance_bar
        self.walk = Walk.blank(folds, len(probabilities))
        self.forecasts = int(np.count_nonzero(folds.cuts)) or 1

    def jobs(self, task: Task) -> list[Callable[[], object]]:
        groups = self.folds.groups()
        if self.model.pools(self.panel) and task.pool:
            return [partial(self._run_pooled, group.start, task) for group in groups]
        # A local model takes every training set as one more series of a panel.
        firsts = np.array([group.start for group in groups])
        rows, columns = np.nonzero(self.folds.cuts[:, firsts])
        origins = firsts[columns]
        cuts = self.folds.cuts[rows, origins]
        breaks = np.flatnonzero(np.diff(np.cumsum(cuts - self.folds.starts(cuts)) // CHUNK_POINTS))
        pieces = zip(np.split(rows, breaks + 1), np.split(origins, breaks + 1), strict=True)
        alone = replace(task, pool=False)
        return [partial(self.run, *piece, alone) for piece in pieces if len(piece[0])]

    def _run_pooled(self, origin: int, task: Task) -> None:
        """Longer training sets hold the answers to shorter ones, so each date learns apart."""
        cuts = self.folds.cuts[:, origin]
        task, chunks = plan_chunks(self.model, self.panel.cut(self.folds.starts(cuts), cuts), task)
        for rows in chunks:
            self.run(rows, np.full(len(rows), origin), task)

    def run(self, rows: Ints, origins: Ints, task: Task) -> Fit:
        """Estimate at these origins, and walk on to the next refit. Returns the first fit."""
        cuts = self.folds.cuts[rows, origins]
        fit = first_fit = self.model.fit(self.panel.cut(self.folds.starts(cuts), cuts, rows), task)
        last = self.folds.origins - 1
        for later in range(min(self.folds.refit or last + 1, last + 1 - origins.min())):
            stop_if_abandoned()
            at = np.minimum(origins + later, last)
            active = (origins + later <= last) & (self.folds.cuts[rows, at] > 0)
            if later:
                fed, cuts = cuts, np.where(active, self.folds.cuts[rows, at], cuts)
                fit = self.model.advance(fit, self.panel.cut(fed, cuts, rows))[0]
            future = self.panel.window(self.panel.known, cuts, self.folds.horizon, rows)
            self._record(fit, future, active, (rows[active], at[active]))
        return first_fit

    def _record(self, fit: Fit, future: Floats, active: Bools, where: tuple[Ints, Ints]) -> None:
        forecast: Forecast
        # A row missing from the file has no regressors, and no actual to be scored against.
        future = _fill_forward(future)
        if isinstance(self.model, Guarded):
            forecast, replaced = self.model.project_and_mark(fit, future)
            self.walk.replaced[where] = replaced[active]
        else:
            forecast = self.model.project(fit, future)
        self.walk.point[where] = forecast.point[active]
        if len(self.probabilities):
            self.walk.bounds[where] = forecast.quantiles(self.probabilities)[active]
        self.walk.parameter_count[where] = self.model.parameter_count(fit)[active]
        self.advance_bar(len(where[0]) / self.forecasts)


def _fill_forward(future: Floats) -> Floats:
    missing = np.isnan(future)
    if not missing.any():
        return future
    steps = np.where(missing, 0, np.arange(future.shape[1])[:, None])
    return np.nan_to_num(np.take_along_axis(future, np.maximum.accumulate(steps, axis=1), axis=1))
