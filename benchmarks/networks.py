"""Networks: training speed beside Keras and PyTorch, and accuracy on the tutorials' data.

    python benchmarks/networks.py [speed] [accuracy] [--cores N]

Every contender runs in a fresh process on the same cores (one by default). Its clock covers
building, compiling and training the model, but not imports. morrow runs twice, with an empty
compilation cache (cold) and then with the one that run left (warm).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import numpy as np
from common import DATA, check, dated_frame, m3

MILK = 'minmax | lstm(lags=12, units=100, activation="relu", epochs=50, batch=1)'
SHAMPOO = "diff(1) | minmax(-1,1) | lstm(lags=1, units=4, stateful=True, epochs=410, batch=1)"


@dataclass(frozen=True)
class Recipe:
    file: str
    points: int
    lags: int
    units: int
    epochs: int
    batch: int
    times_faster: float  # the target
    activation: str = "tanh"
    stateful: bool = False
    repeats: int = 1

    def series(self):
        """The training data, transformed, so that every contender learns the same numbers."""
        values = np.loadtxt(
            DATA / self.file, delimiter=",", skiprows=1, usecols=1, max_rows=self.points
        )
        values, low = (np.diff(values), -1) if self.stateful else (values, 0)
        return low + (1 - low) * (values - values.min()) / np.ptp(values)

    def windows(self):
        rows = np.lib.stride_tricks.sliding_window_view(self.series(), self.lags + 1)
        return rows[:, :-1, None].astype(np.float32), rows[:, -1:].astype(np.float32)


RECIPES = {
    "milk": Recipe("milk.csv", 156, 12, 100, 50, 1, times_faster=3, activation="relu"),
    "shampoo x10": Recipe("shampoo.csv", 24, 1, 4, 410, 1, 20, stateful=True, repeats=10),
    "64 units": Recipe("daily-temperature.csv", 2920, 30, 64, 20, 32, times_faster=1),
}


def with_morrow(recipe):
    import morrow.lagged.training  # noqa: F401  (imports JAX)
    from morrow.core.model import Task
    from morrow.core.panel import Panel
    from morrow.lagged.networks import Lstm

    names = ("lags", "units", "epochs", "batch", "activation", "stateful")
    model = Lstm(**{name: getattr(recipe, name) for name in names})
    panel = Panel.of([recipe.series()] * recipe.repeats, periods=())
    return lambda: model.learn(panel, Task(1, transformed=True))["status"]


def with_keras(recipe):
    """On JAX, Keras's fastest backend here, though it passes no state from batch to batch."""
    os.environ["KERAS_BACKEND"] = "jax"
    import keras

    inputs, outputs = recipe.windows()

    def train():
        batch = recipe.batch if recipe.stateful else None
        lstm = keras.layers.LSTM(recipe.units, recipe.activation, stateful=recipe.stateful)
        shape = keras.Input(batch_shape=(batch, recipe.lags, 1))
        model = keras.Sequential([shape, lstm, keras.layers.Dense(1)])
        model.compile("adam", "mse")
        reset = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: lstm.reset_state())
        options = {"callbacks": [reset], "shuffle": False} if recipe.stateful else {}
        model.fit(inputs, outputs, recipe.batch, recipe.epochs, verbose=0, **options)

    return lambda: [train() for _ in range(recipe.repeats)]


def with_pytorch(recipe):
    """PyTorch's fused LSTM has only tanh, so it runs that: faster than a ReLU cell would be."""
    import torch

    torch.optim.Adam([torch.zeros(1)])  # its first optimizer imports much more
    inputs, outputs = map(torch.tensor, recipe.windows())
    arrange = torch.arange if recipe.stateful else torch.randperm

    def train():
        lstm = torch.nn.LSTM(1, recipe.units, batch_first=True)
        dense = torch.nn.Linear(recipe.units, 1)
        optimizer = torch.optim.Adam([*lstm.parameters(), *dense.parameters()], fused=True)
        for _ in range(recipe.epochs):
            state = None
            for batch in arrange(len(inputs)).split(recipe.batch):
                optimizer.zero_grad()
                hidden, after = lstm(inputs[batch], state)
                torch.nn.functional.mse_loss(dense(hidden[:, -1]), outputs[batch]).backward()
                optimizer.step()
                state = tuple(one.detach() for one in after) if recipe.stateful else None

    return lambda: [train() for _ in range(recipe.repeats)]


CONTENDERS = {"morrow": with_morrow, "Keras": with_keras, "PyTorch": with_pytorch}


def time_here(contender, recipe, cores):
    """Print the CPU time on one core, which other work disturbs less, else the wall time."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    work = CONTENDERS[contender](RECIPES[recipe])
    clock = time.process_time if cores == 1 else time.perf_counter
    started = clock()
    work()
    print(json.dumps(clock() - started))


def speed(cores):
    def seconds(contender, recipe, cache=""):
        command = [sys.executable, __file__, "--one", contender, recipe, "--cores", str(cores)]
        env = {**os.environ, "MORROW_CACHE": cache}
        done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=env)
        return json.loads(done.stdout.splitlines()[-1])

    for name, recipe in RECIPES.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (seconds("morrow", name, cache) for _ in range(2))
        peers = {peer: seconds(peer, name) for peer in ("Keras", "PyTorch")}
        for who, taken in {"morrow, cold": cold, "morrow, warm": warm, **peers}.items():
            check(f"{name}: {who}, seconds", taken)
        fastest = min(peers.values())
        check(f"{name}: times faster, cold", fastest / cold)
        check(f"{name}: times faster, warm", fastest / warm, at_least=recipe.times_faster)


def scores(file, model, **options):
    import morrow

    table = morrow.backtest(DATA / file, model, level=[], **options).to_polars()
    return {row["model"]: row for row in table.to_dicts()}


def accuracy():
    year = {"initial": 156, "horizon": 12, "repeats": 10}
    milk = scores("milk.csv", [MILK, "lstm"], **year)
    check("milk recipe: median RMSE", milk[MILK]["rmse_median"], at_most=36)
    check("milk, plain lstm: median RMSE", milk["lstm"]["rmse_median"], at_most=16)

    once = {"horizon": 1, "refit": 0}
    stateless = SHAMPOO.replace(" stateful=True,", "")
    shampoo = scores("shampoo.csv", [SHAMPOO, stateless], initial=24, repeats=10, **once)
    check("shampoo recipe: mean RMSE", shampoo[SHAMPOO]["rmse"], at_most=105)
    check("shampoo recipe without state, as Keras on JAX runs it", shampoo[stateless]["rmse"])

    models = ["lstm", "linear(lags=30)"]
    temperature = scores("daily-temperature.csv", models, initial="80%", **once)
    for model in models:
        gain = 100 * (1 - temperature[model]["mse"] / temperature["naive"]["mse"])
        check(f"temperature, {model}: % below persistence's MSE", gain, at_least=20)

    models, furnace = ["linear", "knn", "lstm"], {"target": "CO2%", "initial": "80%", **once}
    alone = scores("gas-furnace.csv", models, **furnace)
    helped = scores("gas-furnace.csv", models, past="GasRate(ft3/min)", **furnace)
    for model in models:
        share = helped[model]["rmse"] / alone[model]["rmse"]
        check(f"gas furnace, {model}: RMSE with --past over without", share, at_most=1)

    weather = {"target": "pm2.5", "past": ["DEWP", "TEMP", "PRES", "cbwd", "Iws", "Is", "Ir"]}
    pollution = scores("pollution.csv", "lstm", initial="80%", **weather, **once)
    share = pollution["lstm"]["rmse"] / pollution["naive"]["rmse"]
    check("pollution, lstm with the weather: RMSE over persistence's", share, at_most=1)
    transfer()


def transfer():
    import morrow

    airline = np.loadtxt(DATA / "airline.csv", delimiter=",", skiprows=1, usecols=1)
    short = dated_frame([airline[:48]], "1mo")
    monthly = dated_frame([series.x for series in m3("monthly")], "1mo")

    def rmse(fitted):
        forecast = fitted.predict(12).to_polars()["forecast"].to_numpy()
        return np.sqrt(np.mean((forecast - airline[48:60]) ** 2))

    alone = np.median([rmse(morrow.fit(short, "lstm", seed=seed)) for seed in range(10)])
    trained = [morrow.fit(monthly, "lstm(pooled=True)", seed=seed) for seed in range(10)]
    moved = np.median([rmse(morrow.fit(short, start=one)) for one in trained])
    check("airline's first 48 points, lstm alone: median RMSE", alone)
    check("the same, with an lstm trained on M3 monthly", moved, at_most=alone)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "accuracy"])
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        time_here(*arguments.one, arguments.cores)
    else:
        if "speed" in arguments.parts:
            speed(arguments.cores)
        if "accuracy" in arguments.parts:
            accuracy()
