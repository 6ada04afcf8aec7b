"""Error measures, and the test of whether one model is really worse than another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morrow.core.arrays import Floats, mean_of_known, ratio
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, main_season
from morrow.evaluate.folds import Folds
from morrow.evaluate.walk import Walk

METRICS = ("rmse", "mse", "mae", "mape", "smape", "mase", "r2")


@dataclass(frozen=True, eq=False)
class Truth:
    """What the forecasts of a set of folds are scored against."""

    actual: Floats  # (series, origins, steps)
    scale: Floats  # (series, origins): MASE's divisor

    @classmethod
    def of(cls, panel: Panel, folds: Folds) -> "Truth":
        return cls(folds.actuals(panel), naive_scale(panel, folds))

    def losses(self, point: Floats, metric: str) -> Floats:
        """What each forecast point contributes to a metric."""
        error = np.abs(self.actual - point)
        if metric == "mape":
            return 100 * ratio(error, np.abs(self.actual))
        if metric == "smape":
            return 200 * ratio(error, np.abs(self.actual) + np.abs(point), otherwise=0.0)
        if metric == "mase":
            return ratio(error, self.scale[..., None])
        return error if metric == "mae" else error**2

    def scores(self, walk: Walk, levels: Sequence[float]) -> dict[str, float]:
        return scores_from(self.sums(walk, levels))

    def sums(self, walk: Walk, levels: Sequence[float]) -> dict[str, Floats]:
        """A total and a count for each measure. Those of several chunks of series add up."""
        sums = {name: known_sum(self.losses(walk.point, name)) for name in METRICS[1:-1]}
        sums |= {"r2": self._variance, "bias": known_sum(self.actual - walk.point)}
        for index, level in enumerate(levels):
            sums[f"coverage_{level:g}"] = known_sum(self.held(walk, index))
        return sums

    def held(self, walk: Walk, level: int) -> Floats:
        """1 where the interval of this index held the actual value, else 0; NaN if unscored."""
        low, high = walk.bounds[..., 2 * level], walk.bounds[..., 2 * level + 1]
        inside = (low <= self.actual) & (self.actual <= high)
        return np.where(np.isnan(self.actual - walk.point), np.nan, inside)

    @cached_property
    def _variance(self) -> Floats:
        """About each series' own mean: levels that differ between series are no achievement."""
        return known_sum((self.actual - mean_of_known(self.actual, (1, 2))[:, None, None]) ** 2)


def known_sum(values: Floats, axis: tuple[int, ...] | None = None) -> Floats:
    """The total of what is not NaN, and its count."""
    known = ~np.isnan(values)
    return np.array([np.where(known, values, 0.0).sum(axis=axis), known.sum(axis=axis)])


def scores_from(sums: dict[str, Floats]) -> dict[str, float]:
    means = {name: ratio(*pair) for name, pair in sums.items()}
    means["r2"] = 1 - ratio(means["mse"], means["r2"])
    scores = {"rmse": np.sqrt(means["mse"]), **means}
    return {"n": int(sums["bias"][1]), **{name: float(value) for name, value in scores.items()}}


def naive_scale(panel: Panel, folds: Folds) -> Floats:
    """The mean absolute seasonal change within each training set.

    Where there is none (under one season of data, or an exact repeat) the step change is used.
    """
    earliest = np.where(folds.cuts > 0, folds.cuts, panel.lengths[:, None]).min(axis=1)
    period = main_season(panel if panel.periods is not None else panel.cut(0, earliest))
    scale = np.full(folds.cuts.shape, np.nan)
    for lag in (period, np.ones_like(period)):
        changes = np.abs(lagged_changes(panel, lag))
        starts = np.minimum(folds.starts(folds.cuts) + lag[:, None], folds.cuts)
        # One running sum serves all series, so each is brought to the same size first.
        size = np.nan_to_num(panel.mean(changes))
        relative = np.nan_to_num(ratio(changes, panel.spread(size), otherwise=0.0))
        total, count = (
            running[panel.offsets[:-1, None] + folds.cuts]
            - running[panel.offsets[:-1, None] + starts]
            for running in (np.append(0, np.cumsum(x)) for x in (relative, ~np.isnan(changes)))
        )
        scale = np.where(scale > 0, scale, ratio(total, count) * size[:, None])
        if (scale[folds.cuts > 0] > 0).all():
            break
    return scale


def diebold_mariano(differences: Floats, overlap: int) -> float:
    """The two-sided p-value that two models' losses, (series, origins, steps), differ.

    Uses the small-sample correction of Harvey, Leybourne and Newbold (1997). `overlap` is how
    many successive origins forecast the same date. With more series than origins the series are
    the sample, and with a single origin its steps are.
    """
    from scipy.special import stdtr

    series, origins, steps = differences.shape
    if series > origins:
        sample, overlap = mean_of_known(differences, (1, 2)), 1
    elif origins > 1:
        sample = mean_of_known(differences, (0, 2))
    else:
        sample, overlap = differences.ravel(), round(steps ** (1 / 3))
    sample = sample[~np.isnan(sample)]
    n = len(sample)
    if n < 2:
        return np.nan
    overlap = max(1, min(overlap, n // 3))
    centred = sample - sample.mean()
    covariances = np.array([centred[lag:] @ centred[: n - lag] / n for lag in range(overlap)])
    variance = max(2 * covariances.sum() - covariances[0], covariances[0])
    if variance == 0:
        return float(sample.mean() == 0)
    correction = (n + 1 - 2 * overlap + overlap * (overlap - 1) / n) / n
    return float(2 * stdtr(n - 1, -abs(sample.mean()) * np.sqrt(n * correction / variance)))
