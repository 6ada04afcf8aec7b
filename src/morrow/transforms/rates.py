"""The season of sales that are mostly zero."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import ratio
from morrow.core.fit import Fit
from morrow.core.panel import Panel
from morrow.core.seasons import main_season, seen_twice
from morrow.transforms.deseason import Deseason, seasonal_fit

LEAST_RATE = 0.1  # of the mean: a sale at a quiet time is divided by its rate


@dataclass(frozen=True)
class SeasonalRates(Deseason):
    """Divide by each place's mean over the series' mean, shrunk by what chance would give."""

    name = "seasonal_rates"

    def learn(self, panel: Panel) -> Fit:
        period = seen_twice(panel, main_season(panel))
        widest, known = int(period.max(initial=1)), ~np.isnan(panel.values)
        places = panel.spread(np.arange(len(panel)) * widest)
        places += panel.positions % panel.spread(period)
        relative = np.nan_to_num(
            ratio(panel.values, panel.spread(panel.mean(panel.values)), 1.0) - 1
        )
        counts, sums, squares = (
            np.bincount(places, one * known, len(panel) * widest).reshape(len(panel), widest)
            for one in (1.0, relative, relative**2)
        )
        pattern = ratio(sums, counts, 0.0)
        between = (pattern * sums).sum(axis=1)
        within = ratio(squares.sum(axis=1) - between, panel.counts - period, 0.0)
        kept = (1 - ratio((period + 1) * within, between, 1.0)).clip(0, 1) * (period > 1)
        profiles = np.log((1 + kept[:, None] * pattern).clip(LEAST_RATE))[:, None]
        everyone = np.ones(len(panel), dtype=bool)
        return seasonal_fit(profiles, np.where(kept > 0, period, 1)[:, None], 0 * period, everyone)
