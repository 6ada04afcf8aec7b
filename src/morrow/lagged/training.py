"""Training one network: epochs, shuffling, validation and early stopping."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from morrow.core.arrays import Ints
from morrow.core.threads import stop_if_abandoned
from morrow.lagged.descent import Descent, Load, Progress
from morrow.lagged.device import Device, borrowed_device
from morrow.lagged.layers import network_inputs
from morrow.lagged.windows import Windows

PAST_WEIGHT = 0.2  # of all past regressors together in the loss; the targets together have 1
RUNAWAY = 1e4  # a loss this many times that of predicting zero is a divergence


@dataclass(frozen=True)
class Plan:
    epochs: int
    patience: int | None  # None: no validation, and every epoch is run
    validation: float
    stateful: bool
    rate: float
    decay: float


@dataclass(frozen=True, eq=False)
class Examples:
    """Windows in single precision, with a blank one at the end that index -1 pads with."""

    inputs: np.ndarray
    known: np.ndarray
    outputs: np.ndarray
    counted: np.ndarray  # each output's weight; zero where there is no answer

    @classmethod
    def of(cls, windows: Windows, hidden: int = 0) -> "Examples":
        """`hidden` leaves out the answers on the last so many dates."""
        targets, driven = windows.sheet.targets, windows.sheet.driven
        sizes = [(windows.lags, windows.columns), (windows.steps, windows.columns - driven)]
        sizes += [(windows.steps, driven)] * 2
        arrays = [np.zeros((len(windows) + 1, *size), dtype=np.float32) for size in sizes]
        weight = np.ones(driven)
        weight[targets:] = PAST_WEIGHT * targets / max(driven - targets, 1)
        for where, block in windows.blocks():
            outputs = block.outputs()
            outputs[block.remaining[:, None] - np.arange(windows.steps) <= hidden] = np.nan
            parts = (*network_inputs(block), np.nan_to_num(outputs), ~np.isnan(outputs) * weight)
            for array, part in zip(arrays, parts, strict=True):
                array[:-1][where] = part
        return cls(*arrays)

    def __len__(self) -> int:
        return len(self.inputs) - 1

    def loss(self, predicted: np.ndarray | float, kind: str) -> float:
        errors = np.abs(predicted - self.outputs[:-1].astype(np.float64))
        losses = errors**2 if kind == "mse" else errors
        return float((losses * self.counted[:-1]).sum() / self.counted.sum())


@dataclass
class Trained:
    weights: np.ndarray
    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best_epoch: int = 0  # whose weights these are; 0 if it diverged


def train(
    descent: Descent,
    plan: Plan,
    windows: Windows,
    weights: np.ndarray,
    random: np.random.Generator,
    report: Callable[[float, str], None],
) -> Trained:
    """The windows come in order of date. The latest are held back, if the plan stops early."""
    hidden = windows.remaining[-max(round(plan.validation * len(windows)), 1)]
    later = windows.remaining <= hidden
    if plan.patience is None or later.all():
        examples, held_back = Examples.of(windows), None
    else:
        examples = Examples.of(windows.take(~later), hidden)
        held_back = Examples.of(windows.take(later))
    with borrowed_device(descent.threads) as device:
        return _Trainer(device, descent, plan, examples, held_back, random, report).train(weights)


@dataclass(frozen=True, eq=False)
class _Trainer:
    device: Device
    descent: Descent
    plan: Plan
    examples: Examples
    held_back: Examples | None
    random: np.random.Generator
    report: Callable[[float, str], None]  # takes a share of the whole training, and the losses

    def train(self, weights: np.ndarray) -> Trained:
        plan, trained = self.plan, Trained(weights)
        progress = self.descent.begin(weights, self.random.integers(2**32, size=2, dtype=np.uint32))
        limit = RUNAWAY * (1 + self.examples.loss(0.0, self.descent.loss))
        batches = -(-len(self.examples) // self.descent.batch)
        at_once = 1 if self.held_back else max(self.descent.capacity // batches, 1)
        while (done := len(trained.training_loss)) < plan.epochs:
            progress, losses = self._epochs(progress, min(at_once, plan.epochs - done), trained)
            trained.training_loss += losses
            done += len(losses)
            if self.held_back:
                trained.validation_loss.append(self._validate(progress, self.held_back))
            better = not self.held_back or np.argmin(trained.validation_loss) == done - 1
            if better and (self.held_back or done == plan.epochs):
                trained.weights = self.descent.layers.pack(progress.weights)
                sound = losses[-1] < limit and np.isfinite(trained.weights).all()
                trained.best_epoch = done if sound else 0
            waited = done - 1 - np.argmin(trained.validation_loss) if self.held_back else -1
            if not np.isfinite(losses[-1]) or waited >= (plan.patience or 0):
                break
        self.report(1 - len(trained.training_loss) / plan.epochs, _losses_in_words(trained))
        return trained

    def _epochs(
        self, progress: Progress, epochs: int, trained: Trained
    ) -> tuple[Progress, list[float]]:
        """Run some epochs, and give the mean loss of each."""
        order = np.stack([self._order() for _ in range(epochs)])
        remembers = np.full(order.shape[:2], self.plan.stateful, dtype=np.float32)
        remembers[:, 0] = 0
        batches, capacity = order.reshape(-1, self.descent.batch), self.descent.capacity
        losses = []
        for start in range(0, len(batches), capacity):
            stop_if_abandoned()
            part = slice(start, start + capacity)
            load, count = self._load(batches[part], remembers.ravel()[part]), len(batches[part])
            rates = self.plan.rate, self.plan.decay
            progress, own = self.descent.run(self.device, progress, load, count, *rates)
            losses.append(own)
            share = count / order.shape[1] / self.plan.epochs
            self.report(share, _losses_in_words(trained))
        sizes = (order >= 0).sum(axis=2)
        totals = (np.concatenate(losses).reshape(sizes.shape) * sizes).sum(axis=1)
        return progress, (totals / len(self.examples)).tolist()

    def _order(self) -> Ints:
        """One epoch's batches. A stateful network reads consecutive stretches side by side."""
        count, batch = len(self.examples), self.descent.batch
        padding = np.full(-count % batch, -1)
        if self.plan.stateful:
            return np.append(padding, np.arange(count)).reshape(batch, -1).T
        return np.append(self.random.permutation(count), padding).reshape(-1, batch)

    def _load(self, batches: Ints, remembers: np.ndarray) -> Load:
        inputs, known, outputs, counted = (
            array.take(batches, axis=0) for array in vars(self.examples).values()
        )
        shares = counted / counted.sum(axis=(1, 2, 3), keepdims=True)
        parts = (inputs, known, outputs, shares, remembers)
        load = Load(
            *(np.empty((self.descent.capacity, *one.shape[1:]), np.float32) for one in parts)
        )
        for array, part in zip(load, parts, strict=True):
            array[: len(part)] = part
        return load

    def _validate(self, progress: Progress, held_back: Examples) -> float:
        """A stateful network goes on from where the epoch's last stretch ended."""
        layers, stateful = self.descent.layers, self.plan.stateful
        weights = {name: np.asarray(array) for name, array in progress.weights.items()}
        memory, size = np.asarray(progress.memory)[-1:], 1 if stateful else 256
        predicted = np.empty(held_back.outputs[:-1].shape)
        for start in range(0, len(held_back), size):
            stop_if_abandoned()
            part = slice(start, min(start + size, len(held_back)))
            inputs, known = held_back.inputs[part].swapaxes(0, 1), held_back.known[part]
            if not stateful:
                memory = np.zeros((len(known), layers.memory_size), dtype=np.float32)
            predicted[part], memory = layers.forward(weights, inputs, known, memory)
        loss = held_back.loss(predicted, self.descent.loss)
        return loss if np.isfinite(loss) else np.inf


def _losses_in_words(trained: Trained) -> str:
    latest = {"loss": trained.training_loss, "validation": trained.validation_loss}
    words = [f"{name} {losses[-1]:.4g}" for name, losses in latest.items() if losses]
    return ", ".join([f"epoch {len(trained.training_loss)}", *words])
