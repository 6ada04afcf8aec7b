"""Running a fitted ARIMA over new points, or over the future as a run of gaps."""

import math

import numpy as np

from morrow.kernels.arima_filter import SEEN, UNRESOLVED, kalman, new_filter, start_kalman
from morrow.kernels.arima_likelihood import TRENDS, trend_value
from morrow.kernels.arima_process import (
    coefficient_count,
    expand,
    lag_count,
    new_process,
    state_size,
)
from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import kernel


@kernel
def advance_arima(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    known: Floats,
    orders: Ints,
    coefficients: Floats,
    effects: Floats,
    tally: Ints,
    memory: Floats,
    record: Floats,
    impulse: Floats,
) -> None:
    """`record` gets each point's prediction and unit variance; `impulse`, the response to a shock.

    A row of `memory` holds the state's mean, its `uncertain` marks, then its covariance.
    """
    for row in range(first, stop):
        start, n, order = offsets[row], offsets[row + 1] - offsets[row], orders[row]
        if n == 0:
            continue
        process, state = new_process(order), new_filter(order, 1, True)
        for i in range(coefficient_count(order)):
            process.coefficients[i] = coefficients[row, i]
        expand(process, order)
        start_kalman(process, order, 1, state)
        size, lags, saved = state_size(order), lag_count(order), memory[row]
        full, seen = size + 1 + lags, tally[row, SEEN]
        if seen:
            state.tally[SEEN], state.tally[UNRESOLVED] = seen, tally[row, UNRESOLVED]
            for i in range(full):
                state.mean[i], state.uncertain[i] = saved[i], saved[full + i] != 0
            for i in range(full * full):
                state.covariance[i] = saved[2 * full + i]

        rest, explained = np.empty((n, 1)), np.empty(n)
        for t in range(n):
            total = 0.0
            for k in range(TRENDS):
                total += effects[row, k] * trend_value(order, k, seen)
            for k in range(known.shape[1]):
                total += effects[row, TRENDS + k] * known[start + t, k]
            explained[t], rest[t, 0] = total, values[start + t] - total
            seen += seen > 0 or not math.isnan(rest[t, 0])
        state.products[0] = 0.0
        kalman(rest, 0, process, order, state, record[start : start + n])
        for t in range(n):
            record[start + t, 0] += explained[t]

        tally[row, SEEN], tally[row, UNRESOLVED] = state.tally[SEEN], state.tally[UNRESOLVED]
        for i in range(full):
            saved[i], saved[full + i] = state.mean[i][0], state.uncertain[i]
            for j in range(full):
                live = (i < size or state.uncertain[i]) and (j < size or state.uncertain[j])
                saved[(2 + i) * full + j] = state.covariance[i * full + j][0] if live else 0.0

        for step in range(impulse.shape[1]):
            total = process.ma[step][0] if step < size else 0.0
            for i in range(min(step, size)):
                total += process.ar[i][0] * impulse[row, step - 1 - i]
            impulse[row, step] = total
        for step in range(impulse.shape[1]):
            for lag in range(1, min(step, lags) + 1):
                impulse[row, step] -= state.weights[lag] * impulse[row, step - lag]
