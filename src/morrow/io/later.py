"""Reading later rows for a data set that is already known."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.core.panel import Panel
from morrow.io.dataset import Dataset
from morrow.io.grid import stamp_label
from morrow.io.merging import lay_out
from morrow.io.options import Reading
from morrow.io.placing import unfinished_ends
from morrow.io.reader import ids_of, left_out_period, merged_stamps, observed_steps, whole_panel
from morrow.io.rows import rows_like
from morrow.io.sources import load
from morrow.io.table import Table
from morrow.io.text import plain


@dataclass(frozen=True, eq=False)
class LaterRows:
    """Every slot that the rows cover, blank targets included. Without times, steps start at 0."""

    panel: Panel  # `known` holds only the user's own regressors
    ids: pl.Series
    starts: Ints
    stamps: Ints | None  # as `Dataset.stamps`, with those of the known data
    source: str
    notes: tuple[str, ...]
    from_file: bool

    @cached_property
    def observed(self) -> tuple[Ints, Ints]:
        """Each series' first step with a value, and the step after its last; equal if none."""
        return observed_steps(self.panel, self.starts)

    def take(self, rows: Ints) -> "LaterRows":
        panel, ids = self.panel.take(rows), self.ids.gather(rows)
        return replace(self, panel=panel, ids=ids, starts=self.starts[rows])


def read_later(data: Any, reading: Reading, known: Dataset) -> LaterRows:
    table = load(data, reading.sheet)
    rows = rows_like(table, reading, known.layout)
    panel, starts = whole_panel(rows.layout, lay_out(rows))
    stamps, own = known.stamps, merged_stamps(rows)
    if stamps is not None and own is not None:
        steps = panel.positions + panel.spread(starts)
        unfinished = np.isin(steps, _unfinished(table, known, stamps, own))
        blanked = {
            name: np.where(unfinished, np.nan, getattr(panel, name).T).T
            for name in ("values", "known", "past")
        }
        panel = replace(
            panel, values=blanked["values"], known=blanked["known"], past=blanked["past"]
        )
        stamps = np.union1d(stamps, own)
    notes = tuple(dict.fromkeys(map(plain, rows.table.notes)))
    from_file = isinstance(data, str | os.PathLike)
    return LaterRows(
        panel, ids_of(rows).alias("id"), starts, stamps, table.source, notes, from_file
    )


def _unfinished(table: Table, known: Dataset, earlier: Ints, stamps: Ints) -> list[int]:
    """The steps whose merged value would come from only some of their rows."""
    grid, end = known.layout.grid, known.ends[0]
    opening, closing = grid.locate(stamps[[0, -1]])
    late, early = unfinished_ends(stamps, grid, earlier)
    # Rows of a period that was unfinished last time were left out, so they must come again.
    omitted = grid.locate(earlier[earlier < stamps[0]])
    late = (late or opening in omitted) and known.layout.aggregate != "last"
    needed = omitted[(omitted >= end) & (omitted < opening)].tolist()
    needed += [opening] * bool(late and opening >= end)
    if needed and needed[0] <= closing - early:
        raise table.error(
            f"the rows begin at {stamp_label(stamps[0])}, and the model lacks earlier rows of the "
            f"period of {grid.label(needed[0])}. Give all rows from that period's start."
        )
    if early and closing >= end:
        table.notes.append(left_out_period(grid.label(closing)))
    return [step for step, partial in ((opening, late), (closing, early)) if partial]
