"""A chart: defined once, then drawn in a report, a notebook, or a PNG or SVG file."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Floats, Ints
from morrow.io import atomic_path, check_output
from morrow.report.theme import THEME

Spec = dict[str, Any]

CHART_SUFFIXES = (".png", ".svg")
MOST_POINTS = 2_000  # along one line; a screen has no room for more
WIDE, NARROW = 760, 480  # pixels, outside a report


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """`data` holds every value behind the chart, also those that are not drawn."""

    title: str
    caption: str
    data: pl.DataFrame
    view: Spec  # Vega-Lite, without data, width or theme
    wide: bool = True
    lines: tuple[str, ...] = ()  # the columns whose peaks must survive thinning
    last: int | None = None  # draw only this many final rows

    def drawing(self, points: int = MOST_POINTS) -> Spec:
        """The view with its data, as CSV text: a third the size of JSON records."""
        frame = self.data.tail(self.last or len(self.data))
        if self.lines:
            columns = [frame[name].cast(pl.Float64).to_numpy() for name in self.lines]
            frame = frame[thinned(columns, points)]
        frame = pl.DataFrame({field_of(column.name): _drawable(column) for column in frame})
        numbers = {column.name: "number" for column in frame if column.dtype != pl.String}
        data = {"values": frame.write_csv(), "format": {"type": "csv", "parse": numbers}}
        return {**self.view, "data": data}

    @property
    def spec(self) -> Spec:
        """The whole Vega-Lite specification, which `altair.Chart.from_dict` also takes."""
        spec, width = self.drawing(), WIDE if self.wide else NARROW
        if "vconcat" in spec:
            spec["vconcat"] = [{**panel, "width": width} for panel in spec["vconcat"]]
        else:
            spec["width"] = width
        title = {"text": self.title, "subtitle": textwrap.wrap(self.caption, width // 6) or ""}
        schema = "https://vega.github.io/schema/vega-lite/v6.json"
        return {"$schema": schema, **spec, "title": title, "padding": 16, "config": THEME}

    def to_svg(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.spec, allowed_base_urls=[])

    def to_png(self) -> bytes:
        import vl_convert

        return vl_convert.vegalite_to_png(self.spec, scale=2, allowed_base_urls=[])

    def save(self, path: str | Path) -> None:
        """Write a .png or .svg file."""
        check_output(path, suffixes=CHART_SUFFIXES)
        picture = self.to_png() if Path(path).suffix.lower() == ".png" else self.to_svg().encode()
        with atomic_path(path) as draft:
            draft.write_bytes(picture)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"Chart({self.title!r})"


def field_of(column: str) -> str:
    """Vega would read the dot in a name like lo_99.5 as a path into the row."""
    return column.replace(".", "_")


def thinned(lines: list[Floats], points: int) -> Ints:
    """At most about `points` rows: both ends, and each line's high and low in every stretch."""
    length = len(lines[0])
    if length <= points:
        return np.arange(length)
    size = -(-length // max(points // (2 * len(lines)), 1))
    starts, kept = np.arange(0, length, size), [np.array([0, length - 1])]
    for line in lines:
        stretches = np.pad(line, (0, -length % size), constant_values=np.nan).reshape(-1, size)
        # A stretch of nothing but gaps keeps its first row, so the line still breaks there.
        for sign in (1, -1):
            kept.append(starts + np.nan_to_num(sign * stretches, nan=-np.inf).argmax(axis=1))
    return np.unique(np.concatenate(kept))


def _drawable(column: pl.Series) -> pl.Series:
    """Times become milliseconds on the file's own clock, whatever the reader's time zone."""
    if column.dtype.is_temporal():
        clock = column if column.dtype == pl.Date else column.dt.replace_time_zone(None)
        return clock.cast(pl.Datetime("us")).to_physical() / 1000
    if not column.dtype.is_float():
        return column
    values = column.to_numpy()
    finite = values[np.isfinite(values)]
    spread = float(np.ptp(finite)) if len(finite) else 0.0
    if 1e-100 < spread < 1e100:
        values = values.round(6 - int(np.log10(spread)))
    return pl.Series(column.name, np.where(np.isfinite(values), values, np.nan), nan_to_null=True)
