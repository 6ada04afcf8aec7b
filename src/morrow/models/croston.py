"""Intermittent demand."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from morrow.core.arrays import Floats, ratio
from morrow.core.decompose import variance
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.core.threads import for_each_row
from morrow.core.verify import expect
from morrow.kernels.croston import RATE, SIZE, advance_croston

_LOGISTIC_PER_DEVIATION = np.sqrt(3) / np.pi


@dataclass(frozen=True)
class Croston(Model):
    """Demand that is often zero: Croston's method, its SBA correction, or TSB.

    `alpha` smooths a demand's size, and `beta` how often it comes.
    """

    name = "croston"
    positional = 1
    variant: Literal["classic", "sba", "tsb"] = "classic"
    alpha: float = 0.1
    beta: float = 0.1

    def check(self) -> None:
        in_range = 0 < self.alpha <= 1 and 0 < self.beta <= 1
        self.require(in_range, "alpha and beta must be above 0 and at most 1")

    def learn(self, panel: Panel, task: Task) -> Fit:
        sizes = np.where(panel.values > 0, panel.values, np.nan)
        states = np.zeros((len(panel), 3))
        if self.variant == "tsb":
            states[:, SIZE] = np.nan_to_num(panel.mean(sizes))
            states[:, RATE] = ratio(panel.reduce(np.add, panel.values > 0), panel.counts, 0.0)
        negative = status_where(panel.reduce(np.fmin, panel.values) < 0, Status.NEGATIVE)
        return Fit(
            {
                "states": states,
                "log_spread": np.sqrt(np.nan_to_num(variance(panel, np.log(sizes)))),
                "status": np.where(panel.counts == 0, int(Status.TOO_SHORT), negative),
                "parameter_count": np.full(len(panel), 2),
            }
        )

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        states, predictions = fit["states"].copy(), np.empty(len(panel.values))
        settings = (float(self.alpha), float(self.beta), self.variant == "tsb")
        data = (panel.values, panel.offsets)
        for_each_row(advance_croston, panel.lengths * 3e-9, *data, *settings, states, predictions)
        return fit.updated(states=states), predictions * self._correction

    def project(self, fit: Fit, future: Floats) -> Forecast:
        flat = np.ones(future.shape[1])
        size, rate = fit["states"][:, [SIZE]], fit["states"][:, [RATE]]
        mean, spread = size * rate * self._correction, fit["log_spread"][:, None]

        def quantiles(probabilities: Floats) -> Floats:
            """No demand, or else one of log-logistic size. Bounds always enclose the mean."""
            among_demands = 1 - ratio((1 - probabilities)[None], rate, otherwise=np.inf)
            odds = np.maximum(among_demands, 1e-300) / (1 - among_demands)
            demand = size * np.exp(-(spread**2) / 2) * odds ** (spread * _LOGISTIC_PER_DEVIATION)
            demand = np.where(among_demands > 0, demand, 0.0)
            bounds = np.where(
                probabilities > 0.5, np.maximum(demand, mean), np.minimum(demand, mean)
            )
            return bounds[:, None, :] * flat[:, None]

        impulse = np.outer(np.ones(len(fit)), np.arange(len(flat)) == 0)
        return Forecast(mean * flat, quantiles, impulse).blank(~fit.ok)

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.float64, states=(3,), log_spread=())

    def describe(self, fit: Fit, panel: Panel) -> Description:
        size, rate, _ = fit["states"][0].tolist()
        return Description(str(self), {"demand size": size, "demands per step": rate})

    @property
    def _correction(self) -> float:
        return 1 - self.beta / 2 if self.variant == "sba" else 1.0
