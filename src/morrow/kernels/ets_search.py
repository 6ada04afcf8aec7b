"""Estimating exponential smoothing models, and choosing a form by AICc."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel
from morrow.kernels.ets import (
    ADDITIVE,
    ALPHA,
    BETA,
    DAMPED,
    ERROR,
    GAMMA,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    PERIOD,
    PHI,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
    smooth,
)
from morrow.kernels.lanes import LaneArray, Lanes, at_least, lane_array, magnitude, splat
from morrow.kernels.optimise import LOSS, begin, between, new_search, report
from morrow.kernels.series import observed_span, snap, typical_step

LOG_LIKELIHOOD, POINTS, PARAMETERS, AICC = range(4)  # the columns of `summary`
FINE, COARSE = 1e-5, 1e-3  # gains in log-likelihood that are worth an iteration
MARGIN = 1e-4
REFINED_UP_TO = 24  # longer seasons keep their classical indices as the initial state
STARTS = (-0.45, -1.0, -1.0, 1.0, 0.0, 0.0)  # alpha 0.3, beta and gamma a tenth of their range


@kernel
def learn_ets(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    period: Ints,
    indices: Floats,
    candidates: Ints,
    given: Floats,
    caution: float,
    refine_season: bool,
    forms: Ints,
    models: Floats,
    summary: Floats,
) -> None:
    """Fit each candidate form that suits a series, and keep the best.

    `indices` is (series, additive or multiplicative, place); `given` holds fixed weights or NaN.
    `caution` times beta is taken off the log-likelihood, and with any, damping counts as free.
    """
    search, form = new_search(models.shape[1]), np.empty(PERIOD + 1, np.int64)
    model, work = lane_array(models.shape[1]), lane_array(2 * models.shape[1])
    guess = np.empty(models.shape[1])
    for row in range(first, stop):
        start, end = observed_span(values, offsets[row], offsets[row + 1])
        raw, y, n, lowest = values[start:end], np.empty(end - start), 0, math.inf
        for value in raw:
            if not math.isnan(value):
                n, lowest = n + 1, min(lowest, value)
        unit = typical_step(raw) if n else 1.0
        for candidate in candidates:
            for i in range(PERIOD):
                form[i] = candidate[i]
            form[PERIOD] = period[row] if form[SEASON] else 1
            ratios = max(form[ERROR], form[TREND], form[SEASON]) == MULTIPLICATIVE
            k = 2 + 2 * (form[TREND] > 0) + form[DAMPED] + (form[SEASON] > 0) * form[PERIOD]
            for weight in range(LEVEL):
                k -= _uses(form, weight) and not math.isnan(given[weight])
            if n < k + 3 or (form[SEASON] and form[PERIOD] < 2) or (ratios and lowest <= 0):
                continue
            if ratios and lowest > 1e6 * unit and len(candidates) > 1:
                continue  # so far from zero, the additive forms are the same and more exact
            origin = 0.0 if ratios else raw[0]
            for t in range(len(y)):
                y[t] = snap((raw[t] - origin) / unit)
            _guess_state(y, form, indices[row], unit, guess)

            size = SEASONS + (
                form[PERIOD] - 1 if refine_season and form[PERIOD] <= REFINED_UP_TO else 0
            )
            for i in range(size):
                search.point[i] = STARTS[i] if i < SEASONS else 0.0
            begin(search, size, (FINE if len(candidates) == 1 else COARSE) / n)
            going = True
            while going:
                _build(search.trial, size, form, guess, given, model)
                penalty = _instability(form, model, work) + caution / n * model[BETA]
                going = report(search, smooth(y, form, model, 0, y[:0]) + penalty)
            log_likelihood = -n * (
                search.notes[LOSS] + math.log(unit * math.sqrt(2 * math.pi * math.e))
            )
            aicc = (
                2 * (k + 1) * n / (n - k - 2)
                - 2 * log_likelihood
                - (2 * form[DAMPED] if caution else 0)
            )
            if math.isfinite(aicc) and aicc < summary[row, AICC] - 1e-6:
                _build(search.trial, size, form, guess, given, model)
                summary[row, LOG_LIKELIHOOD] = log_likelihood + caution * model[BETA][0]
                summary[row, POINTS], summary[row, PARAMETERS], summary[row, AICC] = n, k, aicc
                for i in range(PERIOD + 1):
                    forms[row, i] = form[i]
                for i in range(SEASONS + form[PERIOD]):
                    is_ratio = form[TREND if i == SLOPE else SEASON] == MULTIPLICATIVE
                    has_units = i == LEVEL or (i > LEVEL and not is_ratio)
                    models[row, i] = model[i][0] * (unit if has_units else 1.0)
                models[row, LEVEL] += origin


@inner
def _uses(form: Ints, weight: int) -> bool:
    return (ADDITIVE, form[TREND], form[SEASON], form[DAMPED])[weight] != NONE


@inner
def _guess_state(y: Floats, form: Ints, indices: Floats, unit: float, guess: Floats) -> None:
    """The classical seasonal indices, and a line through the first adjusted points."""
    period, scaled = form[PERIOD], form[SEASON] == MULTIPLICATIVE
    for place in range(period):
        index = indices[1, place] if scaled else indices[0, place] / unit
        guess[SEASONS + place] = snap(index) if form[SEASON] else 0.0
    count, mean_t, mean_y, cross, spread = 0, 0.0, 0.0, 0.0, 0.0
    for t in range(len(y)):
        if count < max(10, 2 * period) and not math.isnan(y[t]):
            season = guess[SEASONS + t % period]
            adjusted = y[t] / season if scaled else y[t] - season
            count += 1
            step = t + 1 - mean_t
            mean_t += step / count
            mean_y += (adjusted - mean_y) / count
            cross += step * (adjusted - mean_y)
            spread += step * (t + 1 - mean_t)
    slope = cross / spread if form[TREND] else 0.0
    level = mean_y - slope * mean_t
    if max(form[ERROR], form[TREND], form[SEASON]) == MULTIPLICATIVE and level < 0.1 * y[0]:
        level, slope = y[0], 0.0
    guess[LEVEL] = level
    guess[SLOPE] = max(1 + slope / level, 0.5) if form[TREND] == MULTIPLICATIVE else slope


@inner
def _build(
    free: LaneArray, size: int, form: Ints, guess: Floats, given: Floats, model: LaneArray
) -> None:
    """From the optimiser's numbers to weights in the usual region, and the initial state."""
    for i in range(SEASONS + form[PERIOD]):
        model[i] = guess[i] if i >= LEVEL else 1.0 if i == PHI else 0.0
    for weight in range(LEVEL):
        low, high = splat(MARGIN), splat(1 - MARGIN)
        if weight == PHI:
            low, high = splat(0.8), splat(0.98)
        elif weight != ALPHA:
            high = model[ALPHA] if weight == BETA else 1.0 - model[ALPHA]
            low *= high
        if _uses(form, weight):
            estimated = math.isnan(given[weight])
            model[weight] = between(low, high, free[weight]) if estimated else splat(given[weight])
    model[LEVEL] += 4.0 * free[LEVEL]
    if form[TREND]:
        model[SLOPE] += 0.5 * free[SLOPE] / (guess[LEVEL] if form[TREND] == MULTIPLICATIVE else 1.0)
    for i in range(SEASONS, size):  # the last index keeps their sum as it is
        change = 2.0 * free[i] / (guess[LEVEL] if form[SEASON] == MULTIPLICATIVE else 1.0)
        model[i] += change
        model[size] -= change


@inner
def _instability(form: Ints, model: LaneArray, work: LaneArray) -> Lanes:
    """A penalty on weights that let old errors grow, which takes both a trend and a season.

    Steps down the equivalent ARIMA's MA polynomial, whose roots must not lie inside the circle.
    """
    penalty, period, phi = splat(0.0), form[PERIOD], model[PHI]
    if not (form[TREND] and form[SEASON]):
        return penalty
    psi, damping, power, shrink = period + 1, splat(0.0), splat(1.0), 1.0
    work[psi] = 1.0
    for lag in range(1, period + 2):
        power *= phi
        damping += power
        response = model[ALPHA] + model[BETA] * damping
        work[psi + lag] = response + model[GAMMA] if lag == period else response
        theta = work[psi + lag] - phi * work[psi + lag - 1]
        if lag >= period:
            theta -= work[psi + lag - period] - phi * (1.0 if lag > period else 0.0)
        shrink *= 0.999
        work[lag - 1] = -theta * shrink
    for k in range(period, -1, -1):
        partial = work[k]
        penalty += at_least(magnitude(partial) - 1.0, 0.0)
        growth = 1.0 / (1.0 - partial * partial)
        for i in range((k + 1) // 2):
            low, high = work[i], work[k - 1 - i]
            work[i], work[k - 1 - i] = (
                (low + partial * high) * growth,
                (high + partial * low) * growth,
            )
    return 100.0 * penalty
