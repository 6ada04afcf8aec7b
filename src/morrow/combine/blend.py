"""The heart of `auto`: members weighed by kind and by their errors, with calibrated intervals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from morrow.combine.calibrate import stretch_factors, stretched
from morrow.combine.kinds import Kind, classify
from morrow.combine.members import MEMBERS, NETWORK
from morrow.combine.weighing import SHARPNESS, plan_trials, starting_weights, weigh
from morrow.combine.weighted import Weighted, weighted_mean
from morrow.core.arrays import Bools, Floats, mean_of_known, ratio
from morrow.core.fit import Fit
from morrow.core.forecast import ONE_DEVIATION, Forecast
from morrow.core.model import Model, Remark, Task, label_rows
from morrow.core.panel import Panel
from morrow.core.shown_seasons import own_seasons
from morrow.evaluate.folds import Folds
from morrow.evaluate.walk import Walk, Walker
from morrow.lagged.panel_net import PanelNet

POOL_SERIES, POOL_POINTS = 100, 1_500  # the least that a network can learn from
TRIM = 0.15  # the share of the weight dropped on each side, so that no one member runs away
# Members' own intervals are too narrow by about this factor, which counts as TRUST errors.
USUAL_STRETCH, TRUST = 1.2, 10.0
DISAGREEMENT, TAIL_FREEDOM = 1.5, 5.0
LARGEST_SURPRISE = 8.0  # in deviations: a fit to very few points may claim almost none
_TRIAL = "trial_"
_TRIAL_NETWORK = PanelNet(networks=1)
_REMARKS = {
    Kind.INTERMITTENT: "Treated as intermittent demand",
    Kind.DISCONTINUED: "Treated as discontinued, after a long run of zeros",
}


@dataclass(frozen=True)
class Blend(Weighted):
    """One inner walk-forward run gives both the weights and the intervals' width."""

    name = "auto"
    pooled: bool = True

    @property
    def nested(self) -> tuple[Model, ...]:
        return tuple(member.model for member in MEMBERS)

    def pools(self, panel: Panel) -> bool:
        return self.pooled and len(panel) >= POOL_SERIES and len(panel.values) >= POOL_POINTS

    @property
    def random(self) -> bool:
        return False  # not for one series, and too little across many to be worth repeats

    @property
    def needs_calibration(self) -> bool:
        return False

    def refusing(self, kind: str) -> None:
        return None

    def training_data(self, member: Model, panel: Panel, used: Bools) -> Panel:
        return panel.only(used)

    def learn(self, panel: Panel, task: Task) -> Fit:
        periods = own_seasons(panel)
        kind, panel = classify(panel, periods), replace(panel, own_periods=periods)
        regular = kind <= Kind.LONG_SEASONS
        weight = starting_weights(panel, kind)
        folds, sharpness = plan_trials(panel, kind, task.horizon)
        shared = dict(task.start.shared) if task.start is not None else {}
        if task.start is None and task.pool and self.pools(panel):
            shared = _trial_network(panel.only(regular), folds, task)
        own = {name.removeprefix(_TRIAL): one for name, one in shared.items() if _TRIAL in name}
        trial = Fit(shared=own)
        if trial.shared:
            weight[:, NETWORK] = regular

        walks = _walk_members(panel, folds, task, weight, trial)
        points = np.array([walk.point for walk in walks])
        actual = folds.actuals(panel)
        errors = mean_of_known(np.abs(actual - points), (2, 3)).T
        local = weigh(weight[:, :NETWORK], errors[:, :NETWORK], sharpness)
        weight = np.column_stack([local, weight[:, NETWORK]])
        if trial.shared:
            weight = _with_network(weight, points, actual, sharpness, shared)

        stretch = np.ones((len(panel), task.horizon))
        if task.intervals:
            deviations = np.array([np.diff(walk.bounds)[..., 0] / 2 for walk in walks])
            point, deviation = _combined(points, deviations, weight.T[..., None, None])
            scaled = np.where(regular[:, None, None], ratio(actual - point, deviation), np.nan)
            scaled = scaled.clip(-LARGEST_SURPRISE, LARGEST_SURPRISE)
            prior = np.full(task.horizon, USUAL_STRETCH)
            if trial.shared:
                prior = shared.setdefault("stretch", _panel_stretch(scaled))
                prior = prior[np.minimum(np.arange(task.horizon), len(prior) - 1)]
            stretch = stretch_factors(scaled, TRUST, prior)
        fit = self.fit_members(panel, task, weight)
        return Fit({**fit.series, "kind": kind, "stretch": stretch}, shared, fit.parts)

    def merge(self, values: Floats, weight: Floats) -> Floats:
        return _trimmed_mean(values, weight)

    def project(self, fit: Fit, future: Floats) -> Forecast:
        points, deviations = np.full((2, len(MEMBERS), *future.shape[:2]), np.nan)
        sparse, forecasts = fit["kind"] == Kind.INTERMITTENT, self.member_forecasts(fit, future)
        for index, one in forecasts.items():
            points[index], deviations[index] = one.point, one.deviation
        point, deviation = _combined(points, deviations, fit["weight"].T[..., None])
        deviation[(fit["kind"] == Kind.DISCONTINUED)[:, None] & (point == 0)] = 0.0
        forecast = stretched(Forecast.normal(point, deviation), fit["stretch"], TAIL_FREEDOM)
        if sparse.any():  # its members' own quantiles say how likely no demand at all is
            forecast = forecast.replace_rows(sparse, self.averaged(fit, forecasts))
        return forecast

    def labels(self, fit: Fit) -> list[str]:
        def label(used: np.ndarray) -> str:
            names = dict.fromkeys(one.name for one, on in zip(MEMBERS, used, strict=True) if on)
            return f"auto: {' + '.join(names)}"

        return label_rows(fit["weight"] > 0, label)

    def remarks(self, fit: Fit) -> Iterator[Remark]:
        for kind, what in _REMARKS.items():
            yield from (Remark(row, what) for row in np.flatnonzero(fit["kind"] == kind).tolist())


def _trial_network(panel: Panel, folds: Folds, task: Task) -> dict[str, np.ndarray]:
    """A network that has seen no series past the earliest origin, to be tested beside the rest."""
    held_back = np.where(
        (folds.cuts[:, 0] > 0) & (panel.lengths > 0), panel.lengths - folds.cuts[:, 0], 0
    )
    trial = _TRIAL_NETWORK.learn(panel.drop_last(int(held_back.max())), task)
    return {_TRIAL + name: array for name, array in trial.shared.items()}


def _walk_members(panel: Panel, folds: Folds, task: Task, weight: Floats, trial: Fit) -> list[Walk]:
    rows, probabilities = np.arange(len(panel)), ONE_DEVIATION[: 2 * task.intervals]

    def walk(index: int) -> Walk:
        own = replace(folds, cuts=folds.cuts * (weight[:, [index]] > 0))
        walker = Walker(MEMBERS[index].model, panel, own, probabilities)
        if own.cuts.any():
            walker.run(rows, 0 * rows, replace(task, start=trial if index == NETWORK else None))
        return walker.walk

    return [walk(index) for index in range(len(MEMBERS))]


def _with_network(
    weight: Floats, points: Floats, actual: Floats, sharpness: Floats, shared: dict[str, np.ndarray]
) -> Floats:
    """Give the network the share that the whole panel's errors support, then each series' own."""
    local = _trimmed_mean(points[:NETWORK], weight.T[:NETWORK, :, None, None])
    shares = np.linspace(0, 1, 11)
    mixed = local + shares[:, None, None, None] * (points[NETWORK] - local)
    errors = mean_of_known(np.abs(actual - mixed), (2, 3))
    if "share" not in shared:
        relative = mean_of_known(ratio(errors, errors[0] + errors[-1]), 1)
        best = shares[np.nan_to_num(relative).argmin()]
        # Halfway to an equal share, unless the network was of no use at all.
        shared["share"] = np.array((0.5 * min(1, 5 * best) + best) / 2)
    share = float(shared["share"]) * weight[:, NETWORK]
    pair = weigh(np.column_stack([1 - share, share]), errors[[0, -1]].T, sharpness - SHARPNESS)
    return np.column_stack([weight[:, :NETWORK] * pair[:, :1], pair[:, 1]])


def _panel_stretch(scaled: Floats) -> Floats:
    """Halfway to what the panel's errors say: its series share dates, and so their luck."""
    pooled = scaled.reshape(1, -1, scaled.shape[2])
    return np.sqrt(USUAL_STRETCH * stretch_factors(pooled, 20 * TRUST, USUAL_STRETCH)[0])


def _combined(points: Floats, deviations: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """The blend's forecast, and a deviation that also counts the members' disagreement."""
    used = weight.reshape(len(weight), -1).sum(axis=1) > 0
    local = np.flatnonzero(used[:NETWORK])
    point = _trimmed_mean(points[local], weight[local])
    if used[NETWORK]:
        both = np.array([weight[:NETWORK].sum(axis=0), weight[NETWORK]])
        point = weighted_mean(np.array([point, points[NETWORK]]), both)
    own = _trimmed_mean(deviations[local], weight[local])
    own = np.where(np.isnan(own), deviations[NETWORK], own)
    disagreement = weighted_mean(np.abs(points[used] - point), weight[used])
    return point, np.hypot(own, DISAGREEMENT * disagreement)


def _trimmed_mean(values: Floats, weight: Floats) -> Floats:
    """The weighted mean along the first axis, less the outer share of the weight on each side."""
    weight = np.where(np.isfinite(values), weight, 0.0)
    order = np.argsort(values, axis=0)
    values, weight = (np.take_along_axis(one, order, axis=0) for one in (values, weight))
    reached = ratio(np.cumsum(weight, axis=0), weight.sum(axis=0), 0.0).clip(TRIM, 1 - TRIM)
    return weighted_mean(values, np.diff(reached, axis=0, prepend=TRIM))
