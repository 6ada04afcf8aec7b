"""A name for a model that is built from others."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

from morrow.core.arrays import Floats
from morrow.core.fit import Fit
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel


@dataclass(frozen=True)
class Recipe(Model):
    """Hands everything to the model that `build` gives, whose fit is its only part."""

    @abstractmethod
    def build(self) -> Model: ...

    def check(self) -> None:
        self.build()

    @cached_property
    def built(self) -> Model:
        return self.build()

    @property
    def nested(self) -> tuple[Model, ...]:
        return (self.built,)

    def refusing(self, kind: str) -> Model | None:
        return self if self.built.refusing(kind) else None

    def learn(self, panel: Panel, task: Task) -> Fit:
        return Fit(parts=(self.built.learn(panel, task.part(0)),))

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        inner, predictions = self.built.advance(fit.parts[0], panel)
        return fit.updated(inner), predictions

    def project(self, fit: Fit, future: Floats) -> Forecast:
        return self.built.project(fit.parts[0], future)

    def parameter_count(self, fit: Fit) -> Floats:
        return self.built.parameter_count(fit.parts[0])

    def describe(self, fit: Fit, panel: Panel) -> Description:
        return replace(self.built.describe(fit.parts[0], panel), label=self.labels(fit)[0])
