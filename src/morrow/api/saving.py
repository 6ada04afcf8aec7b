"""`load`, and the routine on a saved model's file: `update` and `predict`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from morrow.api.fitting import Fitted, prepare_update
from morrow.api.forecasting import ForecastResult, destination
from morrow.api.options import (
    DEFAULT_LEVELS,
    DataOptions,
    Levels,
    checked_horizon,
    checked_levels,
)
from morrow.core.arrays import Ints
from morrow.core.errors import InputError
from morrow.core.pooling import CHUNK_POINTS
from morrow.core.progress import progress
from morrow.core.threads import in_parallel, using_threads
from morrow.run.cluster import workers_for
from morrow.run.forecasts import Collector, Order, Report
from morrow.store import SavedModel, Snapshot, locked, open_saved, save

Pathlike = str | os.PathLike[str]
_NOT_THE_FILES_FAULT = (InputError, OSError, MemoryError)


def load(path: Pathlike) -> Fitted:
    """Read a saved model. The file is checked, and nothing in it is ever run."""
    with open_saved(path) as saved:
        return Fitted.of(saved.whole())


def predict(
    path: Pathlike,
    horizon: int | None = None,
    *,
    level: Levels = DEFAULT_LEVELS,
    future: Any = None,
    output: Pathlike | None = None,
    jobs: int | None = None,
) -> ForecastResult:
    """As `load(path).predict(...)`, but holding only a block of the series at a time."""
    levels = checked_levels(level)
    with using_threads(jobs), destination(output, [path, future]) as folder:
        saved = open_saved(path)  # stays open for the result, which may fetch series from it
        outline = saved.outline()
        if horizon is None and outline.layout.exog:
            reaches = (_with_future(block, future).dataset.future_steps for block in saved.blocks())
            horizon = max(reach or 0 for reach in reaches) or None
        horizon = checked_horizon(outline, saved.task.horizon if horizon is None else horizon)
        collector, row = Collector(outline, horizon, levels, folder), 0
        trained = np.empty(len(outline), dtype=np.int64)
        for block in _watched(saved, "Forecasting"):
            block = _with_future(block, future)
            chunks = list(block.dataset.panel.chunks(CHUNK_POINTS))
            with saved.blamed(*_NOT_THE_FILES_FAULT):
                reports = in_parallel(partial(_report, collector.order, block, row), chunks)
            for report in reports:
                collector.add(report)
            trained[row : row + len(block.dataset)] = block.trained
            row += len(block.dataset)
    dataset = block.dataset if saved.manifest.blocks == 1 else outline
    outcome, parts = collector.outcome(), collector.parts
    result = ForecastResult(dataset, saved.model, saved.task, levels, outcome, jobs, parts, trained)
    if output and not folder:
        result.write(output)
    return result


def update(
    path: Pathlike,
    data: Any,
    *,
    refit: bool = False,
    holdout: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    seed: int | None = None,
    **options: Unpack[DataOptions],
) -> list[str]:
    """Update a saved model in place, and say what happened. Other updates wait their turn."""
    with (
        using_threads(jobs),
        workers_for(cluster, None) as workers,
        locked(path),
        open_saved(path) as saved,
    ):
        if seed not in (None, saved.task.seed):
            raise InputError(f"The model keeps its seed, {saved.task.seed}. Leave out --seed.")
        plan = prepare_update(saved.outline(), data, refit, options, holdout)

        def parts() -> Iterator[Snapshot]:
            yield from plan.apply(map(saved.tried, _watched(saved, "Updating")), workers)
            saved.close()  # some systems cannot replace an open file
            if not plan.differs:
                raise _NothingNew

        with saved.blamed(*_NOT_THE_FILES_FAULT), suppress(_NothingNew):
            save(path, parts())
    return plan.notes()


class _NothingNew(Exception):
    """Drops the draft, so that the file is not touched."""


def _report(order: Order, block: Snapshot, first_row: int, rows: Ints) -> Report:
    return order.fill(block.take(rows), first_row + int(rows[0]))


def _with_future(block: Snapshot, future: Any) -> Snapshot:
    return block if future is None else replace(block, dataset=block.dataset.with_future(future))


def _watched(saved: SavedModel, label: str) -> Iterator[Snapshot]:
    if saved.manifest.blocks == 1:
        yield saved.block(0)
        return
    with progress(label, saved.manifest.blocks) as advance:
        for block in saved.blocks():
            yield block
            advance()
