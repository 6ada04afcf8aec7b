"""Smoothing with a local and a global trend (Smyl, Bergmeir, Dokumentov and others 2025).

    prediction = level + growth * level**power + damping * slope

Errors are Student's t, and may grow with the level. Instead of their MCMC, a fixed set of draws
from the prior is weighed by likelihood, and eight are kept: one in each lane.
"""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel
from morrow.kernels.lanes import (
    WIDTH,
    LaneArray,
    Lanes,
    at_least,
    exponential,
    lane_array,
    logarithm,
    splat,
    with_lane,
)
from morrow.kernels.series import observed_span

# A model, of the series over its mean: the drawn parameters, the one solved for, then the state.
ALPHA, BETA, DAMPING, POWER, ERROR_POWER, GROWTH, LEVEL, SLOPE, MODEL_SIZE = range(9)
MOST_POINTS = 60
FREEDOM = 3.0
GROWTH_PRIOR = 4.0  # as if this many steps had shown no growth
DISCOUNT = 0.96  # of each older step's evidence


@inner
def _take_in(model: LaneArray, value: Lanes) -> None:
    level = at_least(model[LEVEL] + model[ALPHA] * (value - model[LEVEL]), 1e-6)
    model[SLOPE] += model[BETA] * (level - model[LEVEL] - model[SLOPE])
    model[LEVEL] = level


@inner
def _log_posterior(y: Floats, model: LaneArray, changes: LaneArray, bases: LaneArray) -> Lanes:
    """Also sets the growth, by reweighted least squares: the levels do not depend on it."""
    n, evidence, log_scales = len(y), 0.0, splat(0.0)
    model[LEVEL], model[SLOPE], variance = y[0], 0.0, splat(1e-30)
    for t in range(1, n):
        log_level = logarithm(model[LEVEL])
        log_scale = model[ERROR_POWER] * log_level
        change = y[t] - model[LEVEL] - model[DAMPING] * model[SLOPE]
        changes[t] = change * exponential(-log_scale)
        bases[t] = exponential(model[POWER] * log_level - log_scale)
        evidence, log_scales = DISCOUNT * evidence + 1, DISCOUNT * log_scales + log_scale
        variance += changes[t] * changes[t] / (n - 1)
        _take_in(model, splat(y[t]))
    growth = splat(0.0)
    for _ in range(3):
        xx, xy, yy = splat(0.0), splat(0.0), splat(0.0)
        for t in range(1, n):
            error = changes[t] - growth * bases[t]
            weight = (FREEDOM + 1) * variance / (FREEDOM * variance + error * error)
            xx = DISCOUNT * xx + weight * bases[t] * bases[t]
            xy = DISCOUNT * xy + weight * bases[t] * changes[t]
            yy = DISCOUNT * yy + weight * changes[t] * changes[t]
        growth = xy / (xx + GROWTH_PRIOR)
        variance = at_least((yy - growth * (2 * xy - growth * xx)) / evidence, 1e-30)
    misfit = splat(0.0)
    for t in range(1, n):
        error = changes[t] - growth * bases[t]
        misfit = DISCOUNT * misfit + logarithm(1.0 + error * error / (FREEDOM * variance))
    model[GROWTH] = growth
    prior = GROWTH_PRIOR * growth * growth / variance
    return -0.5 * ((FREEDOM + 1) * misfit + evidence * logarithm(variance) + prior) - log_scales


@kernel
def learn_lgt(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    draws: Floats,
    models: Floats,
    unit: Floats,
) -> None:
    """`draws` is (draws, drawn parameters); `models` is (series, MODEL_SIZE, lanes).

    Series are positive, and have no gaps between observations.
    """
    model, changes, bases = lane_array(MODEL_SIZE), lane_array(MOST_POINTS), lane_array(MOST_POINTS)
    weights, growths, y = np.empty(len(draws)), np.empty(len(draws)), np.empty(MOST_POINTS)
    for row in range(first, stop):
        start, end = observed_span(values, offsets[row], offsets[row + 1])
        n, total, highest = min(end - start, MOST_POINTS), 0.0, -math.inf
        if n < 2:
            continue
        for t in range(n):
            total += values[end - n + t]
        unit[row] = total / n
        for t in range(n):
            y[t] = values[end - n + t] / unit[row]
        for batch in range(0, len(draws), WIDTH):
            for i in range(GROWTH):
                for lane in range(WIDTH):
                    model[i] = with_lane(model[i], lane, draws[batch + lane, i])
            scores = _log_posterior(y[:n], model, changes, bases)
            for lane in range(WIDTH):
                weights[batch + lane], growths[batch + lane] = scores[lane], model[GROWTH][lane]
                highest = max(highest, scores[lane])
        total = 0.0
        for draw in range(len(draws)):
            total += math.exp(weights[draw] - highest)
            weights[draw] = total
        draw = 0
        for lane in range(WIDTH):  # systematic resampling
            while draw + 1 < len(draws) and weights[draw] < total * (lane + 0.5) / WIDTH:
                draw += 1
            for i in range(GROWTH):
                models[row, i, lane] = draws[draw, i]
            models[row, GROWTH, lane], models[row, SLOPE, lane] = growths[draw], 0.0


@kernel
def advance_lgt(
    first: int, stop: int, values: Floats, offsets: Ints, models: Floats, predictions: Floats
) -> None:
    """Predictions are the lanes' mean. The level is NaN until the first observation."""
    model = lane_array(MODEL_SIZE)
    for row in range(first, stop):
        for i in range(MODEL_SIZE):
            for lane in range(WIDTH):
                model[i] = with_lane(model[i], lane, models[row, i, lane])
        for t in range(offsets[row], offsets[row + 1]):
            level = model[LEVEL]
            if math.isnan(level[0]):
                model[LEVEL], predictions[t] = at_least(splat(values[t]), 1e-6), math.nan
                continue
            trend = model[GROWTH] * exponential(model[POWER] * logarithm(level))
            predicted, total = at_least(level + trend + model[DAMPING] * model[SLOPE], 1e-6), 0.0
            for lane in range(WIDTH):
                total += predicted[lane]
            predictions[t] = total / WIDTH
            _take_in(model, predicted if math.isnan(values[t]) else splat(values[t]))
        for i in range(MODEL_SIZE):
            for lane in range(WIDTH):
                models[row, i, lane] = model[i][lane]
