"""Reading later rows for a data set that is already known."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from morrow.core.arrays import Ints
from morrow.core.panel import Panel
from morrow.io.layout import Layout
from morrow.io.merging import lay_out
from morrow.io.options import Reading
from morrow.io.reader import _ids, _whole_panel
from morrow.io.rows import rows_like
from morrow.io.sources import load
from morrow.io.text import plain


@dataclass(frozen=True, eq=False)
class LaterRows:
    """Every slot that the rows cover, blank targets included. Without times, steps start at 0."""

    panel: Panel  # `known` holds only the user's own regressors
    ids: pl.Series
    starts: Ints
    source: str
    notes: tuple[str, ...]
    from_file: bool

    @cached_property
    def observed(self) -> tuple[Ints, Ints]:
        """Each series' first step with a value, and the step after its last; equal if none."""
        first, stop = self.panel.observed_span()
        return self.starts + first, self.starts + stop

    def take(self, rows: Ints) -> "LaterRows":
        panel, ids = self.panel.take(rows), self.ids.gather(rows)
        return replace(self, panel=panel, ids=ids, starts=self.starts[rows])


def read_later(data: Any, reading: Reading, layout: Layout) -> LaterRows:
    table = load(data, reading.sheet)
    rows = rows_like(table, reading, layout)
    panel, starts = _whole_panel(rows.layout, lay_out(rows))
    notes = tuple(dict.fromkeys(map(plain, table.notes)))
    from_file = isinstance(data, str | os.PathLike)
    return LaterRows(panel, _ids(rows).alias("id"), starts, table.source, notes, from_file)
