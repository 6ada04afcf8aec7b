"""How the forecast that a model stood by did against the points that came."""

from collections import Counter

import numpy as np

from morrow.core.forecast import bound_probabilities
from morrow.io.text import rounded
from morrow.models.baselines import LastResort
from morrow.run.history import Merged
from morrow.store import Snapshot

LEVEL = 95


class Hindsight:
    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()

    def add(self, old: Snapshot, merged: Merged) -> None:
        panel, steps = merged.dataset.panel, min(int(merged.added.max()), old.task.horizon)
        if not steps:
            return
        first = panel.lengths - merged.added
        actual, future = (
            panel.window(cells, first, steps) for cells in (panel.values, panel.known)
        )
        forecast = old.model.project(old.learned, np.nan_to_num(future))
        naive = LastResort().project(old.learned.parts[1], future).point
        scored = np.isfinite(actual + forecast.point + naive + future.sum(axis=2))
        low, high = forecast.quantiles(bound_probabilities([LEVEL]))[scored].T
        actual, point = actual[scored], forecast.point[scored]
        self.totals.update(
            points=len(actual),
            actual=actual.sum(),
            forecast=point.sum(),
            error=np.abs(actual - point).sum(),
            naive_error=np.abs(actual - naive[scored]).sum(),
            held=((low <= actual) & (actual <= high)).sum(),
        )

    def verdict(self) -> list[str]:
        totals, points = self.totals, self.totals["points"]
        if not points:
            return []
        forecast, actual, error, naive_error = (
            rounded(totals[name] / points)
            for name in ("forecast", "actual", "error", "naive_error")
        )
        if points == 1:
            where = "inside" if totals["held"] else "outside"
            return [
                f"The last forecast was {forecast} and the actual {actual}, "
                f"{where} the {LEVEL}% interval."
            ]
        return [
            f"Over {points:,} points, the last forecast's mean error was {error} (seasonal "
            f"naive's: {naive_error}); {LEVEL}% intervals held {totals['held'] / points:.0%}."
        ]
