"""The two filters behind the exact likelihood.

Both run over several columns at once (regressors, then the series), which share their gains,
and add up the weighted products of the columns' one-step errors for least squares.
"""

import math
from typing import NamedTuple

import numpy as np

from morrow.kernels.arima_process import Process, differencing, lag_count, state_size
from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import helper, inner
from morrow.kernels.lanes import LaneArray, Lanes, any_above, lane_array, logarithm, splat

DIFFUSE = 1e6  # the variance of a gap among the values that differencing starts from
SEEN, UNRESOLVED, USED = range(3)  # the slots of `Filter.tally`


class Filter(NamedTuple):
    """The state is the ARMA state, a zero, then a ring of the values that differencing needs."""

    mean: LaneArray  # (columns, state), flattened
    covariance: LaneArray  # (state, state), flattened; only `uncertain` rows mean anything
    gain: LaneArray
    change: LaneArray
    errors: LaneArray  # (columns,)
    products: LaneArray  # (columns, columns), flattened
    uncertain: Ints  # (state,): 1 for each ring slot that holds an estimate, not an observation
    active: Ints
    weights: Floats  # the differencing polynomial
    tally: Ints


@helper
def new_filter(largest: Ints, columns: int, with_gaps: bool) -> Filter:
    size = state_size(largest) + 1 + lag_count(largest)
    return Filter(
        lane_array(columns * size),
        lane_array(size * size if with_gaps else 0),
        lane_array(size),
        lane_array(size),
        lane_array(columns),
        lane_array(columns * columns),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size),
        np.empty(3, np.int64),
    )


@inner
def chandrasekhar(data: Floats, first: int, process: Process, size: int, state: Filter) -> Lanes:
    """Filter differenced rows without gaps from column `first` on; give the log-determinant.

    Tracks the rank-one change in the state's covariance rather than the covariance itself
    (Morf, Sidhu and Kailath 1974; Mélard 1984), so a step costs O(size).
    """
    ar, loading = process.ar, process.loading
    mean, gain, change, errors = state.mean, state.gain, state.change, state.errors
    columns, stride = data.shape[1], size + 1
    variance = loading[0]
    for i in range(size):
        gain[i] = change[i] = ar[i] * variance + loading[i + 1]
    change[size] = 0.0
    for i in range(columns * stride):
        mean[i] = 0.0
    log_determinant, determinant, precision = splat(0.0), splat(1.0), 1.0 / variance
    for t in range(len(data)):
        for column in range(first, columns):
            at = column * stride
            predicted = mean[at]
            errors[column] = data[t, column] - predicted
            weighted = errors[column] * precision
            for other in range(first, column + 1):
                state.products[column * columns + other] += weighted * errors[other]
            for i in range(size):
                mean[at + i] = mean[at + i + 1] + ar[i] * predicted + gain[i] * weighted
        if any_above(variance, 1.0 + 1e-9):  # until the steady state
            determinant *= variance
            if any_above(determinant, 1e150):
                log_determinant, determinant = log_determinant + logarithm(determinant), splat(1.0)
            head = change[0]
            share = head * precision
            variance -= share * head
            precision = 1.0 / variance
            for i in range(size):
                moved, old_gain = change[i + 1] + ar[i] * head, gain[i]
                gain[i], change[i] = old_gain - share * moved, moved - share * old_gain
    state.tally[USED] = len(data)
    return log_determinant + logarithm(determinant)


@inner
def start_kalman(process: Process, orders: Ints, columns: int, state: Filter) -> None:
    """Set the state to the process's stationary distribution."""
    ar, ma, loading, covariance = process.ar, process.ma, process.loading, state.covariance
    size = state_size(orders)
    full = size + 1 + lag_count(orders)
    for i in range(columns * full):
        state.mean[i] = 0.0
    for i in range(full):
        state.uncertain[i] = 0
        covariance[size * full + i] = covariance[i * full + size] = 0.0
    for i in range(size - 1, -1, -1):
        for j in range(size):
            carried = ar[i] * (ar[j] * loading[0] + loading[j + 1]) + ar[j] * loading[i + 1]
            covariance[i * full + j] = covariance[(i + 1) * full + j + 1] + carried + ma[i] * ma[j]
    state.tally[SEEN] = state.tally[UNRESOLVED] = 0


@inner
def kalman(
    data: Floats, first: int, process: Process, orders: Ints, state: Filter, record: Floats
) -> Lanes:
    """Filter undifferenced rows, where NaN in the last column is a gap; give the log-determinant.

    Unless it is empty, `record` gets each row's prediction and its variance.
    """
    mean, covariance, gain, _, errors, products, uncertain, active, weights, tally = state
    size, lags, columns = state_size(orders), lag_count(orders), data.shape[1]
    ring, full = size + 1, size + 1 + lags
    differencing(orders, weights)
    log_determinant, determinant = splat(0.0), splat(1.0)
    tally[USED] = 0
    for t in range(len(data)):
        seen, observed = tally[SEEN], not math.isnan(data[t, columns - 1])
        if seen == 0 and not observed:
            continue
        tally[SEEN] += 1
        newest = ring + seen % lags if lags else size
        if seen < lags:  # the likelihood is conditional on these first values
            for column in range(first, columns):
                at = column * full
                mean[at + newest] = splat(data[t, column]) if observed else mean[at + ring]
            if not observed:
                for i in range(full):
                    covariance[newest * full + i] = covariance[i * full + newest] = 0.0
                covariance[newest * full + newest], uncertain[newest] = DIFFUSE, 1
                tally[UNRESOLVED] += 1
            continue

        count = 0
        for i in range(full):
            if i < size or uncertain[i]:
                active[count], gain[i] = i, covariance[i]
                count += 1
        for column in range(first, columns):
            errors[column] = mean[column * full]
        for lag in range(1, lags + 1):
            if weights[lag] != 0:
                slot = ring + (seen - lag) % lags
                for column in range(first, columns):
                    errors[column] -= weights[lag] * mean[column * full + slot]
                for a in range(count if uncertain[slot] else 0):
                    gain[active[a]] -= weights[lag] * covariance[slot * full + active[a]]
        variance = gain[0]
        for a in range(size, count):
            variance -= weights[(seen - 1 - active[a] + ring) % lags + 1] * gain[active[a]]
        vague = tally[UNRESOLVED] > 0 and variance[0] > 0.01 * DIFFUSE
        if len(record) and not vague:
            record[t, 0], record[t, 1] = errors[columns - 1][0], variance[0]

        if observed:
            precision = 1.0 / variance
            for column in range(first, columns):
                errors[column] = data[t, column] - errors[column]
                weighted = errors[column] * precision
                for a in range(count):
                    mean[column * full + active[a]] += gain[active[a]] * weighted
                for other in range(first, first if vague else column + 1):
                    products[column * columns + other] += weighted * errors[other]
            for a in range(count):
                row, share = active[a] * full, gain[active[a]] * precision
                for b in range(count):
                    covariance[row + active[b]] -= share * gain[active[b]]
            tally[UNRESOLVED if vague else USED] += -1 if vague else 1
            if not vague:
                determinant *= variance
            if any_above(determinant, 1e150):
                log_determinant, determinant = log_determinant + logarithm(determinant), splat(1.0)
        if lags:
            for column in range(first, columns):
                value = splat(data[t, column]) if observed else errors[column]
                mean[column * full + newest] = value
            if not observed:
                for a in range(count):
                    i = active[a]
                    covariance[newest * full + i] = covariance[i * full + newest] = gain[i]
                covariance[newest * full + newest] = variance
            uncertain[newest] = not observed
        _move_on(process, size, full, first, columns, state)
    return log_determinant + logarithm(determinant)


@inner
def _move_on(
    process: Process, size: int, full: int, first: int, columns: int, state: Filter
) -> None:
    """Carry the ARMA part of the mean and the covariance one step forward."""
    ar, ma, mean, covariance, top = (
        process.ar,
        process.ma,
        state.mean,
        state.covariance,
        state.change,
    )
    for column in range(first, columns):
        at = column * full
        head = mean[at]
        for i in range(size):
            mean[at + i] = mean[at + i + 1] + ar[i] * head
    for i in range(size):
        top[i] = ar[i] * covariance[0] + covariance[i + 1]
    corner = covariance[0]
    for i in range(size):
        beside, row = top[i] - ar[i] * corner, i * full
        for j in range(i, size):
            moved = covariance[row + full + j + 1] + ar[i] * top[j] + ar[j] * beside
            # Writing both halves keeps it symmetric; rounding would otherwise build up.
            covariance[row + j] = covariance[j * full + i] = moved + ma[i] * ma[j]
    for slot in range(size + 1, full):
        if state.uncertain[slot]:
            row = slot * full
            head = covariance[row]
            covariance[row + size] = 0.0
            for i in range(size):
                moved = covariance[row + i + 1] + ar[i] * head
                covariance[row + i] = covariance[i * full + slot] = moved
