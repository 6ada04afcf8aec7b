"""A small chart in braille characters, each of which holds two by four dots."""

import numpy as np

from morrow.core.arrays import Floats
from morrow.report.series import Series
from morrow.report.wording import number

ROWS, WIDEST = 8, 76
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_BLANK, _CYAN, _PLAIN = 0x2800, "\x1b[36m", "\x1b[0m"


def sketch(series: Series, ahead: Floats, columns: int, colour: bool) -> list[str]:
    """The recent history and, past a mark, the forecast. Nothing if there is no room or data."""
    history = series.values[-max(5 * len(ahead), 60) :] if len(ahead) else series.values
    values = np.concatenate([history, ahead])
    known = values[np.isfinite(values)]
    if len(known) < 2:
        return []
    ticks = [number(known.max()), *[""] * (ROWS - 2), number(known.min())]
    margin = max(map(len, ticks))
    width = min(columns, WIDEST) - margin - 4
    if width < 20:
        return []
    cells = _cells((values - known.min()) / (np.ptp(known) or 1), width)
    split = round(width * (len(history) - 0.5) / (len(values) - 1)) if len(ahead) else width
    lines = []
    for tick, row in zip(ticks, cells, strict=True):
        past, future = row[:split], row[split:]
        if len(ahead):
            future = "┊" + (_CYAN + future + _PLAIN if colour else future)
        lines.append(f"{tick:>{margin}} {'┤' if tick else '│'}{past}{future}")
    first, last = series.spelled(series.times(len(ahead))[[-len(values), -1]])
    return [*lines, f"{'':{margin + 2}}{first}{last:>{max(width - len(first), 0)}}"]


def _cells(heights: Floats, width: int) -> list[str]:
    """Each column of dots spans the lowest to the highest value in it, so peaks survive."""
    edges = np.linspace(0, len(heights) - 1, 2 * width + 1)
    at_edges = np.interp(edges, np.arange(len(heights)), heights)
    low, high = np.fmin(at_edges[:-1], at_edges[1:]), np.fmax(at_edges[:-1], at_edges[1:])
    column = (np.searchsorted(edges, np.arange(len(heights)), "right") - 1).clip(0, 2 * width - 1)
    np.fmin.at(low, column, heights)
    np.fmax.at(high, column, heights)
    top = 4 * ROWS - 1
    levels = np.arange(top, -1, -1)[:, None]
    dots = ((low * top).round() <= levels) & (levels <= (high * top).round())
    codes = np.einsum("aibj,ij->ab", dots.reshape(ROWS, 4, width, 2).astype(int), _DOTS)
    return ["".join(chr(_BLANK + code) if code else " " for code in row) for row in codes.tolist()]
