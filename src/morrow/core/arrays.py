"""Names for the array types used throughout."""

import numpy as np
from numpy.typing import NDArray

from morrow.kernels.arrays import Floats, Ints

__all__ = ["Bools", "Floats", "Ints", "Keys", "mean_of_known", "ratio", "with_effect"]

Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]


def with_effect(values: Floats, effect: Floats, as_factor: Bools) -> Floats:
    """Add the effect or, where it is the log of a factor, multiply by that."""
    return np.where(as_factor, values * np.exp(np.where(as_factor, effect, 0.0)), values + effect)


def ratio(top: Floats | Ints, bottom: Floats | Ints, otherwise: float = np.nan) -> Floats:
    """Divide, giving `otherwise` where the divisor is zero."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), otherwise)
    return np.divide(top, bottom, out=result, where=bottom != 0)


def mean_of_known(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """Average what is not NaN; unlike `nanmean`, an empty slice is no cause for a warning."""
    known = ~np.isnan(values)
    total = np.where(known, values, 0.0).sum(axis=axis)
    return ratio(np.asarray(total), np.asarray(known.sum(axis=axis)))
