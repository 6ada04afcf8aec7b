"""A damped local trend on top of a global one."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats, ratio
from morrow.core.decompose import without_gaps
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.core.threads import for_each_row
from morrow.core.verify import expect
from morrow.kernels.lanes import WIDTH
from morrow.kernels.lgt import GROWTH, MODEL_SIZE, MOST_POINTS, POWER, advance_lgt, learn_lgt

_NAMES = ("alpha", "beta", "damping", "power", "error power", "growth")


def _prior_draws(count: int) -> Floats:
    """Evenly spread points of the unit cube (an additive recurrence), in order of alpha."""
    index = np.arange(count)[:, None] + 0.5
    draws = np.column_stack([index / count, index * np.sqrt([2, 3, 5, 7]) % 1])
    draws[:, POWER] = 1.25 * draws[:, POWER] - 0.25
    return draws


_DRAWS = _prior_draws(24 * WIDTH)


@dataclass(frozen=True)
class Lgt(Model):
    """A damped local trend on a global one that is between linear and exponential. No season."""

    name = "lgt"

    def learn(self, panel: Panel, task: Task) -> Fit:
        status = status_where(panel.counts < 4, Status.TOO_SHORT)
        status[panel.reduce(np.fmin, panel.values) <= 0] = Status.NOT_POSITIVE
        usable = without_gaps(panel.only(status == Status.OK), np.ones_like(status))
        models, unit = np.full((len(panel), MODEL_SIZE, WIDTH), np.nan), np.ones(len(panel))
        seconds = np.minimum(usable.lengths, MOST_POINTS) * 5e-6
        for_each_row(learn_lgt, seconds, usable.values, usable.offsets, _DRAWS, models, unit)
        count = np.full(len(panel), len(_NAMES))
        fit = Fit({"models": models, "unit": unit, "status": status, "parameter_count": count})
        predictions = self.advance(fit, panel)[1]
        # Halfway between errors of one size and errors in proportion to the level.
        return fit.updated(noise=panel.mean(ratio((panel.values - predictions) ** 2, predictions)))

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        models, predictions = fit["models"].copy(), np.empty(len(panel.values))
        unit = panel.spread(fit["unit"])
        data = (panel.values / unit, panel.offsets)
        for_each_row(advance_lgt, panel.lengths * 1e-7, *data, models, predictions)
        return fit.updated(models=models), predictions * unit

    def project(self, fit: Fit, future: Floats) -> Forecast:
        ahead = np.full((len(fit), future.shape[1]), np.nan)
        gaps = Panel.from_lengths(np.full(len(fit), future.shape[1]))
        point = self.advance(fit, gaps)[1].reshape(ahead.shape)
        shock = np.sqrt(fit["noise"] * point[:, 0])
        ahead[:, 0] = point[:, 0] + shock
        impulse = self.advance(fit, gaps.with_values(ahead.ravel()))[1].reshape(ahead.shape) - point
        impulse[:, 0] = shock
        deviation = np.sqrt(np.cumsum(impulse**2, axis=1))
        return Forecast.normal(point, deviation, impulse).blank(~fit.ok)

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.float64, models=(MODEL_SIZE, WIDTH), unit=(), noise=())

    def describe(self, fit: Fit, panel: Panel) -> Description:
        draws = fit["models"][0, : GROWTH + 1]
        pairs = zip(draws.mean(axis=1).tolist(), draws.std(axis=1).tolist(), strict=True)
        return Description(str(self), {}, dict(zip(_NAMES, pairs, strict=True)))
