"""The forecasts that any other must beat."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats, Ints, ratio
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.model import Model, Task
from morrow.core.panel import Panel
from morrow.core.ring import advance_ring, cycles_ahead, empty_ring, ring_ahead, verify_ring
from morrow.core.seasons import main_season
from morrow.core.verify import expect

# With one point there is no error to measure, so the deviation is this share of the value.
LONE_POINT_DEVIATION = 0.3
LONGEST_PERIOD = 1_000_000


@dataclass(frozen=True)
class Baseline(Model):
    """Stands beside any model, so it tolerates regressors, though it does not use them."""

    accepts = frozenset({"known", "past"})


@dataclass(frozen=True)
class Naive(Baseline):
    """The last observed value (persistence)."""

    name = "naive"

    def learn(self, panel: Panel, task: Task) -> Fit:
        return _walk(panel, np.ones(len(panel), dtype=np.int64), np.zeros(len(panel)))

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        return advance_ring(fit, panel, panel.spread(fit["slope"]))

    def project(self, fit: Fit, future: Floats) -> Forecast:
        steps = future.shape[1]
        last, age = ring_ahead(fit, steps)
        cycles = cycles_ahead(fit["lag"], steps)
        variance = (cycles + age) * (1 + (cycles + age) * fit["slope_variance"][:, None])
        impulse = (np.arange(steps) % fit["lag"][:, None] == 0).astype(np.float64)
        point = last + cycles * fit["slope"][:, None]
        deviation = fit["sigma"][:, None] * np.sqrt(variance)
        return Forecast.normal(point, deviation, impulse).blank(~fit.ok)

    def verify(self, fit: Fit, panel: Panel) -> None:
        verify_ring(fit)
        expect(fit, np.float64, slope=(), slope_variance=(), sigma=())


@dataclass(frozen=True)
class SeasonalNaive(Naive):
    """The last observed value at the same place in the season."""

    name = "snaive"
    positional = 1
    period: int | None = None

    def check(self) -> None:
        in_range = self.period is None or 1 <= self.period <= LONGEST_PERIOD
        self.require(in_range, f"period must be from 1 to {LONGEST_PERIOD:,}")

    def learn(self, panel: Panel, task: Task) -> Fit:
        return _walk(panel, main_season(panel, self.period), np.zeros(len(panel)))


@dataclass(frozen=True)
class Drift(Naive):
    """The line through the first and the last observed value."""

    name = "drift"

    def learn(self, panel: Panel, task: Task) -> Fit:
        start, stop = panel.observed_span()
        first, last = (panel.window(panel.values, at, 1)[:, 0] for at in (start, stop - 1))
        span = np.maximum(stop - 1 - start, 0)
        ones = np.ones(len(panel), dtype=np.int64)
        return _walk(panel, ones, ratio(last - first, span), estimated=1).updated(
            slope_variance=ratio(ones, span), status=status_where(span == 0, Status.TOO_SHORT)
        )


@dataclass(frozen=True)
class Mean(Baseline):
    """The average of the training data."""

    name = "mean"

    def learn(self, panel: Panel, task: Task) -> Fit:
        mean = panel.mean(panel.values)
        sigma = _deviation(panel, panel.values - panel.spread(mean), estimated=1)
        return Fit(
            {
                "mean": mean,
                "sigma": sigma * np.sqrt(1 + 1 / np.maximum(panel.counts, 1)),
                "status": status_where(panel.counts == 0, Status.TOO_SHORT),
                "parameter_count": np.ones(len(panel)),
            }
        )

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        return fit, panel.spread(fit["mean"])

    def project(self, fit: Fit, future: Floats) -> Forecast:
        flat = np.ones(future.shape[1])
        return Forecast.normal(np.outer(fit["mean"], flat), np.outer(fit["sigma"], flat))


@dataclass(frozen=True)
class LastResort(Naive):
    """Seasonal naive, or naive where part of the season has never been seen."""

    name = "snaive"

    def learn(self, panel: Panel, task: Task) -> Fit:
        lag, flat = main_season(panel), np.zeros(len(panel))
        fit = _walk(panel, lag, flat)
        return fit if fit.ok.all() else _walk(panel, np.where(fit.ok, lag, 1), flat)

    def labels(self, fit: Fit) -> list[str]:
        return np.where(fit["lag"] > 1, "snaive", "naive").tolist()


def _walk(panel: Panel, lag: Ints, slope: Floats, estimated: int = 0) -> Fit:
    """A random walk over `lag` steps."""
    too_long = lag > panel.lengths
    lag = np.where(too_long, 1, lag)
    fit = Fit({**empty_ring(lag), "slope": slope, "slope_variance": np.zeros(len(panel))})
    ended, predictions = advance_ring(fit, panel, panel.spread(slope))
    unseen = np.isnan(ring_ahead(ended, fit["last"].shape[1])[0]).any(axis=1)
    return fit.updated(
        sigma=_deviation(panel, panel.values - predictions, estimated),
        status=status_where(too_long | unseen, Status.TOO_SHORT),
        parameter_count=np.full(len(panel), estimated),
    )


def _deviation(panel: Panel, errors: Floats, estimated: int) -> Floats:
    known = ~np.isnan(errors)
    freedom = panel.reduce(np.add, known, 0) - estimated
    measured = np.sqrt(ratio(panel.reduce(np.add, np.where(known, errors**2, 0)), freedom.clip(0)))
    if (freedom > 0).all():
        return measured
    return np.where(freedom > 0, measured, LONE_POINT_DEVIATION * panel.mean(np.abs(panel.values)))
