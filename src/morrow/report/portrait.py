"""The charts of one series, before any model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from morrow.analysis.classical import classical
from morrow.analysis.correlation import Correlogram
from morrow.analysis.survey import Findings, transformed
from morrow.core.arrays import Floats
from morrow.core.decompose import Components, stl
from morrow.report import shapes
from morrow.report.chart import Chart
from morrow.report.cycles import Cycle
from morrow.report.marks import (
    along,
    amount,
    clock,
    crosshair,
    digits,
    layered,
    mark,
    palette,
    timeline,
    tip,
    when,
    with_tip,
)
from morrow.report.series import Series
from morrow.report.theme import BLUE, GREY, INK, VERMILION
from morrow.report.wording import capitalised, span, unit

MOST_LINES, MOST_BOXES, LONGEST_LINE = 12, 60, 400


def line(series: Series, outliers: np.ndarray | None = None) -> Chart | None:
    if np.isnan(series.values).all():
        return None
    frame, x = series.frame(value=series.values), timeline(series)
    width = 1.6 if len(series) < 500 else 0.9
    layers = [
        mark("line", {"color": INK, "strokeWidth": width}, x=x, y=amount("value", series.quantity))
    ]
    caption, lines = "", ["value"]
    if outliers is not None and len(outliers):
        wild = np.full(len(series), np.nan)
        wild[outliers] = series.values[outliers]
        frame, caption = frame.with_columns(outlier=wild), "Rings mark the outliers."
        ring = {"color": VERMILION, "size": 60, "invalid": "filter", "opacity": 1}
        layers.append(mark("point", ring, x=x, y=amount("outlier", series.quantity)))
        lines.append("outlier")
    hover = crosshair(x, tip(when(series), digits(series.values), {"Value": "value"}))
    view = layered(*layers, hover, height=260, zoom=True)
    return Chart(series.name, caption, frame, view, lines=tuple(lines))


@dataclass(frozen=True, eq=False)
class Portrait:
    series: Series
    findings: Findings

    @cached_property
    def correlogram(self) -> Correlogram | None:
        return Correlogram.of(self.series.values, self.findings.period)

    @cached_property
    def stationary_correlogram(self) -> Correlogram | None:
        values = self.series.values.copy()
        values[self.findings.outliers] = np.nan
        steady = transformed(self.series.panel.with_values(values), self.findings.remedy)
        return Correlogram.of(steady.values, self.findings.period)

    def lines_by_cycle(self) -> Chart | None:
        series = self.series
        if (cycle := Cycle.longest(series, LONGEST_LINE)) is None:
            return None
        frame = cycle.split(series).with_columns(time=series.times(), value=series.values)
        names = frame["cycle"].unique(maintain_order=True).to_list()
        shown = names[-MOST_LINES:]
        frame = frame.filter(pl.col("cycle").is_in(shown)).drop("part")
        part = capitalised(cycle.part)
        ticks = {"year": "%b", "week": "%a", "day": "%H:%M"}.get(cycle.name)
        x = clock("place", part, ticks) if ticks else along("place", part, tickMinStep=1)
        if cycle.name == "week":
            x["axis"]["tickCount"] = "day"
        colours = dict(zip(shown, [*_fading(len(shown) - 1), VERMILION], strict=True))
        colour = {"field": "cycle", "type": "nominal", **palette(colours)}
        y = amount("value", series.quantity)
        lines = mark("line", {"strokeWidth": 1.4}, x=x, y=y, color=colour)
        dots = mark("circle", {"opacity": 0, "size": 150, "invalid": "filter"}, x=x, y=y)
        hover = with_tip(dots, tip(when(series), digits(series.values), {"Value": "value"}))
        caption = f"The last {len(shown)} of {len(names):,}." if shown != names else ""
        view = layered(lines, hover, height=240)
        if cycle.name in ("week", "day"):  # their names are long, and hovering gives them
            colour["legend"] = None
            caption += " Later ones are darker, and the last is orange."
        return Chart(f"One line per {cycle.name}", caption.strip(), frame, view)

    def boxes_by_cycle(self) -> Chart | None:
        if (cycle := Cycle.longest(self.series)) is None:
            return None
        names, last = cycle.split(self.series)["cycle"], MOST_BOXES * cycle.steps
        title, axis = f"Spread in each {cycle.name}", capitalised(cycle.name)
        values = self.series.values[-last:]
        return shapes.boxes(names[-last:], values, title, axis, self.series.quantity)

    def boxes_by_season(self) -> Chart | None:
        cycle = Cycle.of(self.series, self.findings.period)
        if cycle.steps == 1 or (cycle.every is None and cycle.steps > MOST_BOXES):
            return None
        points = cycle.split(self.series).with_columns(value=self.series.values).sort("place")
        title, axis = f"Spread by {cycle.part}", capitalised(cycle.part)
        values = points["value"].to_numpy()
        return shapes.boxes(points["part"], values, title, axis, self.series.quantity)

    def histogram(self) -> Chart | None:
        return shapes.histogram(self.series.values, "Distribution", self.series.quantity)

    def rolling(self) -> Chart | None:
        series = self.series
        size = max(self.findings.strengths, default=max(len(series) // 10, 4))
        if len(series) < 2 * size:
            return None
        values = pl.Series(series.values, nan_to_null=True)
        least = size // 2 + 1
        mean = values.rolling_mean(size, min_samples=least).to_numpy(writable=True)
        deviation = values.rolling_std(size, min_samples=least).to_numpy(writable=True)
        mean[: size - 1] = deviation[: size - 1] = np.nan
        caption = (
            f"In windows of {span(size, series.grid)}. Both stay level in a stationary series."
        )
        panels = {"Mean": mean, "Deviation": deviation}
        return _stacked(series, "Rolling mean and deviation", caption, panels)

    def correlations(self, partial: bool, stationary: bool) -> Chart | None:
        found = self.stationary_correlogram if stationary else self.correlogram
        if found is None or (stationary and not self.findings.remedy):
            return None
        title = "Partial autocorrelation" if partial else "Autocorrelation"
        if stationary:
            title += f" after {' | '.join(map(str, self.findings.remedy))}"
        lag = f"Lag ({unit(self.series.grid)}s)"
        if partial:
            return shapes.correlations(found.pacf, found.noise_band, title, "PACF", lag)
        return shapes.correlations(found.acf, found.acf_band, title, "ACF", lag)

    def stl(self) -> Chart | None:
        if not (periods := list(self.findings.strengths)):
            return None
        parts = stl(self.series.panel, np.array([periods]))
        caption = "The parts add up to the data. The season may change slowly."
        return self._decomposition("STL decomposition", caption, parts, periods)

    def classical(self) -> Chart | None:
        if (period := self.findings.period) == 1:
            return None
        as_ratio = self.findings.steadier is not None and self.findings.summary["min"] > 0
        parts = classical(self.series.panel, period, as_ratio)
        joined = "multiply" if as_ratio else "add up"
        caption = f"The parts {joined} to the data. The season is the same every time."
        return self._decomposition("Classical decomposition", caption, parts, [period])

    def _decomposition(
        self, title: str, caption: str, parts: Components, periods: list[int]
    ) -> Chart:
        names = [f"Season {period}" if len(periods) > 1 else "Season" for period in periods]
        seasons = dict(zip(names, parts.seasons, strict=True))
        panels = {"Data": self.series.values, "Trend": parts.trend, **seasons}
        return _stacked(self.series, title, caption, {**panels, "Remainder": parts.remainder})


def _stacked(series: Series, title: str, caption: str, panels: dict[str, Floats]) -> Chart:
    """A small chart for each named line, on one time axis."""
    fields = {name: name.lower().replace(" ", "_") for name in panels}
    views, width = [], 1.5 if len(series) < 500 else 0.8
    for index, (name, field) in enumerate(fields.items()):
        x = timeline(series)
        if index < len(panels) - 1:
            x["axis"] |= {"title": None, "labels": False, "ticks": False}
        raw = name == "Data"
        axis = {"tickCount": 3, "minExtent": 46, "maxExtent": 46, "titleLimit": 90}
        y = amount(field, series.quantity if raw else name, False, **axis)
        drawn = mark("line", {"color": INK if raw else BLUE, "strokeWidth": width}, x=x, y=y)
        values = tip(when(series), digits(panels[name]), {name: field})
        views.append(layered(drawn, crosshair(x, values, f"hover{index}"), height=84))
    frame = series.frame(**{fields[name]: values for name, values in panels.items()})
    view = {"vconcat": views, "spacing": 14, "resolve": {"scale": {"x": "shared"}}}
    return Chart(title, caption, frame, view, lines=tuple(fields.values()))


def _fading(count: int) -> list[str]:
    """From grey for the oldest to blue for the latest."""
    old, new = (np.frombuffer(bytes.fromhex(one[1:]), np.uint8) for one in (GREY, "#003a63"))
    return ["#" + bytes(mix.astype(np.uint8)).hex() for mix in np.linspace(old * 1.15, new, count)]


PORTRAIT_CHARTS: dict[str, Callable[[Portrait], Chart | None]] = {
    "line": lambda portrait: line(portrait.series, portrait.findings.outliers),
    "year_lines": Portrait.lines_by_cycle,
    "year_boxes": Portrait.boxes_by_cycle,
    "season_boxes": Portrait.boxes_by_season,
    "histogram": Portrait.histogram,
    "rolling": Portrait.rolling,
    "acf": partial(Portrait.correlations, partial=False, stationary=False),
    "pacf": partial(Portrait.correlations, partial=True, stationary=False),
    "stationary_acf": partial(Portrait.correlations, partial=False, stationary=True),
    "stationary_pacf": partial(Portrait.correlations, partial=True, stationary=True),
    "stl": Portrait.stl,
    "classical": Portrait.classical,
}
