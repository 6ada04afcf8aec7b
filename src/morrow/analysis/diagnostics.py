"""A model's in-sample residuals and its out-of-sample errors, measured alike and kept apart."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from morrow.analysis.correlation import Correlogram
from morrow.analysis.survey import summary
from morrow.core.arrays import Floats, Ints, mean_of_known
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.core.pooling import plan_chunks
from morrow.evaluate.leaderboard import Backtest
from morrow.evaluate.scores import diebold_mariano

IN_SAMPLE, OUT_OF_SAMPLE = "in-sample residuals", "out-of-sample errors"


@dataclass(frozen=True, eq=False)
class InSample:
    """One series' one-step fitted values, on the points that the model was trained on."""

    actual: Floats
    fitted: Floats
    description: Description

    @classmethod
    def of(
        cls, model: Model, panel: Panel, training: tuple[Ints, Ints], task: Task, row: int
    ) -> "InSample":
        """`training` is where each series' training set starts and stops."""
        (start, stop), rows = training, row - row % panel.targets + np.arange(panel.targets)
        if model.pools(panel):
            whole = np.array_equal(stop - start, panel.lengths)
            task, chunks = plan_chunks(model, panel if whole else panel.cut(start, stop), task)
            rows = next(chunk for chunk in chunks if row in chunk)
        part, own = panel.cut(start[rows], stop[rows], rows), np.flatnonzero(rows == row)
        with np.errstate(all="ignore"):
            fit, fitted = model.advance(model.learn(part, task), part)
            description = model.describe(fit.take(own), part.take(own))
        return cls(part.series(own[0]), part.with_values(fitted).series(own[0]), description)

    @property
    def residuals(self) -> Floats:
        return self.actual - self.fitted

    def diagnostics(self, period: int) -> dict[str, Any]:
        bias = diebold_mariano(self.residuals[None, :, None], 1)
        test = _ljung_box(self.residuals, period, _arma_coefficients(self.description))
        return {"kind": IN_SAMPLE, **_sizes(self.residuals), "bias_p_value": bias, **test}


@dataclass(frozen=True, eq=False)
class OutOfSample:
    """One series' forecasts in a backtest, by one model (its first seed)."""

    backtest: Backtest
    spec: str
    row: int  # in the backtest

    @property
    def cuts(self) -> Ints:
        return self.backtest.folds.cuts[self.row]

    @property
    def errors(self) -> Floats:
        """(origins, steps)"""
        walk = self.backtest.walks[self.spec][0]
        return self.backtest.truth.actual[self.row] - walk.point[self.row]

    def path(self, length: int) -> tuple[Floats, Floats, Floats]:
        """One forecast for each tested point: its value, its bounds, and its steps ahead.

        Whole forecasts are laid end to end, since the latest for each point would flatter.
        """
        walk, horizon = self.backtest.walks[self.spec][0], self.backtest.folds.horizon
        point, ahead = np.full(length, np.nan), np.full(length, np.nan)
        bounds, reached = np.full((length, walk.bounds.shape[-1]), np.nan), 1
        for origin, cut in enumerate(self.cuts.tolist()):
            if cut and (cut >= reached or origin == len(self.cuts) - 1):
                steps = np.arange(max(reached - cut, 0), horizon)
                point[cut + steps] = walk.point[self.row, origin, steps]
                bounds[cut + steps] = walk.bounds[self.row, origin, steps]
                ahead[cut + steps], reached = steps + 1, cut + horizon
        return point, bounds, ahead

    def diagnostics(self, period: int) -> dict[str, Any]:
        """Only one-step errors are tested by Ljung-Box: a right model's longer ones overlap."""
        errors, backtest = self.errors, self.backtest
        consecutive = (np.diff(self.cuts) == 1).all()
        found = {
            "kind": OUT_OF_SAMPLE,
            **_sizes(errors.ravel()),
            "bias_p_value": diebold_mariano(errors[None], backtest.overlap),
            **_ljung_box(errors[:, 0], period if consecutive else 1),
        }
        for level in backtest.levels:
            found[f"coverage_{level:g}"] = float(coverage(backtest, self.spec, level)[self.row])
        return found


def coverage(backtest: Backtest, spec: str, level: float) -> Floats:
    """For each series, the share of actual values that this level's intervals held."""
    held = backtest.truth.held(backtest.walks[spec][0], backtest.levels.index(level))
    return mean_of_known(held, (1, 2))


def mean_loss(backtest: Backtest, spec: str, metric: str, axis: tuple[int, int]) -> Floats:
    """MAE or MASE, averaged over two of series, origins and steps."""
    return mean_of_known(backtest.losses(spec, metric), axis)


def _sizes(errors: Floats) -> dict[str, float]:
    figures = summary(errors)
    return {
        "n": figures.pop("count"),
        "bias": figures.pop("mean"),
        **figures,
        "mae": float(mean_of_known(np.abs(errors))),
        "rmse": float(np.sqrt(mean_of_known(errors**2))),
    }


def _ljung_box(errors: Floats, period: int, estimated: int = 0) -> dict[str, float | None]:
    correlogram = Correlogram.of(errors, period)
    test = correlogram.ljung_box(period, estimated) if correlogram else (None, None, None)
    return dict(zip(("ljung_box", "ljung_box_lags", "ljung_box_p_value"), test, strict=True))


def _arma_coefficients(description: Description) -> int:
    if len(description.parts) == 1:
        return _arma_coefficients(description.parts[0])
    return sum(bool(re.fullmatch(r"s?(ar|ma)\d+", name)) for name in description.coefficients)
