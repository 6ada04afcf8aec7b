"""Write pytorch_reference.json: PyTorch's outputs, gradients and losses for given weights.

Needs PyTorch, which the tests do not: python tests/lagged/make_pytorch_reference.py
"""

import json
from pathlib import Path

import numpy as np
import torch

from morrow.lagged.layers import Layers

NETWORKS = [("lstm", "tanh"), ("gru", "tanh"), ("rnn", "tanh"), ("rnn", "relu"), ("mlp", "relu")]
OPTIMIZERS = {
    "sgd": lambda weights: torch.optim.SGD(weights, lr=0.05),
    "adam": lambda weights: torch.optim.Adam(weights, lr=0.05, eps=1e-7),
    "adamw": lambda weights: torch.optim.AdamW(weights, lr=0.05, eps=1e-7, weight_decay=0.3),
}


def run(layers, flat, inputs, states):
    """PyTorch's own layers with these weights. `inputs` is (batch, lags, columns)."""
    weights, after = layers.unpack(flat), []
    for layer, (units, state) in enumerate(zip(layers.units, states, strict=True)):
        fed, bias = weights[f"input_{layer}"].T, weights[f"bias_{layer}"][0]
        if layers.kind == "mlp":
            inputs = torch.nn.functional.linear(inputs.flatten(1), fed, bias).relu()[:, None]
            continue
        own = [fed, weights[f"recurrent_{layer}"].T, bias, 0 * bias]
        if layers.kind == "gru":  # PyTorch has the reset gate first, Keras the update gate
            own[3] = torch.cat([own[3][: 2 * units], weights[f"bias_recurrent_{layer}"][0]])
            own = [torch.cat([one.chunk(3)[gate] for gate in (1, 0, 2)]) for one in own]
        options = {"nonlinearity": layers.activation} if layers.kind == "rnn" else {}
        kind = getattr(torch.nn, layers.kind.upper())
        module = kind(inputs.shape[2], units, batch_first=True, **options).double()
        named = dict(zip(module.state_dict(), own, strict=True))
        inputs, state = torch.func.functional_call(module, named, (inputs, state))
        after.append(state)
    return inputs[:, -1] @ weights["output"] + weights["bias_output"], after


def gradients(kind, activation, random):
    layers = Layers(kind, (3, 2), activation, lags=4, columns=2, driven=2, steps=1)
    shapes = {"weights": layers.size, "inputs": (3, 4, 2), "answers": (3, 2)}
    case = {name: random.normal(0.1, 0.7, shape).round(2) for name, shape in shapes.items()}
    flat, inputs, answers = map(torch.tensor, case.values())
    outputs, _ = run(layers, flat.requires_grad_(), inputs, [None, None])
    torch.nn.functional.mse_loss(outputs, answers).backward()
    return {**case, "outputs": outputs.detach().numpy(), "gradient": flat.grad.numpy()}


def stateful_training(optimizer, series):
    """From the weights that seed 0 gives, in order, with the state reset for each epoch."""
    layers = Layers("lstm", (4,), "tanh", lags=2, columns=1, driven=1, steps=1)
    flat = torch.tensor(layers.initial(np.random.default_rng(0))).double().requires_grad_()
    rule, windows = OPTIMIZERS[optimizer]([flat]), torch.tensor(series).unfold(0, 3, 1)
    losses = np.zeros(5)
    for epoch in range(len(losses)):
        state = None
        for window in windows:
            rule.zero_grad()
            output, (state,) = run(layers, flat, window[None, :2, None], [state])
            loss = (output[0, 0] - window[2]) ** 2
            loss.backward()
            rule.step()
            state = tuple(one.detach() for one in state)
            losses[epoch] += loss.item() / len(windows)
    return {"series": series, "losses": losses, "weights": flat.detach().numpy()}


if __name__ == "__main__":
    random = np.random.default_rng(0)
    cases = {" ".join(network): gradients(*network, random) for network in NETWORKS}
    series = np.sin(np.arange(14) * 0.8).round(2)
    cases |= {optimizer: stateful_training(optimizer, series) for optimizer in OPTIMIZERS}
    lines = [
        f'"{name}": {json.dumps(case, default=lambda array: array.round(8).tolist())}'
        for name, case in cases.items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    Path(__file__).with_name("pytorch_reference.json").write_text(text)
