"""Differencing."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Floats
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.panel import Panel
from morrow.core.ring import advance_ring, empty_ring, ring_ahead, verify_ring
from morrow.core.threads import for_each_row
from morrow.core.transform import Transform
from morrow.core.verify import expect
from morrow.kernels.carry import accumulate_errors

LONGEST_LAG = 100_000


@dataclass(frozen=True)
class Diff(Transform):
    """Model the change since `lag` steps before. Regressors are differenced too."""

    name = "diff"
    lag: int = 1

    def check(self) -> None:
        self.require(1 <= self.lag <= LONGEST_LAG, f"lag must be from 1 to {LONGEST_LAG:,}")

    def __str__(self) -> str:
        return f"diff({self.lag})"

    def learn(self, panel: Panel) -> Fit:
        status = status_where(panel.lengths <= self.lag, Status.TOO_SHORT)
        columns = 1 + panel.known.shape[1] + panel.past.shape[1]
        return self._start(len(panel), columns).updated(status=status)

    def verify(self, fit: Fit, panel: Panel) -> None:
        verify_ring(fit)
        expect(fit, np.float64, tail=(self.lag, 1 + panel.known.shape[1] + panel.past.shape[1]))

    def rewound(self, fit: Fit) -> Fit:
        return self._start(len(fit), fit["tail"].shape[2]).updated(status=fit.status)

    def _start(self, series: int, columns: int) -> Fit:
        tail = np.full((series, self.lag, columns), np.nan)  # the last rows, gaps left as gaps
        return Fit({**empty_ring(np.full(series, self.lag)), "tail": tail})

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        rows = _columns(panel)
        earlier = np.roll(rows, self.lag, axis=0)
        series, position = np.nonzero(np.arange(self.lag) < panel.lengths[:, None])
        earlier[panel.offsets[series] + position] = fit["tail"][series, position]
        values, known, past = np.split(rows - earlier, [1, 1 + panel.known.shape[1]], axis=1)
        return replace(panel, values=values[:, 0].copy(), known=known.copy(), past=past.copy())

    def apply_to_future(self, fit: Fit, future: Floats) -> Floats:
        joined = np.concatenate([fit["tail"][..., 1 : 1 + future.shape[2]], future], axis=1)
        return future - joined[:, : future.shape[1]]

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        tail = panel.continued(fit["tail"], _columns(panel), self.lag)
        return advance_ring(fit.updated(tail=tail), panel, predictions)

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        last, age = ring_ahead(fit, forecast.point.shape[1])
        point = last + self._sum_by_season(forecast.point)

        def quantiles(probabilities: Floats) -> Floats:
            offsets = forecast.quantiles(probabilities) - forecast.point[..., None]
            summed = np.empty(offsets.shape)
            seconds = np.full(len(point), offsets[0].size * point.shape[1] * 1e-9)
            widths = np.abs(offsets)
            for_each_row(accumulate_errors, seconds, widths, forecast.impulse, fit["lag"], summed)
            # A filled gap is itself a forecast, so it adds one step's variance.
            total = np.sqrt(summed**2 + age[..., None] * widths[:, :1] ** 2)
            return point[..., None] + np.sign(probabilities - 0.5) * total

        return Forecast(point, quantiles, self._sum_by_season(forecast.impulse))

    def _sum_by_season(self, changes: Floats) -> Floats:
        summed = changes.copy()
        for step in range(self.lag, changes.shape[1]):
            summed[:, step] += summed[:, step - self.lag]
        return summed


def _columns(panel: Panel) -> Floats:
    return np.column_stack([panel.values, panel.known, panel.past])
