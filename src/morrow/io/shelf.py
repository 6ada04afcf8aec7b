"""Reading a long table a few series at a time, with the result that reading it whole gives."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.core.panel import offsets_of
from morrow.core.progress import progress
from morrow.io.blocks import Blocks, Errand, Runner, collected
from morrow.io.dataset import Dataset, keys_of
from morrow.io.layout import Layout
from morrow.io.merging import counts_after_gaps, lay_out, mostly_ones
from morrow.io.options import Reading
from morrow.io.outline import HollowPanel, Outline
from morrow.io.reader import (
    TOOK_AS_ZERO,
    between,
    gaps_in,
    ids_of,
    joint_targets,
    merged_stamps,
    note_gaps,
    observed_steps,
    settle_range,
    whole_panel,
)
from morrow.io.roles import entities
from morrow.io.rows import Rows, rows_like
from morrow.io.survey import ROW, find_layout, locate_ids, with_row_numbers
from morrow.io.table import Table
from morrow.io.text import plain

SMALL_ROWS = 2_000_000  # a table of up to this many rows is simply read whole
# Rows read at once. Where a series' rows are scattered, each read scans far more than it keeps.
PIECE_ROWS, SCATTERED_PIECE_ROWS = 1_000_000, 5_000_000
KEYS_AT_ONCE = 200_000
MOST_NOTES = 10


def shelve(blocks: Blocks, reading: Reading, run: Runner, fetch_with: Runner) -> Outline | None:
    """Check every row, but keep only ids and dates. None if the table should be read whole.

    `run` makes these first passes; `fetch_with` serves the outline's `take` from then on.
    """
    if sum(blocks.sizes) <= SMALL_ROWS or reading.sheet is not None:
        return None
    if (found := find_layout(blocks, reading, run)) is None:
        return None
    shelf = _Shelf(blocks, found[0], locate_ids(blocks, found[0].id, run))
    notebook = Table(pl.DataFrame(), blocks.source, notes=found[1])
    census = shelf.census(run)
    notebook.notes += census.notes[:MOST_NOTES]
    if mostly_ones(census.after_gaps):
        shelf.layout = replace(shelf.layout, omits_zeros=True)
        notebook.notes.append(TOOK_AS_ZERO)
    kept, first, stop = settle_range(
        notebook, shelf.layout, census.ids, census.first, census.stop, census.stamps
    )
    layout, ids = replace(shelf.layout, many=len(kept) > 1), census.ids.gather(kept).alias("id")
    targets = joint_targets(len(layout.target), len(census.ids), stop)
    stamps, future = census.stamps, reading.future
    if isinstance(future, str | os.PathLike):  # workers have a working folder of their own
        future = Path(future).expanduser().resolve()

    def order(rows: Ints) -> Errand:
        entity, target = np.divmod(kept[rows], len(layout.target))
        wanted, place = np.unique(entity, return_inverse=True)
        steps = (place * len(layout.target) + target, first[rows], stop[rows])
        return shelf.errand(wanted, partial(_dataset, layout, targets, future, *steps))

    def fetch(rows: Ints) -> Dataset:
        return replace(next(fetch_with([order(rows)])), stamps=stamps)

    lengths = stop - first
    gaps = lengths - census.counts[kept]
    if gaps.any() and not (layout.aggregate or layout.omits_zeros):
        row = np.flatnonzero(gaps)[:1]
        first_gap = gaps_in(fetch(row).panel, stop[row])[2]
        note_gaps(notebook, layout, int(lengths.sum()), int(gaps.sum()), first_gap)
    reach = fetch(np.arange(min(len(kept), 1000))).future_steps if layout.exog else None
    keys = [keys_of(ids[at : at + KEYS_AT_ONCE]) for at in range(0, len(ids), KEYS_AT_ONCE)]
    panel = HollowPanel.shaped(lengths, np.concatenate(keys), layout, targets, fetch)
    notes, least = tuple(dict.fromkeys(map(plain, notebook.notes))), shelf.least_read
    return Outline(
        panel, ids, stop, layout, notes, blocks.source, None, stamps, reach, order, least
    )


@dataclass(frozen=True, eq=False)
class _Census:
    """Of each series, those without values included."""

    ids: pl.Series
    first: Ints
    stop: Ints
    counts: Ints
    stamps: Ints | None
    notes: list[str]
    after_gaps: Counter[float] | None

    @classmethod
    def of(cls, rows: Rows) -> "_Census":
        slots = lay_out(rows)
        whole, starts = whole_panel(rows.layout, slots)
        extent = (*observed_steps(whole, starts), whole.counts, merged_stamps(rows))
        return cls(ids_of(rows), *extent, rows.table.notes, counts_after_gaps(rows, slots))

    @classmethod
    def join(cls, pieces: list["_Census"]) -> "_Census":
        first, stop, counts = (
            np.concatenate([getattr(piece, name) for piece in pieces])
            for name in ("first", "stop", "counts")
        )
        stamps = [piece.stamps for piece in pieces if piece.stamps is not None]
        notes = list(dict.fromkeys(note for piece in pieces for note in piece.notes))
        ids = pl.concat([piece.ids for piece in pieces], rechunk=True)
        tallies = [piece.after_gaps for piece in pieces if piece.after_gaps is not None]
        after_gaps = reduce(Counter.__iadd__, tallies) if len(tallies) == len(pieces) else None
        all_stamps = reduce(np.union1d, stamps) if stamps else None
        return cls(ids, first, stop, counts, all_stamps, notes, after_gaps)


class _Shelf:
    """Knows which rows of which blocks hold each entity: a series, or its several targets."""

    def __init__(self, blocks: Blocks, layout: Layout, extents: pl.DataFrame) -> None:
        self.blocks, self.layout, self.edges = blocks, layout, offsets_of(np.array(blocks.sizes))
        # Ids that differ only in spacing are one entity, so it may have several rows here.
        codes = entities(Table(extents.select(layout.id), piece=True), layout.id).codes
        extents = extents[np.argsort(codes, kind="stable")]
        self.spellings, self.starts = extents.select(layout.id), offsets_of(np.bincount(codes))
        self.first, self.last, counts = (one.to_numpy() for one in extents.drop(layout.id))
        self.counts = np.add.reduceat(counts, self.starts[:-1])
        scanned = sum(np.subtract(*self._span(piece)[::-1]) for piece in self._pieces(PIECE_ROWS))
        self.least_read = SCATTERED_PIECE_ROWS if scanned > 4 * self.edges[-1] else 0

    def census(self, run: Runner) -> _Census:
        pieces, found = self._pieces(self.least_read or PIECE_ROWS), []
        with progress("Reading", len(pieces)) as advance:
            for counted in run(self.errand(piece, _Census.of) for piece in pieces):
                found.append(counted)
                advance()
        return _Census.join(found)

    def errand(self, wanted: Ints, then: Any) -> Errand:
        """Read the rows of these entities, given in rising order, and hand them to `then`."""
        spelled, (start, stop) = self._spelled(wanted), self._span(wanted)
        opens, closes = (
            np.searchsorted(self.edges, rows[spelled], side="right") - 1
            for rows in (self.first, self.last)
        )
        size = len(self.edges)
        depth = np.bincount(opens, minlength=size) - np.bincount(closes + 1, minlength=size)
        touched = np.flatnonzero(np.cumsum(depth)).tolist()
        firsts = self.edges[touched].tolist()
        read = _Read(self.layout, self.blocks.source, self.spellings[spelled], firsts, start, stop)
        return Errand(partial(read.hand_to, then), [self.blocks.items[at] for at in touched])

    def _pieces(self, rows: int) -> list[Ints]:
        breaks = np.flatnonzero(np.diff(offsets_of(self.counts)[:-1] // rows)) + 1
        return np.split(np.arange(len(self.counts)), breaks)

    def _spelled(self, wanted: Ints) -> Ints:
        counts = self.starts[wanted + 1] - self.starts[wanted]
        shifts = self.starts[wanted] - offsets_of(counts)[:-1]
        return np.repeat(shifts, counts) + np.arange(counts.sum())

    def _span(self, wanted: Ints) -> tuple[int, int]:
        spelled = self._spelled(wanted)
        return int(self.first[spelled].min()), int(self.last[spelled].max()) + 1


@dataclass(frozen=True, eq=False)
class _Read:
    layout: Layout
    source: str
    ids: pl.DataFrame
    firsts: list[int]  # the row at which each block begins
    start: int
    stop: int

    def hand_to(self, then: Any, blocks: list[Any]) -> Any:
        frames = [self._from(*pair) for pair in zip(blocks, self.firsts, strict=True)]
        frame = pl.concat(frames, how="vertical_relaxed")
        lines = frame.drop_in_place(ROW).to_numpy() + 1
        return then(rows_like(Table(frame, self.source, lines, piece=True), Reading(), self.layout))

    def _from(self, block: Any, first: int) -> pl.DataFrame:
        layout, skipped = self.layout, max(self.start - first, 0)
        columns = (*layout.time, *layout.id, *layout.target, *layout.exog, *layout.past)

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            rows = with_row_numbers(rows.select(pl.selectors.by_name(columns)), first + skipped)
            rows = rows.cast(self.ids.schema)
            ids = self.ids.lazy()
            return rows.join(ids, layout.id, "semi", nulls_equal=True, maintain_order="left")

        return collected(block, query, skipped, self.stop - first)


def _dataset(
    layout: Layout, targets: int, future: Any, kept: Ints, first: Ints, stop: Ints, rows: Rows
) -> Dataset:
    whole, starts = whole_panel(layout, lay_out(rows, int(stop.max())))
    dataset = between(layout, whole, starts, ids_of(rows), kept, first, stop)
    panel, source = replace(dataset.panel, targets=targets), rows.table.source
    dataset = replace(dataset, panel=panel, source=source)
    return dataset if future is None else dataset.with_future(future)
