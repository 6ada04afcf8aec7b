"""Exponential smoothing."""

import itertools
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from morrow.core.arrays import Floats, Ints, ratio
from morrow.core.decompose import classical_indices
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task, information_criteria, label_rows
from morrow.core.panel import Panel
from morrow.core.seasons import main_season, seen_twice
from morrow.core.threads import for_each_row
from morrow.core.verify import expect, within
from morrow.kernels.ets import (
    ADDITIVE,
    ALPHA,
    BETA,
    DAMPED,
    ERROR,
    GAMMA,
    LEVEL,
    MULTIPLICATIVE,
    PERIOD,
    PHI,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
    advance_ets,
    relative_error_variances,
)
from morrow.kernels.ets_search import AICC, PARAMETERS, POINTS, learn_ets

LONGEST_PERIOD = 400
LONGEST_AUTOMATIC_PERIOD = 60
CAUTION = 20.0
_LETTERS = "NAM"


@dataclass(frozen=True)
class Ets(Model):
    """Exponential smoothing. Parts left out are chosen by AICc, as in ets("M","Ad","M").

    N is none, A additive, M multiplicative, d damped. A multiplicative trend is used only if named.
    """

    name = "ets"
    positional = 3
    error: Literal["A", "M"] | None = None
    trend: Literal["N", "A", "Ad", "M", "Md"] | None = None
    season: Literal["N", "A", "M"] | None = None
    period: int | None = None
    alpha: float | None = None
    beta: float | None = None
    gamma: float | None = None
    phi: float | None = None
    caution: float | None = None  # a penalty on a trend that changes; none if the trend is named

    def check(self) -> None:
        in_range = self.period is None or 1 <= self.period <= LONGEST_PERIOD
        self.require(in_range, f"period must be from 1 to {LONGEST_PERIOD}. Use mstl beyond")
        self.require((self.caution or 0) >= 0, "caution cannot be negative")
        weights = [weight for weight in self._weights if weight is not None]
        self.require(all(0 <= one <= 1 for one in weights), "its weights must be from 0 to 1")
        self.require(len(self._candidates()) > 0, "a weight is given for a part that it lacks")

    @property
    def _weights(self) -> tuple[float | None, ...]:
        return (self.alpha, self.beta, self.gamma, self.phi)

    def _candidates(self) -> Ints:
        forms = []
        for error, trend, season in itertools.product(
            self.error or "AM",
            [self.trend] if self.trend else ["N", "A", "Ad"],
            self.season or "NAM",
        ):
            form = [*map(_LETTERS.index, (error, trend[0])), len(trend) - 1, _LETTERS.index(season)]
            parts = (True, form[TREND], form[SEASON], form[DAMPED])
            unused = any(w is not None and not p for w, p in zip(self._weights, parts, strict=True))
            # Additive errors on a multiplicative state can divide by values near zero.
            unstable = error == "A" and "M" in (trend[0], season) and not self.error
            unstable |= error == "A" and season == "M" and not self.season
            if not (unused or unstable):
                forms.append(form)
        return np.array(forms, dtype=np.int64)

    def learn(self, panel: Panel, task: Task) -> Fit:
        period = main_season(panel, 1 if self.season == "N" else self.period)
        longest = LONGEST_PERIOD if self.season or self.period else LONGEST_AUTOMATIC_PERIOD
        period = seen_twice(panel, np.where(period <= longest, period, 1))
        kinds = (np.zeros(len(panel), dtype=bool), np.ones(len(panel), dtype=bool))
        indices = np.stack([classical_indices(panel, period, kind)[0] for kind in kinds], axis=1)
        forms = np.tile(np.array([ADDITIVE, 0, 0, 0, 1]), (len(panel), 1))
        models = np.full((len(panel), SEASONS + period.max(initial=1)), np.nan)
        summary = np.full((len(panel), 4), np.inf)
        candidates, given = self._candidates(), np.array(self._weights, dtype=np.float64)
        seconds = (panel.lengths + period**2) * len(candidates) * 4e-7
        caution = (0.0 if self.trend else CAUTION) if self.caution is None else self.caution
        manner = (float(caution), self.season is not None)
        inputs = (panel.values, panel.offsets, period, indices, candidates, given, *manner)
        for_each_row(learn_ets, seconds, *inputs, forms, models, summary)

        needs_positive = (candidates == MULTIPLICATIVE).any(axis=1).all()
        not_positive = needs_positive & (panel.reduce(np.fmin, panel.values) <= 0)
        status = status_where(np.isinf(summary[:, AICC]), Status.TOO_SHORT)
        status = np.where(not_positive, int(Status.NOT_POSITIVE), status)
        seen = np.zeros(len(panel), dtype=np.int64)
        fit = Fit(
            {"forms": forms, "models": models, "seen": seen, "summary": summary, "status": status}
        )
        predictions = self.advance(fit, panel)[1]
        relative = panel.spread(forms[:, ERROR] == MULTIPLICATIVE)
        errors = (panel.values - predictions) / np.where(relative, predictions, 1.0)
        freedom = 1 - summary[:, PARAMETERS] / summary[:, POINTS]
        return fit.updated(noise=panel.mean(errors**2) / freedom)

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        models, seen = fit["models"].copy(), fit["seen"].copy()
        predictions = np.full(len(panel.values), np.nan)
        data = (panel.values, panel.offsets, fit["forms"])
        for_each_row(advance_ets, panel.lengths * 1e-8, *data, models, seen, predictions)
        return fit.updated(models=models, seen=seen), predictions

    def project(self, fit: Fit, future: Floats) -> Forecast:
        series, steps = future.shape[:2]
        gaps = Panel.from_lengths(np.full(series, steps))
        point = self.advance(fit, gaps)[1].reshape(series, steps)
        forms, models, lags = fit["forms"], fit["models"], np.arange(steps)
        damping = np.cumsum(models[:, [PHI]] ** lags, axis=1) - 1
        impulse = models[:, [ALPHA]] + models[:, [BETA]] * damping
        impulse += models[:, [GAMMA]] * (lags % forms[:, [PERIOD]] == 0)
        impulse[:, 0] = 1.0
        places = SEASONS + (fit["seen"][:, None] + lags) % forms[:, [PERIOD]]
        scaled = forms[:, [SEASON]] == MULTIPLICATIVE
        season = np.where(scaled, np.take_along_axis(models, places, axis=1), 1.0)

        noise, relative = fit["noise"][:, None], forms[:, [ERROR]] == MULTIPLICATIVE
        base = ratio(point, season) ** 2
        sizes, rows = base.copy(), np.flatnonzero(relative)
        seconds = np.full(len(rows), steps**2 * 5e-10)
        for_each_row(relative_error_variances, seconds, rows, sizes, impulse, fit["noise"])
        of_relative = (noise * sizes + (sizes - base)) * season**2
        variance = np.where(relative, of_relative, noise * np.cumsum(impulse**2, axis=1))
        return Forecast.normal(point, np.sqrt(variance), impulse).blank(~fit.ok)

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.int64, forms=(PERIOD + 1,), seen=())
        expect(fit, np.float64, models=(None,), noise=(), summary=(4,))
        within("forms", fit["forms"][:, :PERIOD], 0, np.array([2, 2, 1, 2]))
        within("forms", fit["forms"][:, PERIOD], 1, fit["models"].shape[1] - SEASONS)
        within("seen", fit["seen"], 0, 2**40)

    def parameter_count(self, fit: Fit) -> Floats:
        return fit["summary"][:, PARAMETERS]

    def labels(self, fit: Fit) -> list[str]:
        def label(form: Ints) -> str:
            error, trend, season = (_LETTERS[form[part]] for part in (ERROR, TREND, SEASON))
            parts = {"error": error, "trend": trend + "d" * form[DAMPED], "season": season}
            return str(replace(self, **parts))

        return label_rows(
            np.where(fit.ok[:, None], fit["forms"][:, :PERIOD], self._candidates()[0]), label
        )

    def describe(self, fit: Fit, panel: Panel) -> Description:
        form, model = fit["forms"][0], fit["models"][0].tolist()
        used = {"alpha": True, "beta": form[TREND], "gamma": form[SEASON], "phi": form[DAMPED]}
        weights = {name: (model[i], np.nan) for i, name in enumerate(used) if used[name]}
        log_likelihood, points, parameters, _ = fit["summary"][0].tolist()
        facts = {"level": model[LEVEL], **({"slope": model[SLOPE]} if form[TREND] else {})}
        facts |= {"sigma2": float(fit["noise"][0])}
        facts |= information_criteria(log_likelihood, parameters + 1, points)
        return Description(self.labels(fit)[0], facts, weights)
