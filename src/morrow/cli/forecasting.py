"""The `forecast`, `backtest` and `models` commands."""

import shutil
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import morrow
from morrow.cli.exploring import ChartName, Pictures, Plot, Report, SeriesId, show_sketch
from morrow.cli.options import (
    TABLE_SUFFIXES,
    File,
    FormatOption,
    Horizon,
    Level,
    Output,
    Spec,
    inputs,
    reads_data,
)
from morrow.cli.terminal import deliver, say, wrapped


@reads_data
def forecast(
    file: File,
    horizon: Horizon = None,
    model: Spec = "auto",
    level: Level = None,
    output: Output = None,
    format: FormatOption = None,
    save: Annotated[Path | None, Option(help="Also save the model, as a .morrow file.")] = None,
    plot: Plot = None,
    chart: ChartName = None,
    series: SeriesId = None,
    report: Report = None,
    **options: Any,
) -> None:
    """Forecast every series in a file."""
    pictures = Pictures(plot, chart, series, report)
    pictures.check(inputs(file, options))
    if level:
        options["level"] = level
    result = morrow.forecast(file, horizon, model=model, output=output, save=save, **options)
    say(*result.summary().splitlines(), *(f"Wrote {path}." for path in (save, output) if path))
    show_sketch(result.dataset, result.outcome.point[0])
    if not output:
        deliver(result, None, format)
    pictures.write(result)


@reads_data
def backtest(
    file: File,
    model: Annotated[list[str] | None, Option("--model", "-m", help="A spec, repeatable.")] = None,
    horizon: Horizon = None,
    initial: Annotated[str | None, Option(help="First training set: points, or 80%.")] = None,
    step: Annotated[int | None, Option(help="The distance between origins.")] = None,
    window: Annotated[int | None, Option(help="Slide a training set of this size.")] = None,
    refit: Annotated[int, Option(help="Estimate at every Nth origin; 0 fits once.")] = 1,
    metric: Annotated[str, Option(help="Rank by rmse, mse, mae, mape, smape, mase, r2.")] = "mase",
    repeats: Annotated[int, Option(help="Seeds to try for each network.")] = 1,
    level: Level = None,
    forecasts: Annotated[Path | None, Option(help="Write every forecast to this file.")] = None,
    output: Output = None,
    format: FormatOption = None,
    plot: Plot = None,
    chart: ChartName = None,
    series: SeriesId = None,
    report: Report = None,
    **options: Any,
) -> None:
    """Compare models by walk-forward validation."""
    from morrow.io import check_output

    for path in filter(None, (output, forecasts)):
        check_output(path, inputs(file, options), TABLE_SUFFIXES)
    pictures = Pictures(plot, chart, series, report)
    pictures.check(inputs(file, options))
    if level:
        options["level"] = level
    options.update(initial=initial, step=step, window=window, refit=refit, repeats=repeats)
    options.update(forecasts=forecasts)
    result = morrow.backtest(file, model or "auto", horizon=horizon, metric=metric, **options)
    say(*result.notes)
    if forecasts:
        say(f"Wrote {forecasts}.")
    deliver(result.scores, output, format)
    pictures.write(result)


def models(format: FormatOption = None) -> None:
    """List every model and transform, with its settings."""
    catalogue, room = morrow.list_models(), shutil.get_terminal_size().columns
    if format or not sys.stdout.isatty():
        deliver(catalogue, None, format)
        return
    for name, kind, settings, about, example in catalogue.to_polars().iter_rows():
        call = f"{name}({settings})" if settings else name
        print(wrapped(call + " | MODEL" * (kind == "transform"), room))
        print(wrapped(about, room, "    "))
        if example != name:
            print(wrapped(f"Example: {example}", room, "    "))
