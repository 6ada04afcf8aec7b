"""What results share so that they can show themselves: charts, reports, the call behind them."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import polars as pl

from morrow.api.table import Table
from morrow.core.errors import InputError
from morrow.core.settings import Settings
from morrow.core.transform import Chain
from morrow.io import Dataset, check_output
from morrow.io.text import quoted

if TYPE_CHECKING:
    from morrow.report.blocks import Page
    from morrow.report.chart import Chart

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Subject = TypeVar("Subject")

PAGE_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True)
class Call:
    """A call of one of morrow's functions. It holds its arguments as text, and so no data."""

    function: str
    arguments: dict[str, str]
    files: tuple[Path, ...] = ()

    def __str__(self) -> str:
        data, *rest = self.arguments
        given = [self.arguments[data], *(f"{name}={self.arguments[name]}" for name in rest)]
        return f"morrow.{self.function}({', '.join(given)})"


def remembers_call(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Note the call on its result, so that a report can say how to reproduce it."""

    @functools.wraps(function)
    def run(*positional: Arguments.args, **named: Arguments.kwargs) -> Result:
        result = function(*positional, **named)
        given = dict(zip(inspect.signature(function).parameters, positional, strict=False)) | named
        given = {"data": given.pop("data"), **given}
        sources = (given.get(name) for name in ("data", "future"))
        files = tuple(Path(one) for one in sources if isinstance(one, str | os.PathLike))
        texts = {name: _literal(name, value) for name, value in given.items()}
        vars(result)["call"] = Call(function.__name__, texts, files)
        return result

    return run


def _literal(name: str, value: Any) -> str:
    if isinstance(value, os.PathLike | Settings | Chain):
        return repr(str(value))
    if name in ("data", "future") and not isinstance(value, str | None):
        return name
    if isinstance(value, list | tuple):
        return f"[{', '.join(_literal(name, one) for one in value)}]"
    return repr(value.tolist() if hasattr(value, "tolist") else value)


class Reporting:
    """A result that can write a report."""

    call: Call | None = None

    def report(self, path: str | Path, command: str | None = None) -> None:
        """Write one HTML file that works offline. `command` replaces the call that it quotes."""
        from morrow.report.page import write_page

        check_output(path, self.call.files if self.call else (), PAGE_SUFFIXES)
        if command is None and self.call:
            command = f"{self.call}.report({str(path)!r})"
        write_page(self._page(command), path)

    def _page(self, command: str | None) -> "Page":
        raise NotImplementedError


def row_of(dataset: Dataset, series: str | None) -> int:
    """Where the series with this id stands; the first, if none is named."""
    row = 0 if series is None else dataset.ids.index_of(str(series))
    if row is None:
        some = ", ".join(dataset.ids.head(3))
        raise InputError(f"There is no series called '{series}'. The ids are like: {some}.")
    return row


def check_chart(name: str, makers: Mapping[str, object]) -> None:
    if name not in makers:
        saving = " To write a file, use plot().save(path)." if "." in str(name) else ""
        raise InputError(f"There is no chart {quoted(name)}. Use {', '.join(makers)}.{saving}")


def one_chart(
    makers: Mapping[str, Callable[[Subject], "Chart | None"]], name: str, subject: Subject
) -> "Chart":
    check_chart(name, makers)
    if (chart := makers[name](subject)) is None:
        possible = ", ".join(all_charts(makers, subject))
        other = " In a backtest, model= picks another model." * (name in ("loss", "repeats"))
        raise InputError(
            f"This result has nothing for the chart {quoted(name)}. Use {possible}.{other}"
        )
    return chart


def all_charts(
    makers: Mapping[str, Callable[[Subject], "Chart | None"]], subject: Subject
) -> dict[str, "Chart"]:
    return {name: chart for name, make in makers.items() if (chart := make(subject))}


def as_table(records: list[dict[str, Any]]) -> Table:
    return Table(pl.DataFrame(records, infer_schema_length=None).fill_nan(None))
