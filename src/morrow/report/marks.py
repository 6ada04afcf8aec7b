"""The pieces that charts are made of.

Users' text reaches a chart only as data, a title or a scale's domain: never as a field name or
in an expression, where Vega would read it as code.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from morrow.core.arrays import Floats
from morrow.report.chart import Spec
from morrow.report.series import Series
from morrow.report.theme import GREY, INK
from morrow.report.wording import time_format

_TICKS = {"year": "%Y", "quarter": "%b", "month": "%b", "hours": "%H:%M", "minutes": "%H:%M"}
_TICKS |= {"week": "%-d %b", "date": "%-d %b"}
_TICK_COUNT = {"expr": "max(3, width / 100)"}

# Only with Ctrl, or a pinch on a trackpad: a plain wheel must go on scrolling the page.
_ZOOM = {
    "name": "zoom",
    "select": {"type": "interval", "encodings": ["x"], "zoom": "wheel![event.ctrlKey]"},
    "bind": "scales",
}


def amount(field: str, title: str | None, zero: bool = False, **axis: Any) -> Spec:
    scale = {"zero": zero}
    return {
        "field": field,
        "type": "quantitative",
        "scale": scale,
        "axis": {"title": title, **axis},
    }


def along(field: str, title: str | None, **axis: Any) -> Spec:
    """A horizontal axis of numbers that ends where the data does."""
    spec = amount(field, title, tickCount=_TICK_COUNT, **axis)
    return {**spec, "scale": {"zero": False, "nice": False, "padding": 6}}


def clock(field: str, title: str | None, ticks: object = _TICKS) -> Spec:
    axis = {"title": title, "format": ticks, "tickCount": _TICK_COUNT}
    scale = {"type": "utc", "padding": 4}
    return {"field": field, "type": "temporal", "scale": scale, "axis": axis}


def timeline(series: Series) -> Spec:
    if series.grid.dated:
        return clock("time", series.time_name)
    return along("time", series.time_name, tickMinStep=1)


def when(series: Series) -> str:
    if series.grid.dated:
        return f"utcFormat(datum.time, '{time_format(series.grid)}')"
    return "'Step ' + datum.time"


def digits(values: Floats) -> str:
    """A d3 format with enough decimals to tell these values apart."""
    finite = values[np.isfinite(values)]
    size = (np.ptp(finite) or abs(finite[0])) if len(finite) else 0
    decimals = max(3 - int(np.floor(np.log10(size))), 0) if size else 0
    if size >= 100 and (finite % 1 == 0).all():
        decimals = 0
    return f",.{decimals}f" if decimals < 10 and size < 1e15 else ".5~g"


def tip(heading: str, style: str, rows: Mapping[str, str | Sequence[str]]) -> Spec:
    """The transform that fills each row's tooltip. A pair of fields shows as a range."""
    entries = [f"title: {heading}"]
    for label, fields in rows.items():
        names = [fields] if isinstance(fields, str) else fields
        text = " + ' to ' + ".join(f"format(datum.{name}, '{style}')" for name in names)
        # A field that does not exist gives `undefined`, which tooltips leave out.
        entries.append(f"'{label}': isValid(datum.{names[0]}) ? {text} : datum.nothing")
    return {"calculate": "{" + ", ".join(entries) + "}", "as": "tip"}


def mark(kind: str, style: Spec, **encoding: Spec) -> Spec:
    return {"mark": {"type": kind, **style}, "encoding": encoding}


def with_tip(layer: Spec, filling: Spec) -> Spec:
    # The cell that catches the pointer near a mark holds that mark, which holds the row.
    style = {**layer["mark"], "tooltip": {"expr": "(datum.datum || datum).tip"}}
    return {**layer, "mark": style, "transform": [filling]}


def level(value: float) -> Spec:
    """One horizontal rule."""
    rule = mark("rule", {"color": GREY}, y={"datum": value, "type": "quantitative"})
    return {**rule, "data": {"values": [{}]}}


def palette(colours: dict[str, str], lines_only: bool = True) -> Spec:
    legend = {"symbolType": "stroke", "symbolStrokeWidth": 3} if lines_only else {}
    return {"scale": {"domain": list(colours), "range": list(colours.values())}, "legend": legend}


def crosshair(x: Spec, filling: Spec, name: str = "hover") -> Spec:
    """A rule that follows the pointer and shows the nearest row's values."""
    select = {"type": "point", "nearest": True, "on": "pointerover", "clear": "pointerout"}
    opacity = {"condition": {"param": name, "empty": False, "value": 0.45}, "value": 0}
    rule = with_tip(mark("rule", {"color": INK}, x=x, opacity=opacity), filling)
    return {**rule, "params": [{"name": name, "select": select}]}


def layered(*layers: Spec, height: int = 220, zoom: bool = False) -> Spec:
    stack = list(layers)
    if zoom:
        index = next(index for index, layer in enumerate(stack) if "x" in layer["encoding"])
        stack[index] = {**stack[index], "params": [_ZOOM]}
    return {"layer": stack, "height": height}
