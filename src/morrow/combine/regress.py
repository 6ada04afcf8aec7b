"""Taking out the effect of known regressors, so that any model can forecast the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from morrow.core.anomalies import wild_values
from morrow.core.arrays import Bools, Floats, with_effect
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Remark, Task
from morrow.core.panel import Panel
from morrow.core.transform import Transform
from morrow.kernels.arima_likelihood import TRENDS
from morrow.kernels.arima_search import LOG_LIKELIHOOD, POINTS
from morrow.models.arima import Arima

# Plain least squares would credit a regressor with any trend or season that it happens to share.
_ERRORS = Arima(1, None, 1)
MOST_POINTS = 30_000
LARGEST_LOG_FACTOR = 4.0  # a regressor far outside its history must not explode the forecast


@dataclass(frozen=True)
class Regress(Transform):
    """Take out the known regressors' effects, as amounts or as factors, whichever fits better."""

    name = "regress"

    def learn(self, panel: Panel) -> Fit:
        columns, status = panel.known.shape[1], np.zeros(len(panel), dtype=np.int64)
        if not columns:
            none = np.zeros((len(panel), 0))
            flags = {"used": status == 0, "as_factor": status != 0, "status": status}
            return Fit({"effects": none, "usual": none, **flags})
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
        rest = _with_effect(panel.values, -_along(fit, panel), panel.spread(fit["as_factor"]))
        return self.passed_on(panel).with_values(rest)

    def passed_on(self, panel: Panel) -> Panel:
        return replace(panel, known=panel.known[:, :0], names=panel.names[panel.known.shape[1] :])

    def apply_to_future(self, fit: Fit, future: Floats) -> Floats:
        return future[..., :0]

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        return fit, _with_effect(predictions, _along(fit, panel), panel.spread(fit["as_factor"]))

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        effect = np.einsum("shk,sk->sh", future - fit["usual"][:, None], fit["effects"])
        as_factor = fit["as_factor"][:, None, None]
        return forecast.map(lambda values: _with_effect(values, effect[..., None], as_factor))

    def parameter_count(self, fit: Fit) -> Floats:
        return np.count_nonzero(fit["effects"], axis=1) * 1.0

    def facts(self, fit: Fit, panel: Panel) -> dict[str, float]:
        effects = zip(panel.regressor_names(), fit["effects"][0].tolist(), strict=False)
        if fit["as_factor"][0]:
            return {f"factor per unit of {name}": float(np.exp(one)) for name, one in effects}
        return {f"effect per unit of {name}": one for name, one in effects}

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        for row in np.flatnonzero(~fit["used"]).tolist():
            yield Remark(row, "Too short to estimate the regressors' effects")


def _estimate(panel: Panel, fit: Fit) -> Fit:
    positive = panel.only(panel.reduce(np.fmin, panel.values) > 0)
    logs = positive.with_values(np.log(positive.values))
    amounts, factors = (_ERRORS.learn(one, Task(horizon=1)) for one in (panel, logs))
    per_point = [
        one["summary"][:, LOG_LIKELIHOOD] / one["summary"][:, POINTS] for one in (amounts, factors)
    ]
    as_factor = per_point[1] - logs.mean(logs.values) > per_point[0]
    effects = np.where(as_factor[:, None], factors["effects"], amounts["effects"])[:, TRENDS:]
    effects = np.where(amounts.ok[:, None], effects, 0.0)
    return fit.updated(effects=effects, used=amounts.ok, as_factor=as_factor)


def _with_effect(values: Floats, effect: Floats, as_factor: Bools) -> Floats:
    limit = np.where(as_factor, LARGEST_LOG_FACTOR, np.inf)
    return with_effect(values, effect.clip(-limit, limit), as_factor)


def _along(fit: Fit, panel: Panel) -> Floats:
    """Each point's effect. A missing regressor counts as its usual value."""
    departure = np.nan_to_num(panel.known - panel.spread(fit["usual"]))
    return np.einsum("tk,tk->t", departure, panel.spread(fit["effects"]))
