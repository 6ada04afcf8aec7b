"""A fitted ARIMA's coefficients, standard errors and information criteria."""

import itertools

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.fit import Fit
from morrow.core.model import Description, information_criteria
from morrow.core.panel import Panel
from morrow.core.threads import for_each_row
from morrow.kernels.arima_inference import profile_likelihoods
from morrow.kernels.arima_process import CONSTANT, DIFF, DRIFT, SEASONAL_DIFF

_NUDGE = 1e-4


def describe_arima(label: str, fit: Fit, panel: Panel) -> Description:
    orders = fit["orders"][0]
    blocks = zip(("ar", "ma", "sar", "sma"), orders, strict=False)
    names = [f"{block}{lag + 1}" for block, order in blocks for lag in range(order)]
    arma = fit["coefficients"][0, : len(names)]
    differences = orders[DIFF] + orders[SEASONAL_DIFF]
    trends = [("mean", "drift", "constant")[min(differences, 2)], "trend"]
    columns = [*trends, *panel.regressor_names()[: panel.known.shape[1]]]
    used = np.flatnonzero([orders[CONSTANT], orders[DRIFT], *[True] * panel.known.shape[1]])
    estimates = [*arma, *fit["effects"][0, used]]
    errors = [*_arma_errors(panel, orders, arma), *_effect_errors(panel, orders, arma)]
    names += [columns[index] for index in used]
    variance, log_likelihood, points, parameters = fit["summary"][0].tolist()
    facts = {"sigma2": variance, **information_criteria(log_likelihood, parameters + 1, points)}
    pairs = zip(map(float, estimates), map(float, errors), strict=True)
    return Description(label, facts, dict(zip(names, pairs, strict=True)))


def likelihoods_at(panel: Panel, orders: Ints, trials: Floats) -> tuple[Floats, Floats]:
    """For each row of ARMA coefficients: the log-likelihood, and the regression's covariance."""
    columns = orders[CONSTANT] + orders[DRIFT] + panel.known.shape[1]
    values, covariances = np.empty(len(trials)), np.empty((len(trials), columns, columns))
    seconds = np.full(len(trials), len(panel.values) * 1e-7)
    data = (panel.values, panel.known, orders)
    for_each_row(profile_likelihoods, seconds, *data, trials, values, covariances)
    return values, covariances


def _arma_errors(panel: Panel, orders: Ints, arma: Floats) -> Floats:
    """From the curvature of the log-likelihood; NaN where it has none, as at a boundary."""
    size, nudges = len(arma), _NUDGE * np.eye(len(arma))
    corners = itertools.product(nudges, nudges, (1, -1), (1, -1))
    trials = np.array([arma + a * one + b * other for one, other, a, b in corners])
    values = likelihoods_at(panel, orders, trials.reshape(4 * size * size, size))[0]
    curvature = values.reshape(size, size, 4) @ np.array([-1, 1, 1, -1]) / (4 * _NUDGE**2)
    if not np.isfinite(curvature).all():
        return np.full(size, np.nan)
    return _roots(np.diag(np.linalg.pinv(curvature)))


def _effect_errors(panel: Panel, orders: Ints, arma: Floats) -> Floats:
    covariance = likelihoods_at(panel, orders, arma[None])[1][0]
    if orders[CONSTANT] and not orders[DIFF] + orders[SEASONAL_DIFF]:
        # The kernel measures regressors from their first row; the mean is reported at zero.
        complete = ~np.isnan(panel.values + panel.known.sum(axis=1))
        shift = np.eye(len(covariance))
        shift[0, 1 + orders[DRIFT] :] = -panel.known[complete.argmax()]
        covariance = shift @ covariance @ shift.T
    return _roots(np.diag(covariance))


def _roots(variances: Floats) -> Floats:
    return np.sqrt(np.where(variances > 0, variances, np.nan))
