"""The few lines that say what a forecast used, and how far to trust it."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Ints
from morrow.core.fit import Status
from morrow.core.model import Model, Remark, Task
from morrow.core.panel import Panel
from morrow.core.pooling import sample_rows
from morrow.core.transform import Pipeline
from morrow.evaluate.folds import Folds
from morrow.evaluate.leaderboard import Backtest
from morrow.io import Dataset
from morrow.io.text import compared, rounded
from morrow.models.baselines import Baseline, Naive, SeasonalNaive
from morrow.models.guarded import Guarded
from morrow.run.chunks import Outcome
from morrow.transforms.power import BoxCox

BASELINES = (Guarded(Naive()), Guarded(SeasonalNaive()))
SAMPLE_SERIES, SAMPLE_POINTS = 200, 50_000
MOST_ORIGINS = 6
REFIT_POINTS = 30_000  # with more training points than this in all, one fit serves every origin
MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """A model's backtest beside the naive forecasts, on a sample of a large panel."""

    spec: str
    rows: Ints  # the series tested
    backtest: Backtest

    @classmethod
    def measure(
        cls,
        model: Guarded,
        panel: Panel,
        task: Task,
        levels: tuple[float, ...],
        rows: Ints | None = None,
    ) -> "TrackRecord | None":
        rows = sample_rows(panel, SAMPLE_SERIES, SAMPLE_POINTS) if rows is None else rows
        sample = panel.take(rows)
        room = int(np.median(sample.lengths)) // 3
        if room < 2:
            return None
        horizon = min(task.horizon, room)
        step = min(max((room - horizon) // (MOST_ORIGINS - 1), 1), horizon)
        backs = np.arange(horizon, room + 1, step)[:MOST_ORIGINS][::-1]
        costly = model.random or model.pools(sample)
        once = costly or len(sample.values) * len(backs) > REFIT_POINTS
        backs = backs[-3:] if once and len(sample) > 1 else backs
        folds = Folds.at(sample, backs, horizon, refit=0 if once else 1)
        models = list({str(one): one for one in (model, *BASELINES)}.values())
        backtest = Backtest.run(models, sample, folds, task, levels)
        return cls(str(model), rows, backtest) if backtest.scores("naive")["n"] else None

    def verdict(self) -> str:
        folds, own = self.backtest.folds, self.backtest.scores(self.spec)
        metric = "mase" if len(self.rows) > 1 and own["mase"] >= 0 else "mae"
        comparisons = [
            f"{compared(own[metric], self.backtest.scores(spec)[metric])} {name}'s"
            for spec, name in (("naive", "naive"), ("snaive", "seasonal naive"))
            if spec != self.spec and (spec == "naive" or self._seasonal)
        ]
        scope = f"{_count(folds.origins, 'origin')}, {_count(folds.horizon, 'step')} ahead"
        scope += f", {len(self.rows):,} series" if len(self.rows) > 1 else ""
        size = (
            f"MASE {own['mase']:.3g}" if metric == "mase" else f"mean error {rounded(own['mae'])}"
        )
        line = f"Backtest ({scope}): {size}" + "".join(f", {one}" for one in comparisons)
        if levels := self.backtest.levels:
            line += f"; {levels[-1]:g}% intervals held {own[f'coverage_{levels[-1]:g}']:.0%}"
        return line + "."

    @property
    def _seasonal(self) -> bool:
        naive, seasonal = (self.backtest.walks[spec][0].point for spec in ("naive", "snaive"))
        return not np.array_equal(naive, seasonal, equal_nan=True)


def what_was_done(dataset: Dataset, model: Guarded, outcome: Outcome) -> list[str]:
    lines = [
        f"Used {_models_used(model, outcome)}, {_count(outcome.point.shape[1], 'step')} ahead."
    ]
    for status, count in Counter(outcome.status[outcome.replaced].tolist()).items():
        rows = np.flatnonzero(outcome.replaced & (outcome.status == status))
        lines.append(
            f"{count:,} series fell back to a naive forecast because {Status(status).reason}: "
            f"{_listed(dataset.ids.gather(rows[:MOST_NAMED]).to_list(), count)}."
        )
    by_kind: dict[str, list[Remark]] = defaultdict(list)
    for remark in outcome.remarks:
        by_kind[remark.what].append(remark)
    for what, remarks in by_kind.items():
        places = [_place(dataset, remark) for remark in remarks[:MOST_NAMED]]
        lines.append(f"{what}: {_listed(places, len(remarks))}.")
    if _undoes_a_power(model.model):
        lines.append("Undoing a log or Box-Cox gives the median forecast, not the mean.")
    if isinstance(model.model, Baseline) and dataset.panel.known.size + dataset.panel.past.size:
        lines.append(f"{model} is a baseline: it does not use the regressors.")
    return lines


def _models_used(model: Model, outcome: Outcome) -> str:
    counts = Counter(outcome.labels)
    if len(counts) == 1:
        return outcome.labels[0]
    label, count = counts.most_common(1)[0]
    return f"{model} (in {len(counts):,} forms; most often {label}, for {count:,} series)"


def _undoes_a_power(model: Model) -> bool:
    while isinstance(model, Pipeline) and not isinstance(model.transform, BoxCox):
        model = model.model
    return isinstance(model, Pipeline)


def _place(dataset: Dataset, remark: Remark) -> str:
    name = dataset.ids[remark.row]
    if remark.position is None:
        return str(name)
    step = dataset.ends[remark.row] - dataset.panel.lengths[remark.row] + remark.position
    time = dataset.layout.grid.times(np.array([step]))[0]
    return f"{name} at {time}" if dataset.layout.many else str(time)


def _listed(names: list[str], total: int) -> str:
    return ", ".join(names) + (f" and {total - len(names):,} more" if total > len(names) else "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
