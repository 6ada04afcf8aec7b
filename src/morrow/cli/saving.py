"""The `fit`, `predict`, `update` and `show` commands."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import morrow
from morrow.cli.options import (
    File,
    Format,
    FormatOption,
    Horizon,
    Level,
    Output,
    reads_data,
)
from morrow.cli.terminal import deliver, say

Saved = Annotated[Path, Argument(metavar="MODEL", help="A .morrow file.")]
# These commands print no table, but a script may give every command the same options.
NoTable = Annotated[Format | None, Option(hidden=True)]
Future = Annotated[Path | None, Option(help="A file of the regressors' future values.")]
Jobs = Annotated[int | None, Option(help="Threads. [default: all cores]")]


@reads_data
def fit(
    file: File,
    output: Annotated[Path, Option("--output", "-o", help="The .morrow file to write.")],
    model: Annotated[str | None, Option("--model", "-m", help="A spec. [default: auto]")] = None,
    horizon: Horizon = None,
    start: Annotated[
        Path | None, Option("--from", help="A .morrow file whose trained network is reused.")
    ] = None,
    tune: Annotated[bool, Option("--tune", help="Train that network further on FILE.")] = False,
    format: NoTable = None,
    **options: Any,
) -> None:
    """Fit a model to every series in a file, and save it."""
    options.update(start=start, tune=tune)
    say(*morrow.fit_to_file(file, output, model or "auto", horizon=horizon, **options))
    say(f"Wrote {output}.")


def predict(
    model: Saved,
    horizon: Horizon = None,
    future: Future = None,
    level: Level = None,
    output: Output = None,
    format: FormatOption = None,
    jobs: Jobs = None,
) -> None:
    """Forecast from a saved model."""
    levels: dict[str, Any] = {"level": level} if level else {}
    result = morrow.predict(model, horizon, future=future, output=output, jobs=jobs, **levels)
    say(*result.notes)
    if output:
        say(f"Wrote {output}.")
    else:
        deliver(result, None, format)


@reads_data
def update(
    model: Saved,
    file: File,
    refit: Annotated[
        bool, Option("--refit", help="Estimate again, and accept changed history.")
    ] = False,
    format: NoTable = None,
    **options: Any,
) -> None:
    """Take new rows, or the whole file again, into a saved model.

    The rows are read as the first file was, so the options that describe data are rarely needed.
    """
    say(*morrow.update(model, file, refit=refit, **options))


def show(
    model: Saved,
    series: Annotated[list[str] | None, Option(help="An id to show, repeatable.")] = None,
    format: FormatOption = None,
) -> None:
    """Show a saved model: its data, coefficients and fit."""
    from morrow.api.showing import inspect_saved
    from morrow.io import plain

    inspection = inspect_saved(model, series or [])
    if format in (None, "table"):
        print(*map(plain, inspection.lines()), sep="\n")
    else:
        deliver(inspection.table(), None, format)
