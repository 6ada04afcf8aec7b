"""Training the panel networks, with JAX."""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from morrow.core.progress import progress
from morrow.core.threads import in_parallel, stop_if_abandoned
from morrow.lagged.device import borrowed_device
from morrow.lagged.panel_net_layers import forward

BATCH = 256
BLOCK = 50  # updates per compiled call
LEARNING_RATE, WEIGHT_DECAY = 6e-3, 0.01
Weights = dict[str, np.ndarray]

_ADAM = optax.scale_by_adam()


def train(
    starts: list[Weights],
    examples: tuple[np.ndarray, ...],
    updates: int,
    random: np.random.Generator,
) -> list[Weights]:
    """AdamW on the weighted absolute error, with a short warm-up and a cosine decay."""
    blocks = -(-updates // BLOCK)
    done = np.linspace(0, 1, blocks * BLOCK + 1)[1:].reshape(blocks, BLOCK)
    rates = LEARNING_RATE * np.minimum(done * 20, 0.51 + 0.49 * np.cos(np.pi * done)).astype(
        np.float32
    )
    draws = random.integers(len(examples[0]), size=(len(starts), blocks, BLOCK, BATCH))
    step = _block_of_updates(tuple(examples[0].shape[1:]), starts[0]["out"].shape)

    with progress("Training across series", len(starts) * blocks) as advance:

        def train_one(number: int) -> Weights:
            zeros = jax.tree.map(np.zeros_like, starts[number])
            state = starts[number], optax.ScaleByAdamState(np.int32(0), zeros, zeros)
            with borrowed_device(threads=1) as device:
                for rate, rows in zip(rates, draws[number], strict=True):
                    stop_if_abandoned()
                    state = device.run(step, state, rate, *(array[rows] for array in examples))
                    advance()
            return {name: np.array(array) for name, array in state[0].items()}

        return in_parallel(train_one, range(len(starts)))


@cache
def _block_of_updates(*shapes: tuple[int, ...]) -> Any:
    """One function for each set of shapes, since a device compiles a function only once."""

    def loss(weights: Any, inputs: Any, targets: Any, importance: Any) -> Any:
        return (jnp.abs(forward(weights, inputs) - targets) * importance).mean()

    def block(state: Any, rates: Any, *batches: Any) -> Any:
        def update(state: Any, batch: Any) -> tuple[Any, None]:
            (weights, moments), (rate, *example) = state, batch
            steps, moments = _ADAM.update(jax.grad(loss)(weights, *example), moments)
            weights = jax.tree.map(
                lambda w, step: w - rate * (step + WEIGHT_DECAY * w), weights, steps
            )
            return (weights, moments), None

        return jax.lax.scan(update, state, (rates, *batches))[0]

    return block
