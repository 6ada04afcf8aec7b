"""Everything that a saved model holds, for all its series or for a run of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Ints
from morrow.core.fit import Fit
from morrow.core.model import Task
from morrow.io import Dataset
from morrow.io.outline import join_datasets
from morrow.models.guarded import Guarded


@dataclass(frozen=True, eq=False)
class Snapshot:
    dataset: Dataset  # every point seen so far
    model: Guarded
    task: Task
    learned: Fit  # with its state after the last point
    initial: Fit  # with its state before the first, to replay a series whose gap gets filled
    trained: Ints  # how many leading points of each series the parameters come from

    @staticmethod
    def fitted(dataset: Dataset, model: Guarded, task: Task) -> "Snapshot":
        initial = model.learn(dataset.panel, task)
        learned = model.advance(initial, dataset.panel)[0]
        return Snapshot(dataset, model, task, learned, initial, dataset.panel.lengths)

    def take(self, rows: Ints) -> "Snapshot":
        learned, initial = self.learned.take(rows), self.initial.take(rows)
        dataset = self.dataset.take(rows)
        return Snapshot(dataset, self.model, self.task, learned, initial, self.trained[rows])

    @staticmethod
    def join(parts: Sequence["Snapshot"]) -> "Snapshot":
        return replace(
            parts[0],
            dataset=join_datasets([part.dataset for part in parts]),
            learned=Fit.join([part.learned for part in parts]),
            initial=Fit.join([part.initial for part in parts]),
            trained=np.concatenate([part.trained for part in parts]),
        )


def nodes(fit: Fit, place: str = "") -> Iterator[tuple[str, Fit]]:
    """Each fit in the tree with its place: "" for the root, "0/1/" for its first part's second."""
    yield place, fit
    for index, part in enumerate(fit.parts):
        yield from nodes(part, f"{place}{index}/")
