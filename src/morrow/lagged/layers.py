"""A network's weights and its forward pass, written once for JAX (training) and NumPy (use)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from morrow.lagged.windows import Windows

Array = Any  # of NumPy or of JAX
State = tuple[Array, ...]  # of one layer; its output comes first
Cell = Callable[[Array, Array, State], State]  # (from the input, from the state, the state)
# Runs a cell over the steps: (cell, recurrent weights, inputs, state) -> (outputs, last state)
Recur = Callable[[Cell, Array, Array, State], tuple[Array, State]]

GATES = {"lstm": 4, "gru": 3, "rnn": 1, "mlp": 1}
STATES = {"lstm": 2, "gru": 1, "rnn": 1, "mlp": 0}


def recur_in_steps(cell: Cell, weights: Array, inputs: Array, state: State) -> tuple[Array, State]:
    outputs = []
    for step in inputs:
        state = cell(step, state[0] @ weights, state)
        outputs.append(state[0])
    return np.stack(outputs), state


@dataclass(frozen=True)
class Layers:
    """The shape of a network. Gates are laid out as Keras lays them out."""

    kind: str
    units: tuple[int, ...]
    activation: str
    lags: int
    columns: int
    driven: int
    steps: int

    @cached_property
    def shapes(self) -> dict[str, tuple[int, int]]:
        shapes, known = {}, self.columns - self.driven
        width = self.columns * (self.lags if self.kind == "mlp" else 1)
        for layer, units in enumerate(self.units):
            gates = GATES[self.kind] * units
            shapes[f"input_{layer}"], shapes[f"bias_{layer}"] = (width, gates), (1, gates)
            if self.kind != "mlp":
                shapes[f"recurrent_{layer}"] = (units, gates)
            if self.kind == "gru":
                shapes[f"bias_recurrent_{layer}"] = (1, units)
            width = units
        outputs = self.steps * self.driven
        shapes["output"], shapes["bias_output"] = (width, outputs), (1, outputs)
        if known:
            shapes["known"] = (known, self.driven)
        return shapes

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    @property
    def memory_size(self) -> int:
        return STATES[self.kind] * sum(self.units)

    def unpack(self, flat: Array) -> dict[str, Array]:
        """Name the parts of (..., size) weights."""
        weights, at = {}, 0
        for name, shape in self.shapes.items():
            weights[name] = flat[..., at : at + math.prod(shape)].reshape(*flat.shape[:-1], *shape)
            at += math.prod(shape)
        return weights

    def pack(self, weights: dict[str, Array]) -> np.ndarray:
        return np.concatenate([np.ravel(weights[name]) for name in self.shapes])

    def initial(self, random: np.random.Generator) -> np.ndarray:
        """Keras's usual start: Glorot uniform, orthogonal recurrences, and open forget gates."""
        flat = np.zeros(self.size, dtype=np.float32)
        for name, weights in self.unpack(flat).items():
            if name.startswith("recurrent"):
                q, r = np.linalg.qr(random.standard_normal(weights.T.shape))
                weights[:] = (q * np.sign(np.diag(r))).T
            elif name.startswith(("input", "output")):
                limit = math.sqrt(6 / sum(weights.shape))
                weights[:] = random.uniform(-limit, limit, weights.shape)
            elif self.kind == "lstm" and name[-1].isdigit():
                np.split(weights[0], 4)[1][:] = 1
        return flat

    def forward(
        self,
        weights: dict[str, Array],
        inputs: Array,
        known: Array,
        memory: Array,
        recur: Recur = recur_in_steps,
        drop: Callable[[int, Array], Array] = lambda layer, outputs: outputs,
    ) -> tuple[Array, Array]:
        """The outputs, (..., batch, steps, driven), and the memory after these windows.

        `inputs` is (lags, ..., batch, columns), oldest first, and `known` (..., batch, steps, k).
        """
        xp = inputs.__array_namespace__()
        after: State = ()
        if self.kind == "mlp":
            inputs = xp.moveaxis(inputs, 0, -2).reshape(1, *inputs.shape[1:-1], -1)
        for layer, units in enumerate(self.units):
            inputs = inputs @ weights[f"input_{layer}"] + weights[f"bias_{layer}"]
            if self.kind == "mlp":
                inputs = self._activate(inputs)
            else:
                at = STATES[self.kind] * sum(self.units[:layer])
                own = memory[..., at : at + STATES[self.kind] * units]
                state = tuple(xp.split(own, STATES[self.kind], axis=-1))
                if self.kind == "gru":  # its candidate has a second bias, inside the reset gate
                    bias = weights[f"bias_recurrent_{layer}"]
                    state += (xp.broadcast_to(bias, state[0].shape),)
                cell = getattr(self, f"_{self.kind}")
                inputs, state = recur(cell, weights[f"recurrent_{layer}"], inputs, state)
                after += state[: STATES[self.kind]]
            inputs = drop(layer, inputs)
        outputs = inputs[-1] @ weights["output"] + weights["bias_output"]
        outputs = outputs.reshape(*outputs.shape[:-1], self.steps, self.driven)
        if "known" in weights:
            outputs += known @ weights["known"][..., None, :, :]
        return outputs, xp.concatenate(after, axis=-1) if after else memory

    def _activate(self, values: Array) -> Array:
        xp = values.__array_namespace__()
        return xp.tanh(values) if self.activation == "tanh" else xp.where(values <= 0, 0, values)

    def _lstm(self, fed: Array, recalled: Array, state: State) -> State:
        opening, forgetting, candidate, showing = _split(fed + recalled, 4)
        cell = _gate(forgetting) * state[1] + _gate(opening) * self._activate(candidate)
        return _gate(showing) * self._activate(cell), cell

    def _gru(self, fed: Array, recalled: Array, state: State) -> State:
        (keep, reset, new), (keep_again, reset_again, old) = _split(fed, 3), _split(recalled, 3)
        hidden, bias = state
        candidate = self._activate(new + _gate(reset + reset_again) * (old + bias))
        return candidate + _gate(keep + keep_again) * (hidden - candidate), bias

    def _rnn(self, fed: Array, recalled: Array, state: State) -> State:
        return (self._activate(fed + recalled),)


def _split(values: Array, parts: int) -> list[Array]:
    return values.__array_namespace__().split(values, parts, axis=-1)


def _gate(values: Array) -> Array:
    """The logistic function, in the form that cannot overflow."""
    return 0.5 + 0.5 * values.__array_namespace__().tanh(0.5 * values)


def network_inputs(windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """The windows oldest first, and the known regressors of the steps to be predicted.

    Known regressors run one step ahead of the rest, so the last row holds the first step's.
    """
    inputs, known, driven = windows.inputs()[:, ::-1], windows.known(), windows.sheet.driven
    inputs[..., driven:] = np.concatenate([inputs[:, 1:, driven:], known[:, :1]], axis=1)
    return inputs.astype(np.float32), known.astype(np.float32)
