import numpy as np
import polars as pl
import pytest
from made_up import seasonal_series
from numpy.testing import assert_allclose
from sklearn import metrics
from statsmodels.stats.weightstats import DescrStatsW

import morrow
from morrow.evaluate.scores import diebold_mariano

Y = seasonal_series(length=60)


def forecasts_of(model, **options):
    result = morrow.backtest(Y, model, period=12, **options)
    return result.forecasts.to_polars().filter(model=model)


def test_metrics_agree_with_scikit_learn():
    result = morrow.backtest(Y, "drift", horizon=3, initial=40, step=2, period=12)
    row = result.to_polars().filter(model="drift").row(0, named=True)
    table = result.forecasts.to_polars().filter(model="drift")
    actual, forecast = table["actual"].to_numpy(), table["forecast"].to_numpy()
    scales = [np.abs(Y[12:origin] - Y[: origin - 12]).mean() for origin in table["origin"]]
    expected = {
        "n": 9 * 3,
        "rmse": metrics.root_mean_squared_error(actual, forecast),
        "mse": metrics.mean_squared_error(actual, forecast),
        "mae": metrics.mean_absolute_error(actual, forecast),
        "mape": 100 * metrics.mean_absolute_percentage_error(actual, forecast),
        "r2": metrics.r2_score(actual, forecast),
        "smape": np.mean(200 * np.abs(actual - forecast) / (actual + forecast)),
        "mase": np.mean(np.abs(actual - forecast) / scales),
        "bias": np.mean(actual - forecast),
        "coverage_80": ((table["lo_80"] <= actual) & (table["hi_80"] >= actual)).mean(),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("model", ["auto", "arima", "debias(boxcox | ets)"])
def test_a_backtest_forecast_is_the_forecast_from_that_prefix(model):
    table = forecasts_of(model, horizon=4, initial=50, step=5).filter(origin=55)
    alone = morrow.forecast(Y[:55], 4, model=model, period=12).to_polars()
    columns = ["time", "forecast", "lo_95", "hi_80"]
    assert_allclose(table.select(columns), alone.select(columns), rtol=1e-9)


def test_a_sliding_window_forgets():
    table = forecasts_of("mean", horizon=1, initial=50, window=10)
    assert_allclose(table["forecast"], [Y[end - 10 : end].mean() for end in range(50, 60)])


@pytest.mark.parametrize(("refit", "fitted_on"), [(0, [54] * 6), (4, [54] * 4 + [58] * 2)])
def test_refit_policy(refit, fitted_on):
    table = forecasts_of("mean", horizon=1, initial="90%", refit=refit)
    assert_allclose(table["forecast"], [Y[:end].mean() for end in fitted_on])
    assert_allclose(forecasts_of("naive", horizon=1, initial=54, refit=refit)["forecast"], Y[53:59])


def test_origins_are_shared_dates_in_a_panel():
    frame = pl.DataFrame(
        {
            "unique_id": ["old"] * 20 + ["new"] * 3,
            "ds": [*range(2001, 2021), 2018, 2019, 2020],
            "y": Y[:23],
        }
    )
    table = morrow.backtest(frame, "naive", horizon=1, initial=16).forecasts.to_polars()
    years = table.filter(model="naive").group_by("id").agg(pl.col("origin").dt.year())
    assert dict(years.iter_rows()) == {"old": [2016, 2017, 2018, 2019], "new": [2018, 2019]}


def test_the_holdout_changes_no_score():
    changed = np.r_[Y[:-6], Y[-6:] * 9]
    one, other = (morrow.backtest(y, "ets", horizon=2, holdout=6).to_polars() for y in (Y, changed))
    visible = pl.exclude("^holdout_.*$")
    assert one.select(visible).equals(other.select(visible))
    assert (other["holdout_rmse"] > one["holdout_rmse"]).all()


def test_one_step_diebold_mariano_is_a_t_test():
    differences = np.random.default_rng(0).normal(0.3, 1, 30)
    expected = DescrStatsW(differences).ttest_mean()[1]
    assert diebold_mariano(differences.reshape(1, 30, 1), overlap=1) == pytest.approx(expected)


def test_diebold_mariano_keeps_its_size_when_forecasts_overlap():
    shocks = np.random.default_rng(0).normal(size=(600, 63))
    overlapping = sum(shocks[:, lag : lag + 60] for lag in range(4))
    rejected = [diebold_mariano(one.reshape(1, 60, 1), overlap=4) < 0.05 for one in overlapping]
    assert 0.02 < np.mean(rejected) < 0.11


def test_alternatives_outside_a_backtest_are_chosen_among():
    result = morrow.forecast(Y, 3, model="snaive({5,12,7})", period=12)
    assert set(result.to_polars()["model"]) == {"snaive(12)"}


def test_threads_change_nothing():
    data = np.column_stack([seasonal_series(seed) for seed in range(60)])
    one, two = (morrow.forecast(data, 3, period=12, jobs=jobs).to_polars() for jobs in (1, 2))
    assert one.equals(two)
