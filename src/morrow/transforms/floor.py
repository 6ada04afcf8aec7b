"""Keeping forecasts of a quantity that cannot be negative at or above zero."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.panel import Panel
from morrow.core.transform import Transform


@dataclass(frozen=True)
class NonNegative(Transform):
    """Raise forecasts and bounds to zero, unless the series has ever been below it."""

    name = "nonnegative"

    def learn(self, panel: Panel) -> Fit:
        return Fit({"floor": _floor(panel), "status": np.zeros(len(panel), dtype=np.int64)})

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        return panel

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        floor = np.minimum(fit["floor"], _floor(panel))
        return fit.updated(floor=floor), np.maximum(predictions, panel.spread(floor))

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        return forecast.map(lambda values: np.maximum(values, fit["floor"][:, None, None]))


def _floor(panel: Panel) -> Floats:
    return np.where(panel.reduce(np.fmin, panel.values) < 0, -np.inf, 0.0)
