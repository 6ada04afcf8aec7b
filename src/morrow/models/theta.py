"""The Theta method."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.core.recipe import Recipe
from morrow.core.threads import for_each_row
from morrow.core.verify import expect
from morrow.kernels.theta import ALPHA, MODEL_SIZE, SHARE, advance_theta, learn_theta
from morrow.transforms.deseason import Deseason


@dataclass(frozen=True)
class Theta(Recipe):
    """Smoothing plus part of the linear trend, on seasonally adjusted data.

    The dynamic optimised form estimates that part and updates the trend; the standard takes half.
    """

    name = "theta"
    dynamic: bool = True
    period: int | None = None

    def build(self) -> Model:
        return Deseason(self.period, shrink=False) | PlainTheta(self.dynamic)


@dataclass(frozen=True)
class PlainTheta(Model):
    """Theta without seasonal adjustment."""

    name = "theta"
    dynamic: bool = True

    def learn(self, panel: Panel, task: Task) -> Fit:
        models, origins = np.full((len(panel), MODEL_SIZE), np.nan), np.full(len(panel), np.nan)
        data = (panel.values, panel.offsets)
        for_each_row(learn_theta, panel.lengths * 3e-7, *data, self.dynamic, models, origins)
        fit = Fit(
            {
                "models": models,
                "origins": origins,
                "seen": np.zeros(len(panel), dtype=np.int64),
                "status": status_where(panel.counts < 4, Status.TOO_SHORT),
                "parameter_count": np.full(len(panel), 4),
            }
        )
        errors = panel.values - self.advance(fit, panel)[1]
        settled = panel.positions > panel.spread(panel.observed_span()[0]) + 1
        return fit.updated(noise=panel.mean(np.where(settled, errors**2, np.nan)))

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        models, seen = fit["models"].copy(), fit["seen"].copy()
        predictions, origins = np.full(len(panel.values), np.nan), panel.spread(fit["origins"])
        data = (panel.values - origins, panel.offsets, self.dynamic)
        for_each_row(advance_theta, panel.lengths * 1e-8, *data, models, seen, predictions)
        return fit.updated(models=models, seen=seen), predictions + origins

    def project(self, fit: Fit, future: Floats) -> Forecast:
        series, steps = future.shape[:2]
        point = self.advance(fit, Panel.from_lengths(np.full(series, steps)))[1]
        impulse = np.where(np.arange(steps) == 0, 1.0, fit["models"][:, [ALPHA]])
        deviation = np.sqrt(fit["noise"][:, None] * np.cumsum(impulse**2, axis=1))
        return Forecast.normal(point.reshape(series, steps), deviation, impulse).blank(~fit.ok)

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.int64, seen=())
        expect(fit, np.float64, models=(MODEL_SIZE,), origins=(), noise=())

    def describe(self, fit: Fit, panel: Panel) -> Description:
        alpha, share = fit["models"][0, [ALPHA, SHARE]].tolist()
        weights = {"alpha": (alpha, np.nan), "share of trend": (share, np.nan)}
        return Description(str(self), {"sigma2": float(fit["noise"][0])}, weights)
