"""Working out how to read a table too large to hold, and where each of its series lies."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from morrow.io.blocks import Blocks, Errand, Runner, collected
from morrow.io.frames import simplified
from morrow.io.layout import Layout
from morrow.io.options import Reading
from morrow.io.rows import infer_rows
from morrow.io.table import Table
from morrow.io.time_columns import find_time_columns

ROW = "\0row"  # no name of the user's holds a control character
GLIMPSED_BLOCKS, GLIMPSED_ROWS = 16, 20_000
WITNESSES = 200_000
MOST_TIMES = 500_000


def find_layout(blocks: Blocks, reading: Reading, run: Runner) -> tuple[Layout, list[str]] | None:
    """The layout with its notes, or None if the table is no long panel that can be split by id.

    It comes from witnesses: the first and last rows of every time, and a row with each label of
    a regressor. So the grid, the holidays and the categories are those of the whole table.
    """
    count = len(blocks.items)
    some = np.unique(np.linspace(0, count - 1, GLIMPSED_BLOCKS).astype(int))
    glimpses = run(Errand(_glimpse, [blocks.items[index]]) for index in some)
    glimpse = Table(simplified(_stacked(list(glimpses))), blocks.source)
    regressors = [glimpse.find(name, "a regressor") for name in (*reading.exog, *reading.past)]
    taken = {*regressors, *map(glimpse.matching, (*reading.id, *reading.target))}
    time = [glimpse.find(name, "--time") for name in reading.times]
    time = time or list(find_time_columns(glimpse, [n for n in glimpse.names if n not in taken]))
    if not time:
        return None
    labelled = [name for name in regressors if glimpse[name].dtype == pl.String]
    choose = partial(_witnesses, time, labelled)
    found: list[pl.DataFrame] = []
    for rows in run(_each_block(blocks, partial(_numbered, choose))):
        found = [choose(_stacked([*found, rows]).lazy()).collect()]
        if len(found[0]) > 2 * MOST_TIMES + WITNESSES:
            return None
    (witnesses,) = found
    lines = witnesses[ROW].to_numpy() + 1
    table = Table(simplified(witnesses.drop(ROW)), blocks.source, lines, piece=True)
    layout = infer_rows(table, reading).layout
    long = layout.id and {*layout.time, *layout.id, *layout.target} <= set(witnesses.columns)
    return (layout, glimpse.notes + table.notes) if long else None


def locate_ids(blocks: Blocks, names: tuple[str, ...], run: Runner) -> pl.DataFrame:
    """Each id in order of appearance, then its first row, its last row and its count of rows."""
    merged: list[pl.DataFrame] = []
    for found in run(_each_block(blocks, partial(_numbered, partial(_extents, names)))):
        merged.append(found)
        if sum(map(len, merged)) > 2 * len(merged[0]):  # doubling keeps the work linear
            merged = [_merge_extents(names, _stacked(merged).lazy()).collect()]
    return _merge_extents(names, _stacked(merged).lazy()).collect()


def _each_block(blocks: Blocks, work: Callable[..., pl.DataFrame]) -> Iterable[Errand]:
    firsts = np.cumsum([0, *blocks.sizes]).tolist()
    return (
        Errand(partial(work, at), [item]) for at, item in zip(firsts, blocks.items, strict=False)
    )


def _numbered(
    query: Callable[[pl.LazyFrame], pl.LazyFrame], first: int, blocks: list[Any]
) -> pl.DataFrame:
    return collected(blocks[0], lambda rows: query(with_row_numbers(rows, first)))


def with_row_numbers(rows: pl.LazyFrame, first: int) -> pl.LazyFrame:
    return rows.with_row_index(ROW).with_columns(pl.col(ROW).cast(pl.Int64) + first)


def _glimpse(blocks: list[Any]) -> pl.DataFrame:
    return collected(blocks[0], lambda rows: rows, 0, GLIMPSED_ROWS)


def _witnesses(time: list[str], labelled: list[str], rows: pl.LazyFrame) -> pl.LazyFrame:
    place, size = pl.int_range(pl.len()).over(time), pl.len().over(time).cast(pl.Int64)
    each_end = (WITNESSES // 2 // (place == 0).sum()).clip(1).cast(pl.Int64)
    new_labels = [pl.col(name).is_first_distinct() for name in labelled]
    return rows.filter(pl.any_horizontal(place < each_end, place >= size - each_end, *new_labels))


def _extents(names: tuple[str, ...], rows: pl.LazyFrame) -> pl.LazyFrame:
    extent = (pl.col(ROW).min().alias("\0first"), pl.col(ROW).max().alias("\0last"))
    count = pl.len().cast(pl.Int64).alias("\0count")
    return rows.group_by(names, maintain_order=True).agg(*extent, count)


def _merge_extents(names: tuple[str, ...], extents: pl.LazyFrame) -> pl.LazyFrame:
    merged = (pl.col("\0first").min(), pl.col("\0last").max(), pl.col("\0count").sum())
    return extents.group_by(names, maintain_order=True).agg(merged)


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed")
