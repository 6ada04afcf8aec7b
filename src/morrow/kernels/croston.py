"""Smoothing the size and the frequency of intermittent demand apart."""

import math

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import kernel

SIZE, RATE, WAITED = range(3)  # the state: a demand's size, demands per step, steps since the last


@kernel
def advance_croston(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    alpha: float,
    beta: float,
    every_step: bool,
    states: Floats,
    predictions: Floats,
) -> None:
    """Croston (1972) smooths the interval at each demand. With `every_step`, the chance of a
    demand is smoothed instead (Teunter, Syntetos and Babai 2011), so that it decays."""
    for row in range(first, stop):
        size, rate, waited = states[row, SIZE], states[row, RATE], states[row, WAITED]
        for t in range(offsets[row], offsets[row + 1]):
            predictions[t] = size * rate
            if math.isnan(values[t]):
                continue
            waited += 1
            if every_step:
                rate += beta * ((values[t] > 0) - rate)
            if values[t] > 0:
                size = size + alpha * (values[t] - size) if size > 0 else values[t]
                if not every_step:
                    rate = 1 / (1 / rate + beta * (waited - 1 / rate)) if rate > 0 else 1 / waited
                waited = 0
        states[row, SIZE], states[row, RATE], states[row, WAITED] = size, rate, waited
