"""Charts that serve values and errors alike: distributions and autocorrelations."""

from statistics import NormalDist

import numpy as np
import polars as pl

from morrow.core.arrays import Floats
from morrow.core.forecast import normal_quantiles
from morrow.report.chart import Chart
from morrow.report.marks import (
    along,
    amount,
    crosshair,
    digits,
    layered,
    level,
    mark,
    tip,
    with_tip,
)
from morrow.report.theme import BLUE, GREY, INK, band_colours

MOST_BINS, CURVE_POINTS, MOST_QUANTILES = 40, 120, 300
TINT = band_colours(1)[0]
_QUARTILES = {"min": 0, "q25": 0.25, "median": 0.5, "q75": 0.75, "max": 1}
_BOX_CAPTION = "The median, the middle half, and the extremes."


def _varied(values: Floats) -> Floats | None:
    """The known values, if they have a distribution to draw."""
    known = values[np.isfinite(values)]
    return known if len(known) >= 5 and np.ptp(known) > 1e-10 * np.abs(known).max() else None


def histogram(values: Floats, title: str, quantity: str) -> Chart | None:
    if (known := _varied(values)) is None:
        return None
    counts, edges = np.histogram(known, min(int(2 * len(known) ** 0.4) + 1, MOST_BINS))
    # A Gaussian kernel with Scott's bandwidth, summed over fine bins so that length is no cost.
    width = known.std(ddof=1) * len(known) ** -0.2
    weights, fine = np.histogram(known, 1000)
    grid = np.linspace(edges[0] - width, edges[-1] + width, CURVE_POINTS)
    distance = (grid[:, None] - (fine[1:] + fine[:-1]) / 2) / width
    density = np.exp(-(distance**2) / 2) @ weights * NormalDist().pdf(0) / width
    bars = pl.DataFrame({"start": edges[:-1], "end": edges[1:], "count": counts})
    curve = pl.DataFrame({"value": grid, "density": density * (edges[1] - edges[0])})
    style = digits(known)
    heading = f"format(datum.start, '{style}') + ' to ' + format(datum.end, '{style}')"
    bar = mark(
        "rect",
        {"color": TINT, "stroke": "white", "invalid": "filter"},
        x=along("start", quantity),
        x2={"field": "end"},
        y=amount("count", "Count", zero=True, tickMinStep=1),
        y2={"datum": 0},
    )
    line = mark(
        "line", {"color": BLUE}, x=along("value", quantity), y=amount("density", "Count", zero=True)
    )
    view = layered(with_tip(bar, tip(heading, ",", {"Count": "count"})), line, height=190)
    frame = pl.concat([bars, curve], how="diagonal")
    return Chart(title, "The line is the smoothed density.", frame, view, wide=False)


def qq(values: Floats, title: str, quantity: str) -> Chart | None:
    if (known := _varied(values)) is None:
        return None
    n = len(known)
    # Evenly spaced on the normal scale, so that every point in the tails is kept.
    spaced = [NormalDist().cdf(z) * n for z in np.linspace(-5, 5, MOST_QUANTILES)]
    ranks = np.arange(n) if n <= MOST_QUANTILES else np.unique(np.array([0, *spaced, n - 1], int))
    normal = normal_quantiles((ranks + 0.5) / n)
    expected = known.mean() + known.std(ddof=1) * normal
    frame = pl.DataFrame({"normal": normal, "value": np.sort(known)[ranks], "expected": expected})
    x = along("normal", "Normal quantile")
    dots = mark("circle", {"color": BLUE, "size": 26}, x=x, y=amount("value", quantity))
    rows = tip(
        "format(datum.normal, '.2f')", digits(known), {"Seen": "value", "Normal": "expected"}
    )
    line = mark("line", {"color": GREY}, x=x, y=amount("expected", quantity))
    view = layered(line, with_tip(dots, rows), height=190)
    return Chart(title, "Normal errors would follow the line.", frame, view, wide=False)


def correlations(values: Floats, band: Floats, title: str, kind: str, lag: str) -> Chart:
    frame = pl.DataFrame({"lag": np.arange(len(values)) + 1, "value": values, "band": band})
    x, y = along("lag", lag, tickMinStep=1), amount("value", kind)
    outside = {"test": "abs(datum.value) > datum.band", "value": BLUE}
    colour = {"condition": outside, "value": GREY}
    chance = mark("area", {"color": "#eff1f4"}, x=x, y=amount("band", kind), y2={"field": "low"})
    layers = [
        {**chance, "transform": [{"calculate": "-datum.band", "as": "low"}]},
        level(0),
        mark("rule", {"strokeWidth": 1.5}, x=x, y=y, y2={"datum": 0}, color=colour),
    ]
    if len(values) <= 60:
        layers.append(mark("circle", {"size": 26, "opacity": 1}, x=x, y=y, color=colour))
    hover = crosshair(x, tip("'Lag ' + datum.lag", ".3f", {kind: "value", "Chance": "band"}))
    caption = "Chance stays within the grey band 95% of the time."
    return Chart(title, caption, frame, layered(*layers, hover, height=190), wide=False)


def boxes(
    groups: pl.Series, values: Floats, title: str, group: str | None, quantity: str
) -> Chart | None:
    """A box for each group, in the order in which they first appear."""
    figures = [pl.col("value").quantile(q, "linear").alias(name) for name, q in _QUARTILES.items()]
    points = pl.DataFrame({"group": groups, "value": values}).filter(pl.col("value").is_finite())
    frame = points.group_by("group", maintain_order=True).agg(figures)
    if frame.is_empty():
        return None
    lying = group is None  # for long names, which then need no axis title
    across, up = ("y", "x") if lying else ("x", "y")
    axis = {"title": group, "ticks": False, "labelLimit": 150 if lying else 100}
    scale = {"domain": frame["group"].to_list(), "paddingInner": 0.35, "paddingOuter": 0.2}
    place = {across: {"field": "group", "type": "nominal", "scale": scale, "axis": axis}}

    def between(kind: str, style: dict[str, object], low: str, high: str) -> dict[str, object]:
        ends = {up: amount(low, quantity, grid=True), f"{up}2": {"field": high}}
        return mark(kind, style, **place, **ends)

    ranges = {"Median": "median", "Middle half": ("q25", "q75"), "All": ("min", "max")}
    rows = tip("datum.group", digits(values), ranges)
    view = layered(
        with_tip(between("rule", {"color": INK}, "min", "max"), rows),
        with_tip(between("bar", {"color": TINT}, "q25", "q75"), rows),
        with_tip(between("bar", {"stroke": BLUE, "strokeWidth": 2}, "median", "median"), rows),
        height=44 * len(frame) if lying else 190,
    )
    return Chart(title, _BOX_CAPTION, frame, view, wide=lying)
