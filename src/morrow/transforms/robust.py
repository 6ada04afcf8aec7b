"""Transforms that keep parts of the training data from misleading a model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from morrow.core.anomalies import YOUNG, find_anomalies
from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.disruptions import find_disruptions
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Remark
from morrow.core.panel import Panel
from morrow.core.seasons import seasons
from morrow.core.transform import Transform
from morrow.core.zeros import launch_positions, pauses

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
    """Replace wild values and passing disruptions, and bring history to the latest level."""

    name = "robust"

    def learn(self, panel: Panel) -> Fit:
        pause = np.column_stack(pauses(panel))
        panel = _blanked(panel, *pause.T)
        disrupted, usual = find_disruptions(panel)
        found = find_anomalies(panel.with_values(np.where(disrupted, usual, panel.values)))
        wild, expected = found.wild | disrupted, np.where(disrupted, usual, found.expected)
        zeros = np.zeros(len(panel), dtype=np.int64)
        shifted = (found.jump != 0) | (found.log_ratio != 0)
        return Fit(
            {
                "wild": _by_series(panel, wild, panel.positions[wild]),
                "expected": _by_series(panel, wild, expected[wild]),
                "disrupted": _by_series(panel, wild, disrupted[wild]),
                "pause": pause,
                "unsettled": found.unsettled,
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
        pause = fit["pause"] - fit["clock"][:, None]
        return _blanked(panel.with_values(values * factor + jump), *pause.T)

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        factor, jump = _to_present_level(fit, panel)
        return super().absorb(fit, panel, (predictions - jump) / factor)

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        """A young shift may prove a passing disruption, so the outer bounds reach the old level."""
        age = np.maximum(fit["clock"][:, None] - fit["shift_at"], 1)
        young = (fit["shift_at"] > 0) & (age <= YOUNG)
        if not young.any():
            return forecast
        chance, jump, log_ratio = (
            (one * young).sum(axis=1)[:, None, None]
            for one in (1 / age**2, fit["jump"], fit["log_ratio"])
        )

        def quantiles(wanted: Floats) -> Floats:
            own = forecast.quantiles(wanted)
            old = (own - jump) / np.exp(log_ratio)
            beyond = np.where(old > own, 1 - wanted, wanted)
            return np.where(beyond < np.minimum(chance, 0.5), old, own)

        return Forecast(forecast.point, quantiles, forecast.impulse)

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        wild, disrupted = fit["wild"], fit["disrupted"]
        begins = disrupted & (np.diff(wild, prepend=-1) > 1)
        for positions, what in (
            (wild * ~disrupted, "Set aside as an outlier"),
            (wild * begins, "Set aside a passing disruption that began"),
            (fit["pause"][:, :1], "Set aside a pause in sales that began"),
            (fit["shift_at"], "Treated as a level shift"),
        ):
            for row, slot in np.argwhere(positions > 0).tolist():
                yield Remark(row, what, int(positions[row, slot]))


@dataclass(frozen=True)
class Recent(Editing):
    """Blank the zeros before a launch, and all but the last several seasons of a long series."""

    name = "recent"

    def learn(self, panel: Panel) -> Fit:
        kept = np.maximum(RECENT_POINTS, RECENT_CYCLES * seasons(panel).max(axis=1))
        zeros = np.zeros(len(panel), dtype=np.int64)
        launch = launch_positions(panel)
        first = np.maximum(panel.observed_span()[1] - kept, launch)
        return Fit({"first": first, "launch": launch, "clock": zeros, "status": zeros})

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        for row in np.flatnonzero(fit["launch"]).tolist():
            yield Remark(row, "Left out the zeros before a launch", int(fit["launch"][row]))

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        return _blanked(panel, np.zeros_like(fit["first"]), fit["first"] - fit["clock"])


def _blanked(panel: Panel, start: Ints, stop: Ints) -> Panel:
    if (stop <= 0).all():
        return panel
    return panel.with_values(np.where(panel.between(start, stop), np.nan, panel.values))


def _by_series(panel: Panel, marked: Bools, entries: np.ndarray) -> np.ndarray:
    """Arrange one entry per marked point as (series, most marked), padded with zeros."""
    rows = panel.locate(np.flatnonzero(marked))[0]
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
