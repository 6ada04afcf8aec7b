"""What is usual near each point of a series."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import inner, kernel


@inner
def _nearby_median(values: Floats, t: int, spacing: int, others: Floats) -> float:
    """The median of as many neighbours as `others` holds; of two, the one nearer to this value."""
    count = 0
    for reach in range(1, 2 * len(others)):
        for at in (t - reach * spacing, t + reach * spacing):
            if 0 <= at < len(values) and count < len(others) and not math.isnan(values[at]):
                slot = count
                while slot > 0 and others[slot - 1] > values[at]:
                    others[slot] = others[slot - 1]
                    slot -= 1
                others[slot] = values[at]
                count += 1
        if count == len(others):
            break
    if count == 2:
        return others[0] if abs(others[0] - values[t]) < abs(others[1] - values[t]) else others[1]
    return 0.5 * (others[(count - 1) // 2] + others[count // 2]) if count else math.nan


@kernel
def nearby_medians(
    first: int, stop: int, values: Floats, offsets: Ints, spacing: Ints, count: int, out: Floats
) -> None:
    others = np.empty(count)
    for row in range(first, stop):
        own = values[offsets[row] : offsets[row + 1]]
        for t in range(len(own)):
            out[offsets[row] + t] = _nearby_median(own, t, spacing[row], others)
