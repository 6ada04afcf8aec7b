"""How much each member of `auto` counts: at the start, and after its errors are seen."""

import numpy as np

from morrow.combine.kinds import Kind
from morrow.combine.members import LINEAR, LONGEST_PERIODS, SEASONAL_NAIVE, STARTING_WEIGHTS
from morrow.core.arrays import Floats, Ints, mean_of_known, ratio
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, main_season
from morrow.evaluate.folds import Folds

SHORT, LONG = 40, 150  # points
ORIGINS, MOST_ORIGINS = 8, 24  # of the inner walk
SHARE, FURTHEST = 0.3, 200  # the most of a series that it covers; and in points, or 3 horizons
# A member's weight goes as its error to minus this power. Few errors are mostly luck.
SHARPNESS, SHARPNESS_WITH_MANY_ERRORS, SHARPEST = 0.7, 5.0, 12.0
LUCK, FADING = 0.5, 2.0  # a log error this far above the best is no luck, and fades faster
NEGLIGIBLE = 0.02
SEASON_ODDS = 12.0  # most series with a calendar have a season


def starting_weights(panel: Panel, kind: Ints) -> Floats:
    period = main_season(panel)
    weight = STARTING_WEIGHTS[kind] * (period[:, None] <= LONGEST_PERIODS)
    weight[:, SEASONAL_NAIVE] *= _odds_of_a_season(panel, period)
    if panel.past.shape[1]:
        weight[:, LINEAR] = (kind <= Kind.LONG_SEASONS) * weight.sum(axis=1) / 2
    # The unseasonal weights suit a few dozen points. A longer series can speak for itself.
    power = np.where(kind == Kind.UNSEASONAL, SHORT / panel.counts.clip(SHORT), 1.0)
    return weight ** power[:, None]


def plan_trials(panel: Panel, kind: Ints, horizon: int) -> tuple[Folds, Floats]:
    """The inner walk, and how sharply its errors count: by how many horizons it spans."""
    many = (kind == Kind.LONG_SEASONS) | (panel.counts > 20 * horizon)
    long = many & (panel.counts >= LONG)
    reach = np.where(many, 3, 2) * max(horizon, ORIGINS)
    reach = np.maximum(reach, long * np.minimum(panel.counts // 4, FURTHEST))
    spans = long * reach / horizon
    origins = (2 * spans).astype(np.int64).clip(ORIGINS, MOST_ORIGINS)
    sharp = (1.5 * spans).clip(SHARPNESS_WITH_MANY_ERRORS, SHARPEST)
    folds = Folds.recent(panel, horizon, origins, SHARE, False, reach)
    return folds, np.where(many | (panel.past.size > 0), sharp, SHARPNESS)


def _odds_of_a_season(panel: Panel, period: Ints) -> Floats:
    """Short of two seasons, only seasonal naive can use one. The overlap says if it should."""
    changes = np.abs(lagged_changes(panel, period))
    pairs = panel.reduce(np.add, ~np.isnan(changes), 0)
    spread = panel.mean(np.abs(panel.values - panel.spread(panel.mean(panel.values))))
    closeness = ratio(spread, panel.mean(changes) + 0.05 * spread)
    odds = SEASON_ODDS * closeness ** np.sqrt(np.minimum(pairs, 16) * 0.6)
    return np.where((pairs > 0) & (panel.counts < 2 * period), np.nan_to_num(odds, nan=1.0), 1.0)


def weigh(weight: Floats, errors: Floats, sharpness: Floats) -> Floats:
    """Scale each starting weight by a power of its member's error. One untested counts as usual."""
    usual = mean_of_known(errors, 1)[:, None]
    relative = np.nan_to_num(ratio(errors, usual), nan=1.0)
    logs = np.log(np.maximum(relative, 1e-6))
    excess = (logs - np.where(weight > 0, logs, np.inf).min(axis=1, keepdims=True) - LUCK).clip(0)
    weight = weight * np.exp(-sharpness[:, None] * logs - FADING * excess**2)
    weight = ratio(weight, weight.sum(axis=1, keepdims=True), otherwise=0.0)
    return np.where(weight >= NEGLIGIBLE, weight, 0.0)
