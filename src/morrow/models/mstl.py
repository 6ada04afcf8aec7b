"""Forecasting by decomposition, for several seasons or long ones."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats, with_effect
from morrow.core.decompose import better_in_logs, stl, variance
from morrow.core.fit import Fit
from morrow.core.model import Model, Task
from morrow.core.panel import Panel
from morrow.core.recipe import Recipe
from morrow.core.seasons import seen_twice
from morrow.core.shown_seasons import shown_seasons
from morrow.models.ets import Ets
from morrow.transforms.deseason import Deseason, seasonal_fit

FIRST_SPAN, SPAN_GROWTH = 11, 4
_SMOOTHING = Ets("A", season="N")


@dataclass(frozen=True)
class Mstl(Recipe):
    """Take out every season by STL, forecast the rest with `model`, and add their last cycles."""

    name = "mstl"
    positional = 1
    model: Model = _SMOOTHING
    periods: tuple[int, ...] | None = None

    def check(self) -> None:
        self.require(min(self.periods or [1]) >= 1, "periods must be 1 or more")

    def build(self) -> Model:
        return Deseason() | self.model

    def learn(self, panel: Panel, task: Task) -> Fit:
        given = np.tile(sorted(self.periods or ()), (len(panel), 1))
        periods = seen_twice(panel, given if self.periods else shown_seasons(panel))
        parts, as_ratio = better_in_logs(panel, stl(panel, periods), periods)
        end = panel.observed_span()[1]
        profiles = np.zeros((*periods.shape, periods.max(initial=1)))
        noise = variance(panel, parts.remainder)
        for k, season in enumerate(parts.seasons):
            for period in np.unique(periods[periods[:, k] > 1, k]).tolist():
                rows = np.flatnonzero(periods[:, k] == period)
                last = panel.window(season, end[rows] - period, period, rows)
                cycles = np.minimum(panel.counts[rows] / period, FIRST_SPAN + SPAN_GROWTH * k)
                profiles[rows, k, :period] = _denoised(last, noise[rows] / (cycles - 1))
        scale = seasonal_fit(profiles, periods, -end, as_ratio)
        # Seasons drift, so early points are adjusted by their own cycle, less what was only noise.
        adjusted = panel.with_values(
            with_effect(panel.values, -parts.seasons.sum(axis=0), panel.spread(as_ratio))
        )
        inner = self.model.learn(adjusted, task.part(0).part(0))
        return Fit(parts=(Fit({"status": inner.status}, parts=(inner, scale)),))


def _denoised(profiles: Floats, noise: Floats) -> Floats:
    """Shrink each harmonic by the share of its power that noise would give: a Wiener filter."""
    period = profiles.shape[1]
    harmonics = np.fft.rfft(profiles, axis=1)
    power = np.abs(harmonics) ** 2 / period
    padded = np.pad(power, ((0, 0), (2, 2)), mode="reflect" if power.shape[1] > 2 else "edge")
    nearby = np.mean([padded[:, shift : shift + power.shape[1]] for shift in range(5)], axis=0)
    evidence = np.maximum(np.minimum(nearby, 4 * power), 1e-300)
    kept = np.maximum(1 - noise[:, None] / evidence, 0)
    return np.fft.irfft(harmonics * kept, period, axis=1)
