"""Reading later rows for a data set that is already known."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.core.errors import InputError
from morrow.core.panel import Panel
from morrow.io.dataset import Dataset
from morrow.io.grid import Grid, stamp_label
from morrow.io.layout import Layout
from morrow.io.merging import lay_out
from morrow.io.options import Reading
from morrow.io.placing import unfinished_ends
from morrow.io.reader import ids_of, left_out_period, merged_stamps, observed_steps, whole_panel
from morrow.io.rows import rows_like
from morrow.io.sources import load
from morrow.io.table import Table, squashed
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

    def drop_last(self, count: int, dated: bool) -> "LaterRows":
        """Blank what was observed in the last `count` steps. Known regressors stay, as plans."""
        first, stop = self.observed
        if not count or not (stop > first).any():
            return self
        ends = np.full_like(stop, stop[stop > first].max()) if dated else stop
        locked = self.panel.positions >= self.panel.spread(ends - count - self.starts)
        values, past = self.panel.values.copy(), self.panel.past.copy()
        values[locked], past[locked] = np.nan, np.nan
        return replace(self, panel=replace(self.panel, values=values, past=past))

    def take(self, rows: Ints) -> "LaterRows":
        """Row -1 gives an empty series."""
        wanted, rows = rows >= 0, np.maximum(rows, 0)
        panel, ids = (
            self.panel.cut(0, self.panel.lengths[rows] * wanted, rows),
            self.ids.gather(rows),
        )
        return replace(self, panel=panel, ids=ids, starts=self.starts[rows])


def read_later(data: Any, reading: Reading, known: Dataset) -> LaterRows:
    _refuse_other_settings(reading, known.layout)
    table = load(data, reading.sheet)
    edges = np.array([(known.ends - known.panel.lengths).min(), known.ends.max() + 1])
    first, last = known.layout.grid.stamps(edges).tolist()
    rows = rows_like(table, reading, known.layout, (first, last))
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


def _refuse_other_settings(reading: Reading, layout: Layout) -> None:
    """The options that made the model may be given again, but cannot change it."""

    def names(columns: tuple[str, ...]) -> set[str]:
        return set(map(squashed, columns))

    grid = Grid.named(reading.freq) if reading.freq and layout.grid.dated else layout.grid
    periods = tuple(period for period in reading.period or () if period > 1)
    for option, same in {
        "exog": names(reading.exog) == names(layout.exog),
        "past": names(reading.past) == names(layout.past),
        "holidays": (reading.holidays or "").upper() == (layout.holidays or "").upper(),
        "freq": (grid.unit, grid.stride) == (layout.grid.unit, layout.grid.stride),
        "period": periods == layout.periods,
        "aggregate": reading.aggregate == layout.aggregate,
    }.items():
        if getattr(reading, option) and not same:
            raise InputError(
                f"--{option} differs from what the model was fitted with. Leave it out, or fit "
                "a new model."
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
