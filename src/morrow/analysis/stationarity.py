"""The ADF and KPSS tests, both about a constant level. Gaps are left out."""

from dataclasses import dataclass
from itertools import repeat
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.polynomial import polyval

from morrow.core.arrays import Floats
from morrow.core.decompose import kpss_statistic, variance
from morrow.core.panel import Panel
from morrow.evaluate.leaderboard import SIGNIFICANCE

FEWEST_POINTS = 8
ADF_POINTS = 200_000  # a longer series is tested on its last so many points

# MacKinnon (2010): critical values as polynomials in 1/n.
_ADF_CRITICAL = {
    "1%": (-3.43035, -6.5393, -16.786, -79.433),
    "5%": (-2.86154, -2.8903, -4.234, -40.040),
    "10%": (-2.56677, -1.5384, -2.809),
}
# MacKinnon (1994): the p-value's normal quantile as a polynomial in the statistic.
_ADF_LOW_TAIL, _ADF_REST = (2.1659, 1.4412, 0.038269), (1.7339, 0.93202, -0.12745, -0.010368)
_ADF_LOWEST, _ADF_JOIN, _ADF_HIGHEST = -18.83, -1.61, 2.74
# Kwiatkowski, Phillips, Schmidt and Shin (1992), table 1.
_KPSS_CRITICAL = {0.1: 0.347, 0.05: 0.463, 0.025: 0.574, 0.01: 0.739}


@dataclass(frozen=True)
class LevelTest:
    statistic: float
    p_value: float
    lags: int
    critical: dict[str, float]

    @property
    def rejects(self) -> bool:
        return self.p_value < SIGNIFICANCE


def adf(values: Floats) -> LevelTest | None:
    """Test for a unit root, with the lag chosen by AIC. None if too short or free of noise."""
    x = values[~np.isnan(values)][-ADF_POINTS:]
    if len(x) < FEWEST_POINTS or np.ptp(x) == 0:
        return None
    x = (x - x.mean()) / np.ptp(x)
    most = min(int(np.ceil(12 * (len(x) / 100) ** 0.25)), len(x) // 2 - 2)
    # One QR factorisation gives the residual sum of squares of every shorter regression.
    explained = _regression(x, most)[:, -1]
    left = np.cumsum(explained[::-1] ** 2)[::-1][2:]
    rows = len(x) - most - 1
    if left[-1] < 1e-22 * rows:
        return None
    lags = int(np.argmin(rows * np.log(left) + 2 * np.arange(len(left))))
    factor, rows = _regression(x, lags), len(x) - lags - 1
    level_row = np.linalg.pinv(factor[:-1, :-1])[1]
    error = np.linalg.norm(level_row) * abs(factor[-1, -1]) / np.sqrt(rows - lags - 2)
    statistic = float(level_row @ factor[:-1, -1] / error)
    critical = {size: float(polyval(1 / rows, terms)) for size, terms in _ADF_CRITICAL.items()}
    return LevelTest(statistic, _adf_p_value(statistic), lags, critical)


def _regression(x: Floats, lags: int) -> Floats:
    """The triangular factor of: a constant, the level, `lags` earlier changes, the change."""
    changes = sliding_window_view(np.diff(x), lags + 1)[:, ::-1]
    columns = np.column_stack([np.ones(len(changes)), x[lags:-1], changes[:, 1:], changes[:, 0]])
    return np.asarray(np.linalg.qr(columns, mode="r"))


def _adf_p_value(statistic: float) -> float:
    if not _ADF_LOWEST <= statistic <= _ADF_HIGHEST:
        return float(statistic > 0)
    terms = _ADF_LOW_TAIL if statistic <= _ADF_JOIN else _ADF_REST
    return NormalDist().cdf(float(polyval(statistic, terms)))


def kpss(panel: Panel) -> list[LevelTest | None]:
    """Test each series for a steady level. The table only gives p-values from 0.01 to 0.1."""
    testable = (panel.counts >= FEWEST_POINTS) & (variance(panel, panel.values) > 0)
    lags = np.zeros(len(panel), dtype=np.int64)
    lags[testable] = [_kpss_lags(panel.series(row)) for row in np.flatnonzero(testable).tolist()]
    statistics = kpss_statistic(panel, lags)
    p_values = np.interp(statistics, list(_KPSS_CRITICAL.values()), list(_KPSS_CRITICAL))
    critical = {f"{100 * size:g}%": value for size, value in _KPSS_CRITICAL.items()}
    found = map(LevelTest, statistics.tolist(), p_values.tolist(), lags.tolist(), repeat(critical))
    return [test if tested else None for test, tested in zip(found, testable, strict=True)]


def _kpss_lags(values: Floats) -> int:
    """The bandwidth of Hobijn, Franses and Ooms (1998)."""
    x = values[~np.isnan(values)]
    x, n = x - x.mean(), len(x)
    lags = np.arange(1, int(n ** (2 / 9)) + 1)
    products = np.array([2 * x[lag:] @ x[:-lag] for lag in lags])
    with np.errstate(all="ignore"):
        width = 1.1447 * ((lags @ products / (x @ x + products.sum())) ** 2 * n) ** (1 / 3)
    return int(np.fmin(width, n - 1))


def verdict(unit_root: LevelTest | None, level: LevelTest | None) -> str:
    """ADF's null hypothesis is a unit root and KPSS's a steady level, so they check each other."""
    if unit_root is None or level is None:
        return "untested"
    if unit_root.rejects == level.rejects:
        return "unclear"
    return "stationary" if unit_root.rejects else "not stationary"
