"""What the lag models share: windows, regressors, joint targets, gaps and adjustment."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import seasonal_series
from numpy.testing import assert_allclose

import morrow
from morrow import InputError
from morrow.core.fit import Fit, Status
from morrow.core.model import Task
from morrow.core.panel import Panel
from morrow.core.verify import Unsound
from morrow.spec.parse import one_model

TASK = Task(4, pool=True)
SPECS = [
    "linear",
    'linear(lags=3, strategy="direct", pooled=True)',
    'knn(metric="mahalanobis", joint=True)',
    "gru(lags=3, units=4, epochs=2, stateful=True, batch=4)",
    'mlp(lags=3, units=4, epochs=2, strategy="direct")',
]


def full_panel(gaps=()):
    """Two entities of two targets that start apart, with a known and a past regressor."""
    panel = Panel.of([seasonal_series(seed, n) for seed, n in enumerate((60, 55, 70, 70))], (12,))
    back = panel.spread(panel.lengths) - panel.positions
    known, past = np.random.default_rng(0).normal(size=(2, 71, 1))[:, back]
    panel = replace(panel, known=known, past=past, targets=2)
    for column, distance in gaps:
        [panel.values, known, past][column][back == distance] = np.nan
    return panel


def ahead(model, fit, steps=4):
    return model.project(fit, np.ones((len(fit), steps, 1))).point


@pytest.mark.parametrize("spec", SPECS)
@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 70)), max_size=12), st.integers(0, 70))
def test_feeding_in_two_pieces_equals_feeding_at_once(spec, gaps, back):
    model, panel = one_model(spec), full_panel(gaps)
    start = model.learn(panel, TASK)
    whole, predictions = model.advance(start, panel)
    halfway = model.advance(start, panel.drop_last(back))[0]
    pieces, later = model.advance(halfway, panel.cut(panel.lengths - back, panel.lengths))
    model.verify(whole, panel)
    assert np.isfinite(ahead(model, whole)).all()
    assert_allclose(ahead(model, pieces), ahead(model, whole), rtol=1e-5)
    late = panel.spread(panel.lengths) - panel.positions <= back
    assert_allclose(later, predictions[late], rtol=1e-5)


@pytest.mark.parametrize("spec", SPECS)
def test_no_prediction_sees_its_own_row_but_for_the_known_regressors(spec):
    model, panel = one_model(spec), full_panel()
    fit = model.fit(panel.drop_last(1), TASK)
    last = panel.cut(panel.lengths - 1, panel.lengths)
    usual = model.advance(fit, last)[1]
    unseen = replace(last, values=last.values * 9, past=last.past + 9)
    assert_allclose(model.advance(fit, unseen)[1], usual, rtol=0)
    future = np.repeat(last.known[:, None], 4, axis=1) + np.arange(4)[:, None] * 5
    assert_allclose(model.project(fit, future).point[:, 0], usual, rtol=1e-5)
    assert (model.advance(fit, replace(last, known=last.known + 9))[1] != usual).any()


@pytest.mark.parametrize("spec", ["linear", "knn", "mlp(units=16, lags=2)"])
@pytest.mark.parametrize("option", ["exog", "past"])
def test_a_regressor_that_drives_the_target_lowers_the_error(spec, option):
    driver, noise = np.random.default_rng(0).normal(size=(2, 400))
    frame = pl.DataFrame({"y": 50 + 5 * np.roll(driver, option == "past") + noise, "x": driver})
    plan = {"target": "y", "horizon": 1, "initial": 360, "refit": 0, "level": []}
    alone, helped = (
        morrow.backtest(frame, spec, **plan, **extra).to_polars().row(0, named=True)
        for extra in ({}, {option: "x"})
    )
    assert helped["rmse"] < (0.9 if spec == "knn" else 0.35) * alone["rmse"]


@pytest.mark.parametrize("spec", ["linear", "knn", "mlp"])
@pytest.mark.parametrize("growing", [False, True])
def test_plain_models_carry_on_trend_and_season(spec, growing):
    steps = np.arange(108)
    trend, season = 100 + 2.0 * steps, np.sin(steps * np.pi / 6)
    truth = trend * (1 + 0.2 * season) if growing else trend + 30 * season
    noisy = truth[:96] + np.random.default_rng(0).normal(size=96)
    table = morrow.forecast(noisy, 12, model=spec, period=12, level=[]).to_polars()
    assert_allclose(table["forecast"], truth[96:], rtol=0.02)


def test_intervals_hold_about_what_they_claim():
    noise = np.random.default_rng(0).normal(size=(600, 100))
    frame = pl.DataFrame({"id": np.repeat(np.arange(600), 100), "y": noise.cumsum(axis=1).ravel()})
    plan = {"id": "id", "target": "y", "period": 1, "horizon": 6, "initial": 94}
    for row in morrow.backtest(frame, ["linear", "knn"], **plan).to_polars().to_dicts():
        assert 0.74 < row["coverage_80"] < 0.86 and 0.91 < row["coverage_95"] < 0.99


def test_short_series_shorten_default_lags_but_not_given_ones():
    panel = Panel.of([seasonal_series(length=n) for n in (9, 60)], (12,))
    plain = morrow.Linear().fit(panel, TASK)
    assert plain.ok.all() and plain["lags"].tolist() == [3, 12]
    assert morrow.Linear(12).fit(panel, TASK).status.tolist() == [Status.TOO_SHORT, Status.OK]
    assert morrow.Linear(12, pooled=True).fit(panel, TASK).ok.all()


def test_a_pooled_model_takes_its_start_as_it_is():
    model = morrow.Linear(3, pooled=True)
    panel = Panel.of([seasonal_series(seed) for seed in range(4)], (12,))
    whole, rows = model.fit(panel, TASK), np.array([2])
    alone = model.fit(panel.take(rows), replace(TASK, start=whole.shared_only()))
    future = np.empty((1, 4, 0))
    assert_allclose(*(model.project(fit, future).point for fit in (alone, whole.take(rows))))


def test_knn_refuses_a_count_past_its_examples():
    model, panel = morrow.Knn(3), Panel.of([seasonal_series()], (12,))
    fit = model.fit(panel, TASK)
    (part,) = fit.parts
    edited = Fit(fit.series, parts=(part.updated(count=part["count"] + 1),))
    with pytest.raises(Unsound):
        model.verify(edited, panel)


def test_the_table_of_windows():
    frame = pl.DataFrame(
        {"shop": [*"aaaab", *"bbb"], "t": [1, 2, 3, 4] * 2, "y": [1, 2, 3, 4, 10, 20, 30, 45]}
    )
    table = morrow.windows(frame, 2, horizon=2, id="shop", time="t").to_polars()
    assert table.columns == ["id", "time", "y_lag_1", "y_lag_2", "y", "y_step_2"]
    assert table.rows() == [
        ("a", 3, 2, 1, 3, 4),
        ("a", 4, 3, 2, 4, None),
        ("b", 3, 20, 10, 30, 45),
        ("b", 4, 30, 20, 45, None),
    ]
    with pytest.raises(InputError, match="Lower lags"):
        morrow.windows(frame, 4, id="shop", time="t")


def test_only_training_a_network_imports_jax(tmp_path):
    morrow.fit(seasonal_series(), "mlp(units=4, epochs=1)").save(tmp_path / "net.morrow")
    script = (
        "import sys, morrow; morrow.forecast([1.0, 3, 2, 5] * 9, model='linear');"
        "morrow.load('net.morrow').predict(); sys.exit('jax' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)
