"""The fallback that keeps one series from sinking a batch."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Bools, Floats
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.models.baselines import LastResort

_BACKUP = LastResort()


@dataclass(frozen=True)
class Guarded(Model):
    """A model with a naive forecast standing by. It prints as the model itself."""

    name = "a model"
    model: Model

    def learn(self, panel: Panel, task: Task) -> Fit:
        backup = _BACKUP.learn(panel, task)
        parts = (self.model.learn(panel, task.part(0)), backup)
        return Fit({"status": backup.status}, parts=parts)

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        own, predictions = self.model.advance(fit.parts[0], panel)
        backup, naive = _BACKUP.advance(fit.parts[1], panel)
        return fit.updated(own, backup), np.where(panel.spread(own.ok), predictions, naive)

    def project(self, fit: Fit, future: Floats) -> Forecast:
        return self.project_and_mark(fit, future)[0]

    def project_and_mark(self, fit: Fit, future: Floats) -> tuple[Forecast, Bools]:
        """The forecast, and which series got the naive one."""
        forecast = self.model.project(fit.parts[0], future)
        replaced = ~(fit.parts[0].ok & np.isfinite(forecast.point).all(axis=1))
        if replaced.any():
            forecast = forecast.replace_rows(replaced, _BACKUP.project(fit.parts[1], future))
        return forecast, replaced

    def verify(self, fit: Fit, panel: Panel) -> None:
        own, backup = fit.parts
        self.model.verify(own, panel)
        _BACKUP.verify(backup, panel)

    def parameter_count(self, fit: Fit) -> Floats:
        return np.where(fit.parts[0].ok, self.model.parameter_count(fit.parts[0]), np.nan)

    def labels(self, fit: Fit, replaced: Bools | None = None) -> list[str]:
        replaced = ~fit.parts[0].ok if replaced is None else replaced
        labels = self.model.labels(fit.parts[0])
        rows = np.flatnonzero(replaced)
        for row, label in zip(rows, _BACKUP.labels(fit.parts[1].take(rows)), strict=True):
            labels[row] = label
        return labels

    def describe(self, fit: Fit, panel: Panel) -> Description:
        if fit.parts[0].ok[0]:
            return self.model.describe(fit.parts[0], panel)
        return super().describe(fit, panel)

    def __str__(self) -> str:
        return str(self.model)
