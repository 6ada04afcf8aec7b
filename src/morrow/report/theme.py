"""The look of every chart. The hues are Okabe and Ito's, which colour-blind readers tell apart."""

INK, MUTED, FAINT, GREY = "#1f2933", "#5f6b7a", "#e6e9ee", "#a9b2bd"
BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
FONT = (
    "-apple-system, BlinkMacSystemFont, 'Segoe UI', Helvetica, Arial, 'Liberation Sans', sans-serif"
)

_SHORT_NUMBER = (
    "abs(datum.value) >= 1e6 ? replace(format(datum.value, '.12~s'), 'G', 'B') : datum.label"
)

THEME = {
    "font": FONT,
    "background": "white",
    # Vega would build these descriptions by pasting titles into code. Pages label each figure.
    "aria": False,
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 16,
        "fontWeight": 600,
        "offset": 14,
        "subtitleColor": MUTED,
        "subtitleFontSize": 12,
        "subtitlePadding": 6,
    },
    "axis": {
        "domainColor": GREY,
        "gridColor": FAINT,
        "labelColor": MUTED,
        "labelFontSize": 11,
        "labelOverlap": True,
        "labelPadding": 4,
        "labelSeparation": 8,
        "tickColor": GREY,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": 400,
        "titleLimit": 260,
        "titlePadding": 8,
    },
    "axisX": {"grid": False, "labelAngle": 0},
    "axisY": {"domain": False, "ticks": False, "tickCount": 5},
    "axisQuantitative": {"labelExpr": _SHORT_NUMBER},
    "legend": {
        "columnPadding": 16,
        "labelColor": INK,
        "labelFontSize": 12,
        "labelLimit": 280,
        "offset": 10,
        "orient": "top",
        "symbolOpacity": 1,
        "symbolStrokeWidth": 0,
        "symbolType": "circle",
        "title": None,
    },
    # With round caps, a point between two gaps shows as a dot.
    "line": {"strokeCap": "round", "strokeJoin": "round", "strokeWidth": 1.6},
    "mark": {"invalid": "break-paths-filter-domains"},
}


def band_colours(count: int) -> list[str]:
    """Tints of the blue, from the narrowest interval to the widest."""
    shares = [0.34 - 0.2 * index / max(count - 1, 1) for index in range(count)]
    channels = bytes.fromhex(BLUE[1:])
    return ["#" + bytes(round(255 - s * (255 - c)) for c in channels).hex() for s in shares]
