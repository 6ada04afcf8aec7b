"""The log and Box-Cox transforms. Undoing either gives the median forecast, not the mean."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.panel import Panel
from morrow.core.seasons import main_season
from morrow.core.transform import Transform

POWERS = np.linspace(0.0, 1.0, 51)
_LARGEST_LOG = 700.0


@dataclass(frozen=True)
class BoxCox(Transform):
    """Steady a swing that grows with the level. The power is chosen from 0 to 1 unless given."""

    name = "boxcox"
    positional = 1
    power: float | None = None

    def check(self) -> None:
        self.require(self.power is None or abs(self.power) <= 5, "power must be from -5 to 5")

    def learn(self, panel: Panel) -> Fit:
        if self.power is None:
            power = guerrero_power(panel, np.maximum(main_season(panel), 2))
        else:
            power = np.full(len(panel), float(self.power))
        # In the data's own units, a tiny value's power would vanish beside the 1 subtracted.
        size = panel.mean(np.abs(panel.values))
        unit = np.where((power != 0) & (size > 0), size, 1.0)
        return Fit({"power": power, "unit": unit, "status": _status(panel, power)})

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        power, unit = panel.spread(fit["power"]), panel.spread(fit["unit"])
        with np.errstate(all="ignore"):
            logs = np.log(panel.values / unit)
            values = np.where(power == 0, logs, np.expm1(power * logs) / power)
        return panel.with_values(np.where(np.isfinite(values), values, np.nan))

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        status = np.where(fit.ok, _status(panel, fit["power"]), fit.status)
        original = _invert(predictions, panel.spread(fit["power"])) * panel.spread(fit["unit"])
        return fit.updated(status=status), original

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        power, unit = fit["power"][:, None, None], fit["unit"][:, None, None]
        return forecast.map(lambda values: _invert(values, power) * unit)

    def estimates(self, fit: Fit) -> dict[str, Floats]:
        return {"power": fit["power"]} if self.power is None else {}


@dataclass(frozen=True, init=False)
class Log(BoxCox):
    """Model the natural logarithm, for data that moves in percentages."""

    name = "log"
    positional = 0
    power: float | None = 0

    def __init__(self) -> None:
        pass


def guerrero_power(panel: Panel, block: Ints) -> Floats:
    """Guerrero (1993): the power that makes blocks' deviations most nearly equal."""
    blocks = panel.lengths // block
    owner = np.repeat(np.arange(len(panel)), blocks)
    by_series = Panel.from_lengths(blocks)
    starts = (panel.lengths % block)[owner] + by_series.positions * block[owner]
    pieces = panel.without_regressors().cut(starts, starts + block[owner], owner)
    with np.errstate(all="ignore"):
        mean = pieces.mean(pieces.values)
        variance = pieces.mean((pieces.values - pieces.spread(mean)) ** 2)
        usable = (pieces.counts == block[owner]) & (mean > 0)
        deviation = np.where(usable, np.sqrt(variance), np.nan)
        unevenness = np.empty((len(panel), len(POWERS)))
        for column, power in enumerate(POWERS):
            spread = deviation * mean ** (power - 1)
            unevenness[:, column] = by_series.mean(spread**2) / by_series.mean(spread) ** 2
    # Zero has no logarithm, and a tie goes to the power that changes the data least.
    unevenness[panel.reduce(np.fmin, panel.values) <= 0, :5] = np.inf
    return POWERS[::-1][np.nan_to_num(unevenness.round(10), nan=np.inf)[:, ::-1].argmin(axis=1)]


def _status(panel: Panel, power: Floats) -> Ints:
    least = panel.reduce(np.fmin, panel.values)
    not_positive = status_where(least <= 0, Status.NOT_POSITIVE)
    return np.where(power > 0, status_where(least < 0, Status.NEGATIVE), not_positive)


def _invert(values: Floats, power: Floats) -> Floats:
    with np.errstate(all="ignore"):
        logs = np.where(power == 0, values, np.log1p(np.maximum(power * values, -1)) / power)
    return np.exp(np.minimum(logs, _LARGEST_LOG))
