"""How surprising each step of a series is."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel

NEIGHBOURS = 7  # other seasons whose step at the same place sets the expectation


@inner
def _usual_step(steps: Floats, t: int, period: int, others: Floats) -> float:
    """The median of the nearest other seasons' steps; of two, the one nearer to this step."""
    count = 0
    for reach in range(1, 2 * NEIGHBOURS):
        for at in (t - reach * period, t + reach * period):
            if 0 <= at < len(steps) and count < NEIGHBOURS and not math.isnan(steps[at]):
                slot = count
                while slot > 0 and others[slot - 1] > steps[at]:
                    others[slot] = others[slot - 1]
                    slot -= 1
                others[slot] = steps[at]
                count += 1
        if count == NEIGHBOURS:
            break
    if count == 2:
        return others[0] if abs(others[0] - steps[t]) < abs(others[1] - steps[t]) else others[1]
    return 0.5 * (others[(count - 1) // 2] + others[count // 2]) if count else math.nan


@kernel
def usual_steps(
    first: int, stop: int, steps: Floats, offsets: Ints, period: Ints, usual: Floats
) -> None:
    others = np.empty(NEIGHBOURS)
    for row in range(first, stop):
        own = steps[offsets[row] : offsets[row + 1]]
        for t in range(len(own)):
            usual[offsets[row] + t] = _usual_step(own, t, period[row], others)
