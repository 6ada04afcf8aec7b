"""The exact likelihood of a regression with ARIMA errors.

The variance and the regression coefficients are concentrated out, so an optimiser sees only
the ARMA coefficients.
"""

import math
from typing import NamedTuple

import numpy as np

from morrow.kernels.arima_filter import (
    UNRESOLVED,
    USED,
    Filter,
    chandrasekhar,
    kalman,
    new_filter,
    start_kalman,
)
from morrow.kernels.arima_process import (
    CONSTANT,
    DIFF,
    DRIFT,
    ORDER_COLUMNS,
    PERIOD,
    SEASONAL_DIFF,
    Process,
    differencing,
    expand,
    lag_count,
    new_process,
    state_size,
)
from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import helper, inner
from morrow.kernels.lanes import Lanes, logarithm
from morrow.kernels.series import snap

COLLINEAR = 1e-10  # a regressor with less than this share of its own is dropped
TRENDS = 2  # the constant and the drift come before the regressors


class Regression(NamedTuple):
    data: Floats  # (rows, columns): the constant if any, the drift if any, regressors, series
    has_gaps: bool
    process: Process
    state: Filter
    centre: Floats  # what was subtracted from each column
    sizes: Floats  # each column's weighted sum of squares; zero once it is dropped


@inner
def trend_value(orders: Ints, trend: int, t: int) -> float:
    """The constant is the power of time that differencing turns into a constant."""
    value = 1.0
    for _ in range(orders[DIFF] + orders[SEASONAL_DIFF] if trend == 0 else 1):
        value *= t + 1
    return value


@helper
def set_up(y: Floats, known: Floats, largest: Ints, centred: bool) -> Regression:
    """Lay out the columns from the first to the last observation, differenced unless gappy."""
    start, stop, observed = len(y), 0, 0
    trends = largest[CONSTANT] + largest[DRIFT]
    columns = trends + known.shape[1] + 1
    centre, data = np.empty(columns), np.empty((len(y), columns))
    for column in range(columns):
        centre[column] = 0.0
    for t in range(len(y)):
        data[t, columns - 1] = y[t]
        for k in range(known.shape[1]):
            data[t, trends + k] = known[t, k]
            if math.isnan(known[t, k]):
                data[t, columns - 1] = math.nan
        if not math.isnan(data[t, columns - 1]):
            start, stop, observed = min(start, t), t + 1, observed + 1
    data = data[start : max(start, stop)]
    for column in range(trends, columns if centred and observed else 0):
        centre[column] = data[0, column]
    for t in range(len(data)):
        for column in range(columns):
            if column < trends:
                data[t, column] = trend_value(largest, column + 1 - largest[CONSTANT], t)
            data[t, column] -= centre[column]
    has_gaps = observed < len(data)
    state, lags = new_filter(largest, columns, has_gaps), lag_count(largest)
    if not has_gaps:
        differencing(largest, state.weights)
        for t in range(len(data) - 1, lags - 1, -1):
            for lag in range(1, lags + 1):
                for column in range(columns if state.weights[lag] else 0):
                    data[t, column] += state.weights[lag] * data[t - lag, column]
        data = data[min(lags, len(data)) :]
    return Regression(data, has_gaps, new_process(largest), state, centre, np.empty(columns))


@inner
def loss(regression: Regression, orders: Ints, first: int) -> Lanes:
    """Minus the log-likelihood per point, constants aside, at `process.coefficients`.

    Columns before `first` are left out. Afterwards the last row of `state.products` holds the
    regression coefficients and the sum of squares; the rest is minus their unscaled covariance.
    """
    data, has_gaps, process, state, _, sizes = regression
    columns, products = data.shape[1], state.products
    expand(process, orders)
    for i in range(columns * columns):
        products[i] = 0.0
    if has_gaps:
        start_kalman(process, orders, columns, state)
        log_determinant = kalman(data, first, process, orders, state, data[:0])
        if state.tally[UNRESOLVED]:  # some place in the season has never been observed
            state.tally[USED] = 0
    else:
        log_determinant = chandrasekhar(data, first, process, state_size(orders), state)
    for i in range(columns):
        sizes[i] = products[i * columns + i][0]
        for j in range(i):
            products[j * columns + i] = products[i * columns + j]
    for k in range(columns - 1):  # the sweep operator (Goodnight 1979)
        pivot = products[k * columns + k]
        if not pivot[0] > COLLINEAR * sizes[k]:
            sizes[k] = 0.0
        inverse = 1.0 / pivot if sizes[k] else 0.0 * pivot
        for i in range(columns):
            if i != k:
                share = products[i * columns + k] * inverse
                for j in range(columns):
                    if j != k:
                        products[i * columns + j] -= share * products[k * columns + j]
                products[i * columns + k] = share
        for j in range(columns):
            products[k * columns + j] *= inverse
        products[k * columns + k] = -inverse
    n = state.tally[USED]
    return 0.5 * (logarithm(products[columns * columns - 1] / n) + log_determinant / n)


@helper
def whiten(regression: Regression, largest: Ints, first: int, removed: Floats) -> float:
    """Take out the least-squares fit of columns `first` on, and bring the rest to unit variance.

    `removed` gets the coefficients taken out. Gives the scale, or 0 if the fit is exact.
    """
    data, products = regression.data, regression.state.products
    columns = data.shape[1]
    plain = np.empty(ORDER_COLUMNS, np.int64)
    for i in range(ORDER_COLUMNS):
        plain[i] = largest[i] if DIFF <= i <= PERIOD else 0
    loss(regression, plain, first)
    before = regression.sizes[columns - 1]
    for k in range(columns - 1):
        removed[k] = products[(columns - 1) * columns + k][0]
        for t in range(len(data)):
            data[t, columns - 1] -= removed[k] * data[t, k]
    loss(regression, plain, first)
    after, n = regression.sizes[columns - 1], regression.state.tally[USED]
    if not after > 1e-24 * before + n * (1e-15 * regression.centre[columns - 1]) ** 2:
        return 0.0
    scale = math.sqrt(after / n)
    for t in range(len(data)):
        data[t, columns - 1] = snap(data[t, columns - 1] / scale)
    return scale
