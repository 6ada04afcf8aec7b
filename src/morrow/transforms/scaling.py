"""Transforms that shift and stretch each series."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.panel import Panel
from morrow.core.transform import Transform


@dataclass(frozen=True)
class Scaling(Transform):
    @abstractmethod
    def centre_and_scale(self, panel: Panel) -> tuple[Floats, Floats]: ...

    def learn(self, panel: Panel) -> Fit:
        centre, scale = self.centre_and_scale(panel)
        status = status_where(panel.counts == 0, Status.TOO_SHORT)
        return Fit({"centre": centre, "scale": scale, "status": status})

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        centred = panel.values - panel.spread(fit["centre"])
        return panel.with_values(centred / panel.spread(fit["scale"]))

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        return fit, predictions * panel.spread(fit["scale"]) + panel.spread(fit["centre"])

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        centre, scale = fit["centre"][:, None, None], fit["scale"][:, None, None]
        return forecast.map(lambda values: values * scale + centre)


@dataclass(frozen=True)
class MinMax(Scaling):
    """Stretch the training data to run from `low` to `high`."""

    name = "minmax"
    positional = 2
    low: float = 0
    high: float = 1

    def check(self) -> None:
        self.require(self.low < self.high, "low must be below high, as in minmax(-1,1)")

    def centre_and_scale(self, panel: Panel) -> tuple[Floats, Floats]:
        least, most = panel.reduce(np.fmin, panel.values), panel.reduce(np.fmax, panel.values)
        scale = usable_scale(most - least, least) / (self.high - self.low)
        return least - self.low * scale, scale


@dataclass(frozen=True)
class Standardize(Scaling):
    """Give the training data a mean of 0 and a standard deviation of 1."""

    name = "standardize"

    def centre_and_scale(self, panel: Panel) -> tuple[Floats, Floats]:
        mean = panel.mean(panel.values)
        deviation = np.sqrt(panel.mean((panel.values - panel.spread(mean)) ** 2))
        return mean, usable_scale(deviation, mean)


def usable_scale(spread: Floats, level: Floats) -> Floats:
    """A constant series has no spread, so it is measured by its level, or else by 1."""
    size = np.abs(level)
    return np.where(spread > 1e-14 * size, spread, np.where(size > 0, size, 1.0))
