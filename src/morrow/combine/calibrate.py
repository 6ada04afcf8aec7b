"""Interval widths from walk-forward errors."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Floats, ratio
from morrow.core.fit import Fit
from morrow.core.forecast import ONE_DEVIATION, Forecast, normal_quantiles
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.evaluate.folds import Folds
from morrow.evaluate.walk import Walker

ORIGINS = 16
SHARE = 0.3  # of each series, at most, is held back to measure errors on
TAIL_FREEDOM = 6.0  # real errors have heavier tails than normal ones
# How many independent errors a model's own width counts as, with theory behind it and without.
TRUST, TRUST_WITHOUT_THEORY = 6.0, 0.5
_MEAN_ABSOLUTE_NORMAL = np.sqrt(2 / np.pi)


@dataclass(frozen=True)
class Calibrate(Model):
    """Stretch a model's intervals to the size of its walk-forward errors."""

    name = "calibrate"
    positional = 1
    model: Model

    @property
    def needs_calibration(self) -> bool:
        return False

    def learn(self, panel: Panel, task: Task) -> Fit:
        stretch, earlier = np.ones((len(panel), task.horizon)), Fit()
        if task.intervals:
            folds = Folds.recent(panel, task.horizon, ORIGINS, SHARE, self.pools(panel))
            walker = Walker(self.model, panel, folds, ONE_DEVIATION)
            rows = np.arange(len(panel))
            # A network shared by chunks has an earlier twin that never saw the held-back points.
            earlier = walker.run(rows, 0 * rows, replace(task.part(1), intervals=False))
            deviation = np.diff(walker.walk.bounds)[..., 0] / 2
            errors = ratio(folds.actuals(panel) - walker.walk.point, deviation)
            trust = TRUST_WITHOUT_THEORY if self.model.needs_calibration else TRUST
            stretch = stretch_factors(errors, trust)
        own = self.model.learn(panel, replace(task.part(0), intervals=False))
        twin = (earlier if task.intervals else own).shared_only()
        return Fit({"stretch": stretch, "status": own.status}, parts=(own, twin))

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        own, predictions = self.model.advance(fit.parts[0], panel)
        return fit.updated(own, fit.parts[1], status=own.status), predictions

    def project(self, fit: Fit, future: Floats) -> Forecast:
        return stretched(self.model.project(fit.parts[0], future), fit["stretch"])

    def parameter_count(self, fit: Fit) -> Floats:
        return self.model.parameter_count(fit.parts[0])

    def labels(self, fit: Fit) -> list[str]:
        labels = self.model.labels(fit.parts[0])
        return labels if self.model.needs_calibration else [f"calibrate({one})" for one in labels]

    def describe(self, fit: Fit, panel: Panel) -> Description:
        inner = self.model.describe(fit.parts[0], panel)
        return replace(inner, facts={**inner.facts, "interval stretch": fit["stretch"][0].mean()})


@dataclass(frozen=True)
class _Implied(Calibrate):
    """Around a model that is always calibrated, the wrapper goes without saying."""

    def __str__(self) -> str:
        return str(self.model)


def with_sound_intervals(model: Model) -> Model:
    return _Implied(model) if model.needs_calibration else model


def stretch_factors(errors: Floats, trust: float, prior: Floats | float = 1.0) -> Floats:
    """From errors in units of the claimed deviation, (series, origins, steps), to (series, steps).

    Nearby steps share their evidence, and the prior counts as `trust` errors.
    """
    known = np.isfinite(errors)
    sizes = np.where(known, np.abs(errors), 0.0).sum(axis=1) / _MEAN_ABSOLUTE_NORMAL
    steps = np.arange(1.0, errors.shape[2] + 1)
    knots = np.unique(np.geomspace(1, len(steps), 12).round())
    nearness = np.exp(-0.5 * (np.log(steps[:, None] / knots) / 0.7) ** 2) + 0.02
    # Errors of one origin, and of one date, are far from independent.
    worth = nearness / steps[:, None]
    total, count = (np.einsum("sh,hk->sk", x, worth) for x in (sizes, known.sum(axis=1)))
    between = np.array([np.interp(steps, knots, unit) for unit in np.eye(len(knots))])
    total, count = (np.einsum("sk,kh->sh", x, between) for x in (total, count))
    return (total + trust * prior) / (count + trust)


def stretched(forecast: Forecast, stretch: Floats, freedom: float = TAIL_FREEDOM) -> Forecast:
    """Widen each step by its factor (the last serves all later steps), with Student's tails."""
    steps = np.minimum(np.arange(forecast.point.shape[1]), stretch.shape[1] - 1)
    point, factor = forecast.point[..., None], stretch[:, steps, None]

    def quantiles(probabilities: Floats) -> Floats:
        own = forecast.quantiles(np.append(probabilities, 1e-12))
        tails = _student_over_normal(normal_quantiles(probabilities), freedom)
        wider = point + (own[..., :-1] - point) * factor * tails
        return np.where(own[..., -1:] >= 0, np.maximum(wider, 0), wider)  # as after `log`

    return Forecast(forecast.point, quantiles, forecast.impulse)


def _student_over_normal(z: Floats, freedom: float) -> Floats:
    """The ratio of t to normal quantiles (Abramowitz and Stegun 26.7.5), at equal mean size."""
    series = 1 + (z**2 + 1) / (4 * freedom) + (5 * z**4 + 16 * z**2 + 3) / (96 * freedom**2)
    return series / (1 + 0.9 / freedom)
