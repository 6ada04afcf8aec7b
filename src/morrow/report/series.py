"""One series, with the names and times that the user's file gave it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from morrow.core.arrays import Floats
from morrow.core.panel import Panel
from morrow.core.seasons import seasons
from morrow.io import Dataset, Grid
from morrow.io.text import listed, plain
from morrow.report.wording import time_format


@dataclass(frozen=True, eq=False)
class Series:
    dataset: Dataset
    row: int
    after: str = ""  # says which transforms the values have been through

    @cached_property
    def panel(self) -> Panel:
        return self.dataset.panel.take(np.array([self.row]))

    @property
    def values(self) -> Floats:
        return self.panel.values

    def __len__(self) -> int:
        return len(self.values)

    @property
    def grid(self) -> Grid:
        return self.dataset.layout.grid

    @cached_property
    def periods(self) -> list[int]:
        return [period for period in seasons(self.panel)[0].tolist() if period > 1]

    @property
    def quantity(self) -> str:
        """The column that the values came from."""
        targets = self.dataset.layout.target
        return plain(targets[self.row % len(targets)]) + self.after

    @property
    def name(self) -> str:
        if not self.dataset.layout.many:
            return self.quantity
        return plain(self.dataset.ids[self.row]) + self.after

    @property
    def subject(self) -> str:
        """What a report of the whole data set is about."""
        if len(self.dataset) == 1:
            return self.name
        if not self.dataset.layout.id and len(self.dataset.layout.target) > 1:
            return listed(self.dataset.layout.target, 3) + self.after
        return (
            f"{len(self.dataset):,} series of {listed(self.dataset.layout.target, 2)}{self.after}"
        )

    @property
    def time_name(self) -> str:
        columns = self.dataset.layout.time
        return listed(columns) if len(columns) == 1 else "Time" if self.grid.dated else "Step"

    def times(self, ahead: int = 0) -> pl.Series:
        """The time of each point, and of so many steps past the end."""
        return self.grid.times(self.dataset.ends[self.row] + np.arange(-len(self), ahead))

    def frame(self, **columns: np.ndarray) -> pl.DataFrame:
        return pl.DataFrame({"time": self.times(), **columns})

    def spelled(self, times: pl.Series) -> pl.Series:
        return times.dt.to_string(time_format(self.grid)) if self.grid.dated else times.cast(str)
