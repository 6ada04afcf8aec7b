"""The one multi-step driver. Forecasting is feeding in gaps, since a gap takes its prediction."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.panel import Panel
from morrow.core.threads import stop_if_abandoned
from morrow.lagged.adjust import Arrays
from morrow.lagged.sheet import Sheet
from morrow.lagged.windows import Windows


@dataclass(frozen=True)
class Feed:
    """Runs adjusted rows through the models of entities that have the same lags and steps."""

    # Gives (windows, steps, driven). It may move the hidden state in `memory` past the windows.
    predict: Callable[[Windows, Floats], Floats]
    lags: int
    steps: int
    pooled: bool
    stateful: bool

    def advance(self, state: Arrays, sheet: Sheet, latest: int) -> tuple[Arrays, Floats]:
        """The new state, and one-step predictions of the gaps and of the `latest` rows."""
        age = np.where(
            sheet.spans.spread(state["seen"] > 0),
            sheet.spans.spread(state["seen"]) + sheet.spans.positions,
            sheet.since_first_observed(),
        )
        joined, rows = self._after_tail(state, sheet, age)
        cells, memory = joined.cells, state["memory"].copy()
        gap = np.isnan(cells[rows, : sheet.driven]).sum(axis=1) > 0
        recent = sheet.spans.spread(sheet.spans.lengths) - sheet.spans.positions <= latest
        wanted = np.flatnonzero((age > 0) & (gap | recent))
        everywhere = self._windows(state, joined, rows[wanted], sheet.entity[wanted])
        predictions = np.full((len(rows), sheet.driven), np.nan)
        for wave in self._waves(everywhere, gap[wanted]):
            windows = everywhere.take(wave)
            predicted = predictions[wanted[wave]] = self.predict(windows, memory)[:, 0]
            seen = cells[windows.at, : sheet.driven]
            cells[windows.at, : sheet.driven] = np.where(np.isnan(seen), predicted, seen)
        if not self.pooled:
            predictions[age < self.lags] = np.nan
        tail = cells[joined.spans.offsets[1:, None] - np.arange(1, self.lags + 1)]
        seen = np.maximum(sheet.spans.reduce(np.maximum, age + 1, 0), state["seen"])
        return {"tail": tail, "memory": memory, "seen": seen.astype(np.int64)}, predictions

    def ahead(self, state: Arrays, blank: Sheet) -> Floats:
        """Forecast the blank rows, (entities, horizon, driven), `steps` at a time."""
        joined, rows = self._after_tail(state, blank, np.ones(len(blank.cells), dtype=np.int64))
        rows, memory = rows.reshape(len(blank), -1), state["memory"].copy()
        for done in range(0, rows.shape[1], self.steps):
            stop_if_abandoned()
            windows = self._windows(state, joined, rows[:, done], np.arange(len(blank)))
            filled = rows[:, done : done + self.steps]
            predicted = self.predict(windows, memory)[:, : filled.shape[1]]
            joined.cells[filled, : blank.driven] = predicted
        return joined.cells[rows, : blank.driven]

    def _windows(self, state: Arrays, sheet: Sheet, at: Ints, entity: Ints) -> Windows:
        anchor = state["anchor"][:, : self.lags] if state["anchor"].size else None
        return Windows(sheet, at, entity, self.lags, self.steps, anchor, self.pooled)

    def _after_tail(self, state: Arrays, sheet: Sheet, age: Ints) -> tuple[Sheet, Ints]:
        """A sheet of each tail followed by the new rows, and where those rows stand in it."""
        spans = Panel.from_lengths(sheet.spans.lengths + self.lags)
        rows = np.arange(len(age)) + self.lags * (sheet.entity + 1)
        cells = np.empty((len(spans.values), sheet.cells.shape[1]))
        tails = spans.offsets[:-1, None] + np.arange(self.lags)[::-1]
        cells[tails], cells[rows] = state["tail"][:, : self.lags], sheet.cells
        # A series is taken to have always stood where it is first seen.
        first = rows[age == 0]
        cells[first[:, None] - np.arange(self.lags + 1)] = np.nan_to_num(cells[first, None])
        known = replace(sheet, spans=spans, cells=cells[:, sheet.driven :])
        cells[:, sheet.driven :] = known.carried_forward()
        return known.with_cells(cells), rows

    def _waves(self, windows: Windows, gap: Bools) -> list[Ints]:
        """Sets of windows in an order such that each gap is filled before any window needs it."""
        if not gap.any():
            return [np.arange(len(gap))] if len(gap) else []
        reach = len(windows.sheet.cells) if self.stateful else self.lags
        last_gap = np.maximum.accumulate(np.append(-reach - 1, np.where(gap, windows.at, -reach)))
        free = (windows.at - last_gap[:-1] > reach) | (np.diff(windows.entity, prepend=-1) > 0)
        gaps_before: Ints = np.cumsum(gap) - gap
        depth = gaps_before - np.maximum.accumulate(np.where(free, gaps_before, 0))
        return np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])
