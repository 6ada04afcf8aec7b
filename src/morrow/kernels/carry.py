"""Carrying the last season of values forward: the naive forecasts, and undoing `diff`."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import kernel


@kernel
def carry(
    first: int,
    stop: int,
    values: Floats,
    offsets: Ints,
    changes: Floats,
    lag: Ints,
    phase: Ints,
    last: Floats,
    age: Floats,
    predictions: Floats,
) -> None:
    """Predict each point as the one `lag` before it plus its change; a gap keeps the prediction.

    `last` is a ring whose next slot is `phase`. `age` counts the gaps since a slot was observed.
    """
    for row in range(first, stop):
        slot = phase[row]
        for t in range(offsets[row], offsets[row + 1]):
            predictions[t] = last[row, slot] + changes[t]
            if not math.isnan(values[t]):
                last[row, slot], age[row, slot] = values[t], 0.0
            else:
                age[row, slot] += 1.0
                if not math.isnan(predictions[t]):
                    last[row, slot] = predictions[t]
            slot = slot + 1 if slot + 1 < lag[row] else 0
        phase[row] = slot


@kernel
def accumulate_errors(
    first: int, stop: int, widths: Floats, impulse: Floats, lag: Ints, summed: Floats
) -> None:
    """The widths of sums of errors `lag` steps apart, which share shocks as `impulse` says."""
    steps = impulse.shape[1]
    weight, own_width = np.empty(steps), np.empty(steps)
    for row in range(first, stop):
        variance = 0.0
        for step in range(steps):
            variance += impulse[row, step] ** 2
            own_width[step] = math.sqrt(variance)
        for column in range(widths.shape[2]):
            for phase in range(min(lag[row], steps)):
                for shock in range(steps):
                    weight[shock] = 0.0
                for step in range(phase, steps, lag[row]):
                    scale = widths[row, step, column] / own_width[step] if own_width[step] else 0.0
                    variance = 0.0
                    for shock in range(step + 1):
                        weight[shock] += scale * impulse[row, step - shock]
                        variance += weight[shock] ** 2
                    summed[row, step, column] = math.sqrt(variance)
