"""Checks for a fit that came from a file. Kernels trust their arrays, and a file may be edited."""

import numpy as np

from morrow.core.fit import Fit


class Unsound(Exception):
    """A fit that its model could never have learned. The message names the array."""


def expect(fit: Fit, dtype: type, **shapes: tuple[int | None, ...]) -> None:
    """Each named array has this type, and this shape for one series. None allows any size."""
    for name, shape in shapes.items():
        array = fit.series.get(name)
        if array is None or array.dtype != dtype or array.ndim != 1 + len(shape):
            raise Unsound(name)
        if any(
            size not in (None, found) for size, found in zip(shape, array.shape[1:], strict=True)
        ):
            raise Unsound(name)


def within(
    name: str, values: np.ndarray | int, low: np.ndarray | float, high: np.ndarray | float
) -> None:
    """Every value lies from `low` to `high`, both included. NaN does not."""
    if not np.all((low <= values) & (values <= high)):
        raise Unsound(name)
