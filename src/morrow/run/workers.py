"""Where chunks are worked on: this process's threads, or (in cluster.py) a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from morrow.core.arrays import Ints
from morrow.core.progress import progress
from morrow.core.threads import in_parallel, thread_count
from morrow.io import Dataset, Reading, read
from morrow.io.blocks import Blocks, Errand, parquet_blocks, run_here
from morrow.io.outline import Outline
from morrow.io.shelf import shelve

Result = TypeVar("Result")
# Given a chunk of the data, and the row at which it begins.
Work = Callable[[Dataset, int], Result]
Advance = Callable[[float], None]  # moves the progress bar on by this many series

CHUNKS_PER_THREAD = 4  # held at once: enough that uneven chunks leave few threads idle


class Workers:
    def read(self, data: Any, reading: Reading) -> Dataset:
        """A large table in Parquet stays where it is, and only its outline is held."""
        blocks = self.blocks_of(data)
        # Files can still be read once a cluster has gone.
        fetch_with = run_here if isinstance(data, str | os.PathLike) else self.run
        outline = shelve(blocks, reading, self.run, fetch_with) if blocks else None
        return read(data, reading) if outline is None else outline

    def blocks_of(self, data: Any) -> Blocks | None:
        return parquet_blocks(data)

    def run(self, errands: Iterable[Errand]) -> Iterator[Any]:
        return run_here(errands)

    def over(
        self, work: Work[Result], dataset: Dataset, chunks: Sequence[Ints], label: str
    ) -> Iterator[Result]:
        """Work through runs of rows, giving the results in order and holding only a few."""
        if len(chunks) == 1:  # leaves the progress bar to the model, which knows its own steps
            yield from self._results(work, dataset, chunks, _unwatched)
            return
        with progress(label, len(dataset)) as advance:
            yield from self._results(work, dataset, chunks, advance)

    def _results(
        self, work: Work[Result], dataset: Dataset, chunks: Sequence[Ints], advance: Advance
    ) -> Iterator[Result]:
        for batch in batches(dataset, chunks, CHUNKS_PER_THREAD * thread_count()):
            yield from work_on(work, read_batch(dataset, batch), batch, advance)


def _unwatched(amount: float) -> None:
    pass


def batches(dataset: Dataset, chunks: Sequence[Ints], size: int) -> Iterable[Sequence[Ints]]:
    """Runs of at least `size` chunks, each to be read at once."""
    if isinstance(dataset, Outline):
        size *= max(dataset.least_read * len(chunks) // (len(dataset.panel.values) * size + 1), 1)
    return (chunks[at : at + size] for at in range(0, len(chunks), size))


def read_batch(dataset: Dataset, batch: Sequence[Ints]) -> Dataset:
    rows = np.concatenate(batch)
    in_hand = len(rows) == len(dataset) and not isinstance(dataset, Outline)
    return dataset if in_hand else dataset.take(rows)


def work_on(
    work: Work[Result],
    piece: Dataset,
    batch: Sequence[Ints],
    advance: Advance = _unwatched,
) -> list[Result]:
    """`piece` holds just the rows of the batch's chunks."""

    def one(rows: Ints) -> Result:
        result = work(piece.take(rows - batch[0][0]) if len(batch) > 1 else piece, int(rows[0]))
        advance(len(rows))
        return result

    if len(batch) < thread_count():  # the model's own loops then keep more threads busy
        return [in_parallel(one, [rows])[0] for rows in batch]
    return in_parallel(one, batch)
