"""Least squares or ridge regression on lags and regressors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, ratio
from morrow.core.fit import Fit, Status, status_where
from morrow.core.model import Description
from morrow.core.panel import Panel, offsets_of
from morrow.core.threads import stop_if_abandoned
from morrow.lagged.adjust import Arrays, adjusted
from morrow.lagged.linear_report import named_coefficients
from morrow.lagged.model import LagModel, Lesson
from morrow.lagged.sheet import Sheet
from morrow.lagged.windows import BLOCK_CELLS, Windows

MOST_FEATURES = 2_500
STEADYING = 100  # over the number of windows: a ridge that keeps short series from running away
COLLINEAR = 1e-10  # a column with less than this share of its own is left out


@dataclass(frozen=True)
class Linear(LagModel):
    """Least squares or ridge on lags and regressors. Without `lags`, AICc picks their number."""

    name = "linear"
    ridge: float | None = None

    def check(self) -> None:
        super().check()
        self.require(self.ridge is None or self.ridge >= 0, "ridge cannot be negative")

    def train(self, windows: Windows, lesson: Lesson) -> dict[str, np.ndarray]:
        features = windows.lags * windows.columns
        mend = f"{features:,} lagged values are past the limit of {MOST_FEATURES:,}. Lower lags"
        self.require(features <= MOST_FEATURES, mend)
        by_step = [self._regress(windows, step, lesson) for step in range(windows.steps)]
        coefficients, error, count = (np.stack(one, axis=1) for one in zip(*by_step, strict=True))
        failed = np.isnan(error[..., : windows.sheet.targets]).any(axis=(1, 2))
        return {
            "coefficients": coefficients,
            "error": np.nan_to_num(error[:, 0]),
            "parameter_count": count[..., 0].sum(axis=1),
            "status": status_where(failed, Status.TOO_SHORT),
        }

    def _regress(
        self, windows: Windows, step: int, lesson: Lesson
    ) -> tuple[Floats, Floats, Floats]:
        """Coefficients (models, features, driven), and each output's error and their number."""

        def rows(block: Windows) -> Floats:
            return np.column_stack([_design(block, step), block.outputs()[:, step]])

        driven = windows.sheet.driven
        lag, known = _layout(windows.lags, windows.columns, driven)
        products = cross_products(windows, rows, len(lag) + driven)
        slopes = np.arange(1, len(lag))
        if self.ridge is not None:
            products[:, slopes, slopes] += self.ridge
        elif lesson.adjusted:
            lagged = slopes[lag[1:] > 0].reshape(windows.lags, windows.columns)
            own = lagged[:, : windows.sheet.targets].ravel()
            products[:, own, own] += STEADYING / windows.counts.clip(1)[:, None]
        # A known regressor acts at once; whether its lags count too is for AICc to say.
        reaches = {0} if self.lags or not known.any() else {0, 1, windows.lags}
        trials = [
            self._solve(products, lag, ~known | (lag <= reach), driven) for reach in sorted(reaches)
        ]
        scores, coefficients, error, count = (np.stack(one) for one in zip(*trials, strict=True))
        best = scores.argmin(axis=0)[None]
        return (
            np.take_along_axis(coefficients, best[:, :, None], axis=0)[0],
            np.take_along_axis(error, best, axis=0)[0],
            np.take_along_axis(count, best, axis=0)[0],
        )

    def _solve(
        self, products: Floats, lag: Ints, allowed: Bools, driven: int
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The AICc, coefficients, error and size of each output's best model on these columns."""
        used = np.flatnonzero(allowed)
        both = np.append(used, len(lag) + np.arange(driven))
        matrix, size = products[:, both[:, None], both], len(used)
        points, total = products[:, :1, :1], np.diagonal(matrix, axis1=1, axis2=2)[:, None, size:]
        factor = _cholesky(matrix, size)
        # The columns come lag by lag, so one factor holds every smaller model as well.
        left = np.maximum(total - np.cumsum(factor[..., size:] ** 2, axis=1), 1e-13 * total)
        count: Floats = np.sign(np.diagonal(factor, axis1=1, axis2=2)).cumsum(axis=1)[..., None]
        spare = np.maximum(points - count - 2, 1e-3)
        aicc = points * np.log(left + 1e-300) + 2 * (count + 1) * points / spare
        whole = np.append(np.diff(lag[used]) > 0, True) & (lag[used] >= (self.lags or 0))
        enough = points > (1 if self.ridge else count)
        aicc = np.where(whole[:, None] & enough, aicc, np.inf)
        last = aicc.argmin(axis=1)[:, None]
        score, left, count = (
            np.take_along_axis(np.broadcast_to(one, aicc.shape), last, axis=1)[:, 0]
            for one in (aicc, left, count)
        )
        coefficients = np.zeros((len(products), len(lag), driven))
        explained = np.where(np.arange(size)[:, None] <= last, factor[..., size:], 0.0)
        coefficients[:, used] = _back_substitute(factor, explained)
        error = np.sqrt(left / np.maximum(points[:, 0] - count, 1))
        return score, coefficients, np.where(score < np.inf, error, np.nan), count

    def predict(self, learned: Arrays, windows: Windows, memory: Floats) -> Floats:
        predicted = np.empty((len(windows), windows.steps, windows.sheet.driven))
        for step in range(windows.steps):
            design = _design(windows, step)
            coefficients = learned["coefficients"][:, step, : design.shape[1]]
            predicted[:, step] = np.einsum("wf,wfd->wd", design, coefficients[windows.owner])
        return predicted

    def describe(self, fit: Fit, panel: Panel) -> Description:
        """The first step's coefficients, in the data's units once any season is removed."""
        values = self.learned(fit, "coefficients")[0, 0, :, fit["target"][0]]
        coefficients = named_coefficients(fit, panel, values, self._covariance(fit, panel, values))
        return replace(super().describe(fit, panel), coefficients=coefficients)

    def _covariance(self, fit: Fit, panel: Panel, values: Floats) -> Floats | None:
        """Of the coefficients; only plain least squares on this one series has it."""
        if self.ridge or self.pooled or fit["anchor"].size or fit["targets"][0] > 1:
            return None
        sheet = adjusted(Sheet.of(panel, 1), fit.series)
        windows = Windows.for_training(sheet, int(fit["lags"][0]), 1)
        size = len(_layout(windows.lags, windows.columns, sheet.driven)[0])
        products = cross_products(windows, partial(_design, step=0), size)[0]
        used = np.outer(*[values[:size] != 0] * 2)
        return np.linalg.pinv(products * used, hermitian=True) * fit["error"][0, 0] ** 2


def _design(windows: Windows, step: int) -> Floats:
    """A constant, the known regressors of this step, then every column lag by lag."""
    lagged = windows.inputs().reshape(len(windows), -1)
    return np.column_stack([np.ones(len(windows)), windows.known()[:, step], lagged])


def _layout(lags: int, columns: int, driven: int) -> tuple[Ints, Bools]:
    """For each column of the design, its lag and whether it is a known regressor."""
    present = np.arange(driven - 1, columns) >= driven
    lag = np.append(np.zeros(len(present), np.int64), np.repeat(np.arange(1, lags + 1), columns))
    return lag, np.append(present, np.tile(np.arange(columns) >= driven, lags))


def cross_products(windows: Windows, rows: Callable[[Windows], Floats], width: int) -> Floats:
    """X'X for each model, where `rows` gives X. Rows that hold a NaN are skipped."""
    piece = max(32, 2 * width)  # equal pieces make one batched product, whatever the lengths
    pieces = offsets_of(-(-windows.counts // piece))
    slot = np.arange(len(windows)) + (pieces * piece - offsets_of(windows.counts))[windows.model]
    owner = np.repeat(np.arange(windows.models), np.diff(pieces))
    products = np.zeros((windows.models, width, width))
    at_once = max(BLOCK_CELLS // (piece * width), 1)
    for first in range(0, len(owner), at_once):
        stop_if_abandoned()
        owners = owner[first : first + at_once]
        inside = slice(*np.searchsorted(slot, [first * piece, (first + at_once) * piece]))
        values, padded = rows(windows.take(inside)), np.zeros((len(owners), piece, width))
        values[np.isnan(values).any(axis=1)] = 0.0
        padded.reshape(-1, width)[slot[inside] - first * piece] = values
        models, starts = np.unique(owners, return_index=True)
        products[models] += np.add.reduceat(padded.transpose(0, 2, 1) @ padded, starts)
    return products


def _cholesky(matrix: Floats, size: int) -> Floats:
    """The first rows of the upper factor. A column that earlier ones explain gets a zero row."""
    factor = np.zeros((len(matrix), size, matrix.shape[2]))
    for row in range(size):
        above = factor[:, None, :row, row] @ factor[:, :row, row:]
        rest = matrix[:, row, row:] - above[:, 0]
        own = rest[:, :1] > COLLINEAR * np.maximum(matrix[:, row, row, None], 1e-10)
        factor[:, row, row:] = ratio(rest, np.sqrt(np.where(own, rest[:, :1], 0.0)), 0.0)
    return factor


def _back_substitute(factor: Floats, explained: Floats) -> Floats:
    size, solution = explained.shape[1], np.zeros(explained.shape)
    for row in reversed(range(size)):
        later = (factor[:, row, None, :size] @ solution)[:, 0]
        solution[:, row] = ratio(explained[:, row] - later, factor[:, row, row, None], 0.0)
    return solution
