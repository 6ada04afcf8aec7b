"""What each series is like, and what would make it stationary."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.analysis.stationarity import LevelTest, adf, kpss, verdict
from morrow.core.anomalies import wild_values
from morrow.core.arrays import Floats, Ints
from morrow.core.decompose import STRONG_SEASON, differences_needed, seasonal_strength
from morrow.core.panel import Panel
from morrow.core.progress import progress
from morrow.core.seasons import seasons
from morrow.core.transform import Transform
from morrow.evaluate.leaderboard import SIGNIFICANCE
from morrow.transforms.diff import Diff
from morrow.transforms.power import BoxCox, Log

SUMMARY = ("count", "mean", "std", "min", "q25", "median", "q75", "max")
NEAR_LOG, NEAR_UNCHANGED = 0.25, 0.75  # Box-Cox powers
FEWEST_BLOCKS = 4


@dataclass(frozen=True, eq=False)
class Findings:
    """One series."""

    summary: dict[str, float]
    gaps: int
    outliers: Ints  # their positions
    strengths: dict[int, float]  # of each season that is seen twice, by its length
    adf: LevelTest | None
    kpss: LevelTest | None
    power: float | None  # what `boxcox` would choose; None where it cannot be used
    steadier: BoxCox | None  # the transform to use, if the swing grows with the level
    seasonal_lag: int  # the lag of the seasonal difference to take, or 0
    differences: int  # the ordinary ones to take after that

    @property
    def verdict(self) -> str:
        return verdict(self.adf, self.kpss)

    @property
    def period(self) -> int:
        """The season that matters most, or 1."""
        # Noise alone gives a season seen n times a strength of about 1/n.
        merit = {key: one - key / self.summary["count"] for key, one in self.strengths.items()}
        return self.seasonal_lag or max(merit, key=merit.__getitem__, default=1)

    @property
    def remedy(self) -> tuple[Transform, ...]:
        """The transforms that would make the series stationary."""
        lags = [self.seasonal_lag] * (self.seasonal_lag > 0) + [1] * self.differences
        return (*filter(None, [self.steadier]), *map(Diff, lags))


def summary(values: Floats) -> dict[str, float]:
    observed = values[~np.isnan(values)]
    figures = np.full(len(SUMMARY) - 1, np.nan)
    if len(observed):
        figures[0], figures[2:] = observed.mean(), np.percentile(observed, [0, 25, 50, 75, 100])
    if len(observed) > 1:
        figures[1] = observed.std(ddof=1)
    return dict(zip(SUMMARY, [len(observed), *figures.tolist()], strict=True))


def transformed(panel: Panel, transforms: tuple[Transform, ...]) -> Panel:
    for transform in transforms:
        panel = transform.apply(transform.learn(panel), panel)
    return panel


def survey(raw: Panel) -> list[Findings]:
    """Seasons and transforms are judged without the outliers, since one can hide a season."""
    wild = wild_values(raw)
    panel = raw.with_values(np.where(wild, np.nan, raw.values))
    periods = seasons(panel)
    periods = np.where(raw.counts[:, None] > 2 * periods, periods, 1)
    boxcox = BoxCox().learn(panel)
    powers = np.where(boxcox.ok & (panel.counts > 0), boxcox["power"], np.nan).tolist()
    steadiers = [
        _steadier(panel.series(row), int(periods[row, 0]), powers[row]) for row in range(len(panel))
    ]
    steadied = _steadied(panel, steadiers, BoxCox().apply(boxcox, panel))
    strengths = np.column_stack([seasonal_strength(steadied, one.copy()) for one in periods.T])
    strong = strengths > STRONG_SEASON
    lags = np.where(strong.any(axis=1), periods[np.arange(len(panel)), strong.argmax(axis=1)], 0)
    seasonal = (lags > 0).astype(np.int64)
    differences = np.minimum(differences_needed(steadied, lags.clip(1), seasonal), 2 - seasonal)
    levels, found = kpss(raw), []
    with progress("Exploring", len(panel)) as advance:
        for row in range(len(panel)):
            values = raw.series(row)
            by_period = zip(periods[row].tolist(), strengths[row].tolist(), strict=True)
            findings = Findings(
                summary=summary(values),
                gaps=len(values) - int(raw.counts[row]),
                outliers=np.flatnonzero(wild[panel.offsets[row] : panel.offsets[row + 1]]),
                strengths={period: strength for period, strength in by_period if period > 1},
                adf=adf(values),
                kpss=levels[row],
                power=None if np.isnan(powers[row]) else round(powers[row], 2),
                steadier=steadiers[row],
                seasonal_lag=int(lags[row]),
                differences=int(differences[row]),
            )
            found.append(findings if len(findings.outliers) else _reconciled(findings))
            advance()
    return found


def _reconciled(findings: Findings) -> Findings:
    """The differences come from a quick KPSS test. Where both full tests agree, they decide."""
    if findings.verdict == "stationary":
        return replace(findings, differences=0)
    if findings.verdict == "not stationary" and not findings.seasonal_lag:
        return replace(findings, differences=max(findings.differences, 1))
    return findings


def _steadier(values: Floats, period: int, power: float) -> BoxCox | None:
    """Guerrero's method always finds some power, so the need for one is tested first."""
    if not (power < NEAR_UNCHANGED and _swing_grows_with_level(values, period)):
        return None
    return Log() if power < NEAR_LOG and np.nanmin(values) > 0 else BoxCox()


def _swing_grows_with_level(values: Floats, period: int) -> bool:
    """A one-sided test of the correlation between blocks' means and their deviations."""
    from scipy.special import stdtr

    size = max(period, 4)
    blocks = values[len(values) % size :].reshape(-1, size)
    blocks = blocks[~np.isnan(blocks).any(axis=1)]
    if len(blocks) < FEWEST_BLOCKS:
        return False
    with np.errstate(all="ignore"):
        r = np.corrcoef(blocks.mean(axis=1), blocks.std(axis=1))[0, 1]
        t = r * np.sqrt((len(blocks) - 2) / (1 - r * r))
    return bool(stdtr(len(blocks) - 2, -t) < SIGNIFICANCE)


def _steadied(panel: Panel, steadiers: list[BoxCox | None], powered: Panel) -> Panel:
    logged = panel.spread(np.array([isinstance(one, Log) for one in steadiers]))
    changed = panel.spread(np.array([one is not None for one in steadiers]))
    others = np.where(changed, powered.values, panel.values)
    return panel.with_values(np.where(logged, transformed(panel, (Log(),)).values, others))
