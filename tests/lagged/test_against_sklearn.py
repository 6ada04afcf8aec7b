import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from made_up import seasonal_series
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import morrow
from morrow import InputError, Knn, Lagged, Linear

SERIES = seasonal_series(length=90)


def points(data, model, horizon=6, **options):
    result = morrow.forecast(data, horizon, model=model, level=[], **options)
    return result.to_polars()["forecast"].to_numpy()


def by_hand(regressor, series, lags=5, horizon=6):
    table = sliding_window_view(series, lags + 1)
    table = table[~np.isnan(table).any(axis=1)]
    regressor.fit(table[:, :-1], table[:, -1])
    values = []
    for value in [*series, *[np.nan] * horizon]:
        values.append(regressor.predict([values[-lags:]])[0] if np.isnan(value) else value)
    return np.array(values[-horizon:])


def with_regressors(length=80, future=3):
    random = np.random.default_rng(1)
    price, weather = random.normal(size=(2, length + future))
    sales = np.resize(SERIES, length + future) + 9 * price + 7 * np.roll(weather, 1)
    sales[length:] = weather[length:] = np.nan
    return pl.DataFrame({"sales": sales, "price": price, "weather": weather}).fill_nan(None)


def test_least_squares():
    assert_allclose(points(SERIES, "linear(lags=5)"), by_hand(LinearRegression(), SERIES))


def test_gaps_are_skipped_in_training_and_forecast_afterwards():
    gappy = SERIES.copy()
    gappy[[20, 21, 50, 84, 87, 88]] = np.nan
    assert_allclose(points(gappy, "linear(lags=5)"), by_hand(LinearRegression(), gappy))


def test_ridge_acts_on_the_standardized_series():
    scaled = by_hand(Ridge(alpha=20), (SERIES - SERIES.mean()) / SERIES.std())
    expected = SERIES.mean() + SERIES.std() * scaled
    assert_allclose(points(SERIES, "linear(lags=5, ridge=20)"), expected)


def test_direct_fits_a_regression_for_each_step_and_recurses_beyond_them():
    def step(ahead, last):
        table = sliding_window_view(SERIES, 6 + ahead)
        return LinearRegression().fit(table[:, :5], table[:, -1]).predict([last])[0]

    first = [step(ahead, SERIES[-5:]) for ahead in range(3)]
    fitted = morrow.fit(SERIES, 'linear(lags=5, strategy="direct")', horizon=3)
    expected = [*first, step(0, [*SERIES[-2:], *first])]
    assert_allclose(fitted.predict(4).to_polars()["forecast"], expected)


def test_coefficients_and_their_errors_with_both_kinds_of_regressor():
    columns = {"target": "sales", "exog": "price", "past": "weather"}
    table = morrow.windows(with_regressors(), 2, **columns).to_pandas().drop(columns="time")
    expected = sm.OLS(table.pop("sales"), sm.add_constant(table)).fit()
    found = morrow.fit(with_regressors(), "linear(lags=2)", **columns).describe().coefficients
    names = [
        one.replace("sales", "y").replace("const", "constant") for one in expected.params.index
    ]
    assert sorted(found) == sorted(names)
    assert_allclose([found[name] for name in names], np.c_[expected.params, expected.bse])


def test_plain_linear_reports_the_equation_that_it_forecasts_with():
    walk = np.random.default_rng(0).normal(1, 2, 80).cumsum() + np.tile([0, 3.0], 40)
    found = morrow.fit(walk, "linear", period=1).describe().coefficients
    lagged = sum(found.get(f"y_lag_{lag}", (0,))[0] * walk[-lag] for lag in range(1, 9))
    assert_allclose(points(walk, "linear", 1, period=1), found["constant"][0] + lagged)


def test_joint_targets_are_a_vector_autoregression():
    frame = with_regressors(future=0)
    values = frame.select("sales", "weather").to_numpy()
    expected = sm.tsa.VAR(values).fit(3).forecast(values[-3:], 6).T.ravel()
    assert_allclose(points(frame, "linear(lags=3)", target=["sales", "weather"]), expected)
    assert_allclose(points(frame, "linear(lags=3)", target="sales", past="weather"), expected[:6])
    apart = points(frame, "linear(lags=3, joint=False)", target=["sales", "weather"])
    assert_allclose(apart[:6], by_hand(LinearRegression(), values[:, 0], lags=3))


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_knn(metric, weights):
    covariance = np.cov(sliding_window_view(SERIES[:-1], 5).T)
    extra = {"V": covariance} if metric == "mahalanobis" else None
    oracle = KNeighborsRegressor(4, weights=weights, metric=metric, metric_params=extra)
    assert_allclose(points(SERIES, Knn(5, 4, metric, weights)), by_hand(oracle, SERIES))


def test_knn_chooses_k_by_walk_forward_error():
    noisy = np.random.default_rng(3).normal(size=70) + np.sin(np.arange(70))
    table = sliding_window_view(noisy, 4)

    def error(k):
        later = range(len(table) // 2, len(table))
        fits = (KNeighborsRegressor(k).fit(table[:at, :3], table[:at, 3]) for at in later)
        misses = (
            fit.predict(table[at, None, :3])[0] - table[at, 3]
            for fit, at in zip(fits, later, strict=True)
        )
        return sum(miss**2 for miss in misses)

    best = min(range(1, 31), key=error)
    assert morrow.fit(noisy, "knn(lags=3)").describe().label == f"knn(lags=3, k={best})"


def test_any_regressor_is_a_lag_model():
    assert_allclose(points(SERIES, Lagged(Ridge(900), lags=5)), by_hand(Ridge(900), SERIES))
    columns = {"target": "sales", "exog": "price", "past": "weather"}
    for strategy in ("recursive", "direct"):
        models = Lagged(LinearRegression(), 2, strategy=strategy), Linear(2, strategy=strategy)
        assert_allclose(*(points(with_regressors(), model, 3, **columns) for model in models))


def test_a_random_regressor_follows_the_seed_and_is_left_untouched():
    forest = RandomForestRegressor(5)
    one, again, other = (points(SERIES, Lagged(forest), seed=seed) for seed in (1, 1, 2))
    assert one.tolist() == again.tolist() != other.tolist()
    assert forest.random_state is None and not hasattr(forest, "estimators_")


def test_a_regressor_gets_intervals_but_cannot_be_saved(tmp_path):
    fitted = morrow.fit(SERIES, Lagged(KNeighborsRegressor(1), lags=12), horizon=6)
    table = fitted.predict().to_polars()
    assert (table["hi_80"] - table["lo_80"]).min() > 3
    with pytest.raises(InputError, match="cannot be saved"):
        fitted.save(tmp_path / "model.morrow")
    assert not list(tmp_path.iterdir())


def test_a_bad_regressor_is_refused():
    with pytest.raises(InputError, match="fit and predict"):
        Lagged(Ridge)
    with pytest.raises(InputError, match="Its regressor says"):
        points(SERIES, Lagged(Ridge(alpha=-1)))
