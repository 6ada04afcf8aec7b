"""The statistics behind `explore`, against statsmodels."""

import math
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import seasonal_series
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa import stattools
from statsmodels.tsa.seasonal import STL, seasonal_decompose

from morrow.analysis.classical import classical
from morrow.analysis.correlation import Correlogram
from morrow.analysis.stationarity import adf, kpss, verdict
from morrow.core.decompose import stl
from morrow.core.panel import Panel


def autoregression(seed, length, weight):
    values = np.random.default_rng(seed).normal(size=length)
    for step in range(1, length):
        values[step] += weight * values[step - 1]
    return values


any_series = st.builds(
    autoregression,
    st.integers(0, 999),
    st.integers(12, 400),
    st.sampled_from([-0.6, 0, 0.7, 1, 1.01]),
)


@settings(max_examples=40)
@given(any_series)
def test_adf_agrees_with_statsmodels(values):
    found, expected = adf(values), stattools.adfuller(values, result_object=False)
    assert found.lags == expected[2]
    assert (found.statistic, found.p_value) == pytest.approx(expected[:2], rel=1e-6, abs=1e-12)
    assert found.critical == pytest.approx(expected[4])


@settings(max_examples=40)
@given(any_series)
def test_kpss_agrees_with_statsmodels(values):
    with warnings.catch_warnings(action="ignore"):
        statistic, p_value, lags, critical = stattools.kpss(values, result_object=False)
    (found,) = kpss(Panel.of([values]))
    assert (found.statistic, found.p_value, found.lags) == pytest.approx((statistic, p_value, lags))
    assert found.critical == critical


@settings(max_examples=25)
@given(any_series)
def test_correlations_and_their_bands_agree_with_statsmodels(values):
    found = Correlogram.of(values, period=12)
    lags = len(found.acf)
    acf, limits = stattools.acf(values, nlags=lags, alpha=0.05, result_object=False)
    assert found.acf == pytest.approx(acf[1:], abs=1e-10)
    assert found.acf_band == pytest.approx((limits[:, 1] - acf)[1:])
    pacf, limits = stattools.pacf(values, lags, "ywm", alpha=0.05)
    assert found.pacf == pytest.approx(pacf[1:], abs=1e-8)
    assert found.noise_band == pytest.approx((limits[:, 1] - pacf)[1:])


def test_correlations_skip_gaps_as_statsmodels_does():
    values = seasonal_series()
    values[[5, 6, 40]] = np.nan
    found = Correlogram.of(values)
    expected = stattools.acf(values, nlags=len(found.acf), missing="conservative")
    assert found.acf == pytest.approx(expected[1:])


@pytest.mark.parametrize("estimated", [0, 2])
def test_ljung_box_agrees_with_statsmodels(estimated):
    values = autoregression(1, 150, 0.15)
    statistic, lags, p_value = Correlogram.of(values, 12).ljung_box(12, estimated)
    assert lags == 24
    expected = acorr_ljungbox(values, [lags], model_df=estimated).iloc[0]
    assert (statistic, p_value) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("as_ratio", [False, True])
@pytest.mark.parametrize("period", [4, 7, 12])
def test_classical_decomposition_agrees_with_statsmodels(period, as_ratio):
    values = seasonal_series(length=75, period=period)
    found = classical(Panel.of([values]), period, as_ratio)
    expected = seasonal_decompose(
        values, "multiplicative" if as_ratio else "additive", period=period
    )
    np.testing.assert_allclose(found.trend, expected.trend)
    np.testing.assert_allclose(found.seasons[0], expected.seasonal, atol=1e-10)
    np.testing.assert_allclose(found.remainder, expected.resid, atol=1e-10)


@pytest.mark.parametrize("degree", [0, 1])
@pytest.mark.parametrize(("period", "length", "span"), [(12, 93, 11), (7, 200, 7), (48, 1000, 15)])
def test_stl_agrees_with_statsmodels(period, length, span, degree):
    values = seasonal_series(length=length, period=period)
    found = stl(Panel.of([values]), np.array([[period]]), (span,), degree)
    spans = STL(values, period, span).config
    jumps = {f"{one}_jump": math.ceil(spans[one] / 10) for one in ("seasonal", "trend", "low_pass")}
    expected = STL(values, period, span, seasonal_deg=degree, **jumps).fit(inner_iter=2)
    np.testing.assert_allclose(found.trend, expected.trend, atol=1e-8)
    np.testing.assert_allclose(found.seasons[0], expected.seasonal, atol=1e-8)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_units_do_not_matter(scale):
    values = autoregression(3, 120, 0.7) + 50
    assert adf(values * scale).statistic == pytest.approx(adf(values).statistic)
    scaled, plain = kpss(Panel.of([values * scale, values]))
    assert scaled.statistic == pytest.approx(plain.statistic)


@pytest.mark.parametrize(("weight", "expected"), [(0.3, "stationary"), (1, "not stationary")])
def test_the_verdict_tells_a_walk_from_a_steady_series(weight, expected):
    many = [autoregression(seed, 400, weight) for seed in range(20)]
    verdicts = map(verdict, map(adf, many), kpss(Panel.of(many)))
    assert list(verdicts).count(expected) >= 16


@pytest.mark.parametrize("values", [[1.0, 2, 4], [5.0] * 30, range(30), [1.0, 5, 2, 8] * 10])
def test_series_without_noise_are_not_tested(values):
    assert adf(np.array(values, dtype=float)) is None


def test_the_orders_of_an_autoregression_are_suggested():
    orders = Correlogram.of(autoregression(0, 1000, 0.85)).orders(1)
    assert orders == {"p": 1, "P": 0, "q": None, "Q": 0}
