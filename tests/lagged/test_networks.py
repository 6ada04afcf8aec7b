import os
import threading
from concurrent.futures import CancelledError

import jax
import numpy as np
import pytest
from made_up import seasonal_series
from numpy.testing import assert_allclose

import morrow
from morrow import InputError, Lstm, Mlp
from morrow.core import threads
from morrow.core.fit import Status
from morrow.core.model import Task
from morrow.core.panel import Panel
from morrow.lagged.layers import Layers
from morrow.spec.parse import one_model

SERIES = seasonal_series()
PANEL = Panel.of([SERIES], (12,))
SMALL = "lstm(lags=6, units=8, epochs=5)"


def points(model, data=SERIES, **options):
    table = morrow.forecast(data, 4, model=model, level=[], **options).to_polars()
    return table["forecast"].to_list()


def facts(model, panel=PANEL):
    return model.describe(model.fit(panel, Task(4)), panel).facts


def test_the_seed_alone_decides_the_numbers():
    spec = "lstm(lags=6, units=8, epochs=5, dropout=0.3)"
    assert points(spec, seed=1, jobs=1) == points(spec, seed=1, jobs=2) != points(spec, seed=2)
    assert points(spec, seed=1) != points(SMALL, seed=1)


def test_repeats_are_the_runs_of_successive_seeds():
    plan = {"horizon": 4, "initial": 68, "level": []}
    result = morrow.backtest(SERIES, SMALL, repeats=3, seed=5, **plan)
    row = result.to_polars().filter(model=SMALL).row(0, named=True)
    alone = [points(SMALL, SERIES[:68], seed=seed) for seed in (5, 6, 7)]
    errors = np.sqrt(((alone - SERIES[68:]) ** 2).mean(axis=1))
    found = [row[name] for name in ("rmse", "rmse_median", "rmse_std")]
    assert_allclose(found, [errors.mean(), np.median(errors), errors.std(ddof=1)], rtol=1e-3)


def test_epochs_alone_train_exactly_that_long_on_every_window():
    model = Mlp(3, 4, epochs=7, learning_rate=1e-12, adjust=False, batch=16)
    series = SERIES / 100
    fit, panel = model.learn(Panel.of([series], ()), Task(1)), Panel.of([series], ())
    described = model.describe(fit, panel).facts
    squares = (model.advance(fit, panel)[1] - series)[3:] ** 2
    assert_allclose(described["training_loss"], [squares.mean()] * 7, rtol=1e-4)
    assert described["validation_loss"] == []
    assert (described["layers"], described["parameters"]) == ("mlp(4, relu), dense(1)", 21)


def test_early_stopping_watches_the_latest_windows_and_restores_the_best_weights():
    noise = Panel.of([np.random.default_rng(0).normal(size=103)], ())
    model = Mlp(3, 64, epochs=300, patience=5, learning_rate=0.02, adjust=False)
    fit = model.learn(noise, Task(1))
    losses = model.describe(fit, noise).facts["validation_loss"]
    assert len(losses) == np.argmin(losses) + 1 + 5
    errors = (model.advance(fit, noise)[1] - noise.values)[-20:]
    assert_allclose(np.mean(errors**2), min(losses), rtol=1e-4)


def test_the_users_own_transforms_get_no_additions():
    assert facts(one_model(SMALL))["seasons removed"] == "12"
    model = one_model(f"log | {SMALL}")
    inner = model.fit(PANEL, Task(4)).parts[0]
    assert_allclose(inner["tail"][0, :, 0], np.log(SERIES[:-7:-1]))
    assert not inner["anchor"].size


def test_a_stateful_network_is_warmed_on_the_history():
    model, series = Lstm(1, 4, stateful=True, epochs=3, batch=1, adjust=False), SERIES / 100
    fit = model.fit(Panel.of([series], ()), Task(1))
    layers = Layers("lstm", (4,), "tanh", len(series), 1, 1, 1)
    weights = layers.unpack(model.learned(fit, "weights")[0])
    unrolled, _ = layers.forward(weights, series[:, None, None], None, np.zeros((1, 8)))
    assert_allclose(model.project(fit, np.empty((1, 1, 0))).point, unrolled[0], rtol=1e-4)


@pytest.mark.filterwarnings("ignore:overflow")
def test_divergence_is_an_error_or_a_named_fallback():
    spec = 'mlp(lags=3, units=4, epochs=7, optimizer="sgd", adjust=False)'
    with pytest.raises(InputError, match="diverged"):
        points(spec, SERIES * 1e4)
    fit = one_model(spec).fit(Panel.of([SERIES / 100, SERIES * 1e4], ()), Task(1))
    assert fit.status.tolist() == [Status.OK, Status.DIVERGED]


def test_training_stops_when_it_is_abandoned():
    abandoned = threading.Event()
    token = threads._abandoned.set(abandoned)
    threading.Timer(0.5, abandoned.set).start()
    try:
        with pytest.raises(CancelledError):
            Lstm(6, 8, epochs=100_000).learn(PANEL, Task(1))
    finally:
        threads._abandoned.reset(token)


def test_the_compilation_is_cached_and_jax_is_left_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("MORROW_CACHE", str(tmp_path))
    before = jax.config.values, dict(os.environ)
    Mlp(2, 3, epochs=1).learn(PANEL, Task(1))
    assert (jax.config.values, dict(os.environ)) == before
    assert list((tmp_path / "jax").iterdir())


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("lstm(units=0)", "units must be"),
        ("lstm(units=())", "layers"),
        ("lstm(dropout=1)", "dropout"),
        ("lstm(weight_decay=0.1)", "adamw"),
        ("mlp(stateful=True)", "no state"),
        ("gru(stateful=True, pooled=True)", "one series"),
        ("lstm(lags=60, units=2048, batch=65536)", "past the limit"),
        ("rnn(lags=100)", "too few"),
    ],
)
def test_bad_settings_are_refused(spec, words):
    with pytest.raises(InputError, match=words):
        points(spec)


def test_the_milk_recipe_and_the_plain_model(public_data):
    recipe = 'minmax | lstm(lags=12, units=100, activation="relu", epochs=50, batch=1)'
    plan = {"initial": 156, "horizon": 12, "repeats": 3, "level": []}
    table = morrow.backtest(public_data("milk.csv"), [recipe, "lstm"], **plan).to_polars()
    medians = dict(table.select("model", "rmse_median").rows())
    assert medians[recipe] <= 36 and medians["lstm"] <= 16


def test_the_shampoo_recipe_without_state_matches_keras(public_data):
    """Keras on JAX scores 91.9 to 97.4 over ten seeds, and carries no state between batches."""
    recipe = "diff(1) | minmax(-1,1) | lstm(lags=1, units=4, epochs=410, batch=1)"
    plan = {"initial": 24, "horizon": 1, "refit": 0, "repeats": 10, "level": []}
    table = morrow.backtest(public_data("shampoo.csv"), recipe, **plan).to_polars()
    assert 90 < table.filter(model=recipe)["rmse"].item() < 98
