"""The default model."""

from dataclasses import dataclass

from morrow.combine.blend import Blend
from morrow.combine.regress import Regress
from morrow.core.fit import Fit
from morrow.core.model import Description, Model
from morrow.core.panel import Panel
from morrow.core.recipe import Recipe
from morrow.transforms.floor import NonNegative
from morrow.transforms.month_days import MonthDays
from morrow.transforms.robust import Recent, Robust


@dataclass(frozen=True)
class Auto(Recipe):
    """A calibrated combination suited to each series. Large panels also learn from each other."""

    name = "auto"
    pooled: bool = True

    def build(self) -> Model:
        explained = NonNegative() | Recent() | Regress(self.pooled) | MonthDays()
        return explained | Robust() | Blend(self.pooled)

    def labels(self, fit: Fit) -> list[str]:
        return [label.rpartition(" | ")[2] for label in self.built.labels(fit.parts[0])]

    def describe(self, fit: Fit, panel: Panel) -> Description:
        """The blend's description, with what its transforms estimated among the facts."""
        step, facts = self.built.describe(fit.parts[0], panel), {}
        while " | " in step.label:
            facts.update(step.facts)
            (step,) = step.parts
        return Description(step.label, {**step.facts, **facts}, {}, step.parts)
