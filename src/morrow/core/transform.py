"""Transforms, and the model that `transform | model` makes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import overload

import numpy as np

from morrow.core.arrays import Floats
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Remark, Task
from morrow.core.panel import Panel
from morrow.core.settings import Settings


@dataclass(frozen=True, repr=False)
class Transform(Settings, ABC):
    """A change of scale that is learned on training data and undone in the forecast."""

    @abstractmethod
    def learn(self, panel: Panel) -> Fit:
        """Estimate parameters, and set the state to where it stands before the first point."""

    @abstractmethod
    def apply(self, fit: Fit, panel: Panel) -> Panel:
        """Transform the points that follow the state."""

    @abstractmethod
    def absorb(self, fit: Fit, panel: Panel, predictions: Floats) -> tuple[Fit, Floats]:
        """Move the state past these original points, and undo their one-step predictions."""

    @abstractmethod
    def undo(self, fit: Fit, forecast: Forecast, future: Floats) -> Forecast: ...

    def pools(self, panel: Panel) -> bool:
        """As `Model.pools`."""
        return False

    def learn_across(self, panel: Panel, start: Fit | None) -> Fit:
        """As `learn`, with what series share taken from `start`, or else from this panel."""
        return self.learn(panel)

    def apply_to_future(self, fit: Fit, future: Floats) -> Floats:
        return future

    def verify(self, fit: Fit, panel: Panel) -> None:
        """As `Model.verify`."""

    def passed_on(self, panel: Panel) -> Panel:
        """The panel with only the regressors that reach the model."""
        return panel

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        yield from ()

    def rewound(self, fit: Fit) -> Fit:
        """The same parameters, with the state back before the first point."""
        return fit

    def parameter_count(self, fit: Fit) -> Floats:
        return np.full(len(fit), float(len(self.estimates(fit))))

    def facts(self, fit: Fit, panel: Panel) -> dict[str, float]:
        """What was estimated for one series, for people to read."""
        return {name: float(value[0]) for name, value in self.estimates(fit).items()}

    def estimates(self, fit: Fit) -> dict[str, Floats]:
        """The parameters that change the forecast, by name."""
        return {}

    @overload
    def __or__(self, other: Model) -> "Pipeline": ...
    @overload
    def __or__(self, other: "Transform | Chain") -> "Chain": ...
    def __or__(self, other: "Model | Transform | Chain") -> "Pipeline | Chain":
        return Chain((self,)) | other


@dataclass(frozen=True)
class Chain:
    """Transforms in a row, waiting for a model."""

    transforms: tuple[Transform, ...]

    @overload
    def __or__(self, other: Model) -> "Pipeline": ...
    @overload
    def __or__(self, other: "Transform | Chain") -> "Chain": ...
    def __or__(self, other: "Model | Transform | Chain") -> "Pipeline | Chain":
        if not isinstance(other, Model):
            more = other.transforms if isinstance(other, Chain) else (other,)
            return Chain(self.transforms + more)
        for transform in reversed(self.transforms[1:]):
            other = Pipeline(transform, other)
        return Pipeline(self.transforms[0], other)

    def __str__(self) -> str:
        return " | ".join(map(str, self.transforms))


@dataclass(frozen=True)
class Pipeline(Model):
    """A model of transformed data. Its fit's parts are the model's, then the transform's."""

    name = "a pipeline"
    transform: Transform
    model: Model

    def pools(self, panel: Panel) -> bool:
        return self.transform.pools(panel) or self.model.pools(panel)

    def learn(self, panel: Panel, task: Task) -> Fit:
        if task.start is not None or (task.pool and self.transform.pools(panel)):
            scale = self.transform.learn_across(panel, task.part(1).start)
        else:
            scale = self.transform.learn(panel)
        behind = replace(task.part(0), transformed=True)
        inner = self.model.learn(self.transform.apply(scale, panel), behind)
        return Fit({"status": np.where(scale.ok, inner.status, scale.status)}, parts=(inner, scale))

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        inner, scale = fit.parts
        inner, predictions = self.model.advance(inner, self.transform.apply(scale, panel))
        scale, predictions = self.transform.absorb(scale, panel, predictions)
        status = np.where(scale.ok, inner.status, scale.status)
        return fit.updated(inner, scale, status=status), predictions

    def project(self, fit: Fit, future: Floats) -> Forecast:
        inner, scale = fit.parts
        forecast = self.model.project(inner, self.transform.apply_to_future(scale, future))
        return self.transform.undo(scale, forecast, future).blank(~scale.ok)

    def verify(self, fit: Fit, panel: Panel) -> None:
        inner, scale = fit.parts
        self.transform.verify(scale, panel)
        self.model.verify(inner, self.transform.passed_on(panel))

    def parameter_count(self, fit: Fit) -> Floats:
        inner, scale = fit.parts
        return self.model.parameter_count(inner) + self.transform.parameter_count(scale)

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        yield from self.transform.remarks(fit.parts[1])
        yield from self.model.remarks(fit.parts[0])

    def labels(self, fit: Fit) -> list[str]:
        prefix = f"{self.transform} | "
        return [prefix + label for label in self.model.labels(fit.parts[0])]

    def describe(self, fit: Fit, panel: Panel) -> Description:
        inner, scale = fit.parts
        facts = self.transform.facts(scale, panel)
        transformed = self.transform.apply(self.transform.rewound(scale), panel)
        return Description(
            self.labels(fit)[0], facts, {}, (self.model.describe(inner, transformed),)
        )

    def __str__(self) -> str:
        return f"{self.transform} | {self.model}"
