"""Backtesting several models on the same folds, and ranking them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from morrow.core.arrays import Floats, mean_of_known
from morrow.core.forecast import bound_probabilities
from morrow.core.model import Model, Task
from morrow.core.panel import Panel
from morrow.core.progress import progress
from morrow.evaluate.folds import Folds
from morrow.evaluate.scores import Truth, diebold_mariano
from morrow.evaluate.walk import Walk, walk_forward
from morrow.models.guarded import Guarded

SIGNIFICANCE = 0.05


@dataclass(frozen=True, eq=False)
class Backtest:
    folds: Folds
    truth: Truth
    levels: tuple[float, ...]
    walks: dict[str, list[Walk]]  # by spec: one walk for each seed

    @classmethod
    def run(
        cls,
        models: Sequence[Guarded],
        panel: Panel,
        folds: Folds,
        task: Task,
        levels: Sequence[float],
        repeats: int = 1,
    ) -> "Backtest":
        probabilities = bound_probabilities(levels)
        once = [model for model in models if repeats == 1 or not model.random]
        with progress("Backtesting", len(models)) as advance:
            walks = walk_forward(once, panel, folds, task, probabilities, advance)
            found = {str(model): [walk] for model, walk in zip(once, walks, strict=True)}
            for model in models:
                if str(model) not in found:
                    found[str(model)] = _repeated(model, panel, folds, task, probabilities, repeats)
                    advance()
        ordered = {str(model): found[str(model)] for model in models}
        return cls(folds, Truth.of(panel, folds), tuple(levels), ordered)

    def seed_scores(self, spec: str) -> list[dict[str, float]]:
        return [self.truth.scores(walk, self.levels) for walk in self.walks[spec]]

    def scores(self, spec: str) -> dict[str, float]:
        """Each metric's mean over the seeds."""
        by_seed = self.seed_scores(spec)
        means = {name: sum(one[name] for one in by_seed) / len(by_seed) for name in by_seed[0]}
        return {**means, "n": by_seed[0]["n"]}

    def ranking(self, metric: str) -> list[dict[str, Any]]:
        """A row per model, best first, with its test against the best and the `chosen` mark."""
        rows: list[dict[str, Any]] = [{"model": spec, **self.scores(spec)} for spec in self.walks]
        if all(np.isnan(row[metric]) for row in rows):
            metric = "mae"  # such as MAPE where every actual is zero
        sign = -1 if metric == "r2" else 1
        rows.sort(key=lambda row: len(row["model"]))  # of two that tie, the plainer comes first
        rows.sort(key=lambda row: np.nan_to_num(sign * row[metric], nan=np.inf))
        best = self.losses(rows[0]["model"], metric)
        for row in rows:
            differences = self.losses(row["model"], metric) - best
            row["p_value"] = (
                diebold_mariano(differences, self.overlap) if row is not rows[0] else 1.0
            )
            row["chosen"] = False
            row["fallbacks"] = self.fallbacks(row["model"])
        # Too few forecasts for a test is no evidence that a simpler model is as good.
        plausible = [row for row in rows if row["p_value"] >= SIGNIFICANCE]
        min(plausible, key=lambda row: self._complexity(row["model"]))["chosen"] = True
        return rows

    def losses(self, spec: str, metric: str) -> Floats:
        walks = self.walks[spec]
        return np.mean([self.truth.losses(walk.point, metric) for walk in walks], axis=0)

    def fallbacks(self, spec: str) -> int:
        return int(sum(walk.replaced.sum() for walk in self.walks[spec]))

    def parameters(self, spec: str) -> Floats:
        return mean_of_known(self.walks[spec][0].parameter_count)

    def _complexity(self, spec: str) -> float:
        return float(np.nan_to_num(self.parameters(spec), nan=np.inf))

    @property
    def overlap(self) -> int:
        step = np.diff(self.folds.cuts.max(axis=0)).max(initial=1)
        return int(-(-self.folds.horizon // step))


def _repeated(
    model: Model, panel: Panel, folds: Folds, task: Task, probabilities: Floats, repeats: int
) -> list[Walk]:
    """One walk for each of the seeds `task.seed`, `task.seed + 1`, and so on."""
    if model.pools(panel):
        tasks = [replace(task, seed=task.seed + repeat) for repeat in range(repeats)]
        return [walk_forward([model], panel, folds, one, probabilities)[0] for one in tasks]
    # As copies of each series, the seeds are trained together.
    rows = np.repeat(np.arange(len(panel)), repeats)
    copies = panel.take(rows)
    keys = copies.keys + np.tile(np.arange(repeats, dtype=np.uint64), len(panel))
    copied_folds = replace(folds, cuts=folds.cuts[rows])
    (walk,) = walk_forward([model], replace(copies, keys=keys), copied_folds, task, probabilities)
    return [
        Walk(*(array[repeat::repeats] for array in vars(walk).values()))
        for repeat in range(repeats)
    ]
