"""Correcting a forecast by its past mean error."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats, mean_of_known
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.evaluate.folds import Folds
from morrow.evaluate.walk import walk_forward

MOST_ORIGINS = 50


@dataclass(frozen=True)
class Debias(Model):
    """Add the mean one-step walk-forward error of the training data, or a given offset."""

    name = "debias"
    positional = 1
    model: Model
    offset: float | None = None

    def learn(self, panel: Panel, task: Task) -> Fit:
        if self.offset is None:
            offset = self._mean_error(panel, task)
        else:
            offset = np.full(len(panel), float(self.offset))
        return Fit({"offset": offset}, parts=(self.model.learn(panel, task.part(0)),))

    def _mean_error(self, panel: Panel, task: Task) -> Floats:
        cuts = panel.lengths[:, None] - np.arange(MOST_ORIGINS, 0, -1)
        half_way = (panel.observed_span()[0] + panel.lengths) // 2
        folds = Folds(np.where(cuts >= half_way[:, None], cuts, 0), horizon=1)
        (walk,) = walk_forward([self.model], panel, folds, task.part(0))
        return np.nan_to_num(mean_of_known(folds.actuals(panel) - walk.point, (1, 2)))

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        inner, predictions = self.model.advance(fit.parts[0], panel)
        return fit.updated(inner), predictions + panel.spread(fit["offset"])

    def project(self, fit: Fit, future: Floats) -> Forecast:
        offset = fit["offset"][:, None, None]
        return self.model.project(fit.parts[0], future).map(lambda values: values + offset)

    def parameter_count(self, fit: Fit) -> Floats:
        return self.model.parameter_count(fit.parts[0]) + (self.offset is None)

    def labels(self, fit: Fit) -> list[str]:
        given = "" if self.offset is None else f", offset={self.offset}"
        return [f"debias({label}{given})" for label in self.model.labels(fit.parts[0])]

    def describe(self, fit: Fit, panel: Panel) -> Description:
        inner = self.model.describe(fit.parts[0], panel)
        return Description(self.labels(fit)[0], {"offset": float(fit["offset"][0])}, {}, (inner,))
