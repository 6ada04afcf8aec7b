"""`forecast`, the main job, and its result."""

import html
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import polars as pl

from morrow.api.evidence import ShowsEvidence
from morrow.api.options import (
    DEFAULT_LEVELS,
    DataOptions,
    Levels,
    checked_horizon,
    checked_levels,
    make_task,
    ready_to_run,
    working_on,
)
from morrow.api.presenting import remembers_call
from morrow.api.summary import TrackRecord, what_was_done
from morrow.api.table import Table
from morrow.core.arrays import Ints
from morrow.core.errors import InputError
from morrow.core.model import Model, Task
from morrow.core.pooling import sample_rows
from morrow.core.threads import using_threads
from morrow.io import Dataset, check_output
from morrow.models.guarded import Guarded
from morrow.run.chunks import Outcome
from morrow.run.cluster import is_dask_frame
from morrow.run.forecasts import Collector, forecast_chunks
from morrow.run.parts import Parts, atomic_folder, check_folder, names_a_folder
from morrow.spec.parse import one_model
from morrow.store import SUFFIX
from morrow.store import save as save_model

if TYPE_CHECKING:
    from morrow.report.blocks import Page
    from morrow.report.evidence import Evidence, Trial

REPORT_SERIES, REPORT_POINTS = 10_000, 2_000_000  # the most that a report tests, to rank them


@remembers_call
def forecast(
    data: Any,
    horizon: int | None = None,
    *,
    model: str | Model = "auto",
    level: Levels = DEFAULT_LEVELS,
    holdout: int = 0,
    output: str | os.PathLike[str] | None = None,
    save: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> "ForecastResult":
    """Forecast every series in `data`: a path, a pandas or Polars frame or series, or an array.

    `output` is a file or a folder for the forecasts, and `save` a .morrow file for the model.
    """
    chosen, levels, inputs = one_model(model), checked_levels(level), [data, options.get("future")]
    if save:
        check_output(save, inputs, [SUFFIX])
    with (
        destination(output, inputs) as folder,
        working_on(data, options, holdout, jobs, cluster) as (dataset, workers),
    ):
        task = make_task(checked_horizon(dataset, horizon), seed, intervals=bool(levels or save))
        guarded = ready_to_run(chosen, dataset.panel)
        collector = Collector(dataset, task.horizon, levels, folder)
        fits = forecast_chunks(dataset, guarded, task, workers, collector, keep_fits=bool(save))
        if save:
            save_model(save, fits)
        else:
            list(fits)
        outcome, parts = collector.outcome(), collector.parts
        result = ForecastResult(dataset, guarded, task, levels, outcome, jobs, parts)
        if cluster is not None and is_dask_frame(data):
            _ = result.track_record  # its sample cannot be fetched once the cluster has gone
    if output and not folder:
        result.write(output)
    return result


def destination(
    output: str | os.PathLike[str] | None, inputs: list[Any]
) -> AbstractContextManager[Parts | None]:
    """Check where a forecast is to go. A folder is filled chunk by chunk, as the work goes on."""
    if output and names_a_folder(output):
        check_folder(output, inputs)
        return atomic_folder(output)
    if output:
        check_output(output, inputs)
    return nullcontext()


class ForecastResult(Table, ShowsEvidence):
    """Forecasts with their bounds, one row per series and step."""

    main_chart = "forecast"

    def __init__(
        self,
        dataset: Dataset,
        model: Guarded,
        task: Task,
        levels: tuple[float, ...],
        outcome: Outcome,
        jobs: int | None = None,
        parts: Parts | None = None,  # the table, where it is too large for `outcome` to hold
        trained: Ints | None = None,  # the points of each series that came before any update
    ) -> None:
        self._trained = dataset.panel.lengths if trained is None else trained
        self.dataset, self.model, self.task = dataset, model, task
        self.levels, self.outcome, self._jobs, self.parts = levels, outcome, jobs, parts

    def to_polars(self) -> pl.DataFrame:
        if self.parts:
            return self.parts.scan().collect()
        return self.outcome.table(self.dataset, self.levels)

    def frames(self) -> Iterator[pl.DataFrame]:
        return self.parts.frames() if self.parts else super().frames()

    def write(self, path: str | os.PathLike[str]) -> None:
        if self.parts:
            self.parts.write(path)
        else:
            super().write(path)

    def __len__(self) -> int:
        return len(self.outcome.point) * len(self._places)

    @property
    def _places(self) -> Ints:
        steps = self.outcome.point.shape[1]
        return self.dataset.layout.grid.lived(int(self.dataset.ends[0]), steps)[0]

    @cached_property
    def track_record(self) -> TrackRecord | None:
        """A short backtest against the naive forecasts; None where the data is too short."""
        with using_threads(self._jobs):
            return TrackRecord.measure(self.model, self.dataset.panel, self.task, self.levels)

    @property
    def notes(self) -> list[str]:
        """What was found, repaired and used."""
        found = [f"Found {self.dataset.describe()}.", *self.dataset.notes]
        return found + what_was_done(self.dataset, self.model, self.outcome)

    def summary(self) -> str:
        """The notes, and how the model has done against the naive forecasts."""
        record = self.track_record
        verdict = record.verdict() if record else "There is too little data for a backtest."
        return "\n".join([*self.notes, verdict])

    @cached_property
    def _trial(self) -> "Trial | None":
        from morrow.report.evidence import Trial

        panel, record = self.dataset.panel, self.track_record
        if record and len(record.rows) < len(panel):
            rows = sample_rows(panel, REPORT_SERIES, REPORT_POINTS)
            with using_threads(self._jobs):
                record = TrackRecord.measure(self.model, panel, self.task, self.levels, rows)
        return Trial.of(record.backtest, record.spec, record.rows) if record else None

    def _evidence(self, model: str | None) -> "Evidence":
        from morrow.report.evidence import Evidence, Outlook

        if model not in (None, str(self.model)):
            raise InputError(f"This forecast has only one model, {self.model}. Leave model out.")
        rows = self.parts.scan() if self.parts else self.to_polars().lazy()
        outlook = Outlook(rows, self.outcome.point.shape[1], self.levels, self._places)
        training = (0 * self._trained, self._trained)
        return Evidence(self.dataset, self.model, self.task, training, lambda: self._trial, outlook)

    def _page(self, command: str | None) -> "Page":
        from morrow.report.model_pages import forecast_page

        return forecast_page(self._evidence(None), self.notes, command)

    def __repr__(self) -> str:
        return "\n".join([*self.notes, super().__repr__()])

    def _repr_html_(self) -> str:
        notes = "<br>".join(map(html.escape, self.notes))
        return f"<p>{notes}</p>{super()._repr_html_()}"
