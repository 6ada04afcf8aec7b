"""Taking out the effect of known regressors, so that any model can forecast the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from morrow.combine.effects import Effects
from morrow.core.anomalies import wild_values
from morrow.core.arrays import Bools, Floats, with_effect
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Remark
from morrow.core.panel import Panel
from morrow.core.transform import Transform

MOST_POINTS = 30_000
POOL_SERIES = 6
LARGEST_LOG_FACTOR = 4.0  # a regressor far outside its history must not explode the forecast


@dataclass(frozen=True)
class Regress(Transform):
    """Take out the known regressors' effects, as amounts or as factors, whichever fits better."""

    name = "regress"
    pooled: bool = True

    def pools(self, panel: Panel) -> bool:
        return self.pooled and panel.known.shape[1] > 0 and len(panel) >= POOL_SERIES

    def learn(self, panel: Panel) -> Fit:
        return self.learn_across(panel, Fit())

    def learn_across(self, panel: Panel, start: Fit | None) -> Fit:
        if not panel.known.shape[1]:
            none, no = np.zeros((len(panel), 0)), np.zeros(len(panel), dtype=bool)
            return _fit(Effects(none, none, none, none, no, none > 0), none)
        recent = panel.cut(panel.lengths - MOST_POINTS, panel.lengths)
        usual = np.nan_to_num(recent.mean(recent.known))
        # A wild value would spoil the estimate that is to expose it. It stays only where a
        # regressor goes further than at any ordinary point, and so may be its cause.
        wild = wild_values(recent)
        departure = np.nan_to_num(np.abs(recent.known - recent.spread(usual)))
        furthest = recent.spread(recent.reduce(np.fmax, departure * ~wild[:, None]))
        unexplained = wild & (departure <= furthest).all(axis=1)
        own = Effects.of(recent.with_values(np.where(unexplained, np.nan, recent.values)))
        if ((wild := wild_values(self.apply(_fit(own, usual), recent))) != unexplained).any():
            own = Effects.of(recent.with_values(np.where(wild, np.nan, recent.values)))
        shared = {"usual_factors": own.usual()} if start is None else start.shared
        if not shared:
            return _fit(own, usual)
        fit = _fit(own.drawn_toward(shared["usual_factors"]), usual)
        borrowed = (fit["effects"] != 0) & np.isinf(own.factor_doubts)
        return replace(fit.updated(borrowed=borrowed.any(axis=1)), shared=shared)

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
        if not future.shape[2]:
            return forecast
        departure, as_factor = future - fit["usual"][:, None], fit["as_factor"][:, None, None]
        effect = np.einsum("shk,sk->sh", departure, fit["effects"])[..., None]
        forecast = forecast.map(lambda values: _with_effect(values, effect, as_factor))
        doubt = np.sqrt(np.einsum("shk,sk->sh", departure**2, fit["doubts"]))
        return forecast.widened(doubt * np.where(as_factor[..., 0], np.abs(forecast.point), 1.0))

    def parameter_count(self, fit: Fit) -> Floats:
        return np.count_nonzero(fit["effects"], axis=1) * 1.0

    def facts(self, fit: Fit, panel: Panel) -> dict[str, float]:
        effects = zip(panel.regressor_names(), fit["effects"][0].tolist(), strict=False)
        if fit["as_factor"][0]:
            return {f"factor per unit of {name}": float(np.exp(one)) for name, one in effects}
        return {f"effect per unit of {name}": one for name, one in effects}

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        for name, what in (
            ("unused", "Too short or too uniform to estimate the regressors' effects"),
            ("borrowed", "Took a regressor's effect from the other series"),
        ):
            yield from (Remark(row, what) for row in np.flatnonzero(fit[name]).tolist())


def _fit(estimated: Effects, usual: Floats) -> Fit:
    effects, doubts = estimated.in_use()
    known, status = np.isfinite(doubts), np.zeros(len(usual), dtype=np.int64)
    return Fit(
        {
            "effects": np.where(known, effects, 0.0),
            "doubts": np.where(known, doubts, 0.0),
            "usual": usual,
            "as_factor": estimated.as_factor,
            "unused": ~known.any(axis=1) & (usual.shape[1] > 0),
            "borrowed": status != 0,
            "status": status,
        }
    )


def _with_effect(values: Floats, effect: Floats, as_factor: Bools) -> Floats:
    limit = np.where(as_factor, LARGEST_LOG_FACTOR, np.inf)
    return with_effect(values, effect.clip(-limit, limit), as_factor)


def _along(fit: Fit, panel: Panel) -> Floats:
    """Each point's effect. A missing regressor counts as its usual value."""
    departure = np.nan_to_num(panel.known - panel.spread(fit["usual"]))
    return np.einsum("tk,tk->t", departure, panel.spread(fit["effects"]))
