"""Checking the options that several functions share."""

import numbers
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypedDict

from morrow.combine.calibrate import with_sound_intervals
from morrow.core.errors import InputError
from morrow.core.model import Model, Task
from morrow.core.panel import Panel
from morrow.core.threads import using_threads
from morrow.io import Dataset, Reading, read
from morrow.io.outline import Outline
from morrow.models.guarded import Guarded
from morrow.run.cluster import workers_for
from morrow.run.workers import Workers

Columns = str | Sequence[str] | None
Levels = float | Sequence[float]

DEFAULT_LEVELS = (80, 95)
LONGEST_HORIZON = 100_000
MOST_FORECAST_POINTS = 200_000_000


class DataOptions(TypedDict, total=False):
    """How to read the data. Whatever is left out is inferred."""

    time: Columns
    target: Columns
    id: Columns
    exog: Columns
    past: Columns
    holidays: str | None
    freq: str | None
    period: int | Sequence[int] | None
    sheet: str | None
    aggregate: str | None
    future: Any
    dayfirst: bool | None
    decimal: str | None


def read_data(data: Any, options: DataOptions, holdout: int = 0) -> Dataset:
    """Read the data, without its last `holdout` points."""
    return lock_away(read(data, Reading.of(**options)), holdout)


@contextmanager
def working_on(
    data: Any, options: DataOptions, holdout: int, jobs: int | None, cluster: Any
) -> Iterator[tuple[Dataset, Workers]]:
    """The data without its holdout, and the workers that take it chunk by chunk."""
    reading = Reading.of(**options)
    with using_threads(jobs), workers_for(cluster, data) as workers:
        yield lock_away(workers.read(data, reading), holdout), workers


def lock_away(dataset: Dataset, holdout: int) -> Dataset:
    whole_number("holdout", holdout, least=0)
    longest = int(dataset.panel.lengths.max())
    if holdout >= longest:
        raise InputError(f"--holdout {holdout} leaves none of the {longest} points. Lower it.")
    return dataset.drop_last(holdout) if holdout else dataset


def whole_number(option: str, value: Any, least: int = 1, most: int = 2**62) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"--{option} must be a whole number, {least} or more, not {value!r}.")
    if int(value) > most:
        raise InputError(f"--{option} may be at most {most:,}, not {int(value):,}.")


def checked_levels(level: Levels) -> tuple[float, ...]:
    levels = [level] if isinstance(level, int | float) else list(level)
    for one in levels:
        if not isinstance(one, numbers.Real) or not 1 <= float(one) < 100:
            raise InputError(f"--level is a percentage from 1 to below 100, like 95, not {one!r}.")
    return tuple(sorted({float(one) for one in levels}))


def checked_horizon(dataset: Dataset, horizon: int | None) -> int:
    """The horizon asked for, else as far as the regressors go, else the frequency's usual one."""
    whole_number("horizon", horizon, most=LONGEST_HORIZON)
    horizon = int(horizon or dataset.future_steps or dataset.layout.grid.default_horizon)
    if not isinstance(dataset, Outline):
        check_size(len(dataset.panel) * horizon, "Lower --horizon, or split the file.")
    return horizon


def check_size(points: int, mend: str) -> None:
    if points > MOST_FORECAST_POINTS:
        raise InputError(
            f"That makes {points:,} forecast points; the limit is {MOST_FORECAST_POINTS:,}. {mend}"
        )


def make_task(horizon: int, seed: int, intervals: bool) -> Task:
    whole_number("seed", seed, least=0)
    return Task(horizon, int(seed), intervals, pool=True)


def ready_to_run(model: Model, panel: Panel) -> Guarded:
    """Refuse regressors that the model would ignore, and add calibration and the fallback."""
    for kind, option, columns in (
        ("known", "--exog or --holidays", panel.known),
        ("past", "--past", panel.past),
    ):
        if columns.shape[1] and (refusing := model.refusing(kind)):
            able = "auto, arima or linear" if kind == "known" else "auto, linear or lstm"
            raise InputError(f"{refusing} cannot use {option}. Drop the option, or use {able}.")
    return Guarded(with_sound_intervals(model))
