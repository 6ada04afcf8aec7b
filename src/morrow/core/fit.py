"""What a model has learned and where it stands, as a tree of named arrays.

Marking each array per-series or shared lets slicing, joining and saving be written once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from morrow.core.arrays import Bools, Ints


class Status(IntEnum):
    OK = 0
    TOO_SHORT = 1
    NOT_POSITIVE = 2
    DIVERGED = 3
    NEGATIVE = 4

    @property
    def reason(self) -> str:
        return (
            "its forecast is not a finite number",
            "there are too few observed points",
            "it needs values above zero",
            "its estimation diverged",
            "it needs values of zero or more",
        )[self]


@dataclass(frozen=True, eq=False)
class Fit:
    series: Mapping[str, np.ndarray] = field(default_factory=dict)  # first axis: the series
    shared: Mapping[str, np.ndarray] = field(default_factory=dict)  # learned across the panel
    parts: tuple["Fit", ...] = ()  # the fits of nested models and transforms

    def __getitem__(self, name: str) -> np.ndarray:
        return self.series[name]

    def __len__(self) -> int:
        return len(self.status)

    @property
    def status(self) -> Ints:
        """A `Status` per series: its own if it keeps one, else the first problem of any part."""
        if "status" in self.series:
            return self.series["status"]
        status = self.parts[0].status
        for part in self.parts[1:]:
            status = np.where(status == Status.OK, part.status, status)
        return status

    @property
    def ok(self) -> Bools:
        return self.status == Status.OK

    def updated(self, *parts: "Fit", **arrays: np.ndarray) -> "Fit":
        """A copy with some per-series arrays, or all the parts, replaced."""
        return Fit({**self.series, **arrays}, self.shared, parts or self.parts)

    def take(self, rows: Ints) -> "Fit":
        series = {name: array[rows] for name, array in self.series.items()}
        return Fit(series, self.shared, tuple(part.take(rows) for part in self.parts))

    def shared_only(self) -> "Fit":
        return replace(self, series={}, parts=tuple(part.shared_only() for part in self.parts))

    @staticmethod
    def join(fits: Sequence["Fit"]) -> "Fit":
        """Stack fits of one model. Narrower arrays are padded with zeros, which models ignore."""
        if len(fits) == 1:
            return fits[0]
        series = {name: _stack([fit[name] for fit in fits]) for name in fits[0].series}
        parts = zip(*(fit.parts for fit in fits), strict=True)
        return Fit(series, fits[0].shared, tuple(map(Fit.join, parts)))


def status_where(failed: Bools, problem: Status) -> Ints:
    return np.where(failed, int(problem), int(Status.OK))


def _stack(arrays: list[np.ndarray]) -> np.ndarray:
    shape = np.max([array.shape for array in arrays], axis=0)
    shape[0] = sum(map(len, arrays))
    stacked, row = np.zeros(shape, arrays[0].dtype), 0
    for array in arrays:
        stacked[(slice(row, row + len(array)), *map(slice, array.shape[1:]))] = array
        row += len(array)
    return stacked
