"""Mixed ARIMA cases, fitted by morrow and by statsmodels. The benchmarks run more of them."""

import warnings
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX

from morrow.core.model import Task
from morrow.core.panel import Panel
from morrow.models.arima import Arima


def random_case(seed):
    """The orders fitted are drawn apart from those simulated, so most models are misspecified."""
    random = np.random.default_rng(seed)
    n, period = int(random.integers(60, 160)), int(random.choice([4, 12]))
    order = (int(random.integers(4)), int(random.integers(2)), int(random.integers(3)))
    seasonal = tuple(random.integers(2, size=3).tolist()) if seed % 2 else (0, 0, 0)
    ar = np.poly(random.uniform(-0.8, 0.9, random.integers(1, 3)))
    y = lfilter(np.poly(random.uniform(-0.8, 0.8, 2)), ar, random.normal(size=n))
    if seed % 2:
        y = lfilter([1], [1, *[0] * (period - 1), -(1 if seasonal[1] else 0.6)], y)
    y = 5 + (y.cumsum() if order[1] else y)
    x = random.normal(size=(n, int(random.integers(1, 3)) if seed % 3 == 0 else 0))
    y += x.sum(axis=1)
    if seed % 5 < 2:
        y[random.integers(period + 2, n - 1, size=6)] = np.nan
    return y, x, order, seasonal, period


def compare_with_statsmodels(cases):
    """For each case: how far the log-likelihoods at morrow's estimates differ, and how far
    morrow's maximum lies below the one that statsmodels finds."""
    at_given, below_fitted = np.empty((2, cases))
    for seed in range(cases):
        y, x, order, seasonal, period = random_case(seed)
        panel = replace(Panel.of([y], (period,)), known=x)
        fit = Arima(*order, seasonal).learn(panel, Task(1))
        variance, log_likelihood, points, parameters = fit["summary"][0]
        effects, design = fit["effects"][0, 2:], x
        if order[1] + seasonal[1] == 0:
            effects, design = np.r_[fit["effects"][0, 0], effects], np.c_[np.ones(len(y)), x]
        estimates = [*effects, *fit["coefficients"][0], variance * (1 - parameters / points)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            peer = SARIMAX(y, design if design.size else None, order, (*seasonal, period))
            peer.ssm.initial_variance = 1e9  # nearer to the exact diffuse start than its default
            peer.initialize_default()
            at_given[seed] = abs(peer.loglike(np.array(estimates)) - log_likelihood)
            best = peer.fit(disp=False, maxiter=200, cov_type="none").llf
        below_fitted[seed] = best - log_likelihood
    return at_given, below_fitted
