"""Taking out the effect of known regressors, so that any model can forecast the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from morrow.core.anomalies import wild_values
from morrow.core.arrays import Floats
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Remark, Task
from morrow.core.panel import Panel
from morrow.core.transform import Transform
from morrow.kernels.arima_likelihood import TRENDS
from morrow.models.arima import Arima

# Plain least squares would credit a regressor with any trend or season that it happens to share.
_ERRORS = Arima(1, None, 1)
MOST_POINTS = 30_000


@dataclass(frozen=True)
class Regress(Transform):
    """Subtract the known regressors' effects, estimated with ARIMA errors."""

    name = "regress"

    def learn(self, panel: Panel) -> Fit:
        columns, status = panel.known.shape[1], np.zeros(len(panel), dtype=np.int64)
        if not columns:
            none = np.zeros((len(panel), 0))
            return Fit({"effects": none, "usual": none, "used": status == 0, "status": status})
        recent = panel.cut(panel.lengths - MOST_POINTS, panel.lengths)
        usual = np.nan_to_num(np.column_stack([recent.mean(column) for column in recent.known.T]))
        # A wild value would spoil the estimate that is to expose it. It stays only where a
        # regressor goes further than at any ordinary point, and so may be its cause.
        wild = wild_values(recent)
        departure = np.nan_to_num(np.abs(recent.known - recent.spread(usual)))
        furthest = recent.spread(recent.reduce(np.fmax, departure * ~wild[:, None]))
        unexplained = wild & (departure <= furthest).all(axis=1)
        calm = recent.with_values(np.where(unexplained, np.nan, recent.values))
        fit = _estimate(calm, Fit({"usual": usual, "status": status}))
        if ((wild := wild_values(self.apply(fit, recent))) != unexplained).any():
            fit = _estimate(recent.with_values(np.where(wild, np.nan, recent.values)), fit)
        return fit

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        return self.passed_on(panel).with_values(panel.values - _along(fit, panel))

    def passed_on(self, panel: Panel) -> Panel:
        return replace(panel, known=panel.known[:, :0], names=panel.names[panel.known.shape[1] :])

    def apply_to_future(self, fit: Fit, future: Floats) -> Floats:
        return future[..., :0]

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        return fit, predictions + _along(fit, panel)

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        effect = np.einsum("shk,sk->sh", future - fit["usual"][:, None], fit["effects"])
        return forecast.map(lambda values: values + effect[..., None])

    def estimates(self, fit: Fit) -> dict[str, Floats]:
        return {f"effect of regressor {k + 1}": one for k, one in enumerate(fit["effects"].T)}

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        for row in np.flatnonzero(~fit["used"]).tolist():
            yield Remark(row, "Too short to estimate the regressors' effects")


def _estimate(panel: Panel, fit: Fit) -> Fit:
    learned = _ERRORS.learn(panel, Task(horizon=1))
    effects = np.where(learned.ok[:, None], learned["effects"][:, TRENDS:], 0.0)
    return fit.updated(effects=effects, used=learned.ok)


def _along(fit: Fit, panel: Panel) -> Floats:
    """Each point's effect. A missing regressor counts as its usual value."""
    departure = np.nan_to_num(panel.known - panel.spread(fit["usual"]))
    return np.einsum("tk,tk->t", departure, panel.spread(fit["effects"]))
