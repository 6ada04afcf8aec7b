"""`backtest`, and its result."""

import html
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from morrow.api.evidence import ShowsEvidence
from morrow.api.options import (
    DEFAULT_LEVELS,
    LONGEST_HORIZON,
    DataOptions,
    Levels,
    check_size,
    checked_levels,
    lock_away,
    make_task,
    ready_to_run,
    whole_number,
    working_on,
)
from morrow.api.presenting import remembers_call
from morrow.api.summary import BASELINES
from morrow.api.table import Table
from morrow.core.errors import InputError
from morrow.core.model import Model, Task
from morrow.core.pooling import POOL_POINTS, sample_rows
from morrow.evaluate.folds import plan_origins
from morrow.evaluate.leaderboard import Backtest
from morrow.evaluate.scores import METRICS
from morrow.io import Dataset, check_output
from morrow.io.text import listed, quoted
from morrow.models.guarded import Guarded
from morrow.run.backtests import MOST_HELD, Plan, SummedBacktest, forecast_table, run_backtest
from morrow.run.parts import Parts
from morrow.run.workers import Workers
from morrow.spec.parse import alternatives

if TYPE_CHECKING:
    from morrow.report.blocks import Page
    from morrow.report.evidence import Evidence

MOST_REPEATS = 1000


@remembers_call
def backtest(
    data: Any,
    model: str | Model | Sequence[str | Model] = "auto",
    *,
    horizon: int | None = None,
    initial: int | str | None = None,
    step: int | None = None,
    window: int | None = None,
    refit: int = 1,
    metric: str = "mase",
    repeats: int = 1,
    level: Levels = DEFAULT_LEVELS,
    holdout: int = 0,
    forecasts: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> "BacktestResult":
    """Compare models, and the naive forecasts, by walk-forward validation.

    `forecasts` is a file for every forecast behind the scores, however many they are.
    """
    specs = model if isinstance(model, list | tuple) else [model]
    named = [one for spec in specs for one in alternatives(spec)]  # type: ignore[arg-type]
    levels = checked_levels(level)
    _check_plan(horizon, step, window, refit, metric, repeats)
    if forecasts:
        check_output(forecasts, [data, options.get("future")])
    with working_on(data, options, 0, jobs, cluster) as (everything, workers):
        dataset = lock_away(everything, holdout)
        panel, length = dataset.panel, int(dataset.panel.lengths.max())
        horizon = horizon or min(dataset.layout.grid.default_horizon, max(length // 4, 1))
        backs = plan_origins(length, horizon, window if initial is None else initial, step)
        ready = [ready_to_run(one, panel) for one in named]
        models = {str(one): one for one in (*ready, *BASELINES)}
        task = make_task(horizon, seed, intervals=bool(levels))
        every = list(models.values())
        plan = Plan(every, backs, horizon, window, refit, task, levels, repeats, metric)
        check_size(plan.size * panel.targets, "Raise --step or --initial, or compare fewer models.")
        parts = Parts() if forecasts else None
        tested = run_backtest(dataset, plan, workers, parts)
        rows = tested.ranking(metric)
        if not rows[0]["n"]:
            raise InputError("No origin has an observed value to score. Lower --initial.")
        if repeats > 1:
            for row in rows:
                row.update(_spread_over_seeds(tested, row["model"], metric))
        locked = None
        if holdout:
            finalists = [rows[0]["model"], *(row["model"] for row in rows if row["chosen"])]
            finalists = list(dict.fromkeys(finalists + [str(one) for one in BASELINES]))
            steps = min(horizon, holdout)
            backs = np.arange(holdout, steps - 1, -(step or 1))
            final = [models[spec] for spec in finalists]
            last = replace(plan, models=final, backs=backs, horizon=steps)
            locked = run_backtest(everything, last, workers)
            _add_holdout_scores(rows, locked)
    scores = Table(pl.DataFrame(rows, infer_schema_length=None).fill_nan(None))
    result = BacktestResult(scores, dataset, models, task, metric, tested, locked, plan)
    if forecasts and parts:
        (parts if isinstance(tested, SummedBacktest) else result.forecasts).write(forecasts)
    return result


def _check_plan(
    horizon: int | None, step: int | None, window: int | None, refit: int, metric: str, repeats: int
) -> None:
    whole_number("horizon", horizon, most=LONGEST_HORIZON)
    whole_number("step", step)
    whole_number("window", window)
    whole_number("refit", refit, least=0)
    whole_number("repeats", repeats, most=MOST_REPEATS)
    if metric not in METRICS:
        raise InputError(f"--metric must be one of {', '.join(METRICS)}, not '{metric}'.")


def _spread_over_seeds(tested: Backtest, spec: str, metric: str) -> dict[str, float]:
    by_seed, spread = tested.seed_scores(spec), {}
    for name in dict.fromkeys(("rmse", metric)):
        values = [scores[name] for scores in by_seed]
        spread[f"{name}_std"] = float(np.std(values, ddof=min(1, len(values) - 1)))
        quartiles = np.percentile(values, [0, 25, 50, 75, 100])
        for label, value in zip(("min", "q25", "median", "q75", "max"), quartiles, strict=True):
            spread[f"{name}_{label}"] = float(value)
    return spread


def _add_holdout_scores(rows: list[dict[str, Any]], locked: Backtest) -> None:
    for row in rows:
        if row["model"] in locked.walks:
            scores = locked.scores(row["model"])
            row.update({f"holdout_{name}": value for name, value in scores.items()})


@dataclass(frozen=True, eq=False, repr=False)
class BacktestResult(ShowsEvidence):
    """`scores` has a row per model, best first; `forecasts` has every forecast behind them."""

    main_chart = "predicted"
    scores: Table
    dataset: Dataset  # without the holdout
    models: dict[str, Guarded]
    task: Task
    metric: str
    backtest: Backtest
    holdout: Backtest | None
    plan: Plan

    @property
    def best(self) -> str:
        return str(self.scores.to_polars()["model"][0])

    @property
    def chosen(self) -> str:
        """The simplest model that is not significantly worse than the best."""
        return str(self.scores.to_polars().filter("chosen")["model"][0])

    @property
    def forecasts(self) -> Table:
        if isinstance(self.backtest, SummedBacktest):
            raise InputError("The forecasts were too many to keep. Give forecasts=FILE for them.")
        specs = self.scores.to_polars()["model"].to_list()
        return Table(forecast_table(self.dataset, self.backtest, specs, self.task.seed))

    @property
    def notes(self) -> list[str]:
        folds = self.backtest.folds
        usual = {0: "fitted once", 1: "refitted at each"}
        refits = usual.get(folds.refit, f"refitted every {folds.refit}")
        plan = (
            f"Origins: {folds.origins:,}, {refits}"
            f"; horizon: {folds.horizon}; first training set: {folds.cuts[:, 0].max():,} points."
        )
        verdict = f"Best by {self.metric}: {self.best}."
        if self.chosen != self.best:
            verdict += f" Chosen, as simpler and not significantly worse: {self.chosen}."
        return [f"Found {self.dataset.describe()}.", *self.dataset.notes, plan, verdict]

    def to_polars(self) -> pl.DataFrame:
        return self.scores.to_polars()

    def to_pandas(self) -> Any:
        return self.scores.to_pandas()

    def _evidence(self, model: str | None) -> "Evidence":
        """By default, of the chosen model; where that is a baseline, of the best one asked for."""
        from morrow.report.evidence import Evidence, Trial

        ranking = self.scores.to_polars().fill_null(np.nan).to_dicts()
        specs, baselines = [row["model"] for row in ranking], list(map(str, BASELINES))
        asked = (spec for spec in (self.chosen, *specs) if spec not in baselines)
        spec = str(alternatives(model)[0]) if model else next(asked, next(iter(self.models)))
        if spec not in self.models:
            raise InputError(f"{quoted(model)} was not compared. Choose from {listed(specs)}.")
        rows, tested = np.arange(len(self.dataset)), self.backtest
        if isinstance(tested, SummedBacktest):  # it kept no forecasts, so a sample is run again
            plan = replace(self.plan, models=list(dict.fromkeys((self.models[spec], *BASELINES))))
            rows = sample_rows(self.dataset.panel, MOST_HELD // plan.size // 2, POOL_POINTS)
            tested = run_backtest(self.dataset.take(rows), plan, Workers())
        trial = Trial(tested, spec, rows, self.metric, ranking)
        folds = self.plan.folds(self.dataset.panel)
        first = folds.cuts[np.arange(len(self.dataset)), (folds.cuts > 0).argmax(axis=1)]
        training = (folds.starts(first), first)
        return Evidence(self.dataset, self.models[spec], self.task, training, lambda: trial)

    def _page(self, command: str | None) -> "Page":
        from morrow.report.model_pages import backtest_page

        return backtest_page(self._evidence(None), self.to_polars(), self.notes, command)

    def __repr__(self) -> str:
        return "\n".join([*self.notes, repr(self.scores)])

    def _repr_html_(self) -> str:
        return f"<p>{'<br>'.join(map(html.escape, self.notes))}</p>{self.scores._repr_html_()}"
