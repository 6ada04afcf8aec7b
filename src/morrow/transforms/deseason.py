"""Seasonal adjustment by repeating profiles."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, ratio, with_effect
from morrow.core.decompose import classical_indices
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.panel import Panel
from morrow.core.seasons import main_season, seen_twice
from morrow.core.threads import for_each_row
from morrow.core.transform import Transform
from morrow.core.verify import expect, within
from morrow.kernels.classical import season_test

_Z_90 = 1.645
LONGEST_PERIOD = 100_000


@dataclass(frozen=True)
class Deseason(Transform):
    """Take out the classical seasonal indices: ratios for positive data, else differences.

    With `shrink`, weak indices are pulled toward none; without, a test keeps all or nothing.
    """

    name = "deseason"
    positional = 1
    period: int | None = None
    shrink: bool = True

    def check(self) -> None:
        in_range = self.period is None or 1 <= self.period <= LONGEST_PERIOD
        self.require(in_range, f"period must be from 1 to {LONGEST_PERIOD:,}")

    def learn(self, panel: Panel) -> Fit:
        period = seen_twice(panel, main_season(panel, self.period))
        as_ratio = panel.reduce(np.fmin, panel.values) > 0
        indices, noise = classical_indices(panel, period, as_ratio)
        pattern = indices - as_ratio[:, None]
        if self.shrink:  # James and Stein's estimator, as Miller and Williams (2003) apply it
            chance = np.maximum(period - 3, 1) * noise
            kept = (1 - ratio(chance, (pattern**2).sum(axis=1), otherwise=1.0)).clip(0, 1)
        else:
            kept = _is_seasonal(panel, period) * 1.0
        pattern *= kept[:, None]
        profiles = np.log1p(pattern, out=pattern, where=as_ratio[:, None])[:, None]
        first = panel.observed_span()[0]
        return seasonal_fit(profiles, np.where(kept > 0, period, 1)[:, None], -first, as_ratio)

    def rewound(self, fit: Fit) -> Fit:
        return fit.updated(clock=fit["start"])

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        as_ratio = panel.spread(fit["as_ratio"])
        return panel.with_values(with_effect(panel.values, -_along(fit, panel), as_ratio))

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        restored = with_effect(predictions, _along(fit, panel), panel.spread(fit["as_ratio"]))
        return fit.updated(clock=fit["clock"] + panel.lengths), restored

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        series, steps = forecast.point.shape
        season = _season_at(fit, np.arange(series)[:, None], np.arange(steps))[..., None]
        as_ratio = fit["as_ratio"][:, None, None]
        return forecast.map(lambda values: with_effect(values, season, as_ratio))

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.int64, periods=(None,), clock=(), start=())
        expect(fit, np.float64, profiles=(fit["periods"].shape[1], None))
        within("periods", fit["periods"], 0, fit["profiles"].shape[2])

    def parameter_count(self, fit: Fit) -> Floats:
        return (fit["periods"] - 1.0).clip(0).sum(axis=1)

    def estimates(self, fit: Fit) -> dict[str, Floats]:
        return {f"period {k + 1}": column * 1.0 for k, column in enumerate(fit["periods"].T)}


def seasonal_fit(profiles: Floats, periods: Ints, clock: Ints, as_ratio: Bools) -> Fit:
    """`profiles` is (series, seasons, places), in logs where `as_ratio`. `clock` is the first
    point's place in them."""
    status = np.zeros(len(clock), dtype=np.int64)
    arrays = {"profiles": profiles, "periods": periods, "as_ratio": as_ratio, "status": status}
    return Fit({**arrays, "start": clock, "clock": clock})


def _along(fit: Fit, panel: Panel) -> Floats:
    return _season_at(fit, panel.spread(np.arange(len(panel))), panel.positions)


def _season_at(fit: Fit, rows: Ints, steps: Ints) -> Floats:
    clock, periods = fit["clock"][rows] + steps, np.maximum(fit["periods"], 1)
    season = np.zeros(clock.shape)
    for k in range(periods.shape[1]):
        season += fit["profiles"][rows, k, clock % periods[rows, k]]
    return season


def _is_seasonal(panel: Panel, period: Ints) -> Bools:
    """The Theta method's test: is the autocorrelation at the period significant at 90%?"""
    centred = np.nan_to_num(panel.values - panel.spread(panel.mean(panel.values)))
    scores = np.zeros(len(panel))
    for_each_row(season_test, panel.lengths * period * 1e-9, centred, panel.offsets, period, scores)
    return (period > 1) & (np.abs(scores) * np.sqrt(panel.counts) > _Z_90)
