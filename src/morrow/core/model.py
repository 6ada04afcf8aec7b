"""The model protocol. Fitting, updating, validation and saving are written once on top of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from morrow.core.arrays import Floats
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.panel import Panel
from morrow.core.settings import Settings
from morrow.core.verify import within


@dataclass(frozen=True)
class Task:
    """What a model is being fitted for."""

    horizon: int
    seed: int = 0  # a series' own seed is this plus its key
    intervals: bool = True
    # Whether rows may learn from each other. Off when they are prefixes of one series.
    pool: bool = False
    start: Fit | None = None  # an earlier fit of this model, whose shared arrays are reused
    tune: bool = False  # go on training from `start` instead of taking it as it is
    transformed: bool = False  # the user's own transforms stand before the model

    def part(self, index: int) -> "Task":
        """The task for the nested model whose fit is `parts[index]`."""
        return self if self.start is None else replace(self, start=self.start.parts[index])


@dataclass(frozen=True)
class Description:
    """One series' fitted model, for people to read."""

    label: str
    facts: dict[str, Any] = field(default_factory=dict)
    coefficients: dict[str, tuple[float, float]] = field(default_factory=dict)  # value, std. error
    parts: tuple["Description", ...] = ()

    def lines(self, title: str = "", indent: str = "") -> Iterator[str]:
        yield f"{indent}{title}{self.label}"
        indent += "  "
        width = max(map(len, [*self.coefficients, *self.facts]), default=0)
        if self.coefficients:
            yield f"{indent}{'':{width}}  {'estimate':>12}  {'std. error':>12}"
        for name, (value, error) in self.coefficients.items():
            yield f"{indent}{name:{width}}  {_number(value)}  {_number(error)}".rstrip()
        for name, fact in self.facts.items():
            if isinstance(fact, list):  # a curve, such as the loss by epoch
                fact = f"{fact[0]:.4g} at first, {fact[-1]:.4g} at last" if fact else "none"
            shown = _number(float(fact)) if isinstance(fact, Real) else fact
            yield f"{indent}{name:{width}}  {shown}"
        for part in self.parts:
            yield from part.lines("", indent)

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def _number(value: float) -> str:
    return f"{value:>12,.6g}" if value == value else " " * 12


@dataclass(frozen=True, repr=False)
class Model(Settings, ABC):
    """Settings only: what is learned lives in a `Fit`. Every method handles a whole panel.

    A series may be empty, or start with gaps. One that cannot be fitted gets a status and NaN
    forecasts, never an exception.
    """

    accepts: ClassVar[frozenset[str]] = frozenset()  # which regressors: "known", "past"

    @abstractmethod
    def learn(self, panel: Panel, task: Task) -> Fit:
        """Estimate parameters, and set the state to where it stands before the first point."""

    @abstractmethod
    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        """Feed in the next points. Also gives the one-step prediction of each, or NaN."""

    @abstractmethod
    def project(self, fit: Fit, future: Floats) -> Forecast:
        """Forecast from the state. `future` holds known regressors: (series, steps, columns)."""

    def fit(self, panel: Panel, task: Task) -> Fit:
        return self.advance(self.learn(panel, task), panel)[0]

    def verify(self, fit: Fit, panel: Panel) -> None:
        """Raise `Unsound` if a loaded fit of this panel could take a kernel out of bounds.

        A model that hands arrays to a kernel checks their types and shapes, and every number
        used as an index or a size. That each array has a row per series is already known.
        """
        within("parts", len(self.nested), 0, len(fit.parts))
        for model, part in zip(self.nested, fit.parts, strict=False):
            model.verify(part, panel)

    def parameter_count(self, fit: Fit) -> Floats:
        """How many numbers were estimated for each series, the error variance aside."""
        return fit["parameter_count"].astype(np.float64)

    def labels(self, fit: Fit) -> list[str]:
        """What was really used for each series, automatic choices spelled out."""
        return [str(self)] * len(fit)

    def describe(self, fit: Fit, panel: Panel) -> Description:
        """Describe the fit of one series, given the data it was trained on."""
        return Description(self.labels(fit)[0])

    def remarks(self, fit: Fit) -> Iterator["Remark"]:
        """What users should be told about how their data was treated."""
        for model, part in zip(self.nested, fit.parts, strict=False):
            yield from model.remarks(part)

    @property
    def nested(self) -> tuple["Model", ...]:
        """The models inside this one, in the order of the leading `Fit.parts`."""
        values = (getattr(self, setting.name) for setting in fields(self))
        groups = (value if isinstance(value, tuple) else (value,) for value in values)
        return tuple(item for group in groups for item in group if isinstance(item, Model))

    def pools(self, panel: Panel) -> bool:
        """Whether series of this panel learn from each other."""
        return any(model.pools(panel) for model in self.nested)

    @property
    def random(self) -> bool:
        """Whether the seed changes the result."""
        return any(model.random for model in self.nested)

    @property
    def needs_calibration(self) -> bool:
        """Whether its intervals have no theory behind them, and must come from past errors."""
        return any(model.needs_calibration for model in self.nested)

    def refusing(self, kind: str) -> "Model | None":
        """The model in here, if any, that cannot use regressors of this kind."""
        if not self.nested:
            return None if kind in self.accepts else self
        return next(filter(None, (model.refusing(kind) for model in self.nested)), None)


@dataclass(frozen=True)
class Remark:
    """Something done to one series, such as setting a wild value aside."""

    row: int
    what: str  # the same words for every series, so that a summary can count them
    position: int | None = None  # the point concerned, counted from the series' start


def label_rows(choices: np.ndarray, label: Callable[[np.ndarray], str]) -> list[str]:
    """Label each row of `choices`, spelling each distinct one only once."""
    distinct, which = np.unique(choices, axis=0, return_inverse=True)
    names = [label(choice) for choice in distinct]
    return [names[index] for index in which.ravel().tolist()]


def information_criteria(
    log_likelihood: float, parameters: float, points: float
) -> dict[str, float]:
    aic = 2 * parameters - 2 * log_likelihood
    spare = points - parameters - 1
    return {
        "log_likelihood": log_likelihood,
        "aic": aic,
        "aicc": aic + 2 * parameters * (parameters + 1) / spare if spare > 0 else np.inf,
        "bic": parameters * float(np.log(points)) - 2 * log_likelihood,
    }
