"""Gradient descent on JAX and Optax. Only training imports this module.

One compiled loop takes a load of batches, so its shapes depend on the network and not on the
data: every series, origin and seed shares one compilation, and none can affect another.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from morrow.core.threads import thread_count
from morrow.lagged.device import Device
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

    @property
    def threads(self) -> int:
        return thread_count() if self._products > THREADED_PRODUCTS else 1

    def run(
        self, device: Device, progress: Progress, load: Load, count: int, rate: float, decay: float
    ) -> tuple[Progress, np.ndarray]:
        """Train on the first `count` batches of a load, and give the loss of each."""
        numbers = (np.int32(count), np.float32(rate), np.float32(decay))
        progress, losses = device.run(_loop(self), progress, load, *numbers)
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


@lru_cache(maxsize=64)
def _loop(descent: Descent) -> Callable[..., Any]:
    gradient = jax.value_and_grad(descent.batch_loss, has_aux=True)

    def train(progress: Progress, load: Load, count: Array, rate: Array, decay: Array) -> Any:
        def step(index: Array, carried: tuple[Progress, Array]) -> tuple[Progress, Array]:
            (weights, moments, memory, key), losses = carried
            batch = Load(*(array[index] for array in load))
            (loss, memory), slopes = gradient(weights, batch, memory, key)
            changes, moments = descent.rule(rate, decay).update(slopes, moments, weights)
            moved = Progress(optax.apply_updates(weights, changes), moments, memory, key + 1)
            return moved, losses.at[index].set(loss)

        losses = jnp.zeros(descent.capacity, dtype=jnp.float32)
        return jax.lax.fori_loop(0, count, step, (progress, losses))

    return train


@lru_cache(maxsize=64)
def _moments(descent: Descent) -> Any:
    weights = descent.layers.unpack(np.zeros(descent.layers.size, dtype=np.float32))
    return jax.eval_shape(descent.rule(1.0, 0.0).init, weights)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _scan(cell: Cell, weights: Array, inputs: Array, state: State) -> tuple[Array, State]:
    """Run a cell over the steps. JAX still differentiates the cell; only the loop is spelled out,
    so that the recurrent weights' gradient is one large product and not a small one each step."""
    return _scan_forward(cell, weights, inputs, state)[0]


def _scan_forward(cell: Cell, weights: Array, inputs: Array, state: State) -> tuple[Any, Any]:
    def step(state: State, fed: Array) -> tuple[State, Any]:
        after, pull_back = jax.vjp(cell, fed, state[0] @ weights, state)
        return after, (state[0], pull_back)

    state, (before, pull_backs) = jax.lax.scan(step, state, inputs)
    return (jnp.concatenate([before[1:], state[0][None]]), state), (weights, before, pull_backs)


def _scan_backward(cell: Cell, kept: Any, slopes: tuple[Array, State]) -> tuple[Array, ...]:
    weights, before, pull_backs = kept
    transposed = weights.T

    def step(of_state: State, taken: Any) -> tuple[State, Any]:
        pull_back, of_output = taken
        of_fed, of_recalled, of_state = pull_back((of_state[0] + of_output, *of_state[1:]))
        # With a batch of one, both directions read the same copy of the weights from the cache.
        through = weights @ of_recalled[0] if len(of_recalled) == 1 else of_recalled @ transposed
        return (of_state[0] + through, *of_state[1:]), (of_fed, of_recalled)

    of_state, (of_inputs, of_recalled) = jax.lax.scan(
        step, slopes[1], (pull_backs, slopes[0]), reverse=True
    )
    return jnp.einsum("tbu,tbg->ug", before, of_recalled), of_inputs, of_state


_scan.defvjp(_scan_forward, _scan_backward)
