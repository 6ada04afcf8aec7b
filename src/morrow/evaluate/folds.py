"""The plan of origins."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.errors import InputError
from morrow.core.panel import Panel


@dataclass(frozen=True, eq=False)
class Folds:
    """Where each series is cut into a training set and the points to be forecast."""

    cuts: Ints  # (series, origins): how many points precede each origin; 0 skips it
    horizon: int
    window: int | None = None  # train on only this many points before the origin
    refit: int = 1  # estimate again at every this-many origins; 0 estimates once

    @classmethod
    def at(
        cls, panel: Panel, backs: Ints, horizon: int, window: int | None = None, refit: int = 1
    ) -> "Folds":
        """Origins on shared dates, `backs` steps before the end, earliest first."""
        cuts = np.maximum(panel.lengths[:, None] - backs, 0)
        group = refit or len(backs)
        # A series that starts between two refits has no model until the next.
        fitted = cuts[:, np.arange(len(backs)) // group * group] > 0
        return cls(np.where(fitted, cuts, 0), horizon, window, refit)

    @classmethod
    def recent(
        cls,
        panel: Panel,
        horizon: int,
        origins: Ints | int,
        share: float,
        shared_dates: bool,
        reach: Ints | None = None,
    ) -> "Folds":
        """Origins for a model's own checks: one fit, then at most `share` of the data fed in.

        The last origins reach past the end, where there is nothing to score. A pooled model
        needs `shared_dates`, or it would learn from points that are another series' answers.
        """
        lengths = panel.lengths
        begun = lengths - panel.observed_span()[0]
        usual = np.full(len(panel), int(np.median(begun))) if shared_dates else begun
        most = np.maximum(2 * horizon, origins) if reach is None else reach
        span = np.minimum((usual * share).astype(np.int64), most)[:, None]
        count = np.reshape(origins, (-1, 1))
        order = np.arange(np.minimum(count, span).max(initial=1))
        backs = span - order * np.maximum(span, count) // count
        usable = (backs > 0) & (span < begun[:, None])
        return cls(np.where(usable, lengths[:, None] - backs, 0), horizon, refit=0)

    @property
    def origins(self) -> int:
        return self.cuts.shape[1]

    def groups(self) -> list[range]:
        """The runs of origins that share one estimation."""
        size = self.refit or self.origins
        return [range(at, min(at + size, self.origins)) for at in range(0, self.origins, size)]

    def starts(self, cuts: Ints) -> Ints:
        """Where the training sets that end at `cuts` begin."""
        return np.maximum(cuts - self.window, 0) if self.window else np.zeros_like(cuts)

    def actuals(self, panel: Panel) -> Floats:
        """(series, origins, steps), NaN where there is nothing to score."""
        index = self.cuts[..., None] + np.arange(self.horizon)
        inside = (self.cuts[..., None] > 0) & (index < panel.lengths[:, None, None])
        actuals = np.full(index.shape, np.nan)
        actuals[inside] = panel.values[(index + panel.offsets[:-1, None, None])[inside]]
        return actuals


def plan_origins(length: int, horizon: int, initial: int | str | None, step: int | None) -> Ints:
    """How far before the end each origin lies, earliest first, for data of this length."""
    if initial is not None:
        first = _initial_size(initial, length)
        if first + horizon > length:
            raise InputError(
                f"--initial {initial} and a horizon of {horizon} need {first + horizon} points, "
                f"but there are {length}. Lower --initial or --horizon."
            )
        return np.arange(length - first, horizon - 1, -(step or 1))
    if length <= horizon:
        raise InputError(
            f"A backtest with a horizon of {horizon} needs more than {horizon} points, "
            f"but there are {length}. Lower --horizon."
        )
    room = max(length // 2 - horizon, 0)  # at least half the data trains the first model
    most = min(max(120 // horizon, 12), 50)
    step = step or min(max(room // (most - 1), 1), horizon)
    return horizon + step * np.arange(min(room // step + 1, most))[::-1]


def _initial_size(initial: int | str, length: int) -> int:
    text = str(initial).strip()
    try:
        size = int(length * float(text[:-1]) / 100) if text.endswith("%") else int(text)
    except (ValueError, OverflowError):
        size = 0
    if size < 1:
        raise InputError(f"--initial must be a number of points or a share like 80%, not {text}.")
    return size
