"""The polynomials and autocovariances of a seasonal ARMA process with unit shocks."""

from typing import NamedTuple

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import helper, inner
from morrow.kernels.lanes import LaneArray, lane_array, splat, square_root

# The columns of an orders array.
AR, MA, SEASONAL_AR, SEASONAL_MA, DIFF, SEASONAL_DIFF, PERIOD, CONSTANT, DRIFT = range(9)
ORDER_COLUMNS = 9
EDGE = 0.99995  # keeps the process strictly stationary and invertible


class Process(NamedTuple):
    """y[t] = sum(ar[i] y[t-1-i]) + sum(ma[j] e[t-j]), with ma[0] = 1; zero beyond each order."""

    coefficients: LaneArray  # the AR, MA, seasonal AR and seasonal MA coefficients, in turn
    ar: LaneArray
    ma: LaneArray
    loading: LaneArray  # the covariance of y[t] with each element of the state
    scratch: LaneArray
    table: LaneArray


@inner
def state_size(orders: Ints) -> int:
    period = orders[PERIOD]
    ar_degree = orders[AR] + period * orders[SEASONAL_AR]
    return max(ar_degree, orders[MA] + period * orders[SEASONAL_MA] + 1)


@inner
def lag_count(orders: Ints) -> int:
    return orders[DIFF] + orders[PERIOD] * orders[SEASONAL_DIFF]


@inner
def coefficient_count(orders: Ints) -> int:
    return orders[AR] + orders[MA] + orders[SEASONAL_AR] + orders[SEASONAL_MA]


@helper
def new_process(largest: Ints) -> Process:
    size = state_size(largest) + 2
    return Process(
        lane_array(coefficient_count(largest)),
        lane_array(size),
        lane_array(size),
        lane_array(size),
        lane_array(2 * size),
        lane_array(2 * size),
    )


@inner
def differencing(orders: Ints, weights: Floats) -> None:
    """The polynomial (1 - B)^d (1 - B^m)^D."""
    degree = lag_count(orders)
    for i in range(degree + 1):
        weights[i] = 1.0 if i == 0 else 0.0
    for factor in range(orders[DIFF] + orders[SEASONAL_DIFF]):
        lag = 1 if factor < orders[DIFF] else orders[PERIOD]
        for i in range(degree, lag - 1, -1):
            weights[i] -= weights[i - lag]


@inner
def constrain(free: LaneArray, orders: Ints, coefficients: LaneArray) -> None:
    """Map any numbers to valid coefficients, through partial autocorrelations (Jones 1980).

    An MA estimate often lies on the unit circle, so its map reaches the edge and folds back.
    """
    start = 0
    for block in range(4):
        moving_average = block % 2 == 1
        for k in range(orders[block]):
            x = free[start + k]
            if moving_average:
                partial = EDGE * x / (1.0 + 0.25 * x * x)
            else:
                partial = EDGE * x / square_root(1.0 + x * x)
            pull = partial if moving_average else -partial
            for i in range((k + 1) // 2):
                low, high = coefficients[start + i], coefficients[start + k - 1 - i]
                coefficients[start + i] = low + pull * high
                coefficients[start + k - 1 - i] = high + pull * low
            coefficients[start + k] = partial
        start += orders[block]


@inner
def expand(process: Process, orders: Ints) -> None:
    """Multiply out the seasonal factors, and work out `loading`, from the coefficients."""
    coefficients, ar, ma, loading, scratch, table = process
    p, q, period, size = orders[AR], orders[MA], orders[PERIOD], state_size(orders)
    for i in range(size + 1):
        ar[i], ma[i] = 0.0, 0.0
    ma[0] = 1.0
    for i in range(p):
        ar[i] = coefficients[i]
    for j in range(q):
        ma[j + 1] = coefficients[p + j]
    for k in range(orders[SEASONAL_AR]):
        seasonal, lag = coefficients[p + q + k], (k + 1) * period
        ar[lag - 1] += seasonal
        for i in range(p):
            ar[lag + i] -= seasonal * coefficients[i]
    for k in range(orders[SEASONAL_MA]):
        seasonal, lag = coefficients[p + q + orders[SEASONAL_AR] + k], (k + 1) * period
        ma[lag] += seasonal
        for j in range(q):
            ma[lag + j + 1] += seasonal * coefficients[p + j]
    p, q = p + period * orders[SEASONAL_AR], q + period * orders[SEASONAL_MA]

    # The autocovariances are those of the AR part, smeared by those of the MA part.
    _ar_autocovariances(ar, p, size + q, scratch, table)
    for lag in range(size):
        loading[lag] = 0.0
    for j in range(q + 1):
        weight = splat(0.0)
        for i in range(q + 1 - j):
            weight += ma[i] * ma[i + j]
        if j == 0:
            weight *= 0.5
        for lag in range(size):
            loading[lag] += weight * (table[lag + j] + table[abs(lag - j)])
    for lag in range(size - 1, 0, -1):
        total = loading[lag]
        for i in range(min(lag, p)):
            total -= ar[i] * loading[lag - 1 - i]
        loading[lag] = total
    loading[size] = 0.0


@inner
def _ar_autocovariances(
    ar: LaneArray, p: int, count: int, work: LaneArray, gamma: LaneArray
) -> None:
    """Levinson's recursion, run down to the partial autocorrelations and up again."""
    variance = splat(1.0)
    for i in range(p):
        work[i] = ar[i]
    for k in range(p - 1, -1, -1):
        partial = work[k]
        growth = 1.0 / (1.0 - partial * partial)
        variance *= growth
        for i in range((k + 1) // 2):
            low, high = work[i], work[k - 1 - i]
            work[i] = (low + partial * high) * growth
            work[k - 1 - i] = (high + partial * low) * growth
    gamma[0] = variance
    for k in range(count - 1):
        if k < p:
            partial = work[k]
            for i in range((k + 1) // 2):
                low, high = work[i], work[k - 1 - i]
                work[i], work[k - 1 - i] = low - partial * high, high - partial * low
        total = splat(0.0)
        for i in range(min(k + 1, p) - 1, -1, -1):
            total += work[i] * gamma[k - i]
        gamma[k + 1] = total
