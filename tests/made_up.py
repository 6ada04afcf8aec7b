"""Seeded, made-up series for tests."""

import numpy as np

from morrow.core.panel import Panel


def seasonal_series(seed=0, length=72, period=12, noise=3.0):
    """A positive series with a trend, a season and noise."""
    random = np.random.default_rng(seed)
    steps = np.arange(length)
    season = 15 * np.sin(2 * np.pi * steps / period + seed) + 5 * np.cos(4 * np.pi * steps / period)
    return 100 + 0.5 * steps + season + random.normal(0, noise, length)


def monthly_panel(lengths=(72, 50, 61), gaps=False):
    series = [seasonal_series(seed, length) for seed, length in enumerate(lengths)]
    if gaps:
        series[-1][[20, 21, 40]] = np.nan
    return Panel.of(series, periods=(12,))
