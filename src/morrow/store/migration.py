"""Bringing the fits in older files to the present format, with their forecasts unchanged."""

import numpy as np

from morrow.combine.auto import Auto
from morrow.core.fit import Fit
from morrow.core.model import Model
from morrow.core.panel import Panel
from morrow.core.transform import Pipeline, Transform


def from_version_1(model: Model, fit: Fit, panel: Panel) -> Fit:
    if isinstance(model, Auto):
        fit = fit.updated(_with_new_order(fit.parts[0]))
    if not isinstance(model, Pipeline):
        pairs = zip(model.nested, fit.parts, strict=False)
        inner = [from_version_1(one, part, panel) for one, part in pairs]
        return fit.updated(*inner, *fit.parts[len(inner) :])
    if model.transform.name in ("month_days", "seasonal_rates"):
        # Version 1 lacks these steps. Learned from no points, they change nothing.
        rest, scale = fit, model.transform.learn(panel.cut(0, 0))
    else:
        rest, scale = fit.parts[0], _transform_fit(model.transform, fit.parts[1])
    return Fit({"status": fit.status}, parts=(from_version_1(model.model, rest, panel), scale))


def _with_new_order(floor: Fit) -> Fit:
    """`regress` came before `recent`. Either order gives the same points."""
    regress = floor.parts[0]
    recent = regress.parts[0]
    swapped = recent.updated(regress.updated(recent.parts[0], regress.parts[1]), recent.parts[1])
    return floor.updated(swapped, floor.parts[1])


def _transform_fit(transform: Transform, fit: Fit) -> Fit:
    no, zeros = np.zeros(len(fit), dtype=bool), np.zeros(len(fit), dtype=np.int64)
    match transform.name:
        case "deseason":
            profiles, as_ratio = fit["profiles"].copy(), fit["as_ratio"][:, None, None]
            return fit.updated(profiles=np.log1p(profiles, out=profiles, where=as_ratio))
        case "recent":
            return fit.updated(launch=zeros)
        case "robust":
            disrupted, pause = np.zeros(fit["wild"].shape, bool), np.column_stack([zeros, zeros])
            return fit.updated(disrupted=disrupted, pause=pause, unsettled=no)
        case "regress":
            kept = {name: array for name, array in fit.series.items() if name != "used"}
            doubts = np.zeros_like(fit["effects"])
            return Fit({**kept, "doubts": doubts, "unused": ~fit["used"], "borrowed": no})
    return fit
