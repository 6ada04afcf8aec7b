"""Splitting a panel into chunks, with whatever is learned across series learned only once."""

from dataclasses import replace

import numpy as np

from morrow.core.arrays import Ints
from morrow.core.fit import Fit
from morrow.core.model import Model, Task
from morrow.core.panel import Panel

CHUNK_POINTS = 200_000
POOL_SERIES = 5_000
POOL_POINTS = 2_000_000


def sample_rows(panel: Panel, series: int, points: int) -> Ints:
    """A bounded sample that depends on the ids, not on row order. Entities stay whole."""
    by_entity = np.arange(len(panel)).reshape(-1, panel.targets)
    shuffled = by_entity[np.argsort(panel.keys[by_entity[:, 0]], kind="stable")]
    within = np.cumsum(panel.lengths[shuffled].sum(axis=1)) <= points
    count = max(1, min(int(within.sum()), series // panel.targets))
    return np.sort(shuffled[:count].ravel())


def plan_chunks(model: Model, panel: Panel, task: Task) -> tuple[Task, list[Ints]]:
    """The rows to fit together, and the task to fit them with."""
    chunks = list(panel.chunks(CHUNK_POINTS))
    if not model.pools(panel):
        return task, chunks
    task = replace(task, pool=True)
    if task.start is not None and not task.tune:
        return task, chunks
    sample = sample_rows(panel, POOL_SERIES, POOL_POINTS)
    if len(sample) == len(panel):
        return task, [sample]
    return replace(task, start=learn_shared(model, panel, task), tune=False), chunks


def learn_shared(model: Model, panel: Panel, task: Task) -> Fit:
    """What the model learns across series, from a bounded sample of them."""
    sample = panel.take(sample_rows(panel, POOL_SERIES, POOL_POINTS))
    with np.errstate(all="ignore"):
        return model.learn(sample, task).shared_only()
