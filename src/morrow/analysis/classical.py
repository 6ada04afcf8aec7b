"""Classical decomposition: a centred moving average, and one fixed seasonal pattern."""

import numpy as np

from morrow.core.decompose import Components, classical_indices, without_gaps
from morrow.core.panel import Panel


def classical(series: Panel, period: int, as_ratio: bool = False) -> Components:
    """Split one series of two seasons or more. Half a season at each end has no trend."""
    periods = np.array([period])
    weights = np.ones(period) if period % 2 else np.r_[0.5, np.ones(period - 1), 0.5]
    smooth = np.convolve(without_gaps(series, periods).values, weights / period, "valid")
    trend = np.pad(smooth, period // 2, constant_values=np.nan)
    indices = classical_indices(series, periods, np.array([as_ratio]))[0][0]
    season = indices[(series.positions - series.observed_span()[0]) % period]
    remove = np.divide if as_ratio else np.subtract
    return Components(trend, season[None], remove(remove(series.values, trend), season))
