"""What a page is made of, besides charts. `page.html` has a macro for each kind."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from markupsafe import Markup

from morrow.io.output import cells_of
from morrow.report.chart import Chart


@dataclass(frozen=True)
class Prose:
    lines: Sequence[str]
    style: str = "note"  # or "verdict", "list", "code"
    title: str = ""


@dataclass(frozen=True)
class Column:
    name: str
    texts: Sequence[str]
    values: Sequence[float | None] | None = None  # to sort by; None for a column of text

    @classmethod
    def of(cls, name: str, values: np.ndarray | pl.Series) -> "Column":
        column = pl.Series(values)
        if not column.dtype.is_numeric():
            return cls(name, cells_of(column))
        column = column.fill_nan(None) if column.dtype.is_float() else column
        whole = ["" if one is None else f"{one:,}" for one in column]
        return cls(name, cells_of(column) if column.dtype.is_float() else whole, column.to_list())

    @classmethod
    def shares(cls, name: str, values: np.ndarray | pl.Series, style: str = ".0%") -> "Column":
        known = pl.Series(values).cast(pl.Float64).fill_nan(None).to_list()
        return cls(name, ["" if one is None else format(one, style) for one in known], known)


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[Column]
    caption: str = ""
    wide: bool = True
    sortable: bool = False
    picks: bool = False  # whether row n opens the picker's nth series
    marked: int | None = None  # the row to stress


@dataclass(frozen=True)
class Download:
    label: str
    name: str
    csv: str


@dataclass(frozen=True)
class Picker:
    labels: Sequence[str]
    panels: Sequence[Markup]
    first: int = 0


Block = Chart | Prose | Sheet | Download | Picker


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block | None]  # None stands for a chart that this data cannot give
    lead: str = ""


@dataclass(frozen=True)
class Page:
    kind: str
    title: str
    subtitle: str
    sections: Sequence[Section]
