import numpy as np
import pytest
from arima_oracle import compare_with_statsmodels
from made_up import seasonal_series
from numpy.testing import assert_allclose
from statsmodels.tsa.statespace.sarimax import SARIMAX

import morrow


def column(result, name="forecast"):
    return result.to_polars()[name].to_numpy()


def test_likelihood_agrees_with_statsmodels():
    at_given, below_fitted = compare_with_statsmodels(cases=40)
    assert at_given.max() < 0.01
    assert (below_fitted > 0.1).sum() <= 1


def test_airline_model_has_the_published_estimates(public_data):
    """Box and Jenkins' series G, as R's arima() reports it."""
    fitted = morrow.fit(public_data("airline.csv"), "log | arima(0,1,1, seasonal=(0,1,1))")
    (arima,) = fitted.describe().parts
    assert arima.coefficients["ma1"] == pytest.approx((-0.4018, 0.0896), abs=2e-4)
    assert arima.coefficients["sma1"] == pytest.approx((-0.5569, 0.0731), abs=2e-4)
    assert arima.facts["log_likelihood"] == pytest.approx(244.70, abs=0.01)
    assert arima.facts["aic"] == pytest.approx(-483.4, abs=0.02)


@pytest.mark.parametrize("gaps", [[], [1, 30, 31, 70, 118]])
@pytest.mark.filterwarnings("ignore")
def test_forecasts_intervals_and_errors_agree_with_statsmodels(gaps):
    x = np.random.default_rng(1).normal(5, 2, 126)
    y = seasonal_series(length=126, noise=1.0) / 10 + 0.4 * x
    y[gaps] = y[120:] = np.nan
    frame = pytest.importorskip("polars").DataFrame({"y": y, "x": x})
    spec = "arima(1,1,1, seasonal=(0,1,1))"
    fitted = morrow.fit(frame, spec, target="y", exog="x", period=12)
    found = fitted.describe()
    estimates = [found.coefficients[name][0] for name in ("x", "ar1", "ma1", "sma1")]
    peer = SARIMAX(y[:120], x[:120], (1, 1, 1), (0, 1, 1, 12))
    expected = peer.filter([*estimates, found.facts["sigma2"]]).get_forecast(6, exog=x[120:])
    result = fitted.predict(6)
    assert_allclose(column(result), expected.predicted_mean, rtol=1e-4)
    assert_allclose(column(result, "hi_95"), expected.conf_int()[:, 1], rtol=1e-4)
    assert found.coefficients["x"][0] == pytest.approx(0.4, abs=3 * found.coefficients["x"][1])


def test_undoing_diff_gives_the_integrated_models_intervals():
    y = seasonal_series(length=150).cumsum()
    outside = morrow.forecast(y, 30, model="diff(12) | diff(1) | arima(2,0,0, constant=False)")
    inside = morrow.forecast(y, 30, model="arima(2,1,0, seasonal=(0,1,0), period=12)")
    for name in ("forecast", "lo_80", "hi_95"):
        assert_allclose(column(outside, name), column(inside, name), rtol=1e-6)


def test_search_finds_a_simulated_order():
    shocks = np.random.default_rng(3).normal(size=600)
    y = np.cumsum(shocks[1:] - 0.6 * shocks[:-1])
    assert morrow.fit(y, "arima", period=1).describe().label.startswith("arima(0,1,1")


def test_a_constant_after_one_difference_is_a_drift():
    y = 3.0 * np.arange(40) + np.random.default_rng(0).normal(size=40)
    drift = morrow.fit(y, "arima(0,1,0, constant=True)").describe().coefficients["drift"][0]
    assert drift == pytest.approx((y[-1] - y[0]) / 39)
    trend = morrow.fit(y, "arima(0,0,0, drift=True)").describe().coefficients["trend"][0]
    assert trend == pytest.approx(np.polyfit(np.arange(40), y, 1)[0])
