"""The Theta method as a state space model (Fiorucci, Pellegrini, Louzada and others 2016)."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel
from morrow.kernels.lanes import LaneArray, Lanes, at_least, lane_array, logarithm, splat
from morrow.kernels.optimise import begin, between, new_search, report
from morrow.kernels.series import observed_span, snap, typical_step

# A model: two weights, then the state. SHARE is 1 - 1/theta: how much of the trend is carried on.
ALPHA, SHARE, LEVEL, INTERCEPT, SLOPE, MEAN, DECAY, MODEL_SIZE = range(8)


@inner
def _run(y: Floats, dynamic: bool, model: LaneArray, seen: int, predictions: Floats) -> Lanes:
    """Move the state through `y`; give the sum of squared errors. A gap takes its prediction."""
    alpha, share, level, decay = model[ALPHA], model[SHARE], model[LEVEL], model[DECAY]
    intercept, slope, mean, squares = model[INTERCEPT], model[SLOPE], model[MEAN], splat(0.0)
    inverse = 1.0 / alpha
    for t in range(len(y)):
        n = seen + t + 1
        next_decay = at_least(decay * (1.0 - alpha), 1e-100)
        predicted = level + share * (intercept * decay + slope * (1.0 - next_decay) * inverse)
        if len(predictions):
            predictions[t] = predicted[0]
        value = predicted if math.isnan(y[t]) else splat(y[t])
        if n > 2 or not dynamic:
            squares += (value - predicted) * (value - predicted)
        level, decay = level + alpha * (value - level), next_decay
        if dynamic:  # the least-squares line through the points so far
            if n > 1:
                slope = ((n - 2) * slope + (6 / n) * (value - mean)) * (1 / (n + 1))
            mean += (value - mean) * (1 / n)
            intercept = mean - slope * (0.5 * (n + 1))
    model[LEVEL], model[DECAY] = level, decay
    model[INTERCEPT], model[SLOPE], model[MEAN] = intercept, slope, mean
    return squares


@inner
def _build(
    free: LaneArray, dynamic: bool, intercept: float, slope: float, model: LaneArray
) -> None:
    model[ALPHA] = between(0.1, 0.99, free[0])
    model[SHARE] = between(0.0, 1.0, free[2]) if dynamic else splat(0.5)
    model[LEVEL], model[INTERCEPT], model[SLOPE] = 4.0 * free[1], intercept, slope
    model[MEAN], model[DECAY] = 0.0, 1.0


@kernel
def learn_theta(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    dynamic: bool,
    models: Floats,
    origins: Floats,
) -> None:
    """Models are of the series less its origin, which is its first value."""
    search, model = new_search(3), lane_array(MODEL_SIZE)
    for row in range(first, stop):
        start, end = observed_span(values, offsets[row], offsets[row + 1])
        if end - start < 3:
            continue
        y, unit = np.empty(end - start), typical_step(values[start:end])
        n, mean_t, mean_y, cross, spread = 0, 0.0, 0.0, 0.0, 0.0
        for t in range(len(y)):
            y[t] = snap((values[start + t] - values[start]) / unit)
            if not math.isnan(y[t]):
                n += 1
                step = t + 1 - mean_t
                mean_t += step / n
                mean_y += (y[t] - mean_y) / n
                cross += step * (y[t] - mean_y)
                spread += step * (t + 1 - mean_t)
        slope = 0.0 if dynamic else cross / spread
        intercept = 0.0 if dynamic else mean_y - slope * mean_t
        for i in range(3):
            search.point[i] = 0.0
        begin(search, 3, 1e-4 / n)
        going = True
        while going:
            _build(search.trial, dynamic, intercept, slope, model)
            going = report(search, 0.5 * logarithm(_run(y, dynamic, model, 0, y[:0]) + 1e-20))
        _build(search.trial, dynamic, intercept, slope, model)
        for i in range(MODEL_SIZE):
            models[row, i] = model[i][0] * (unit if LEVEL <= i <= MEAN else 1.0)
        origins[row] = values[start]


@kernel
def advance_theta(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    dynamic: bool,
    models: Floats,
    seen: Ints,
    predictions: Floats,
) -> None:
    model = lane_array(MODEL_SIZE)
    for row in range(first, stop):
        start, end = offsets[row], offsets[row + 1]
        while seen[row] == 0 and start < end and math.isnan(values[start]):
            start += 1
        for i in range(MODEL_SIZE):
            model[i] = models[row, i]
        _run(values[start:end], dynamic, model, seen[row], predictions[start:end])
        for i in range(MODEL_SIZE):
            models[row, i] = model[i][0]
        seen[row] += end - start
