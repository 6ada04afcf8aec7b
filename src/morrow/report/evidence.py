"""What is known of how a model behaves. Each part is worked out only when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from morrow.analysis.diagnostics import InSample, OutOfSample
from morrow.core.arrays import Floats, Ints
from morrow.core.model import Model, Task
from morrow.evaluate.leaderboard import Backtest
from morrow.io import Dataset
from morrow.report.series import Series

BASELINE_NAMES = {"naive": "repeating the last value", "snaive": "repeating the last season"}


@dataclass(frozen=True, eq=False)
class Outlook:
    """The forecast past the end of every series."""

    rows: pl.LazyFrame  # the forecast's table, which may be on disk
    steps: int
    levels: tuple[float, ...]
    places: Ints  # the step of each of a series' rows; they differ where the clocks change

    def table(self, row: int) -> pl.DataFrame:
        return self.rows.slice(row * len(self.places), len(self.places)).collect()


@dataclass(frozen=True, eq=False)
class Trial:
    """A backtest, seen from one of its models."""

    backtest: Backtest
    spec: str
    rows: Ints  # the dataset's rows that were tested
    metric: str
    ranking: list[dict[str, Any]]

    @classmethod
    def of(cls, backtest: Backtest, spec: str, rows: Ints) -> "Trial":
        metric = size_metric(backtest, spec)
        return cls(backtest, spec, rows, metric, backtest.ranking(metric))

    @property
    def size_metric(self) -> str:
        return size_metric(self.backtest, self.spec)

    @cached_property
    def baselines(self) -> list[str]:
        """The naive forecasts that differ from the model and from each other."""
        naive, seasonal = (self.backtest.walks[spec][0].point for spec in BASELINE_NAMES)
        distinct = ["naive"] if np.array_equal(naive, seasonal, equal_nan=True) else BASELINE_NAMES
        return [spec for spec in distinct if spec != self.spec]


def size_metric(backtest: Backtest, spec: str) -> str:
    """Errors in the data's own units say most, but series of different sizes need scaling."""
    many = len(backtest.truth.actual) > 1
    return "mase" if many and backtest.scores(spec)["mase"] >= 0 else "mae"


@dataclass(frozen=True, eq=False)
class Evidence:
    dataset: Dataset
    model: Model
    task: Task
    training: tuple[Ints, Ints]  # where each series' training set starts and stops
    testing: Callable[[], Trial | None]
    outlook: Outlook | None = None

    @cached_property
    def trial(self) -> Trial | None:
        return self.testing()

    def case(self, row: int) -> "Case":
        return Case(self, Series(self.dataset, row))


@dataclass(frozen=True, eq=False)
class Case:
    """The evidence on one series."""

    evidence: Evidence
    series: Series

    @cached_property
    def in_sample(self) -> InSample:
        evidence, row = self.evidence, self.series.row
        return InSample.of(
            evidence.model, evidence.dataset.panel, evidence.training, evidence.task, row
        )

    @property
    def fitted(self) -> Floats:
        """For each point of the series; NaN outside the training set."""
        before, own = self.evidence.training[0][self.series.row], self.in_sample.fitted
        return np.pad(own, (before, len(self.series) - before - len(own)), constant_values=np.nan)

    @cached_property
    def out_of_sample(self) -> OutOfSample | None:
        trial = self.evidence.trial
        if trial is None or self.series.row not in trial.rows:
            return None
        tested = OutOfSample(
            trial.backtest, trial.spec, int(np.argmax(trial.rows == self.series.row))
        )
        return None if np.isnan(tested.errors).all() else tested

    @property
    def period(self) -> int:
        return next(iter(self.series.periods), 1)

    def diagnostics(self) -> list[dict[str, Any]]:
        tested = [self.out_of_sample.diagnostics(self.period)] if self.out_of_sample else []
        return [self.in_sample.diagnostics(self.period), *tested]
