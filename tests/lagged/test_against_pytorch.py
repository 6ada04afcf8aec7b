"""The reference values come from make_pytorch_reference.py."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from morrow.core.model import Task
from morrow.core.panel import Panel
from morrow.lagged.descent import Descent, Load
from morrow.lagged.layers import Layers
from morrow.lagged.networks import Lstm

CASES = json.loads(Path(__file__).with_name("pytorch_reference.json").read_text())


@pytest.mark.parametrize("name", ["lstm tanh", "gru tanh", "rnn tanh", "rnn relu", "mlp relu"])
@pytest.mark.parametrize("batch", [1, 3])
def test_outputs_and_gradients(name, batch):
    case = {key: np.array(value, dtype=np.float32) for key, value in CASES[name].items()}
    kind, activation = name.split()
    layers = Layers(kind, (3, 2), activation, lags=4, columns=2, driven=2, steps=1)
    weights, memory = layers.unpack(case["weights"]), np.zeros((3, layers.memory_size), np.float32)
    outputs, _ = layers.forward(weights, case["inputs"].swapaxes(0, 1), None, memory)
    assert_allclose(outputs[:, 0], case["outputs"], atol=1e-5)

    slopes = jax.jit(jax.grad(Descent(layers, batch, "sgd", "mse", 0.0).batch_loss, has_aux=True))
    gradient = 0
    for rows in np.arange(3).reshape(-1, batch):
        load = Load(case["inputs"][rows], None, case["answers"][rows, None], 1 / 6, 0)
        gradient += layers.pack(slopes(weights, load, memory[rows], None)[0])
    assert np.count_nonzero(case["gradient"]) > layers.size / 3
    assert_allclose(gradient, case["gradient"], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "adamw"])
def test_stateful_training_follows_the_same_path(optimizer):
    case, decay = CASES[optimizer], 0.3 if optimizer == "adamw" else None
    settings = {"optimizer": optimizer, "learning_rate": 0.05, "weight_decay": decay}
    model = Lstm(lags=2, units=4, stateful=True, epochs=5, batch=1, adjust=False, **settings)
    fit = model.learn(Panel.of([case["series"]], periods=()), Task(1))
    assert_allclose(model.learned(fit, "training_loss")[0], case["losses"], rtol=1e-3)
    assert_allclose(model.learned(fit, "weights")[0], case["weights"], atol=1e-3)


def test_the_initial_weights_are_distributed_as_in_keras():
    layers = Layers("lstm", (50,), "tanh", lags=4, columns=30, driven=30, steps=1)
    weights = layers.unpack(layers.initial(np.random.default_rng(0)))
    assert_allclose(weights["recurrent_0"] @ weights["recurrent_0"].T, np.eye(50), atol=1e-5)
    assert_allclose(np.abs(weights["input_0"]).max(), np.sqrt(6 / 230), rtol=0.01)
    assert weights["bias_0"].reshape(4, 50).mean(axis=1).tolist() == [0, 1, 0, 0]
