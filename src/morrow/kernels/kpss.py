"""The KPSS test of level stationarity (Kwiatkowski, Phillips, Schmidt and Shin 1992)."""

import math

import numpy as np

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import kernel


@kernel
def kpss(
    first: int, stop: int, values: Floats, offsets: Ints, lags: Ints, statistic: Floats
) -> None:
    """Gaps are left out. A constant series gets 0."""
    for row in range(first, stop):
        x, n, total = np.empty(offsets[row + 1] - offsets[row]), 0, 0.0
        for t in range(offsets[row], offsets[row + 1]):
            if not math.isnan(values[t]):
                x[n] = values[t]
                total += values[t]
                n += 1
        partial, squares, variance = 0.0, 0.0, 0.0
        for t in range(n):
            x[t] -= total / n
            partial += x[t]
            squares += partial * partial
        for lag in range(min(lags[row] + 1, n)):
            products = 0.0
            for t in range(lag, n):
                products += x[t] * x[t - lag]
            variance += products * (2 - 2 * lag / (lags[row] + 1) if lag else 1.0)
        statistic[row] = squares / (n * variance) if variance * n > (1e-10 * total) ** 2 else 0.0
