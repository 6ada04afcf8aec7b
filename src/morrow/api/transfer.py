"""Transfer learning: fitting new data with a network that has already been trained."""

import os
from dataclasses import dataclass, fields, replace

import numpy as np

from morrow.api.options import DataOptions
from morrow.combine.calibrate import SHARE
from morrow.core.arrays import Ints
from morrow.core.errors import InputError
from morrow.core.fit import Fit
from morrow.core.model import Model, Task
from morrow.core.transform import Chain, Pipeline, Transform
from morrow.io import Dataset
from morrow.io.text import listed, quoted
from morrow.lagged.networks import TRAINING_SETTINGS, Network
from morrow.spec.parse import one_model
from morrow.store import Snapshot, open_saved

Start = Snapshot | str | os.PathLike[str] | None


@dataclass(frozen=True, eq=False)
class Transfer:
    source: Snapshot
    transforms: tuple[Transform, ...]
    network: Network  # with the training settings for the new data
    tune: bool

    @classmethod
    def of(cls, start: Start, spec: str | Model, tune: bool) -> "Transfer | None":
        if start is None:
            if tune:
                raise InputError("--tune goes on training a saved network. Name it with --from.")
            return None
        if isinstance(start, str | os.PathLike):
            with open_saved(start) as saved:
                start = saved.whole()
        if not isinstance(start, Snapshot):
            raise InputError("start must be what morrow.fit gave, or the path of a .morrow file.")
        transforms, network = _unpiped(one_model(str(start.model)))
        if not isinstance(network, Network):
            raise InputError(
                f"--from takes one trained lstm, gru, rnn or mlp, not {start.model}. "
                "To bring that model up to date, use update."
            )
        if spec != "auto":
            network = _with_settings(transforms, network, one_model(spec), tune)
        return cls(start, transforms, network, tune)

    @property
    def model(self) -> Model:
        return Chain(self.transforms) | self.network if self.transforms else self.network

    def reading(self, options: DataOptions) -> DataOptions:
        """The network's regressors need not be named again."""
        layout = self.source.dataset.layout
        return {
            **options,
            "exog": options.get("exog") or layout.exog or None,
            "past": options.get("past") or layout.past or None,
            "holidays": options.get("holidays") or layout.holidays,
        }

    def task(self, task: Task, dataset: Dataset) -> Task:
        self._check_columns(dataset)
        start = self.source.learned.shared_only()
        if not self.network.pooled:
            calibrated, backup = start.parts
            own = self._holding(calibrated.parts[0], self._networks(dataset))
            # Intervals need errors on points that the network has not seen. If it has seen the
            # latest, a twin is trained without them, as in an ordinary fit.
            twin = self._holding(own, {}) if self._has_seen(dataset) else own
            start = replace(start, parts=(replace(calibrated, parts=(own, twin)), backup))
        return replace(task, start=start, tune=self.tune)

    def _holding(self, fit: Fit, networks: dict[str, np.ndarray], depth: int = 0) -> Fit:
        """A pipeline's fit, with these as the shared arrays of the network at its end."""
        if depth == len(self.transforms):
            return replace(fit, shared=networks)
        inner, transform = fit.parts
        return replace(fit, parts=(self._holding(inner, networks, depth + 1), transform))

    @property
    def _network_fit(self) -> Fit:
        fit = self.source.learned
        for _ in range(2 + len(self.transforms)):  # the fallback, the calibration, the transforms
            fit = fit.parts[0]
        return fit

    @property
    def _targets(self) -> int:
        return int(self._network_fit["targets"][0])

    def _check_columns(self, dataset: Dataset) -> None:
        old, new = self.source.dataset.layout, dataset.layout
        for kind, had, has in (
            ("--exog and --holidays", old.known_names, new.known_names),
            ("--past", old.past_names, new.past_names),
        ):
            if len(had) != len(has) or (had != has and set(had) & set(has)):
                raise InputError(
                    f"The network was trained with {listed(had) or 'nothing'} as {kind}, but this "
                    f"data has {listed(has) or 'nothing'}. Give the same, in the same order."
                )
        if self.network.joint and dataset.panel.targets != self._targets:
            raise InputError(
                f"The network forecasts {self._targets} at a time, but this data has "
                f"{dataset.panel.targets} target columns. Choose as many with --target."
            )

    def _source_rows(self, dataset: Dataset) -> Ints:
        """For each new series, the one whose network it takes: the only one, or its namesake."""
        ids = self.source.dataset.ids
        if len(ids) == self._targets:
            return np.arange(len(dataset)) % self._targets
        row_of = {name: row for row, name in enumerate(ids)}
        for name in dataset.ids:
            if name not in row_of:
                raise InputError(
                    f"The model has a network for each of its series, and none for {quoted(name)}. "
                    f"Train one for all with {self.network.name}(pooled=True)."
                )
        return np.array([row_of[name] for name in dataset.ids])

    def _networks(self, dataset: Dataset) -> dict[str, np.ndarray]:
        rows = np.unique(self._source_rows(dataset)[:: self._targets])
        learned = self._network_fit.parts[0]
        if len(self.source.dataset) == self._targets:
            return dict(learned.take(rows).series)
        keys = self.source.dataset.panel.keys
        rows = rows[np.argsort(keys[rows])]
        return {**learned.take(rows).series, "keys": keys[rows]}

    def _has_seen(self, dataset: Dataset) -> bool:
        """Whether some series' last points, on which errors are measured, were trained on."""
        old, new, rows = self.source.dataset, dataset.panel, self._source_rows(dataset)
        width = max(int(SHARE * new.lengths.max()), 1)
        latest = new.window(new.values, new.lengths - width, width)
        start = old.panel.lengths[rows] - (old.ends[rows] - dataset.ends) - width
        return bool((old.panel.window(old.panel.values, start, width, rows) == latest).any())


def _unpiped(model: Model) -> tuple[tuple[Transform, ...], Model]:
    if not isinstance(model, Pipeline):
        return (), model
    transforms, last = _unpiped(model.model)
    return (model.transform, *transforms), last


def _with_settings(
    transforms: tuple[Transform, ...], network: Network, given: Model, tune: bool
) -> Network:
    """The trained network, with whatever training settings the spec spells out."""
    own_transforms, wanted = _unpiped(given)
    changes = {
        field.name: value
        for field in fields(wanted)
        if (value := getattr(wanted, field.name))
        not in (field.default, getattr(network, field.name, None))
    }
    alike = type(wanted) is type(network) and own_transforms in ((), transforms)
    if not alike or changes.keys() - TRAINING_SETTINGS:
        raise InputError(
            f"{given} is not the network that was trained. With --from, leave --model out, or "
            f"change only {', '.join(TRAINING_SETTINGS)}, as in {network.name}(epochs=20)."
        )
    if changes and not tune:
        raise InputError(f"{min(changes)} matters only in training. Add --tune, or drop it.")
    return replace(network, **changes)
