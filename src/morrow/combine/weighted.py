"""Models that weigh several members: `ensemble`, `best`, and the base of `auto`."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from morrow.core.arrays import Bools, Floats, mean_of_known, ratio
from morrow.core.fit import Fit, Status
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.core.settings import spell
from morrow.evaluate.folds import Folds
from morrow.evaluate.walk import walk_forward

CHOICE_ORIGINS = 20
CHOICE_SHARE = 0.35


@dataclass(frozen=True)
class Weighted(Model):
    """Its fit holds one part per member, and `weight`: (series, members), zero where unused."""

    def fit_members(self, panel: Panel, task: Task, weight: Floats) -> Fit:
        """Fit each member on the series that use it. One that fails there loses its weight."""
        parts = tuple(
            member.learn(self.training_data(member, panel, used), task.part(index))
            for index, (member, used) in enumerate(zip(self.nested, weight.T > 0, strict=True))
        )
        return _drop_failed(Fit({"weight": weight}, parts=parts))

    def training_data(self, member: Model, panel: Panel, used: Bools) -> Panel:
        return panel if member.pools(panel) else panel.only(used)

    def merge(self, values: Floats, weight: Floats) -> Floats:
        """Combine along the first axis, skipping members that have no value."""
        return weighted_mean(values, weight)

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        parts, in_use = list(fit.parts), self._in_use(fit)
        predictions = np.full((len(in_use), len(panel.values)), np.nan)
        for slot, index in enumerate(in_use):
            member, used = self.nested[index], fit["weight"][:, index] > 0
            used |= member.pools(panel) and panel.targets > 1  # joint targets need each other
            parts[index], own = member.advance(parts[index], panel.only(used))
            predictions[slot, panel.spread(used)] = own
        merged = self.merge(predictions, panel.spread(fit["weight"][:, in_use]).T)
        return _drop_failed(fit.updated(*parts)), merged

    def project(self, fit: Fit, future: Floats) -> Forecast:
        return self.averaged(fit, self.member_forecasts(fit, future))

    def member_forecasts(self, fit: Fit, future: Floats) -> dict[int, Forecast]:
        return {at: self.nested[at].project(fit.parts[at], future) for at in self._in_use(fit)}

    def averaged(self, fit: Fit, by_member: dict[int, Forecast]) -> Forecast:
        forecasts, weight = by_member.values(), fit["weight"].T[list(by_member), :, None]

        def quantiles(probabilities: Floats) -> Floats:
            members = np.array([forecast.quantiles(probabilities) for forecast in forecasts])
            return self.merge(members, weight[..., None])

        point = self.merge(np.array([forecast.point for forecast in forecasts]), weight)
        shapes = np.array([ratio(one.impulse, one.impulse[:, :1], 1.0) for one in forecasts])
        return Forecast(point, quantiles, self.merge(shapes, weight))

    def parameter_count(self, fit: Fit) -> Floats:
        counts = np.zeros(len(fit))
        for index in self._in_use(fit):
            own = self.nested[index].parameter_count(fit.parts[index])
            counts += np.where(fit["weight"][:, index] > 0, own, 0.0)
        return counts

    def member_labels(self, fit: Fit) -> list[list[str]]:
        """For each series, the labels of the members that it uses."""
        labels: list[list[str]] = [[] for _ in range(len(fit))]
        for index in self._in_use(fit):
            rows = np.flatnonzero(fit["weight"][:, index])
            own = self.nested[index].labels(fit.parts[index].take(rows))
            for row, label in zip(rows.tolist(), own, strict=True):
                labels[row].append(label)
        return labels

    def describe(self, fit: Fit, panel: Panel) -> Description:
        in_use = self._in_use(fit)
        parts = [self.nested[index].describe(fit.parts[index], panel) for index in in_use]
        if len(parts) > 1:
            shares = (fit["weight"][0, in_use] / fit["weight"][0].sum()).tolist()
            pairs = zip(parts, shares, strict=True)
            parts = [replace(part, facts={"weight": share, **part.facts}) for part, share in pairs]
        return Description(self.labels(fit)[0], parts=tuple(parts))

    def _in_use(self, fit: Fit) -> list[int]:
        return np.flatnonzero(fit["weight"].any(axis=0)).tolist() or [0]


def weighted_mean(values: Floats, weight: Floats) -> Floats:
    """Along the first axis, skipping values that are not finite."""
    weight = np.where(np.isfinite(values), weight, 0.0)
    return (np.where(weight > 0, values, 0.0) * ratio(weight, weight.sum(axis=0))).sum(axis=0)


def _drop_failed(fit: Fit) -> Fit:
    statuses = np.column_stack([part.status for part in fit.parts])
    weight = np.where(statuses == Status.OK, fit["weight"], 0.0)
    first_wanted = statuses[np.arange(len(weight)), fit["weight"].argmax(axis=1)]
    problem = np.where(first_wanted == Status.OK, int(Status.TOO_SHORT), first_wanted)
    return fit.updated(weight=weight, status=np.where(weight.any(axis=1), 0, problem))


@dataclass(frozen=True, init=False)
class Ensemble(Weighted):
    """The mean or the median of several models' forecasts and quantiles."""

    name = "ensemble"
    models: tuple[Model, ...]
    combine: Literal["mean", "median"] = "mean"

    def __init__(self, *models: Model, combine: Literal["mean", "median"] = "mean") -> None:
        vars(self).update(models=models, combine=combine)
        self.__post_init__()

    def check(self) -> None:
        self.require(len(self.models) > 0, "name its members, as in ensemble(ets, theta)")

    def learn(self, panel: Panel, task: Task) -> Fit:
        return self.fit_members(panel, task, np.ones((len(panel), len(self.models))))

    def merge(self, values: Floats, weight: Floats) -> Floats:
        if self.combine == "mean":
            return super().merge(values, weight)
        usable: Bools = np.isfinite(values) & (weight > 0)
        ordered, count = np.sort(np.where(usable, values, np.nan), axis=0), usable.sum(axis=0)
        middle = np.array([np.maximum(count - 1, 0) // 2, count // 2])
        return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)

    def labels(self, fit: Fit) -> list[str]:
        return [self._spell(members) for members in self.member_labels(fit)]

    def _spell(self, members: list[str]) -> str:
        how = [] if self.combine == "mean" else [f"combine={spell(self.combine)}"]
        return f"ensemble({', '.join(members + how)})"

    def __str__(self) -> str:
        return self._spell([str(model) for model in self.models])


@dataclass(frozen=True, init=False)
class Best(Weighted):
    """For each series, the model with the least walk-forward RMSE on its training data."""

    name = "best"
    models: tuple[Model, ...]

    def __init__(self, *models: Model) -> None:
        vars(self).update(models=models)
        self.__post_init__()

    def check(self) -> None:
        self.require(len(self.models) > 0, "name its candidates, as in best(ets, theta)")

    def learn(self, panel: Panel, task: Task) -> Fit:
        errors = self._errors(panel, task)
        rank = errors.argsort(axis=1, kind="stable")
        winner, rows = rank[:, 0], np.arange(len(panel))
        # A winner may still fail on the full data: then the runner-up takes over.
        for place in range(len(self.models)):
            weight = np.eye(len(self.models))[winner]
            fit = self.fit_members(panel, task, weight)
            failed = ~fit.ok & (panel.counts > 0)
            if not failed.any() or place + 1 == len(self.models):
                break
            winner = np.where(failed, rank[rows, place + 1], winner)
        return fit

    def _errors(self, panel: Panel, task: Task) -> Floats:
        """(series, candidates); infinite where a candidate misses an origin that others reach."""
        folds = Folds.recent(panel, task.horizon, CHOICE_ORIGINS, CHOICE_SHARE, self.pools(panel))
        actual = folds.actuals(panel)
        errors, counts = np.empty((2, len(panel), len(self.models)))
        for index, model in enumerate(self.models):
            (walk,) = walk_forward([model], panel, folds, task.part(index))
            errors[:, index] = mean_of_known((actual - walk.point) ** 2, (1, 2))
            counts[:, index] = np.isfinite(actual - walk.point).sum(axis=(1, 2))
        complete = (counts > 0) & (counts == counts.max(axis=1, keepdims=True))
        return np.where(complete, errors, np.inf)

    def labels(self, fit: Fit) -> list[str]:
        return ["".join(members) for members in self.member_labels(fit)]

    def __str__(self) -> str:
        return f"best({', '.join(map(str, self.models))})"
