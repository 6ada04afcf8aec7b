"""The `explore` command, and the charts and reports of every command."""

import json
import os
import shlex
import shutil
import sys
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import morrow
from morrow.cli.options import File, FormatOption, inputs, reads_data
from morrow.cli.terminal import deliver, say

if TYPE_CHECKING:
    from morrow.api.evidence import ShowsEvidence
    from morrow.api.exploring import Exploration
    from morrow.core.arrays import Floats
    from morrow.io import Dataset

Plot = Annotated[Path | None, Option(help="Draw a chart, as a .png or .svg file.")]
ChartName = Annotated[str | None, Option(help="Which chart --plot draws, by name.")]
SeriesId = Annotated[str | None, Option(help="The id that --plot draws. [default: the first]")]
Report = Annotated[Path | None, Option(help="Write a report, as one .html file.")]


@dataclass(frozen=True)
class Pictures:
    """What --plot, --chart, --series and --report ask for."""

    plot: Path | None
    chart: str | None
    series: str | None
    report: Path | None

    def check(self, sources: list[Path], of_models: bool = True) -> None:
        """Refuse before the work what could not be written after it."""
        from morrow.api.presenting import PAGE_SUFFIXES, check_chart
        from morrow.io import check_output

        if self.report:
            check_output(self.report, sources, PAGE_SUFFIXES)
        if self.plot:
            from morrow.report.chart import CHART_SUFFIXES
            from morrow.report.model_charts import MODEL_CHARTS
            from morrow.report.portrait import PORTRAIT_CHARTS

            check_output(self.plot, sources, CHART_SUFFIXES)
            check_chart(self.chart or "line", MODEL_CHARTS if of_models else PORTRAIT_CHARTS)
        elif self.chart or self.series:
            raise morrow.InputError("--chart and --series say what to draw. Add --plot CHART.png.")

    def write(self, result: "ShowsEvidence | Exploration") -> None:
        if self.report:
            result.report(self.report, shlex.join(["morrow", *sys.argv[1:]]))
            say(f"Wrote {self.report}.")
        if self.plot:
            result.plot(self.chart, self.series).save(self.plot)
            say(f"Wrote {self.plot}.")


def show_sketch(dataset: "Dataset", ahead: "Floats") -> None:
    """Draw a lone series on standard error, if that is a terminal that can show it."""
    capable = os.environ.get("TERM") != "dumb" and "utf" in sys.stderr.encoding.lower()
    if len(dataset) == 1 and capable and sys.stderr.isatty():
        from morrow.report.series import Series
        from morrow.report.terminal import sketch

        colour, columns = not os.environ.get("NO_COLOR"), shutil.get_terminal_size().columns
        print(
            "", *sketch(Series(dataset, 0), ahead, columns, colour), "", sep="\n", file=sys.stderr
        )


@reads_data
def explore(
    file: File,
    transform: Annotated[str | None, Option(help="First apply, say, 'log | diff(12)'.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the series.")] = None,
    format: FormatOption = None,
    plot: Plot = None,
    chart: ChartName = None,
    series: SeriesId = None,
    report: Report = None,
    **options: Any,
) -> None:
    """Describe each series: gaps, seasons, stationarity, orders."""
    from morrow.io import check_output, plain

    pictures = Pictures(plot, chart, series, report)
    pictures.check(inputs(file, options), of_models=False)
    if output:
        check_output(output, inputs(file, options))
    result = morrow.explore(file, transform, **options)
    result = replace(result, next_command=_next_command(file, result.models, options))
    say(*result.notes)
    show_sketch(result.dataset, result.dataset.panel.values[:0])
    _print(result, format or ("table" if sys.stdout.isatty() else "csv"))
    if output:
        deliver(result.series, output, format)
    pictures.write(result)
    sys.stdout.flush()
    print(plain(f"Next: {result.next_step}"), file=sys.stderr)  # on one line, to be copied


def _print(result: "Exploration", format: str) -> None:
    from morrow.api.table import Table
    from morrow.io import plain

    alone = len(result.dataset) == 1
    if format == "json":
        print(json.dumps(result.to_dict() if alone else result.to_dicts()))
    elif format == "csv":
        deliver(result.table, None, format)
    elif alone:
        width = min(max(shutil.get_terminal_size().columns, 40), 100)
        for topic, text in result.describe().items():
            indents: dict[str, Any] = {
                "initial_indent": f"{topic:12}",
                "subsequent_indent": " " * 12,
            }
            print(textwrap.fill(plain(text), width, **indents))
    else:
        brief = ("id", "count", "gaps", "outliers", "mean", "verdict", "suggested_transform")
        deliver(Table(result.to_polars().select(brief)), None, format)


def _next_command(file: str, models: list[str], options: dict[str, Any]) -> str:
    from morrow.api.exploring import REGRESSOR_OPTIONS

    words = ["morrow", "backtest", file]
    for name, given in {**options, "model": models}.items():
        if name in REGRESSOR_OPTIONS:
            continue
        for value in given if isinstance(given, list) else [given]:
            if name == "dayfirst":
                words.append("--dayfirst" if value else "--monthfirst")
            else:
                words += [f"--{name}", str(value)]
    return shlex.join(words)
