"""The likelihood away from the estimates, from which standard errors come."""

import math

import numpy as np

from morrow.kernels.arima_filter import USED
from morrow.kernels.arima_likelihood import loss, set_up, whiten
from morrow.kernels.arima_process import CONSTANT, lag_count
from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import kernel


@kernel
def profile_likelihoods(
    first: int,
    stop: int,
    y: Floats,
    known: Floats,
    orders: Ints,
    trials: Floats,
    log_likelihoods: Floats,
    covariances: Floats,
) -> None:
    """For each row of ARMA coefficients: the log-likelihood, and the regression's covariance."""
    regression = set_up(y, known, orders, orders[CONSTANT] == 1 or lag_count(orders) > 0)
    columns, state = regression.data.shape[1], regression.state
    scale = whiten(regression, orders, 0, np.empty(columns))
    for trial in range(first, stop):
        for i in range(trials.shape[1]):
            regression.process.coefficients[i] = trials[trial, i]
        least, n = loss(regression, orders, 0)[0], state.tally[USED]
        log_likelihoods[trial] = -n * (least + math.log(scale * math.sqrt(2 * math.pi * math.e)))
        variance = scale * scale * state.products[columns * columns - 1][0] / n
        for i in range(columns - 1):
            for j in range(columns - 1):
                covariances[trial, i, j] = -variance * state.products[i * columns + j][0]
