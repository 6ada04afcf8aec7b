"""Any regressor with scikit-learn's `fit` and `predict`, as a lag model."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from morrow.core.arrays import Floats, mean_of_known
from morrow.core.errors import InputError
from morrow.core.fit import Status
from morrow.core.panel import offsets_of
from morrow.core.settings import Settings
from morrow.core.threads import stop_if_abandoned
from morrow.lagged.adjust import Arrays
from morrow.lagged.model import LagModel, Lesson
from morrow.lagged.sheet import Sheet
from morrow.lagged.windows import Windows

ENOUGH_WINDOWS = 30  # a regressor that refuses this many has some other trouble than too few


@dataclass(frozen=True)
class _Wrapper(Settings):
    """Puts `regressor` before the settings that all lag models have."""

    regressor: Any


@dataclass(frozen=True)
class Lagged(LagModel, _Wrapper):
    """Copies of a scikit-learn-style regressor, fitted to the table that `windows` gives."""

    name = "lagged"
    positional = 1
    joint: bool = field(default=False, kw_only=True)

    def check(self) -> None:
        super().check()
        able = all(callable(getattr(self.regressor, name, None)) for name in ("fit", "predict"))
        mend = "give a regressor with fit and predict methods, as in Lagged(Ridge(), lags=12)"
        self.require(able and not isinstance(self.regressor, type), mend)

    def __str__(self) -> str:
        return " ".join(super().__str__().split())  # a long regressor prints on several lines

    @property
    def random(self) -> bool:
        return getattr(self.regressor, "random_state", 0) is None

    def scaling(self, sheet: Sheet) -> Arrays:
        return {}

    def train(self, windows: Windows, lesson: Lesson) -> dict[str, np.ndarray]:
        driven, edges = windows.sheet.driven, offsets_of(windows.counts)
        fitted = np.full((windows.models, windows.steps, driven), None, dtype=object)
        error, status = np.zeros((windows.models, driven)), np.zeros(windows.models, np.int64)
        for model, seed in enumerate(lesson.seeds.tolist()):
            own = windows.take(slice(edges[model], edges[model + 1]))
            outputs = own.outputs()
            # Its own errors on these windows may be nil, so intervals start from the changes.
            changes = outputs[:, 0] - own.inputs()[:, 0, :driven]
            error[model] = np.sqrt(mean_of_known(changes**2, axis=0))
            for step, column in np.ndindex(fitted.shape[1:]):
                copy = self._fit_copy(own.table(step), outputs[:, step, column], seed)
                fitted[model, step, column] = copy
                if copy is None:
                    status[model] = Status.TOO_SHORT
        unknown = np.full(windows.models, np.nan)
        return {"regressors": fitted, "error": error, "status": status, "parameter_count": unknown}

    def _fit_copy(self, table: Floats, answers: Floats, seed: int) -> Any:
        stop_if_abandoned()
        copy, given = deepcopy(self.regressor), ~np.isnan(answers)
        if given.sum() < 2:
            return None
        if self.random:
            copy.random_state = seed % 2**32
        try:
            copy.fit(table[given], answers[given])
            copy.predict(table[:1])  # some notice only now that they have too few examples
        except ValueError as error:
            if given.sum() < ENOUGH_WINDOWS:
                return None
            raise InputError(f"{self} cannot be fitted. Its regressor says: {error}") from error
        return copy

    def predict(self, learned: Arrays, windows: Windows, memory: Floats) -> Floats:
        predicted = np.full((len(windows), windows.steps, windows.sheet.driven), np.nan)
        for step in range(windows.steps):
            table = windows.table(step)
            owner = np.where(np.isfinite(table).all(axis=1), windows.owner, -1)
            for model in np.unique(owner[owner >= 0]):
                rows = owner == model
                for column, regressor in enumerate(learned["regressors"][model, step]):
                    predicted[rows, step, column] = np.ravel(regressor.predict(table[rows]))
        return predicted
