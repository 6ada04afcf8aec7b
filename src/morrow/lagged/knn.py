"""Forecasting by what followed the most similar windows of the past."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from morrow.core.arrays import Floats, Ints, ratio
from morrow.core.fit import Fit, Status, status_where
from morrow.core.model import Description, label_rows
from morrow.core.panel import Panel, offsets_of
from morrow.core.threads import for_each_row
from morrow.core.verify import expect, within
from morrow.kernels.neighbours import nearest
from morrow.lagged.adjust import Arrays
from morrow.lagged.linear import cross_products
from morrow.lagged.model import LagModel, Lesson
from morrow.lagged.windows import Windows

MOST_EXAMPLES = 100_000
MOST_NEIGHBOURS = 1_000
LARGEST_CHOSEN = 30
MOST_TRIALS = 300  # walk-forward forecasts by which k is chosen


@dataclass(frozen=True)
class Knn(LagModel):
    """The average of what followed the k nearest windows. Without `k`, walk-forward RMSE picks."""

    name = "knn"
    most_predicted = 2_000  # each costs a search of all the examples
    k: int | None = None
    metric: Literal["euclidean", "mahalanobis"] = "euclidean"
    weights: Literal["uniform", "distance"] = "uniform"
    joint: bool = field(default=False, kw_only=True)

    def check(self) -> None:
        super().check()
        in_range = self.k is None or 1 <= self.k <= MOST_NEIGHBOURS
        self.require(in_range, f"k must be from 1 to {MOST_NEIGHBOURS:,}")

    def train(self, windows: Windows, lesson: Lesson) -> dict[str, np.ndarray]:
        windows = windows.by_date(MOST_EXAMPLES)
        windows = windows.take(np.isnan(windows.outputs()).sum(axis=(1, 2)) == 0)
        model, counts = windows.model, windows.counts
        place = np.arange(len(windows)) - offsets_of(counts)[model]
        table, outputs = windows.table(), windows.outputs()
        examples = np.zeros((windows.models, counts.max(initial=1), table.shape[1]))
        answers = np.zeros((*examples.shape[:2], *outputs.shape[1:]))
        examples[model, place], answers[model, place] = table, outputs
        whitening = np.zeros((windows.models, 0, 0))
        if self.metric == "mahalanobis":
            whitening = _whitening(windows, table.shape[1])
            examples = examples @ whitening
        later = (place >= counts[model] // 2) & (place >= counts[model] - MOST_TRIALS)
        errors = self._walk(windows, later, examples[model[later], place[later]], examples, answers)
        own = errors[..., : windows.sheet.targets].sum(axis=2)
        k = np.full(windows.models, self.k) if self.k else own.argmin(axis=1) + 1
        return {
            "examples": examples,
            "answers": answers,
            "whitening": whitening,
            "count": counts,
            "k": k,
            "error": np.sqrt(errors[np.arange(len(k)), k - 1]),
            "parameter_count": counts / k,  # the effective number
            "status": status_where(counts < max(self.k or 0, 2), Status.TOO_SHORT),
        }

    def _walk(
        self,
        windows: Windows,
        later: np.ndarray,
        queries: Floats,
        examples: Floats,
        answers: Floats,
    ) -> Floats:
        """Mean squared errors, (models, k, driven), from the examples complete at each origin."""
        date = windows.model * 2**40 - windows.remaining
        model = windows.model[later]
        earlier = np.searchsorted(date, date[later] - windows.steps, side="right")
        limit = earlier - offsets_of(windows.counts)[model]
        found, weight = self._search(queries, model, limit, examples, self.k or LARGEST_CHOSEN)
        weight = weight[..., None]
        totals = np.cumsum(answers[model[:, None], found, 0] * weight, axis=1)
        means = ratio(totals, np.cumsum(weight, axis=1), 0.0)
        errors = np.zeros((windows.models, *means.shape[1:]))
        np.add.at(errors, model, (means - windows.take(later).outputs()[:, :1]) ** 2)
        return errors / np.bincount(model, minlength=windows.models).clip(1)[:, None, None]

    def _search(
        self, queries: Floats, model: Ints, limit: Ints, examples: Floats, k: int
    ) -> tuple[Ints, Floats]:
        """Each query's k nearest examples, and their weights."""
        _verify_search(examples, limit, queries.shape[1], k)
        within("examples", model, 0, len(examples) - 1)
        found, squares = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
        seconds = limit * queries.shape[1] * 1e-9
        for_each_row(nearest, seconds, queries, model, limit, examples, found, squares)
        if self.weights == "uniform":
            return found, np.isfinite(squares).astype(np.float64)
        return found, 1 / np.sqrt(np.maximum(squares, 1e-100))  # an exact match takes it all

    def predict(self, learned: Arrays, windows: Windows, memory: Floats) -> Floats:
        model, queries = windows.owner, windows.table()
        if self.metric == "mahalanobis":
            width = queries.shape[1]
            for where, block in windows.blocks(extra=width**2):
                whitening = learned["whitening"][block.owner, :width, :width]
                queries[where] = (queries[where, None] @ whitening)[:, 0]
        k, count = learned["k"][model], learned["count"][model]
        found, weight = self._search(queries, model, count, learned["examples"], int(k.max()))
        weight *= np.arange(k.max()) < k[:, None]
        answers = learned["answers"][model[:, None], found, : windows.steps]
        return np.einsum("wksd,wk->wsd", answers, weight / weight.sum(axis=1, keepdims=True))

    def verify(self, fit: Fit, panel: Panel) -> None:
        super().verify(fit, panel)
        learned = Fit({name: self.learned(fit, name) for name in ("examples", "count", "k")})
        expect(learned, np.int64, count=(), k=())
        width = fit["lags"] * (fit["targets"] + panel.past.shape[1]) + panel.known.shape[1]
        _verify_search(learned["examples"], learned["count"], width, learned["k"])

    def labels(self, fit: Fit) -> list[str]:
        return label_rows(self.learned(fit, "k"), lambda k: str(replace(self, k=int(k))))

    def describe(self, fit: Fit, panel: Panel) -> Description:
        described = super().describe(fit, panel)
        k, count = (int(self.learned(fit, name)[0]) for name in ("k", "count"))
        return replace(described, facts={**described.facts, "k": k, "examples": count})


def _verify_search(examples: Floats, limit: Ints, width: Ints | int, k: Ints | int) -> None:
    """The kernel trusts these, and a model's examples, or those it starts from, may be a file's."""
    expect(Fit({"examples": examples}), np.float64, examples=(None, None))
    within("count", limit, 0, examples.shape[1])
    within("lags", width, 1, examples.shape[2])
    within("k", k, 1, MOST_NEIGHBOURS)


def _whitening(windows: Windows, width: int) -> Floats:
    """The matrices that turn Mahalanobis distances into Euclidean ones."""

    def rows(block: Windows) -> Floats:
        return np.column_stack([np.ones(len(block)), block.table()])

    moments = cross_products(windows, rows, width + 1) / windows.counts.clip(1)[:, None, None]
    variances, axes = np.linalg.eigh(moments[:, 1:, 1:] - moments[:, 1:, :1] * moments[:, :1, 1:])
    varies = variances > 1e-10 * np.maximum(variances[:, -1:], 1e-10)
    return ratio(axes, np.sqrt(np.where(varies, variances, 0.0))[:, None], 0.0)
