"""What all lag models share. A subclass only learns from windows and predicts from them."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints
from morrow.core.fit import Fit, Status
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.core.seasons import seasons
from morrow.core.shown_seasons import shown_seasons
from morrow.core.verify import expect, within
from morrow.lagged import adjust
from morrow.lagged.adjust import Arrays
from morrow.lagged.feed import Feed
from morrow.lagged.sheet import Sheet, places
from morrow.lagged.windows import Windows

MOST_LAGS = 2_000
MOST_DIRECT_STEPS = 1_000
USUAL_LAGS = (8, 52)  # the default is the fewest whole seasons in this range


@dataclass(frozen=True)
class Lesson:
    """What a group of models is trained with, besides the windows."""

    seeds: np.ndarray  # one for each model
    adjusted: bool
    start: Arrays | None  # what each model had learned before


@dataclass(frozen=True)
class LagModel(Model):
    """Its fit's one part holds what `train` gave: per series, or shared when pooled.

    A local model that began from another's networks keeps those as its own shared arrays.
    Targets that are forecast jointly each hold a copy of their entity's arrays.
    """

    accepts = frozenset({"known", "past"})
    most_predicted: ClassVar[int] = 2**62  # rows of one series that get a one-step prediction
    lags: int | None = None
    _: KW_ONLY
    strategy: Literal["recursive", "direct"] = "recursive"
    pooled: bool = False
    joint: bool = True
    adjust: bool | None = None

    @abstractmethod
    def train(self, windows: Windows, lesson: Lesson) -> dict[str, np.ndarray]:
        """Arrays with a row for each model, among them `status` and `parameter_count`.

        `error`, (models, driven), is a typical one-step error, from which intervals start.
        """

    @abstractmethod
    def predict(self, learned: Arrays, windows: Windows, memory: Floats) -> Floats:
        """(windows, steps, driven). No step may depend on a later step's known regressors."""

    def memory_size(self) -> int:
        """How many numbers of hidden state pass from each window to the next."""
        return 0

    def adjusts(self, task: Task) -> bool:
        """Whether season and trend are taken care of, where `adjust` does not say."""
        return self.lags is None and not task.transformed

    def scaling(self, sheet: Sheet) -> Arrays:
        """The centres and scales of the columns, when nothing else is adjusted."""
        return adjust.standardizing(sheet)

    def check(self) -> None:
        in_range = self.lags is None or 1 <= self.lags <= MOST_LAGS
        self.require(in_range, f"lags must be from 1 to {MOST_LAGS:,}")

    @property
    def needs_calibration(self) -> bool:
        return True

    def pools(self, panel: Panel) -> bool:
        return self.pooled or (self.joint and panel.targets > 1)

    def learn(self, panel: Panel, task: Task) -> Fit:
        targets = panel.targets if self.joint and task.pool else 1
        sheet = Sheet.of(panel, targets)
        pooled = self.pooled and (task.pool or task.start is not None)
        adjusting = self.adjusts(task) if self.adjust is None else self.adjust
        lags = self._lags(sheet, pooled)
        steps = self._steps(sheet, lags, task.horizon, pooled)
        earlier, source = _starting_point(task, sheet)
        begun = source >= 0
        if begun.any():
            lags[begun], steps[begun] = (earlier[name][source[begun]] for name in ("lags", "steps"))
            within("lags", lags, 1, MOST_LAGS)
            within("steps", steps, 1, MOST_DIRECT_STEPS)
        groups, fits = _alike(lags, steps, begun), []
        for group in groups:
            own, rows = sheet.take(group), source[group[:1] if pooled else group]
            seeds = np.uint64(task.seed) + (np.zeros(1, np.uint64) if pooled else own.spans.keys)
            start = Fit(earlier).take(rows).series if begun[group[0]] else None
            shape = int(lags[group[0]]), int(steps[group[0]])
            lesson = Lesson(seeds, adjusting, start)
            fits.append(self._learn_alike(own, task, lesson, *shape, pooled))
        fit = Fit.join(fits).take(np.repeat(np.argsort(np.concatenate(groups)), targets))
        fit = fit.updated(target=np.arange(len(panel)) % targets)
        return fit if pooled else replace(fit, shared=earlier)

    def _lags(self, sheet: Sheet, pooled: bool) -> Ints:
        if self.lags is not None:
            return np.full(len(sheet), self.lags)
        panel = sheet.column(0)
        period = seasons(panel)[:, 0]
        whole_seasons = np.minimum(-(-USUAL_LAGS[0] // period) * period, USUAL_LAGS[1])
        lags = np.minimum(whole_seasons, np.maximum(panel.counts // 3, 1))
        return np.full(len(sheet), int(np.percentile(lags, 75))) if pooled else lags

    def _steps(self, sheet: Sheet, lags: Ints, horizon: int, pooled: bool) -> Ints:
        """How far one prediction reaches. Half the windows must have an answer for every step."""
        wanted = min(horizon, MOST_DIRECT_STEPS) if self.strategy == "direct" else 1
        steps = np.clip((sheet.column(0).counts - lags) // 2, 1, wanted)
        return np.full(len(sheet), steps.max()) if pooled else steps

    def _learn_alike(
        self, sheet: Sheet, task: Task, lesson: Lesson, lags: int, steps: int, pooled: bool
    ) -> Fit:
        count, columns = len(sheet), sheet.cells.shape[1]
        state = self._adjustment(sheet, lesson, lags, pooled)
        anchor = state["anchor"] if state["anchor"].size else None
        windows = Windows.for_training(adjust.adjusted(sheet, state), lags, steps, anchor, pooled)
        if lesson.start is not None and not task.tune:
            learned = {name: one for name, one in lesson.start.items() if name != "keys"}
        else:
            learned = self.train(windows, lesson)
            learned.update(
                lags=np.full(windows.models, lags),
                steps=np.full(windows.models, steps),
                anchored=(state["anchor"][: windows.models].sum(axis=1) > 0) & (not pooled),
            )
        model = np.zeros(count, dtype=np.int64) if pooled else np.arange(count)
        observed = sheet.spans.reduce(np.add, ~np.isnan(sheet.cells[:, : sheet.targets]), 0)
        state.update(
            status=np.where(observed.all(axis=1), learned["status"][model], int(Status.TOO_SHORT)),
            parameter_count=learned["parameter_count"][model],
            error=learned["error"][model],
            lags=np.full(count, lags),
            steps=np.full(count, steps),
            targets=np.full(count, sheet.targets),
            tail=np.zeros((count, lags, columns)),
            memory=np.zeros((count, self.memory_size())),
            seen=np.zeros(count, dtype=np.int64),
        )
        return Fit(state, parts=(Fit(shared=learned) if pooled else Fit(learned),))

    def _adjustment(
        self, sheet: Sheet, lesson: Lesson, lags: int, pooled: bool
    ) -> dict[str, np.ndarray]:
        state = {**adjust.no_adjustment(sheet), "clock": np.zeros(len(sheet), dtype=np.int64)}
        if not lesson.adjusted:
            return {**state, **self.scaling(sheet)}
        state.update(adjust.seasonal_profiles(sheet, shown_seasons(sheet.column(0))))
        state.update(adjust.standardizing(adjust.adjusted(sheet, state)))
        before = lesson.start["anchored"] if lesson.start else False
        anchor, stretch = adjust.anchoring(adjust.adjusted(sheet, state), lags, pooled, before)
        return {**state, "anchor": anchor, "scale": state["scale"] * stretch}

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        targets = int(fit["targets"].max(initial=1))
        sheet = Sheet.of(panel, targets)
        firsts = np.arange(0, len(fit), targets)
        entities = Fit(fit.series).take(firsts)
        shift, stretch = adjust.shift_and_stretch(sheet, entities.series)
        sheet = sheet.with_cells((sheet.cells - shift) / stretch)
        state = {name: entities[name].copy() for name in ("tail", "memory", "seen")}
        predictions = np.full(shift.shape, np.nan)
        for group, own, feed in self._feeds(entities, fit.parts[0], firsts):
            moved, predicted = feed.advance(own, sheet.take(group), self.most_predicted)
            predictions[sheet.rows_of(group), : sheet.driven] = predicted
            state["tail"][group, : feed.lags] = moved["tail"]
            state["memory"][group], state["seen"][group] = moved["memory"], moved["seen"]
        state["clock"] = entities["clock"] + sheet.spans.lengths
        fit = fit.updated(**{name: np.repeat(one, targets, axis=0) for name, one in state.items()})
        return fit, (shift + stretch * predictions)[places(panel, sheet.spans, targets)]

    def project(self, fit: Fit, future: Floats) -> Forecast:
        # Each series runs a second time with its last value nudged, to see how a shock carries.
        series, horizon, known = future.shape
        rows = np.arange(series)
        twice = Fit(fit.series).take(np.tile(rows, 2))
        sigma = fit["error"][rows, fit["target"]]
        twice["tail"][series + rows, 0, fit["target"]] += sigma
        driven = fit["tail"].shape[2] - known
        cells = np.full((2, series, horizon, driven + known), np.nan)
        cells[..., driven:] = future
        spans = Panel.from_lengths(np.full(2 * series, horizon))
        blank = Sheet(spans, cells.reshape(-1, driven + known), int(fit["targets"][0]), driven)
        shift, stretch = adjust.shift_and_stretch(blank, twice.series)
        blank = blank.with_cells((blank.cells - shift) / stretch)
        paths = np.full((2 * series, horizon, driven), np.nan)
        for group, own, feed in self._feeds(twice, fit.parts[0], np.tile(rows, 2)):
            paths[group] = feed.ahead(own, blank.take(group))
        (path, nudged), (shift, _), (stretch, _) = (
            one.reshape(2, series, horizon, -1)[:, rows, :, fit["target"]].transpose(1, 0, 2)
            for one in (paths, shift, stretch)
        )
        impulse = np.column_stack([sigma, np.nan_to_num(nudged - path)[:, :-1]])
        limit = sigma[:, None] * np.arange(1, horizon + 1)
        impulse = impulse.clip(-limit, limit)
        deviation = stretch * np.sqrt(np.cumsum(impulse**2, axis=1))
        return Forecast.normal(shift + stretch * path, deviation, impulse)

    def _feeds(self, state: Fit, learned: Fit, rows: Ints) -> Iterator[tuple[Ints, Arrays, Feed]]:
        """The fitted entities in groups that can run together. `rows` places each in `learned`."""
        pooled = bool(learned.shared)
        for group in _alike(state["lags"], state["steps"], state.ok):
            if state.ok[group[0]]:
                own, owners = state.take(group), None if pooled else rows[group]
                predict = partial(self._predict_cells, learned.shared or learned.series, owners)
                shape = int(own["lags"][0]), int(own["steps"][0])
                yield group, own.series, Feed(predict, *shape, pooled, self.memory_size() > 0)

    def _predict_cells(
        self, learned: Arrays, owners: Ints | None, windows: Windows, memory: Floats
    ) -> Floats:
        driven = windows.sheet.driven
        predicted = np.empty((len(windows), windows.steps, driven))
        for where, block in replace(windows, owners=owners).blocks():
            predicted[where] = self.predict(learned, block, memory) + block.level[..., :driven]
        return predicted

    def verify(self, fit: Fit, panel: Panel) -> None:
        within("parts", len(fit.parts), 1, 1)
        expect(fit, np.int64, lags=(), steps=(), targets=(), target=(), seen=(), clock=())
        columns = int(fit["targets"].max()) + panel.past.shape[1] + panel.known.shape[1]
        expect(fit, np.float64, centre=(columns,), scale=(columns,), tail=(None, columns))
        expect(fit, np.float64, anchor=(None, columns), memory=(self.memory_size(),))
        within("targets", fit["targets"], fit["targets"].max(initial=1), panel.targets)
        within("target", fit["target"], 0, fit["targets"] - 1)
        within("lags", fit["lags"], 1, min(fit["tail"].shape[1], MOST_LAGS))
        within("steps", fit["steps"], 1, MOST_DIRECT_STEPS)

    def learned(self, fit: Fit, name: str) -> np.ndarray:
        """One of the arrays that `train` gave, with a row for each series."""
        (part,) = fit.parts
        if not part.shared:
            return part[name]
        return np.broadcast_to(part.shared[name], (len(fit), *part.shared[name].shape[1:]))

    def describe(self, fit: Fit, panel: Panel) -> Description:
        periods = fit["periods"][0]
        seasonal = [period for period in periods.tolist() if period > 1]
        facts = {
            "lags": int(fit["lags"][0]),
            "steps at a time": int(fit["steps"][0]),
            "seasons removed": ", ".join(map(str, seasonal)) or "none",
            "level removed": "yes" if fit["anchor"].any() else "no",
        }
        if np.isfinite(count := fit["parameter_count"][0]):
            facts["parameters"] = int(count)
        return Description(self.labels(fit)[0], facts)


def _alike(lags: Ints, steps: Ints, marked: Bools) -> list[Ints]:
    kind = 2 * (lags * (MOST_DIRECT_STEPS + 1) + steps) + marked
    return [np.flatnonzero(kind == one) for one in np.unique(kind)]


def _starting_point(task: Task, sheet: Sheet) -> tuple[Arrays, Ints]:
    """What an earlier fit had learned, and which row of it each entity takes, or -1.

    It has one model for all, or else its `keys`, in rising order, say whose each is.
    """
    earlier = (task.start.shared or task.start.parts[0].shared) if task.start is not None else {}
    if "keys" not in earlier:
        return earlier, np.full(len(sheet), 0 if earlier else -1)
    keys, wanted = earlier["keys"], sheet.spans.keys
    rows = np.searchsorted(keys, wanted).clip(0, len(keys) - 1)
    return earlier, np.where(keys[rows] == wanted, rows, -1)
