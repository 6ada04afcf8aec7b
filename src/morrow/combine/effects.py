"""Estimating the effects of known regressors: in each series, and with help from the others."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Bools, Floats, ratio
from morrow.core.decompose import variance
from morrow.core.model import Task
from morrow.core.panel import Panel
from morrow.core.zeros import has_stopped, mostly_zeros, sales_span
from morrow.kernels.arima_likelihood import TRENDS
from morrow.kernels.arima_search import LOG_LIKELIHOOD, POINTS, VARIANCE
from morrow.models.arima import Arima

# Plain least squares would credit a regressor with any trend or season that it happens to share.
_ERRORS = Arima(1, None, 1)
SHUT = 0.1  # a regressor that takes a series below this share of its mean is no mere factor
FEWEST_WITNESSES = 5
LEAST_SPREAD = 0.05  # no two series' log factors are taken to be more alike than this
MOSTLY_OWN = 0.8


@dataclass(frozen=True, eq=False)
class Effects:
    """By series and regressor. A doubt is a variance, and infinite where the data says nothing."""

    amounts: Floats
    amount_doubts: Floats
    log_factors: Floats
    factor_doubts: Floats
    as_factor: Bools  # (series,): which of the two forms is used
    comparable: Bools  # a flag or a share acting as a factor, which means the same in any series

    @classmethod
    def of(cls, panel: Panel) -> "Effects":
        """Sales that are mostly zero, or have stopped, take factors: zeros must stay zeros."""
        stopped = has_stopped(panel)
        over = panel.spread(stopped) & (panel.positions >= panel.spread(sales_span(panel)[1]))
        panel = panel.with_values(np.where(over, np.nan, panel.values))
        known = np.where(np.isnan(panel.values)[:, None], np.nan, panel.known)
        information = variance(panel, known) * panel.counts[:, None]
        low, high = (panel.reduce(how, known) for how in (np.fmin, np.fmax))
        information = np.where(high > low, information, 0.0)

        least, level = panel.reduce(np.fmin, panel.values), panel.mean(panel.values)[:, None]
        positive = panel.only(least > 0)
        logs = positive.with_values(np.log(positive.values))
        amounts, amount_doubts, plain_fit = _regression(panel, information)
        log_factors, factor_doubts, log_fit = _regression(logs, information)
        in_logs = log_fit - logs.mean(logs.values) > plain_fit

        # Without logs, a factor is read off the amount at the regressor's two extremes.
        ends = 1 + ratio(amounts, level, 0.0) * (np.array([low, high]) - panel.mean(known))
        scalable = (least >= 0) & (level[:, 0] > 0) & (in_logs | ~(ends < SHUT).any(axis=(0, 2)))
        read_off = np.nan_to_num(ratio(np.diff(np.log(ends.clip(SHUT)), axis=0)[0], high - low))
        relative_doubts = ratio(np.sqrt(amount_doubts), level, np.inf) ** 2
        return cls(
            amounts,
            amount_doubts,
            np.where(in_logs[:, None], log_factors, read_off),
            np.where(in_logs[:, None], factor_doubts, relative_doubts),
            in_logs | stopped | (scalable & mostly_zeros(panel)),
            scalable[:, None] & (low >= 0) & (high <= 1),
        )

    def usual(self) -> Floats:
        """Each regressor's mean log factor across series, and its variance; NaN if too few know.

        The random-effects estimate of DerSimonian and Laird (1986).
        """
        witness = self.comparable & np.isfinite(self.factor_doubts)
        doubts = np.where(witness, self.factor_doubts + LEAST_SPREAD**2, np.inf)
        weights, count = 1 / doubts, witness.sum(axis=0)
        total = weights.sum(axis=0)
        mean = ratio((weights * self.log_factors).sum(axis=0), total)
        excess = (weights * (self.log_factors - mean) ** 2).sum(axis=0) - (count - 1)
        spread = ratio(excess, total - ratio((weights**2).sum(axis=0), total)).clip(0)
        weights = 1 / (doubts + spread)
        mean = ratio((weights * self.log_factors).sum(axis=0), weights.sum(axis=0))
        spread += LEAST_SPREAD**2 + ratio(np.ones(len(mean)), weights.sum(axis=0))
        return np.where(count >= FEWEST_WITNESSES, [mean, spread], np.nan)

    def drawn_toward(self, usual: Floats) -> "Effects":
        """Each factor moves toward the usual one as far as its own doubt allows."""
        mean, spread = usual
        helped = self.comparable & np.isfinite(mean)
        own = np.where(helped, spread / (spread + self.factor_doubts), 1.0)
        return replace(
            self,
            log_factors=np.where(helped, mean + own * (self.log_factors - mean), self.log_factors),
            factor_doubts=np.where(helped, (1 - own) * spread, self.factor_doubts),
            as_factor=self.as_factor | (own < MOSTLY_OWN).any(axis=1),
        )

    def in_use(self) -> tuple[Floats, Floats]:
        """The effects and their doubts, in each series' own form."""
        factors, amounts = (
            (self.log_factors, self.factor_doubts),
            (self.amounts, self.amount_doubts),
        )
        effects, doubts = np.where(self.as_factor[:, None], factors, amounts)
        return effects, doubts


def _regression(panel: Panel, information: Floats) -> tuple[Floats, Floats, Floats]:
    """The effects, their rough variances, and the log-likelihood per point; NaN if it failed."""
    fit = _ERRORS.learn(panel, Task(horizon=1))
    summary, ok = fit["summary"], fit.ok[:, None]
    doubts = np.where(ok, ratio(summary[:, [VARIANCE]], information, np.inf), np.inf)
    per_point = np.where(fit.ok, ratio(summary[:, LOG_LIKELIHOOD], summary[:, POINTS]), np.nan)
    return np.where(ok, fit["effects"][:, TRENDS:], 0.0), doubts, per_point
