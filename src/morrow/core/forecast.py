"""Point forecasts with a distribution, from which any quantile comes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from morrow.core.arrays import Bools, Floats

ONE_DEVIATION = np.array([NormalDist().cdf(-1), NormalDist().cdf(1)])


@dataclass(frozen=True, eq=False)
class Forecast:
    point: Floats  # (series, steps); NaN where the model has no forecast
    quantiles: Callable[[Floats], Floats]  # probabilities -> (series, steps, probabilities)
    # How one shock carries into later steps' errors. Only the shape counts: `diff` needs it,
    # because bounds alone cannot be un-differenced.
    impulse: Floats

    @classmethod
    def normal(cls, point: Floats, deviation: Floats, impulse: Floats | None = None) -> "Forecast":
        """Normal errors. Without `impulse`, shocks are taken to explain the variance's growth."""
        if impulse is None:
            growth = np.diff(deviation**2, axis=1, prepend=0.0)
            impulse = np.sqrt(np.maximum(growth, 0.0))

        def quantiles(probabilities: Floats) -> Floats:
            return point[..., None] + deviation[..., None] * normal_quantiles(probabilities)

        return cls(point, quantiles, impulse)

    @property
    def deviation(self) -> Floats:
        """Half the width of the central 68%: the standard deviation, where errors are normal."""
        low, high = np.moveaxis(self.quantiles(ONE_DEVIATION), -1, 0)
        return (high - low) / 2

    def map(self, increasing: Callable[[Floats], Floats]) -> "Forecast":
        """Apply an increasing function, which is given (series, steps, any) arrays."""
        point = increasing(self.point[..., None])[..., 0]
        return Forecast(point, lambda wanted: increasing(self.quantiles(wanted)), self.impulse)

    def widened(self, deviation: Floats) -> "Forecast":
        """Add an independent normal error, of this size for each series and step."""

        def quantiles(wanted: Floats) -> Floats:
            own, extra = self.quantiles(wanted), deviation[..., None] * normal_quantiles(wanted)
            reach = own - self.point[..., None]
            wider = self.point[..., None] + np.sign(reach) * np.hypot(reach, extra)
            return np.where(np.sign(reach) == np.sign(extra), wider, own)

        return Forecast(self.point, quantiles, self.impulse)

    def replace_rows(self, rows: Bools, other: "Forecast") -> "Forecast":
        """Take `other`'s forecast for the marked series."""
        marked = rows[:, None]

        def quantiles(wanted: Floats) -> Floats:
            return np.where(marked[..., None], other.quantiles(wanted), self.quantiles(wanted))

        point = np.where(marked, other.point, self.point)
        return Forecast(point, quantiles, np.where(marked, other.impulse, self.impulse))

    def blank(self, rows: Bools) -> "Forecast":
        """Make the marked series NaN."""
        if not rows.any():
            return self
        return self.map(lambda values: np.where(rows[:, None, None], np.nan, values))


def normal_quantiles(probabilities: Floats) -> Floats:
    return np.array([NormalDist().inv_cdf(probability) for probability in probabilities])


def bound_probabilities(levels: Sequence[float]) -> Floats:
    """The probabilities of the lower and the upper bound of each level, in turn."""
    return np.array([0.5 + side * level / 200 for level in levels for side in (-1, 1)])


def bound_names(levels: Sequence[float]) -> list[str]:
    return [f"{side}_{level:g}" for level in levels for side in ("lo", "hi")]
