"""Seasonal ARIMA with regressors, by exact maximum likelihood."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.decompose import STRONG_SEASON, differences_needed, seasonal_strength
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task, label_rows
from morrow.core.panel import Panel
from morrow.core.seasons import main_season
from morrow.core.threads import for_each_row
from morrow.core.verify import expect, within
from morrow.kernels.arima_likelihood import TRENDS
from morrow.kernels.arima_process import (
    AR,
    CONSTANT,
    DIFF,
    DRIFT,
    MA,
    ORDER_COLUMNS,
    PERIOD,
    SEASONAL_AR,
    SEASONAL_DIFF,
    SEASONAL_MA,
)
from morrow.kernels.arima_search import PARAMETERS, VARIANCE, learn_arima
from morrow.kernels.arima_state import advance_arima
from morrow.models.arima_report import describe_arima

LARGEST_STATE = 1200
HIGHEST_ORDER = 5  # of a search
# Seasonal terms cost time in proportion to the period, so a search allows fewer as it grows.
TWO_SEASONAL_TERMS_UP_TO, ONE_SEASONAL_TERM_UP_TO, SEASONAL_DIFFERENCE_UP_TO = 12, 53, 366


@dataclass(frozen=True)
class Arima(Model):
    """Seasonal ARIMA with regressors. Orders that are left out are chosen automatically.

    With p, d and q all given, there is no seasonal part unless `seasonal` is, and a constant
    only if nothing is differenced. After one difference, a constant is a drift.
    """

    name = "arima"
    positional = 3
    accepts = frozenset({"known"})
    p: int | None = None
    d: int | None = None
    q: int | None = None
    seasonal: tuple[int, int, int] | None = None
    period: int | None = None
    constant: bool | None = None
    drift: bool = False

    def check(self) -> None:
        p, d, q = (order or 0 for order in (self.p, self.d, self.q))
        big_p, big_d, big_q = self.seasonal or (0, 0, 0)
        self.require(min(p, d, q, big_p, big_d, big_q) >= 0, "orders cannot be negative")
        self.require(d <= 3 and big_d <= 2, "d may be at most 3, and the seasonal D at most 2")
        self.require(p + q + big_p + big_q <= 100, "it may have at most 100 coefficients")
        self.require(self.period is None or self.period >= 1, "period must be 1 or more")
        self.require(not self.drift or d + big_d < 2, "two differences remove a drift; drop it")

    def learn(self, panel: Panel, task: Task) -> Fit:
        fit = _estimate(panel, *self._order_bounds(panel))
        memory = np.zeros((len(panel), _memory_size(fit["orders"])))
        return fit.updated(memory=memory, tally=np.zeros((len(panel), 2), dtype=np.int64))

    def _order_bounds(self, panel: Panel) -> tuple[Ints, Ints]:
        """The lowest and the highest orders that each series may have."""
        searching = None in (self.p, self.d, self.q)
        seasonal = self.seasonal if self.seasonal or searching else (0, 0, 0)
        period = main_season(panel, 1 if seasonal == (0, 0, 0) else self.period)
        lowest = np.zeros((len(panel), ORDER_COLUMNS), dtype=np.int64)
        lowest[:, PERIOD], lowest[:, DRIFT] = period, self.drift
        lowest[:, AR], lowest[:, DIFF], lowest[:, MA] = self.p or 0, self.d or 0, self.q or 0
        if seasonal:
            period[panel.lengths == 0] = lowest[panel.lengths == 0, PERIOD] = 1
            self._check_season(panel, seasonal, period)
            lowest[:, [SEASONAL_AR, SEASONAL_DIFF, SEASONAL_MA]] = np.outer(period > 1, seasonal)
        if seasonal is None or self.d is None:
            unexplained = _without_regression(panel)
        if seasonal is None:
            allowed = np.where(period <= SEASONAL_DIFFERENCE_UP_TO, period, 1)
            lowest[:, SEASONAL_DIFF] = seasonal_strength(unexplained, allowed) > STRONG_SEASON
        if self.d is None:
            needed = differences_needed(unexplained, period, lowest[:, SEASONAL_DIFF])
            lowest[:, DIFF] = np.minimum(needed, 2 - lowest[:, SEASONAL_DIFF])
        differences = lowest[:, DIFF] + lowest[:, SEASONAL_DIFF]
        lowest[:, CONSTANT] = differences == 0 if self.constant is None else self.constant
        highest = lowest.copy()
        if searching and self.constant is None and not self.drift:
            highest[:, CONSTANT] = differences <= 1
        for column, given in ((AR, self.p), (MA, self.q)):
            if given is None:
                below_season = np.where(period > 1, period - 1, HIGHEST_ORDER)
                highest[:, column] = np.minimum(below_season, panel.counts // 3).clip(
                    0, HIGHEST_ORDER
                )
        if seasonal is None:
            terms = (period > 1) * (period <= ONE_SEASONAL_TERM_UP_TO) * 1
            terms *= 1 + (period <= TWO_SEASONAL_TERMS_UP_TO)
            terms = np.minimum(terms, panel.counts // (3 * period))
            highest[:, SEASONAL_AR] = highest[:, SEASONAL_MA] = terms
        return lowest, highest

    def _check_season(self, panel: Panel, seasonal: tuple[int, int, int], period: Ints) -> None:
        has_season = self.period is not None or panel.periods != () or not any(seasonal)
        has_season |= not len(panel.values)
        self.require(has_season, "this data has no season. Give period=N, or drop seasonal")
        lags = int(period.max(initial=1)) * (max(seasonal[0], seasonal[2]) + seasonal[1])
        mend = f"the seasonal part reaches back {lags:,} steps, past the limit of {LARGEST_STATE:,}"
        self.require(lags <= LARGEST_STATE, f"{mend}. Use mstl for long seasons")

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        fit, record, _ = _filter(fit, panel, steps=0)
        return fit, np.where(panel.spread(fit.ok), record[:, 0], np.nan)

    def project(self, fit: Fit, future: Floats) -> Forecast:
        series, steps, columns = future.shape
        gaps = Panel.from_lengths(np.full(series, steps))
        ahead = replace(gaps, known=future.reshape(series * steps, columns))
        _, record, impulse = _filter(fit, ahead, steps)
        point, variance = record.T.reshape(2, series, steps)
        deviation = np.sqrt(np.maximum(variance, 0) * fit["summary"][:, VARIANCE, None])
        return Forecast.normal(point, deviation, impulse).blank(~fit.ok)

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.int64, orders=(ORDER_COLUMNS,), tally=(2,))
        expect(fit, np.float64, coefficients=(None,), summary=(4,), memory=(None,))
        expect(fit, np.float64, effects=(TRENDS + panel.known.shape[1],))
        orders, others = fit["orders"], np.delete(fit["orders"], PERIOD, axis=1)
        within("orders", others, 0, np.array([100, 100, 100, 100, 3, 2, 1, 1]))
        within("orders", orders[:, PERIOD], 1, 2**40)
        within("orders", orders[:, :DIFF].sum(axis=1), 0, fit["coefficients"].shape[1])
        within("memory", _memory_size(orders), 0, fit["memory"].shape[1])
        within("tally", fit["tally"], 0, 2**40)

    def parameter_count(self, fit: Fit) -> Floats:
        return fit["summary"][:, PARAMETERS]

    def labels(self, fit: Fit) -> list[str]:
        if None not in (self.p, self.d, self.q):
            return super().labels(fit)
        return label_rows(fit["orders"], lambda orders: str(self._spelled_out(orders)))

    def _spelled_out(self, orders: Ints) -> "Arima":
        p, q, big_p, big_q, d, big_d, _, constant, _ = orders.tolist()
        return replace(
            self,
            p=p,
            d=d,
            q=q,
            seasonal=(big_p, big_d, big_q) if big_p + big_d + big_q else None,
            constant=None if constant == (d + big_d == 0) else bool(constant),
            drift=self.drift and d + big_d < 2,
        )

    def describe(self, fit: Fit, panel: Panel) -> Description:
        return describe_arima(self.labels(fit)[0], fit, panel)


def _estimate(panel: Panel, lowest: Ints, highest: Ints) -> Fit:
    sizes = highest[:, : SEASONAL_MA + 1].sum(axis=1)
    candidates = np.where((highest != lowest).any(axis=1), 5, 1)
    seconds = panel.lengths * (2 + sizes) * (3 + _state_sizes(highest)) * candidates * 1e-8
    orders, summary = highest.copy(), np.full((len(panel), 4), np.nan)
    coefficients = np.zeros((len(panel), sizes.max(initial=0)))
    effects = np.zeros((len(panel), TRENDS + panel.known.shape[1]))
    data = (panel.values, panel.offsets, panel.known)
    for_each_row(learn_arima, seconds, *data, lowest, orders, coefficients, effects, summary)
    status = status_where(np.isnan(summary[:, VARIANCE]), Status.TOO_SHORT)
    orders[status != Status.OK, :PERIOD] = 0
    arrays = {"orders": orders, "coefficients": coefficients, "effects": effects}
    return Fit({**arrays, "summary": summary, "status": status})


def _without_regression(panel: Panel) -> Panel:
    """What the regressors leave unexplained, which is what must be made stationary."""
    if not panel.known.shape[1]:
        return panel
    plain = np.zeros((len(panel), ORDER_COLUMNS), dtype=np.int64)
    plain[:, [PERIOD, CONSTANT]] = 1
    effects = _estimate(panel, plain, plain)["effects"][:, TRENDS:]
    return panel.with_values(panel.values - (panel.known * panel.spread(effects)).sum(axis=1))


def _filter(fit: Fit, panel: Panel, steps: int) -> tuple[Fit, Floats, Floats]:
    tally, memory = fit["tally"].copy(), fit["memory"].copy()
    record, impulse = np.full((len(panel.values), 2), np.nan), np.zeros((len(panel), steps))
    seconds = panel.lengths * (5 + _state_sizes(fit["orders"])) ** 2 * 1e-9
    data = (panel.values, panel.offsets, panel.known)
    parameters = (fit["orders"], fit["coefficients"], fit["effects"])
    for_each_row(advance_arima, seconds, *data, *parameters, tally, memory, record, impulse)
    return fit.updated(tally=tally, memory=memory), record, impulse


def _state_sizes(orders: Ints) -> Ints:
    degrees = orders[:, [AR, MA]] + orders[:, [PERIOD]] * orders[:, [SEASONAL_AR, SEASONAL_MA]]
    return np.maximum(degrees[:, 0], degrees[:, 1] + 1)


def _memory_size(orders: Ints) -> int:
    lags = orders[:, DIFF] + orders[:, PERIOD] * orders[:, SEASONAL_DIFF]
    full = int((_state_sizes(orders) + 1 + lags).max(initial=0))
    return full * (full + 2)
