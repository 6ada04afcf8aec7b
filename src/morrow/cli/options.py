"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


TABLE_SUFFIXES = (".csv", ".parquet", ".xlsx", ".json")

File = Annotated[str, Argument(metavar="FILE", help="CSV, Excel, Parquet or JSON; - for stdin.")]
Horizon = Annotated[int | None, Option("--horizon", "-h", help="Steps ahead.")]
Spec = Annotated[str, Option("--model", "-m", help="A spec, such as 'log | ets'.")]
Level = Annotated[list[float] | None, Option(help="Interval level, repeatable. [default: 80, 95]")]
Output = Annotated[Path | None, Option("--output", "-o", help=".csv, .parquet, .xlsx or .json")]
FormatOption = Annotated[Format | None, Option(help="[default: table on a terminal, else csv]")]


def _column(help: str) -> Any:
    return Option(help=help, metavar="COL")


def _data_options(
    time: Annotated[list[str] | None, _column("The time column.")] = None,
    target: Annotated[list[str] | None, _column("A column to forecast, repeatable.")] = None,
    id: Annotated[list[str] | None, _column("A column naming the series, repeatable.")] = None,
    exog: Annotated[list[str] | None, _column("A regressor known in advance.")] = None,
    past: Annotated[list[str] | None, _column("A regressor that is only observed.")] = None,
    future: Annotated[Path | None, Option(help="A file of --exog's future values.")] = None,
    holidays: Annotated[str | None, Option(help="A country code, for its holidays.")] = None,
    freq: Annotated[str | None, Option(help="The frequency, such as monthly.")] = None,
    period: Annotated[list[int] | None, Option(help="A season length, repeatable.")] = None,
    sheet: Annotated[str | None, Option(help="The worksheet.")] = None,
    aggregate: Annotated[str | None, Option(help="Merge a period's rows: sum, mean, last.")] = None,
    dayfirst: Annotated[
        bool | None,
        Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.", show_default=False),
    ] = None,
    decimal: Annotated[str | None, Option(help='The decimal mark, "." or ",".')] = None,
    holdout: Annotated[int | None, Option(help="Lock away this many last points.")] = None,
    jobs: Annotated[int | None, Option(help="Threads. [default: all cores]")] = None,
    cluster: Annotated[str | None, Option(help="A Dask scheduler's address, or local.")] = None,
    seed: Annotated[int | None, Option(help="The random seed. [default: 0]")] = None,
) -> None:
    """Only the signature is used."""


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of every command that reads data. Those given arrive as `**options`."""
    shared = inspect.signature(_data_options).parameters
    *own, _ = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(
            **{key: value for key, value in given.items() if key not in shared or value is not None}
        )

    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, **_data_options.__annotations__}
    return run


def inputs(file: str, options: dict[str, Any]) -> list[Path]:
    """The files that no output may overwrite."""
    return [Path(path) for path in (file, options.get("future")) if path not in (None, "-")]
