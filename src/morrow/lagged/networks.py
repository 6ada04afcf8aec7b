"""Recurrent networks and the multilayer perceptron. Training needs JAX; forecasting does not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from morrow.core.arrays import Floats
from morrow.core.fit import Fit, Status
from morrow.core.model import Description, Task
from morrow.core.panel import Panel, offsets_of
from morrow.core.progress import progress
from morrow.core.threads import in_parallel
from morrow.lagged import adjust
from morrow.lagged.adjust import Arrays
from morrow.lagged.layers import GATES, STATES, Layers, network_inputs
from morrow.lagged.model import LagModel, Lesson
from morrow.lagged.sheet import Sheet
from morrow.lagged.windows import Windows

MOST_LAYERS, MOST_UNITS, MOST_EPOCHS, MOST_BATCH = 16, 2048, 100_000, 65_536
MOST_CELLS = 500_000_000  # of weights, of windows, or of one batch's activations
USUAL_EPOCHS = 200
PATIENT_BATCHES = 1000  # by default it waits for about this many batches without a gain
USUAL_RATE = 0.003
ERROR_WINDOWS = 500  # the latest, on which the one-step error is measured
FARTHEST = 100  # an output this many times the largest ever trained on has run away
# Those that may change when a trained network is tuned.
TRAINING_SETTINGS = (
    "epochs",
    "patience",
    "validation",
    "batch",
    "optimizer",
    "learning_rate",
    "weight_decay",
    "dropout",
    "loss",
)


@dataclass(frozen=True)
class Network(LagModel):
    """With `epochs` it trains as Keras would; without, it stops early by itself."""

    units: int | tuple[int, ...] = 32
    activation: Literal["tanh", "relu"] = "tanh"
    dropout: float = 0.0
    stateful: bool = False
    epochs: int | None = None
    patience: int | None = None
    validation: float = 0.2
    batch: int = 32
    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    learning_rate: float | None = None
    weight_decay: float | None = None
    loss: Literal["mse", "mae"] = "mse"

    def check(self) -> None:
        super().check()
        self.require(1 <= len(self.widths) <= MOST_LAYERS, f"give 1 to {MOST_LAYERS} layers")
        for setting, values, most in (
            ("units", self.widths, MOST_UNITS),
            ("epochs", [self.epochs], MOST_EPOCHS),
            ("patience", [self.patience], MOST_EPOCHS),
            ("batch", [self.batch], MOST_BATCH),
        ):
            in_range = all(value is None or 1 <= value <= most for value in values)
            self.require(in_range, f"{setting} must be from 1 to {most:,}")
        self.require(0 <= self.dropout < 1, "dropout must be from 0 to below 1, like 0.2")
        self.require(0 < self.validation < 1, "validation must be a share, like 0.2")
        positive = self.learning_rate is None or self.learning_rate > 0
        self.require(positive, "learning_rate must be above 0")
        if self.weight_decay is not None:
            self.require(self.optimizer == "adamw", 'weight_decay needs optimizer="adamw"')
            self.require(self.weight_decay >= 0, "weight_decay cannot be negative")
        if self.stateful:
            self.require(self.name != "mlp", "it has no state. Drop stateful, or use lstm")
            self.require(not self.pooled, "a state follows one series. Drop stateful or pooled")
            mend = "a state moves one step at a time. Drop stateful or strategy"
            self.require(self.strategy == "recursive", mend)

    @property
    def random(self) -> bool:
        return True

    @property
    def widths(self) -> tuple[int, ...]:
        return self.units if isinstance(self.units, tuple) else (self.units,)

    def adjusts(self, task: Task) -> bool:
        return not task.transformed

    def scaling(self, sheet: Sheet) -> Arrays:
        """The user's transforms scale the target but leave the regressors as they are."""
        return adjust.standardizing(sheet, first_column=sheet.targets)

    def memory_size(self) -> int:
        return self.stateful * STATES[self.name] * sum(self.widths)

    def layers(self, windows: Windows) -> Layers:
        shape = (windows.lags, windows.columns, windows.sheet.driven, windows.steps)
        return Layers(self.name, self.widths, self.activation, *shape)

    def train(self, windows: Windows, lesson: Lesson) -> dict[str, np.ndarray]:
        self._check_size(windows)
        windows = windows.by_date(len(windows))
        edges = offsets_of(windows.counts)
        with progress("Training", windows.models) as report:

            def train_one(model: int) -> Fit:
                own = windows.take(slice(edges[model], edges[model + 1]))
                start = lesson.start["weights"][model] if lesson.start else None
                random = np.random.default_rng(lesson.seeds[model])
                return Fit(self._train_one(own, start, random, report))

            learned = dict(Fit.join(in_parallel(train_one, range(windows.models))).series)
        learned["error"] = self._recent_error(learned, windows.by_date(ERROR_WINDOWS))
        return learned

    def _check_size(self, windows: Windows) -> None:
        activations = self.batch * windows.lags * GATES[self.name] * sum(self.widths)
        inputs = windows.counts.max() * (windows.lags + 2 * windows.steps) * windows.columns
        for what, size, mend in (
            ("weights", windows.models * self.layers(windows).size, "Lower units, or pool"),
            ("activations in a batch", activations, "Lower batch, lags or units"),
            ("values in its windows", inputs, "Lower lags, or use less data"),
        ):
            limit = f"{size:,} {what} are past the limit of {MOST_CELLS:,}. {mend}"
            self.require(size <= MOST_CELLS, limit)

    def _train_one(
        self,
        windows: Windows,
        start: np.ndarray | None,
        random: np.random.Generator,
        report: Callable[[float, str], None],
    ) -> Arrays:
        from morrow.lagged.descent import Descent
        from morrow.lagged.training import Plan, Trained, train

        layers = self.layers(windows)
        weights = layers.initial(random) if start is None else start[: layers.size]
        if start is None and self.epochs is None:
            layers.unpack(weights)["output"][:] = 0  # so it starts by forecasting the level
        trained = Trained(weights)
        sizes = [np.nanmax(np.abs(block.outputs())) for _, block in windows.blocks()]
        if len(windows) > 1:
            descent = Descent(layers, self.batch, self.optimizer, self.loss, self.dropout)
            plan = Plan(
                self.epochs or USUAL_EPOCHS,
                self._patience(len(windows)),
                self.validation,
                self.stateful,
                self._rate(tuning=start is not None),
                0.004 if self.weight_decay is None else self.weight_decay,
            )
            trained = train(descent, plan, windows, weights, random, report)
        problem = Status.DIVERGED if len(windows) > 1 else Status.TOO_SHORT
        learned = {
            "weights": trained.weights,
            "training_loss": np.array(trained.training_loss),
            "validation_loss": np.array(trained.validation_loss),
            "epochs": [len(trained.training_loss), len(trained.validation_loss)],
            "best_epoch": trained.best_epoch,
            "farthest": FARTHEST * max([1.0, *sizes]),
            "parameter_count": layers.size,
            "status": int(Status.OK if trained.best_epoch else problem),
        }
        return {name: np.asarray(value)[None] for name, value in learned.items()}

    def _patience(self, windows: int) -> int | None:
        if self.patience or self.epochs:
            return self.patience
        return int(np.clip(PATIENT_BATCHES * self.batch // windows, 4, 30))

    def _rate(self, tuning: bool) -> float:
        if self.learning_rate is not None:
            return self.learning_rate
        if self.optimizer == "sgd":
            return 0.01
        return 0.001 if self.epochs or tuning else USUAL_RATE

    def _recent_error(self, learned: Arrays, windows: Windows) -> Floats:
        squares = np.zeros((windows.models, windows.sheet.driven))
        memory = np.zeros((windows.models, self.memory_size()))
        for _, block in windows.blocks():
            errors = self.predict(learned, block, memory) - block.outputs()
            np.add.at(squares, block.model, np.nan_to_num(errors[:, 0]) ** 2)
        return np.sqrt(squares / windows.counts.clip(1)[:, None])

    def predict(self, learned: Arrays, windows: Windows, memory: Floats) -> Floats:
        layers, (inputs, known) = self.layers(windows), network_inputs(windows)
        predicted = np.empty((len(windows), windows.steps, layers.driven))
        widest, owner = GATES[self.name] * max(self.widths) * windows.lags, windows.owner
        for models, index in windows.side_by_side(widest, layers.size):
            weights = layers.unpack(learned["weights"][owner[index[:, 0]]])
            for part in np.split(index, index.shape[1], axis=1) if self.stateful else [index]:
                state = np.zeros((*part.shape, layers.memory_size), dtype=np.float32)
                if self.stateful:
                    state[:, 0] = memory[models]
                fed, real = inputs[part].transpose(2, 0, 1, 3), part >= 0
                outputs, state = layers.forward(weights, fed, known[part], state)
                predicted[part[real]] = outputs[real]
                if self.stateful:
                    memory[models[real[:, 0]]] = state[real]
        farthest = learned["farthest"][owner, None, None]
        return np.where(np.abs(predicted) <= farthest, predicted, np.nan)

    def describe(self, fit: Fit, panel: Panel) -> Description:
        described = super().describe(fit, panel)
        trained, validated = self.learned(fit, "epochs")[0]
        outputs = self.learned(fit, "error").shape[1] * fit["steps"][0]
        layers = [f"{self.name}({units}, {self.activation})" for units in self.widths]
        facts = {
            "layers": ", ".join([*layers, f"dense({outputs})"]),
            **described.facts,
            "epochs": int(trained),
            "best epoch": int(self.learned(fit, "best_epoch")[0]),
            "training_loss": self.learned(fit, "training_loss")[0, :trained].tolist(),
            "validation_loss": self.learned(fit, "validation_loss")[0, :validated].tolist(),
        }
        return replace(described, facts=facts)


@dataclass(frozen=True)
class Lstm(Network):
    """A long short-term memory network. Left alone it scales, adjusts and stops early."""

    name = "lstm"


@dataclass(frozen=True)
class Gru(Network):
    """A network of gated recurrent units."""

    name = "gru"


@dataclass(frozen=True)
class Rnn(Network):
    """A simple (Elman) recurrent network."""

    name = "rnn"


@dataclass(frozen=True)
class Mlp(Network):
    """A multilayer perceptron on the whole window."""

    name = "mlp"
    activation: Literal["tanh", "relu"] = "relu"
