"""Gradient descent on JAX and Optax. Only training imports this module.

One compiled loop takes a load of batches, so its shapes depend on the network and not on the
data: every series, origin and seed shares one compilation, and none can affect another.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from morrow.lagged.device import compiled, compiling
from morrow.lagged.layers import Array, Cell, Layers, State

LOAD_CELLS = 30_000
LOAD_PRODUCTS = 2e9  # a load takes a fraction of a second, so that Ctrl-C is heard
MOST_BATCHES = 2048
THREADED_PRODUCTS = 5e7  # below this, a second thread slows a batch down


class Load(NamedTuple):
    """Batches, along the first axis."""

    inputs: Array  # (batches, batch, lags, columns), oldest first
    known: Array  # (batches, batch, steps, known regressors)
    outputs: Array  # (batches, batch, steps, driven)
    shares: Array  # each output's weight in its batch's loss; zero for padding and gaps
    remembers: Array  # (batches,): 1 to start from the memory that the last batch left


class Progress(NamedTuple):
    weights: dict[str, Array]
    moments: Any  # the optimizer's state
    memory: Array
    key: Array


@dataclass(frozen=True)
class Descent:
    layers: Layers
    batch: int
    optimizer: str
    loss: str
    dropout: float
    threads: int  # that it may use

    @property
    def capacity(self) -> int:
        """How many batches make a full load."""
        layers = self.layers
        cells = self.batch * (layers.lags + 2 * layers.steps) * layers.columns
        most = min(LOAD_CELLS // cells, LOAD_PRODUCTS // self._products, MOST_BATCHES)
        return max(int(most), 1)

    @property
    def _products(self) -> int:
        """The multiplications in one batch's forward pass."""
        return (
            self.batch * self.layers.size * (1 if self.layers.kind == "mlp" else self.layers.lags)
        )

    def begin(self, flat: np.ndarray, key: np.ndarray) -> Progress:
        moments = jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), _moments(self))
        memory = np.zeros((self.batch, self.layers.memory_size), dtype=np.float32)
        return Progress(self.layers.unpack(flat), moments, memory, key)

    def run(
        self, progress: Progress, load: Load, count: int, rate: float, decay: float
    ) -> tuple[Progress, np.ndarray]:
        """Train on the first `count` batches of a load, and give the loss of each."""
        arguments = (progress, load, np.int32(count), np.float32(rate), np.float32(decay))
        with compiling:
            slot = _slot(self)
            if not slot:
                slot.append(self._compile(arguments))
        progress, losses = slot[0](*arguments)
        return progress, np.asarray(losses)[:count]

    def rule(self, rate: Array, decay: Array) -> optax.GradientTransformation:
        if self.optimizer == "sgd":
            return optax.sgd(rate)
        if self.optimizer == "adam":
            return optax.adam(rate, eps=1e-7)
        return optax.adamw(rate, eps=1e-7, weight_decay=decay)

    def batch_loss(
        self, weights: dict[str, Array], batch: Load, memory: Array, key: Array
    ) -> tuple[Array, Array]:
        """The loss of one batch, and the memory after it."""

        def drop(layer: int, outputs: Array) -> Array:
            if not self.dropout:
                return outputs
            own = jax.random.fold_in(jax.random.wrap_key_data(key, impl="threefry2x32"), layer)
            kept = jax.random.bernoulli(own, np.float32(1 - self.dropout), outputs.shape)
            return jnp.where(kept, outputs / (1 - self.dropout), 0)

        inputs, memory = batch.inputs.swapaxes(0, 1), memory * batch.remembers
        predicted, memory = self.layers.forward(weights, inputs, batch.known, memory, _scan, drop)
        errors = predicted - batch.outputs
        return (batch.shares * (errors**2 if self.loss == "mse" else abs(errors))).sum(), memory

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        def train(progress: Progress, load: Load, count: Array, rate: Array, decay: Array) -> Any:
            def step(index: Array, carried: tuple[Progress, Array]) -> tuple[Progress, Array]:
                (weights, moments, memory, key), losses = carried
                batch = Load(*(array[index] for array in load))
                gradient = jax.value_and_grad(self.batch_loss, has_aux=True)
                (loss, memory), slopes = gradient(weights, batch, memory, key)
                changes, moments = self.rule(rate, decay).update(slopes, moments, weights)
                moved = Progress(optax.apply_updates(weights, changes), moments, memory, key + 1)
                return moved, losses.at[index].set(loss)

            losses = jnp.zeros(self.capacity, dtype=jnp.float32)
            return jax.lax.fori_loop(0, count, step, (progress, losses))

        return compiled(train, arguments, self.threads if self._products > THREADED_PRODUCTS else 1)


@lru_cache(maxsize=64)
def _slot(descent: Descent) -> list[Callable[..., Any]]:
    """Where the compiled loop is kept."""
    return []


@lru_cache(maxsize=64)
def _moments(descent: Descent) -> Any:
    weights = descent.layers.unpack(np.zeros(descent.layers.size, dtype=np.float32))
    return jax.eval_shape(descent.rule(1.0, 0.0).init, weights)


def _scan(cell: Cell, weights: Array, inputs: Array, state: State) -> tuple[Array, State]:
    def step(state: State, fed: Array) -> tuple[State, Array]:
        state = cell(fed, state[0] @ weights, state)
        return state, state[0]

    state, outputs = jax.lax.scan(step, state, inputs)
    return outputs, state
