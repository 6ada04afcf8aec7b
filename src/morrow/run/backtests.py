"""Backtesting a large panel chunk by chunk, keeping sums where the forecasts are too many."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial

import numpy as np
import polars as pl

from morrow.core.arrays import Floats, Ints, ratio
from morrow.core.fit import Fit
from morrow.core.forecast import bound_names, bound_probabilities
from morrow.core.model import Task
from morrow.core.panel import Panel
from morrow.core.pooling import CHUNK_POINTS, learn_shared
from morrow.evaluate.folds import Folds
from morrow.evaluate.leaderboard import Backtest
from morrow.evaluate.scores import Truth, known_sum, scores_from
from morrow.evaluate.walk import Walk, Walker
from morrow.io import Dataset
from morrow.io.outline import HollowPanel
from morrow.models.guarded import Guarded
from morrow.run.parts import Parts
from morrow.run.workers import Workers

# Forecast points, over all models and seeds: in one chunk, and held for the whole panel.
MOST_IN_A_CHUNK, MOST_HELD = 2_000_000, 10_000_000

Starts = dict[str, list[list[Fit]]]  # what a pooled model learned: by spec, seed and refit


@dataclass(frozen=True, eq=False)
class Plan:
    """A backtest, apart from its data."""

    models: Sequence[Guarded]
    backs: Ints
    horizon: int
    window: int | None
    refit: int
    task: Task
    levels: tuple[float, ...]
    repeats: int
    metric: str

    def folds(self, panel: Panel) -> Folds:
        return Folds.at(panel, self.backs, self.horizon, self.window, self.refit)

    def tasks(self, model: Guarded) -> list[Task]:
        task = replace(self.task, horizon=self.horizon)
        seeds = range(self.repeats if model.random else 1)
        return [replace(task, seed=task.seed + repeat) for repeat in seeds]

    @property
    def size(self) -> int:
        """Forecast points for each series."""
        return sum(len(self.tasks(one)) for one in self.models) * len(self.backs) * self.horizon


def run_backtest(
    dataset: Dataset, plan: Plan, workers: Workers, parts: Parts | None = None
) -> Backtest:
    """`parts` gets every forecast, if they are too many for the result to hold."""
    panel, held = dataset.panel, len(dataset) * plan.size <= MOST_HELD
    points = min(CHUNK_POINTS, int(panel.lengths.mean() * MOST_IN_A_CHUNK / plan.size) + 1)
    chunks, starts = list(panel.chunks(points)), {}
    pooled = [model for model in plan.models if model.pools(panel)]
    if pooled and held and not isinstance(panel, HollowPanel):
        chunks = [np.arange(len(panel))]  # so each origin learns just as `fit` would have
    elif len(chunks) > 1:
        starts = {str(model): _learn_across(model, dataset, plan) for model in pooled}
    if held:
        work = partial(_test_chunk, plan, starts)
        return _joined(list(workers.over(work, dataset, chunks, "Backtesting")))
    longest = Panel.from_lengths(panel.lengths.max(keepdims=True))
    totals = SummedBacktest(plan.folds(longest), Truth(*np.empty((2, 0))), plan.levels, {})
    summing = partial(_sum_chunk, plan, starts, parts is not None)
    results = workers.over(summing, dataset, chunks, "Backtesting")
    for rows, (sums, table) in zip(chunks, results, strict=True):
        totals.add(sums)
        if parts and table is not None:
            parts.add(int(rows[0]), table)
    return totals


def _learn_across(model: Guarded, dataset: Dataset, plan: Plan) -> list[list[Fit]]:
    """Learn once for each seed and date, on a sample of the whole panel as it stood then."""
    panel = dataset.panel

    def learned(task: Task, back: int) -> Fit:
        stop = np.maximum(panel.lengths - back, 0)
        start = np.maximum(stop - plan.window, 0) if plan.window else np.zeros_like(stop)

        def fetch(rows: Ints) -> Dataset:
            piece = dataset.take(rows)
            return replace(piece, panel=piece.panel.cut(start[rows], stop[rows]))

        then = HollowPanel.shaped(stop - start, panel.keys, dataset.layout, panel.targets, fetch)
        return learn_shared(model, then, task)

    refits = plan.backs[:: plan.refit or len(plan.backs)].tolist()
    return [[learned(task, back) for back in refits] for task in plan.tasks(model)]


def _test_chunk(plan: Plan, starts: Starts, piece: Dataset, first_row: int) -> Backtest:
    panel, folds = piece.panel, plan.folds(piece.panel)
    others = [model for model in plan.models if str(model) not in starts]
    tested = Backtest.run(others, panel, folds, plan.task, plan.levels, plan.repeats)
    walks, rows = dict(tested.walks), np.arange(len(panel))
    for model in (one for one in plan.models if str(one) in starts):
        walks[str(model)] = []
        for task, by_refit in zip(plan.tasks(model), starts[str(model)], strict=True):
            walker = Walker(model, panel, folds, bound_probabilities(plan.levels))
            for group, start in zip(folds.groups(), by_refit, strict=True):
                walker.run(rows, np.full(len(rows), group.start), replace(task, start=start))
            walks[str(model)].append(walker.walk)
    return replace(tested, walks={str(model): walks[str(model)] for model in plan.models})


def _joined(chunks: list[Backtest]) -> Backtest:
    def stacked(pieces: Sequence[Walk | Truth]) -> list[np.ndarray]:
        names = [one.name for one in fields(pieces[0])]
        return [np.concatenate([getattr(piece, name) for piece in pieces]) for name in names]

    first = chunks[0]
    if len(chunks) == 1:
        return first
    folds = replace(first.folds, cuts=np.concatenate([one.folds.cuts for one in chunks]))
    walks = {
        spec: [
            Walk(*stacked(same)) for same in zip(*(one.walks[spec] for one in chunks), strict=True)
        ]
        for spec in first.walks
    }
    return Backtest(folds, Truth(*stacked([one.truth for one in chunks])), first.levels, walks)


@dataclass(frozen=True, eq=False)
class Sums:
    """One model's results on one chunk. Pairs hold a total and a count."""

    terms: list[dict[str, Floats]]  # a pair for each measure, by seed
    by_series: dict[str, Floats]  # mean losses, by metric
    by_origin: dict[str, Floats]  # pairs of losses, by metric
    parameters: Floats
    fallbacks: int


def _sum_chunk(
    plan: Plan, starts: Starts, with_table: bool, piece: Dataset, first_row: int
) -> tuple[dict[str, Sums], pl.DataFrame | None]:
    tested, sums = _test_chunk(plan, starts, piece, first_row), {}
    for spec, walks in tested.walks.items():
        losses = {metric: tested.losses(spec, metric) for metric in {plan.metric, "mae"}}
        sums[spec] = Sums(
            [tested.truth.sums(walk, plan.levels) for walk in walks],
            {metric: ratio(*known_sum(loss, (1, 2))) for metric, loss in losses.items()},
            {metric: known_sum(loss, (0, 2)) for metric, loss in losses.items()},
            known_sum(walks[0].parameter_count),
            tested.fallbacks(spec),
        )
    return sums, forecast_table(piece, tested, list(sums), plan.task.seed) if with_table else None


@dataclass(frozen=True, eq=False)
class SummedBacktest(Backtest):
    """Ranks as a `Backtest` does, but has no walks, and the folds of its longest series only."""

    sums: dict[str, list[Sums]] = field(default_factory=dict)

    def add(self, chunk: dict[str, Sums]) -> None:
        for spec, sums in chunk.items():
            self.walks[spec] = []
            self.sums.setdefault(spec, []).append(sums)

    def seed_scores(self, spec: str) -> list[dict[str, float]]:
        return [
            scores_from({name: np.sum([one[name] for one in chunks], axis=0) for name in chunks[0]})
            for chunks in zip(*(sums.terms for sums in self.sums[spec]), strict=True)
        ]

    def losses(self, spec: str, metric: str) -> Floats:
        """Already averaged, to the sample that the significance test takes."""
        by_series = np.concatenate([sums.by_series[metric] for sums in self.sums[spec]])
        if len(by_series) > self.folds.origins:
            return by_series[:, None, None]
        pairs = np.sum([sums.by_origin[metric] for sums in self.sums[spec]], axis=0)
        return ratio(*pairs)[None, :, None]

    def fallbacks(self, spec: str) -> int:
        return sum(sums.fallbacks for sums in self.sums[spec])

    def parameters(self, spec: str) -> Floats:
        return ratio(*np.sum([sums.parameters for sums in self.sums[spec]], axis=0))


def forecast_table(
    dataset: Dataset, tested: Backtest, specs: Sequence[str], seed: int
) -> pl.DataFrame:
    """Every forecast of these models beside its actual value."""
    repeated, folds = any(len(walks) > 1 for walks in tested.walks.values()), tested.folds
    rows, origins, steps = np.nonzero(np.repeat(folds.cuts[..., None], folds.horizon, axis=2))
    first = (dataset.ends - dataset.panel.lengths)[rows] + folds.cuts[rows, origins]
    shared = pl.DataFrame(
        {
            "origin": dataset.layout.grid.times(first - 1),
            "time": dataset.layout.grid.times(first + steps),
            "step": steps + 1,
            "actual": tested.truth.actual[rows, origins, steps],
        }
    )
    ids, names, frames = dataset.ids.gather(rows), bound_names(tested.levels), []
    for spec in specs:
        for repeat, walk in enumerate(tested.walks[spec]):
            bounds = dict(zip(names, walk.bounds[rows, origins, steps].T, strict=True))
            seeds = {"seed": pl.lit(seed + repeat, pl.Int64)} if repeated else {}
            frame = shared.select(ids.alias("id"), pl.lit(spec).alias("model"), pl.all())
            point = walk.point[rows, origins, steps]
            frames.append(frame.with_columns(forecast=point, **bounds, **seeds))
    return pl.concat(frames).fill_nan(None)
