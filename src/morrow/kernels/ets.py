"""Exponential smoothing in state space form (Hyndman, Koehler, Ord and Snyder 2008)."""

import math

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel
from morrow.kernels.lanes import (
    LaneArray,
    Lanes,
    at_least,
    exponential,
    lane_array,
    logarithm,
    splat,
)

NONE, ADDITIVE, MULTIPLICATIVE = range(3)
ERROR, TREND, DAMPED, SEASON, PERIOD = range(5)  # the columns of a form
ALPHA, BETA, GAMMA, PHI, LEVEL, SLOPE, SEASONS = range(7)  # a model: weights, then the state


@inner
def smooth(y: Floats, form: Ints, model: LaneArray, place: int, predictions: Floats) -> Lanes:
    """Move the state through `y`, and give minus the log-likelihood per point, constants aside.

    `place` is the first point's place in the season. `predictions` is filled unless empty.
    """
    alpha, beta, gamma, phi = model[ALPHA], model[BETA], model[GAMMA], model[PHI]
    level, slope = model[LEVEL], model[SLOPE]
    growing, scaled = form[TREND] == MULTIPLICATIVE, form[SEASON] == MULTIPLICATIVE
    relative, damped, period = form[ERROR] == MULTIPLICATIVE, form[DAMPED], form[PERIOD]
    squares, product, log_product, n = splat(0.0), splat(1.0), splat(0.0), 0
    for t in range(len(y)):
        if growing:
            slope = exponential(phi * logarithm(slope)) if damped else slope
            base = level * slope
        else:
            slope *= phi
            base = level + slope
        season = model[SEASONS + place]
        predicted = base * season if scaled else base + season
        if len(predictions):
            predictions[t] = predicted[0]
        if math.isnan(y[t]):
            level = base
        else:
            error = y[t] - predicted
            shock = error * (1.0 / season) if scaled else error
            slope += beta * (shock / level if growing else shock)
            level = base + alpha * shock
            model[SEASONS + place] = season + gamma * (error / base if scaled else error)
            n += 1
            if relative:
                error /= predicted
                product *= at_least(predicted, 0.0)
                if n % 24 == 0:
                    log_product, product = log_product + logarithm(product), splat(1.0)
            squares += error * error
        place = place + 1 if place + 1 < period else 0
    model[LEVEL], model[SLOPE] = level, slope
    loss = 0.5 * logarithm(at_least(squares / n, 1e-30))
    if relative:
        log_product += logarithm(product)
        loss += log_product / n + 0.0 * log_product  # NaN, not minus infinity, below zero
    return loss


@kernel
def advance_ets(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    forms: Ints,
    models: Floats,
    seen: Ints,
    predictions: Floats,
) -> None:
    model = lane_array(models.shape[1])
    for row in range(first, stop):
        start, end, period = offsets[row], offsets[row + 1], forms[row, PERIOD]
        while seen[row] == 0 and start < end and math.isnan(values[start]):
            start += 1
        for i in range(SEASONS + period):
            model[i] = models[row, i]
        smooth(values[start:end], forms[row], model, seen[row] % period, predictions[start:end])
        for i in range(SEASONS + period):
            models[row, i] = model[i][0]
        seen[row] += end - start


@kernel
def relative_error_variances(
    first: int, stop: int, rows: Ints, sizes: Floats, impulse: Floats, noise: Floats
) -> None:
    """Turn squared forecasts into variances, where errors are relative (their equation 6.3)."""
    for row in rows[first:stop]:
        size = sizes[row]
        for step in range(len(size)):
            carried = 0.0
            for lag in range(1, step + 1):
                carried += impulse[row, lag] ** 2 * size[step - lag]
            size[step] += noise[row] * carried
