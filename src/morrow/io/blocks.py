"""A long table as blocks of rows, each of which can be read alone, here or on a worker."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from morrow.io.sources import is_partitioned, parquet_files
from morrow.io.table import damaged
from morrow.io.text import plain

BLOCK_ROWS = 1_000_000


@dataclass(frozen=True)
class Errand:
    """`work(blocks)`. The blocks stand apart, so that a cluster can see where their data lies."""

    work: Callable[[list[Any]], Any]
    blocks: list[Any]


Runner = Callable[[Iterable[Errand]], Iterator[Any]]  # gives the errands' results in order


def run_here(errands: Iterable[Errand]) -> Iterator[Any]:
    return (errand.work(errand.blocks) for errand in errands)


@dataclass(frozen=True)
class Blocks:
    items: Sequence[Any]  # each a `ParquetBlock`, or a cluster's promise of a Polars frame
    sizes: Sequence[int]
    source: str


@dataclass(frozen=True)
class ParquetBlock:
    path: Path
    offset: int
    length: int
    partitions: dict[str, pl.DataType]  # columns that the folders' names hold, as in year=2024


def collected(
    block: ParquetBlock | pl.DataFrame,
    query: Callable[[pl.LazyFrame], pl.LazyFrame],
    start: int = 0,
    stop: int | None = None,
) -> pl.DataFrame:
    """The result of a query on a block's rows, or on those from `start` to `stop`."""
    if isinstance(block, pl.DataFrame):
        return query(_without_categories(block[start:stop].lazy())).collect()
    stop = block.length if stop is None else min(stop, block.length)
    try:
        scan = _scan(block.path, block.partitions).slice(block.offset + start, stop - start)
        return query(_without_categories(scan)).collect()
    except pl.exceptions.PolarsError as error:
        raise damaged(plain(block.path.name), "Parquet", error) from None


def parquet_blocks(data: object) -> Blocks | None:
    """None unless `data` is the path of a Parquet file, or of a folder of them."""
    if not isinstance(data, str | os.PathLike):
        return None
    path = Path(data).expanduser().resolve()
    if path.is_dir():
        files = parquet_files(path)
    elif path.suffix.lower() in (".parquet", ".pq") and path.is_file():
        files = [path]
    else:
        return None
    items, partitions = [], {}
    try:
        if path.is_dir() and is_partitioned(path, files[0]):
            everything = pl.scan_parquet(files, glob=False, hive_partitioning=True)
            own = _scan(files[0], {}).collect_schema()
            partitions = {k: v for k, v in everything.collect_schema().items() if k not in own}
        for file in files:
            rows = _scan(file, {}).select(pl.len()).collect().item()
            starts = range(0, rows, BLOCK_ROWS)
            items += [
                ParquetBlock(file, at, min(BLOCK_ROWS, rows - at), partitions) for at in starts
            ]
    except (pl.exceptions.PolarsError, OSError) as error:
        raise damaged(plain(path.name), "Parquet", error) from None
    return Blocks(items, [item.length for item in items], plain(path.name))


def _scan(file: Path, partitions: dict[str, pl.DataType]) -> pl.LazyFrame:
    return pl.scan_parquet(
        file, glob=False, hive_partitioning=bool(partitions), hive_schema=partitions or None
    )


def _without_categories(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Their codes would differ from file to file."""
    return rows.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))
