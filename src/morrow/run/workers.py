"""Where chunks are worked on: this process's threads, or (in cluster.py) a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from morrow.core.arrays import Ints
from morrow.core.progress import progress
from morrow.core.threads import in_parallel, thread_count
from morrow.io import Dataset
from morrow.io.outline import Outline

Result = TypeVar("Result")
# Given a chunk of the data, and the row at which it begins.
Work = Callable[[Dataset, int], Result]
Advance = Callable[[float], None]  # moves the progress bar on by this many series

CHUNKS_PER_THREAD = 4  # held at once: enough that uneven chunks leave few threads idle


class Workers:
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
        for batch in batches(chunks, CHUNKS_PER_THREAD * thread_count()):
            yield from work_on(work, read_batch(dataset, batch), batch, advance)


def _unwatched(amount: float) -> None:
    pass


def batches(chunks: Sequence[Ints], size: int) -> Iterable[Sequence[Ints]]:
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

    return in_parallel(one, batch)
