"""The pattern of daily data within the month, such as pay days and month ends."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats, Ints, mean_of_known, ratio, with_effect
from morrow.core.days import PLACES, Days
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.medians import median_path, typical_size
from morrow.core.model import Remark
from morrow.core.panel import Panel
from morrow.core.seasons import main_season
from morrow.core.transform import Transform
from morrow.core.verify import expect, within
from morrow.core.zeros import mostly_zeros

FEWEST_POINTS, MOST_POINTS = 80, 1100
FURTHEST = 3.0  # typical departures
CONVINCING = 33.0  # the sum of -log p over 15 harmonics, which chance passes about 1 time in 1,000


@dataclass(frozen=True)
class MonthDays(Transform):
    """Take out each day of the month's usual effect, where the months agree on one."""

    name = "month_days"

    def learn(self, panel: Panel) -> Fit:
        zeros = np.zeros(len(panel), dtype=np.int64)
        as_ratio = panel.reduce(np.fmin, panel.values) >= 0
        profile, start, week = np.zeros((len(panel), 0)), zeros, 0
        if panel.days is not None:
            start, week = panel.days.starts, panel.days.week
            judged = (panel.counts >= FEWEST_POINTS) & ~mostly_zeros(panel)
            recent = panel.cut(panel.lengths - MOST_POINTS, panel.lengths * judged)
            logged = recent.spread(as_ratio)
            values = np.where(logged & (recent.values == 0), np.nan, recent.values)
            found = _profiles(recent.with_values(np.log(values, out=values, where=logged)))
            profile = found if found.any() else profile
        arrays = {"profile": profile, "as_ratio": as_ratio, "week": zeros + week, "status": zeros}
        return Fit({**arrays, "start": start, "clock": start})

    def rewound(self, fit: Fit) -> Fit:
        return fit.updated(clock=fit["start"])

    def apply(self, fit: Fit, panel: Panel) -> Panel:
        return panel.with_values(_along(fit, panel, panel.values, -1))

    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        return fit.updated(clock=fit["clock"] + panel.lengths), _along(fit, panel, predictions, 1)

    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast:
        if not fit["profile"].size:
            return forecast
        series, steps = forecast.point.shape
        effect = _effect(fit, np.arange(series)[:, None], np.arange(steps))[..., None]
        as_ratio = fit["as_ratio"][:, None, None]
        return forecast.map(lambda values: with_effect(values, effect, as_ratio))

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.int64, week=(), clock=(), start=())
        if fit["profile"].size:
            expect(fit, np.float64, profile=(PLACES,))
            within("week", fit["week"], 1, 127)
            within("clock", np.append(fit["clock"], fit["start"]), -(10**7), 10**7)

    def parameter_count(self, fit: Fit) -> Floats:
        return np.count_nonzero(fit["profile"], axis=1) * 1.0

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        for row in np.flatnonzero(fit["profile"].any(axis=1)).tolist():
            yield Remark(row, "Used a pattern by day of the month")


def _profiles(panel: Panel) -> Floats:
    """Each place's mean departure, with the harmonics shrunk by how much the months disagree."""
    assert panel.days is not None
    rows = panel.spread(np.arange(len(panel)))
    months, places = panel.days.in_month(rows, panel.positions)
    months -= months[panel.offsets[rows]]
    departures = panel.values - median_path(panel, panel.values, main_season(panel))
    table = np.full((len(panel), months.max(initial=0) + 1, PLACES), np.nan)
    table[rows, months, places] = departures
    seen = (~np.isnan(table)).sum(axis=1, keepdims=True)
    # A one-off event must not hide the pattern, so each place's extremes are held near the next.
    ranks = ((seen > 4) * 1, (seen - 1 - (seen > 4)).clip(0))
    ordered = np.sort(table, axis=1)
    low, high = (np.take_along_axis(ordered, rank, axis=1) for rank in ranks)
    typical = typical_size(panel, np.abs(departures), 4, 3)
    mostly_exact = typical <= 0.1 * panel.mean(np.abs(departures))  # its extremes are its noise
    reach = np.where(mostly_exact, np.inf, FURTHEST * typical)[:, None, None]
    table = table.clip(low - reach, high + reach)
    means = np.nan_to_num(mean_of_known(table, 1))[:, None] * (seen > 1)
    errors = np.nan_to_num(ratio(table - means, np.sqrt(seen * (seen - 1.0))))
    spectrum = np.fft.rfft(means[:, 0])[:, 1:]
    noise = (np.abs(np.fft.rfft(errors)[..., 1:]) ** 2).sum(axis=1)
    power, freedom = np.abs(spectrum) ** 2, (seen.mean(axis=2) - 1).clip(1)
    surprise = (freedom * np.log1p(power / (noise + 1e-12 * power + 1e-300) / freedom)).sum(axis=1)
    kept = (1 - ratio(noise, power, 1.0)).clip(0) * (surprise > CONVINCING)[:, None]
    return np.fft.irfft(np.pad(spectrum * kept, ((0, 0), (1, 0))), PLACES)


def _along(fit: Fit, panel: Panel, values: Floats, sign: int) -> Floats:
    if not fit["profile"].size:
        return values
    effect = _effect(fit, panel.spread(np.arange(len(panel))), panel.positions)
    return with_effect(values, sign * effect, panel.spread(fit["as_ratio"]))


def _effect(fit: Fit, rows: Ints, steps: Ints) -> Floats:
    return fit["profile"][rows, Days(int(fit["week"][0]), fit["clock"]).in_month(rows, steps)[1]]
