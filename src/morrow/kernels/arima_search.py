"""Estimating ARIMA coefficients, and choosing orders by a stepwise search on AICc."""

import math

import numpy as np

from morrow.kernels.arima_filter import USED
from morrow.kernels.arima_likelihood import TRENDS, Regression, loss, set_up, whiten
from morrow.kernels.arima_process import (
    AR,
    CONSTANT,
    DRIFT,
    MA,
    ORDER_COLUMNS,
    SEASONAL_AR,
    SEASONAL_MA,
    coefficient_count,
    constrain,
    lag_count,
)
from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import helper, inner, kernel
from morrow.kernels.optimise import LOSS, Search, begin, new_search, report

VARIANCE, LOG_LIKELIHOOD, POINTS, PARAMETERS = range(4)  # the columns of `summary`

FINE, COARSE = 1e-5, 1e-2  # gains in log-likelihood that are worth an iteration
ROOT_MARGIN = 1.01
# Two AR and two MA parameters: white noise, then nearly cancelling roots on either side.
RESTARTS = ((0.0, 0.0, 0.0, 0.0), (2.0, -1.2, -1.2, -1.0), (-2.0, 0.7, 1.2, 1.0))
RESTARTED_UP_TO, RESTARTED_POINTS = 7, 500  # larger jobs would pay much for little
MOST_CANDIDATES = 100
MOST_COEFFICIENTS = 6  # in a search
# Hyndman and Khandakar (2008): p, q, P, Q of the first models, and the moves tried from the best.
STARTS = ((0, 0, 0, 0), (1, 0, 1, 0), (0, 1, 0, 1), (2, 2, 1, 1))
MOVES = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))


@kernel
def learn_arima(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    known: Floats,
    lowest: Ints,
    orders: Ints,
    coefficients: Floats,
    effects: Floats,
    summary: Floats,
) -> None:
    """`orders` comes in as the highest orders allowed, and goes out as those chosen."""
    for row in range(first, stop):
        y, x = values[offsets[row] : offsets[row + 1]], known[offsets[row] : offsets[row + 1]]
        _learn(y, x, lowest[row], orders[row], coefficients[row], effects[row], summary[row])


@helper
def _learn(
    y: Floats,
    known: Floats,
    lowest: Ints,
    orders: Ints,
    coefficients: Floats,
    effects: Floats,
    summary: Floats,
) -> None:
    has_level = lowest[CONSTANT] == 1 or lag_count(orders) > 0
    regression = set_up(y, known, orders, has_level)
    columns, state = regression.data.shape[1], regression.state
    trends, may_have_constant = orders[CONSTANT] + orders[DRIFT], orders[CONSTANT]
    removed, search = np.empty(columns), new_search(coefficient_count(orders))
    scale = whiten(regression, orders, may_have_constant - lowest[CONSTANT], removed)
    n = state.tally[USED]
    if n <= coefficient_count(lowest):
        return
    for i in range(coefficient_count(orders)):
        search.point[i] = 0.0
    most, fewest = (
        coefficient_count(orders) + orders[CONSTANT],
        coefficient_count(lowest) + lowest[CONSTANT],
    )
    if scale == 0:
        for i in range(ORDER_COLUMNS):
            orders[i] = lowest[i]
    elif fewest < most:
        _choose_orders(regression, search, lowest, orders)
    elif orders[MA] and coefficient_count(orders) <= RESTARTED_UP_TO and n <= RESTARTED_POINTS:
        _choose_start(regression, search, orders)
    skipped = may_have_constant - orders[CONSTANT]
    _maximise(regression, search, orders, skipped, FINE / n if scale > 0 else -1.0)
    constrain(search.trial, orders, regression.process.coefficients)
    least = loss(regression, orders, skipped)[0]

    estimated = coefficient_count(orders)
    for i in range(estimated):
        coefficients[i] = regression.process.coefficients[i][0]
    level = regression.centre[columns - 1]
    for k in range(columns - 1):
        effect = removed[k] + scale * state.products[(columns - 1) * columns + k][0]
        effects[k + 1 - may_have_constant if k < trends else k + TRENDS - trends] = effect
        level -= effect * regression.centre[k]
        estimated += regression.sizes[k] > 0
    if lag_count(orders) == 0:
        effects[0] += level
    if n > estimated:
        squares = max(state.products[columns * columns - 1][0], 0.0)
        summary[VARIANCE] = scale * scale * squares / (n - estimated)
        summary[LOG_LIKELIHOOD] = -n * (
            least + math.log(scale) + 0.5 * math.log(2 * math.pi * math.e)
        )
        summary[POINTS], summary[PARAMETERS] = n, estimated


@inner
def _maximise(
    regression: Regression, search: Search, orders: Ints, skipped: int, tolerance: float
) -> None:
    """From `search.point`, to the maximum likelihood. A negative tolerance stays put."""
    begin(search, coefficient_count(orders) if tolerance > 0 else 0, tolerance)
    going = tolerance > 0
    while going:
        constrain(search.trial, orders, regression.process.coefficients)
        going = report(search, loss(regression, orders, skipped))
    for i in range(coefficient_count(orders)):
        search.trial[i] = search.point[i]


@helper
def _choose_start(regression: Regression, search: Search, orders: Ints) -> None:
    """MA terms give the likelihood several peaks. Leave the highest found in `search.point`."""
    size, n = coefficient_count(orders), regression.state.tally[USED]
    best_point, least = np.empty(size), math.inf
    for start in range(len(RESTARTS)):
        for i in range(size):
            search.point[i] = 0.0
        for k in range(min(orders[AR], 2)):
            search.point[k] = RESTARTS[start][k]
        for k in range(min(orders[MA], 2)):
            search.point[orders[AR] + k] = RESTARTS[start][2 + k]
        _maximise(regression, search, orders, 0, 10 * FINE / n)
        if start == 0 or search.notes[LOSS] < least - COARSE / n:
            least = search.notes[LOSS]
            for i in range(size):
                best_point[i] = search.point[i]
    for i in range(size):
        search.point[i] = best_point[i]


@helper
def _choose_orders(regression: Regression, search: Search, lowest: Ints, best: Ints) -> None:
    """Leave the orders of least AICc in `best`, and their parameters in `search.point`."""
    highest, candidate = np.empty(ORDER_COLUMNS, np.int64), np.empty(ORDER_COLUMNS, np.int64)
    best_point, tried = np.empty(len(search.point)), np.empty(MOST_CANDIDATES, np.int64)
    for i in range(ORDER_COLUMNS):
        highest[i], best[i] = best[i], lowest[i]
    for i in range(len(best_point)):
        best_point[i] = 0.0
    n, best_score, count, attempt = regression.state.tally[USED], math.inf, 0, -len(STARTS)
    while attempt <= 2 * len(MOVES) and count < MOST_CANDIDATES:
        code = _propose(attempt, best, lowest, highest, candidate)
        attempt += 1
        for i in range(count):
            if tried[i] == code:
                code = -1
        if code < 0:
            continue
        tried[count] = code
        count += 1
        to, source = 0, 0
        for block in range(4):  # partial autocorrelations nest, so a neighbour is a good start
            for k in range(candidate[block]):
                search.point[to + k] = best_point[source + k] if k < best[block] else 0.0
            to, source = to + candidate[block], source + best[block]
        _maximise(
            regression, search, candidate, highest[CONSTANT] - candidate[CONSTANT], COARSE / n
        )
        k = to + 1
        for column in range(len(regression.sizes) - 1):
            k += regression.sizes[column] > 0
        score = 2 * n * search.notes[LOSS] + 2 * k * n / (n - k - 1)
        if (
            n > k + 1
            and score < best_score - 1e-6
            and _clear_of_unit_roots(regression, search, candidate)
        ):
            best_score, attempt = score, min(attempt, 0)
            for i in range(ORDER_COLUMNS):
                best[i] = candidate[i]
            for i in range(to):
                best_point[i] = search.point[i]
    for i in range(len(best_point)):
        search.point[i] = best_point[i]


@inner
def _propose(attempt: int, best: Ints, lowest: Ints, highest: Ints, candidate: Ints) -> int:
    """A start if `attempt` is negative, else a neighbour of `best`. Gives its code, or -1."""
    for i in range(ORDER_COLUMNS):
        candidate[i] = best[i]
    if attempt < 0:
        for block in range(4):
            candidate[block] = STARTS[attempt + len(STARTS)][block]
        candidate[CONSTANT] = highest[CONSTANT]
    elif attempt < 2 * len(MOVES):
        ar_move, ma_move = MOVES[attempt % len(MOVES)]
        candidate[SEASONAL_AR if attempt < len(MOVES) else AR] += ar_move
        candidate[SEASONAL_MA if attempt < len(MOVES) else MA] += ma_move
    else:
        candidate[CONSTANT] = 1 - best[CONSTANT]
    code = 0
    for i in range(ORDER_COLUMNS):
        candidate[i] = max(lowest[i], min(candidate[i], highest[i]))
        code = 32 * code + candidate[i] - lowest[i]
    too_many = coefficient_count(candidate) > coefficient_count(lowest) + MOST_COEFFICIENTS
    return -1 if too_many else code


@inner
def _clear_of_unit_roots(regression: Regression, search: Search, orders: Ints) -> bool:
    """Whether every factor's roots lie beyond the margin: Levinson's step-down, on scaled lags."""
    constrain(search.trial, orders, regression.process.coefficients)
    work, start = search.scratch, 0
    for block in range(4):
        stretch = 1.0 if block % 2 == 0 else -1.0
        for k in range(orders[block]):
            stretch *= ROOT_MARGIN
            work[k] = regression.process.coefficients[start + k][0] * stretch
        for k in range(orders[block] - 1, -1, -1):
            partial = work[k]
            if abs(partial) >= 1:
                return False
            for i in range((k + 1) // 2):
                low, high = work[i], work[k - 1 - i]
                work[i] = (low + partial * high) / (1 - partial * partial)
                work[k - 1 - i] = (high + partial * low) / (1 - partial * partial)
        start += orders[block]
    return True
