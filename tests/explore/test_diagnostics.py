"""In-sample residuals and out-of-sample errors."""

import numpy as np
import pytest
from made_up import seasonal_series
from scipy.stats import ttest_1samp
from statsmodels.stats.diagnostic import acorr_ljungbox

import morrow


def test_residuals_and_errors_come_from_different_points():
    values = seasonal_series(length=120)
    result = morrow.backtest(values, "naive", horizon=1, initial=70, period=12)
    inside, outside = result.diagnostics().to_polars().to_dicts()
    changes = np.diff(values)
    for found, errors in ((inside, changes[:69]), (outside, changes[69:])):
        assert (found["n"], found["bias"]) == pytest.approx((len(errors), errors.mean()))
        assert found["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
        assert found["bias_p_value"] == pytest.approx(ttest_1samp(errors, 0).pvalue)
        expected = acorr_ljungbox(errors, [found["ljung_box_lags"]]).iloc[0]
        assert (found["ljung_box"], found["ljung_box_p_value"]) == pytest.approx(tuple(expected))
    tested = result.forecasts.to_polars().filter(model="naive")
    assert (
        outside["coverage_80"]
        == tested["actual"].is_between(tested["lo_80"], tested["hi_80"]).mean()
    )
    assert inside["coverage_80"] is None


def test_a_steady_rise_biases_the_naive_forecast_but_not_drift():
    values = np.random.default_rng(0).normal(1, 1, 120).cumsum()
    result = morrow.backtest(values, "drift", horizon=1, initial=60)
    chances = [
        result.diagnostics(model=one).to_polars()["bias_p_value"] for one in ("naive", "drift")
    ]
    assert (chances[0] < 0.001).all()
    assert (chances[1] > 0.05).all()


def test_ljung_box_allows_for_arma_coefficients():
    values, spec = seasonal_series(length=150), "log | arima(2,1,1)"
    found = (
        morrow.forecast(values, model=spec, period=12).diagnostics().to_polars().row(0, named=True)
    )
    residuals = morrow.fit(values, spec, period=12).residuals().to_polars()["residual"].drop_nulls()
    expected = acorr_ljungbox(residuals.to_numpy(), [24], model_df=3).iloc[0]
    assert found["ljung_box_p_value"] == pytest.approx(expected["lb_pvalue"], rel=1e-6, abs=0)


def test_fitted_values_never_see_the_test_points():
    values = seasonal_series()
    changed = np.concatenate([values[:50], values[50:] * 3])
    one, other = (
        morrow.backtest(data, "mean", horizon=6, initial=50, window=30).plot().data
        for data in (values, changed)
    )
    np.testing.assert_array_equal(one["fitted"], other["fitted"])
    assert one["fitted"].is_not_nan().arg_true().min() >= 20
    assert one["step"].to_list() == [None] * 50 + [1, 2, 3, 4, 5, 6] * 3 + [3, 4, 5, 6]
    assert one["forecast"][56] == pytest.approx(values[26:56].mean())


def test_the_champagne_winners_bias_is_the_published_one(public_data):
    spec, plan = "diff(12) | arima(0,0,1, constant=False)", {"initial": 46, "horizon": 1}
    result = morrow.backtest(public_data("champagne.csv"), spec, holdout=12, **plan)
    errors = result.diagnostics().to_polars().row(1, named=True)
    assert (errors["n"], errors["bias"], errors["rmse"]) == pytest.approx(
        (47, 165.905, 939.464), abs=0.1
    )
