"""Transforms that keep parts of the training data from misleading a model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from morrow.core.anomalies import find_anomalies
from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Remark
from morrow.core.panel import Panel
from morrow.core.seasons import seasons
from morrow.core.transform import Transform

RECENT_POINTS, RECENT_CYCLES = 1200, 8


@dataclass(frozen=True)
class Editing(Transform):
    """Changes training points by their position, and leaves later ones as they come."""

    def rewound(self, fit: Fit) -> Fit:
        return fit.updated(clock=np.zeros_like(fit["clock"]))

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        return fit.updated(clock=fit["clock"] + panel.lengths), predictions

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        return forecast


@dataclass(frozen=True)
class Robust(Editing):
    """Replace lone wild values, and bring the history before a shift to the new level."""

    name = "robust"

    def learn(self, panel: Panel) -> Fit:
        found, zeros = find_anomalies(panel), np.zeros(len(panel), dtype=np.int64)
        shifted = (found.jump != 0) | (found.log_ratio != 0)
        return Fit(
            {
                "wild": _by_series(panel, found.wild, panel.positions[found.wild]),
                "expected": _by_series(panel, found.wild, found.expected[found.wild]),
                "shift_at": _by_series(panel, shifted, panel.positions[shifted]),
                "jump": _by_series(panel, shifted, found.jump[shifted]),
                "log_ratio": _by_series(panel, shifted, found.log_ratio[shifted]),
                "clock": zeros,
                "status": zeros,
            }
        )

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        factor, jump = _to_present_level(fit, panel)
        values = panel.values.copy()
        ahead = fit["wild"] - fit["clock"][:, None]
        rows, slots = np.nonzero(
            (fit["wild"] > 0) & (ahead >= 0) & (ahead < panel.lengths[:, None])
        )
        values[panel.offsets[rows] + ahead[rows, slots]] = fit["expected"][rows, slots]
        return panel.with_values(values * factor + jump)

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        factor, jump = _to_present_level(fit, panel)
        return super().absorb(fit, panel, (predictions - jump) / factor)

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        for name, what in (
            ("wild", "Set aside as an outlier"),
            ("shift_at", "Treated as a level shift"),
        ):
            for row, slot in np.argwhere(fit[name] > 0).tolist():
                yield Remark(row, what, int(fit[name][row, slot]))


@dataclass(frozen=True)
class Recent(Editing):
    """Blank all but the last points of a long series, keeping several of its longest season."""

    name = "recent"

    def learn(self, panel: Panel) -> Fit:
        kept = np.maximum(RECENT_POINTS, RECENT_CYCLES * seasons(panel).max(axis=1))
        zeros = np.zeros(len(panel), dtype=np.int64)
        return Fit({"first": panel.observed_span()[1] - kept, "clock": zeros, "status": zeros})

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        skipped = fit["first"] - fit["clock"]
        if (skipped <= 0).all():
            return panel
        return panel.with_values(
            np.where(panel.positions < panel.spread(skipped), np.nan, panel.values)
        )


def _by_series(panel: Panel, marked: Bools, entries: np.ndarray) -> np.ndarray:
    """Arrange one entry per marked point as (series, most marked), padded with zeros."""
    rows: Ints = np.searchsorted(panel.offsets, np.flatnonzero(marked), side="right") - 1
    slots = np.arange(len(rows)) - np.searchsorted(rows, rows)
    arranged = np.zeros((len(panel), slots.max(initial=-1) + 1), entries.dtype)
    arranged[rows, slots] = entries
    return arranged


def _to_present_level(fit: Fit, panel: Panel) -> tuple[Floats, Floats]:
    """What to multiply each point by, and add to it, for the shifts that come after it."""
    log_ratio, jump = np.zeros((2, len(panel.values)))
    ahead = fit["shift_at"] - fit["clock"][:, None]
    for row, slot in np.argwhere((fit["shift_at"] > 0) & (ahead > 0)).tolist():
        start = panel.offsets[row]
        earlier = slice(start, start + min(ahead[row, slot], panel.lengths[row]))
        log_ratio[earlier] += fit["log_ratio"][row, slot]
        jump[earlier] += fit["jump"][row, slot]
    return np.exp(log_ratio), jump
