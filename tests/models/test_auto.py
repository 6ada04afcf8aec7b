import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import seasonal_series
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import morrow
from morrow.core.model import Task
from morrow.core.panel import Panel
from morrow.core.seasons import seasons
from morrow.core.shown_seasons import shown_seasons
from morrow.evaluate.folds import Folds
from morrow.evaluate.walk import walk_forward

NUMBERS = ["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]


def numbers(result):
    return result.to_polars().select(NUMBERS).to_numpy()


def points(result):
    return result.to_polars()["forecast"].to_numpy()


def days(count):
    return pl.date_range(pl.date(2021, 1, 1), pl.date(2030, 1, 1), eager=True)[:count]


@pytest.mark.parametrize("period", [4, 7, 12, 17, 24, 50])
def test_a_season_is_found_without_dates(period):
    y = seasonal_series(length=max(8 * period, 60), period=period)
    assert seasons(Panel.of([y]))[0, 0] == period


def test_noise_and_random_walks_have_no_season():
    noise = np.random.default_rng(0).normal(size=(100, 200))
    found = seasons(Panel.of([*noise, *noise.cumsum(axis=1)]))
    assert (found > 1).sum() <= 2


def test_rare_sales_have_a_season_only_if_they_keep_to_it():
    random, at_peak = np.random.default_rng(0), np.arange(360) % 30 == 3
    by_chance, monthly = (
        seasons(Panel.of(list(random.poisson(rate, (200, 360)).astype(float))))[:, 0]
        for rate in (0.05, np.where(at_peak, 5, 0.05))
    )
    assert (by_chance > 1).mean() < 0.03
    assert (monthly == 30).mean() > 0.95


@pytest.mark.parametrize("at", [30, 65, 70, 71])
@pytest.mark.parametrize("factor", [10, 0.01])
def test_a_lone_wild_value_is_set_aside_and_named(at, factor):
    y = seasonal_series()
    clean = points(morrow.forecast(y, 12, period=12))
    y[at] *= factor
    result = morrow.forecast(y, 12, period=12)
    assert_allclose(points(result), clean, rtol=0.04)
    assert f"Set aside as an outlier: {at + 1}." in result.notes


@pytest.mark.parametrize("at", [30, 58, 67, 69])
@pytest.mark.parametrize("jump", [80, -60])
def test_a_level_shift_is_followed_and_named(at, jump):
    truth = seasonal_series(length=84, noise=2.0) + jump * (np.arange(84) >= at)
    result = morrow.forecast(truth[:72], 12, period=12)
    assert np.abs(points(result) - truth[72:]).mean() < 7
    assert f"Treated as a level shift: {at + 1}." in result.notes


def test_a_peak_that_comes_every_year_is_no_outlier():
    y = 100 + np.random.default_rng(0).normal(size=3 * 365 + 30)
    y[40::365] += 60
    result = morrow.forecast(pl.DataFrame({"day": days(len(y)), "y": y}), 14)
    assert not any("outlier" in note for note in result.notes)
    assert points(result).argmax() == 10


def test_prices_that_wander_get_no_yearly_season():
    prices = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, (1114, 40)).cumsum(axis=0))
    frame = pl.from_numpy(prices[:-14]).with_columns(day=days(1100))
    errors = {
        spec: np.abs(points(morrow.forecast(frame, 14, model=spec)) - prices[-14:].T.ravel()).mean()
        for spec in ("naive", "auto", "mstl", "linear")
    }
    assert max(errors.values()) < 1.04 * errors["naive"]


@pytest.mark.parametrize("cycles", [2.1, 3, 9])
def test_a_long_season_is_kept_only_where_it_repeats(cycles):
    random, t = np.random.default_rng(0), np.arange(int(52 * cycles))
    walks = random.normal(size=(300, len(t))).cumsum(axis=1)
    smooth, peak = 25 * np.sin(2 * np.pi * t / 52.18), 25 * (t % 52 == 30)
    kept = [
        (shown_seasons(Panel.of(walks + season, (52,))) == 52).mean()
        for season in (0, smooth, peak)
    ]
    assert kept[0] < 0.08
    assert min(kept[1:]) > 0.95


@pytest.mark.parametrize(("period", "length"), [(14, 400), (10, 900), (30, 900)])
def test_a_cycle_that_the_calendar_lacks_is_found(period, length):
    random = np.random.default_rng(0)
    truth = 100 + np.resize(random.normal(0, 10, period), length + 14)
    frame = pl.DataFrame({"day": days(length), "y": truth[:length] + random.normal(size=length)})
    assert_allclose(points(morrow.forecast(frame, 14)), truth[length:], atol=2)


def test_a_long_series_that_swings_back_gets_the_model_that_knows_it():
    swings = 90 + lfilter([1], [1, -1.5, 0.7], np.random.default_rng(0).normal(size=(100, 407))).T
    best, auto = (
        np.abs(points(morrow.forecast(swings[:400], 7, model=spec)) - swings[400:].T.ravel()).mean()
        for spec in ("arima(2,0,0)", "auto(pooled=False)")
    )
    assert auto < 1.08 * best


def test_mstl_lets_a_season_grow_with_the_level():
    truth = 1.02 ** np.arange(132) * np.resize(np.random.default_rng(0).uniform(1, 3, 12), 132)
    forecast = points(morrow.forecast(truth[:120], 12, model="mstl(log | drift)", period=12))
    assert_allclose(forecast, truth[120:], rtol=0.01)


def test_only_a_series_that_has_crossed_zero_may_go_below_it():
    falling = np.linspace(100, 4, 30) + np.random.default_rng(0).normal(size=30)
    assert numbers(morrow.forecast(falling, 12)).min() == 0
    assert points(morrow.forecast(falling - 10, 12))[-1] < -20


def test_intermittent_demand_gets_its_mean_and_bounds_that_hold():
    random = np.random.default_rng(0)
    demand = (random.random((40, 72)) < 0.3) * random.integers(1, 8, (40, 72))
    result = morrow.forecast(demand[:, :60].T, 12, period=12)
    table = result.to_polars().with_columns(actual=demand[:, 60:].ravel())
    assert table["forecast"].mean() == pytest.approx(1.2, rel=0.2)
    assert table.select(pl.col("actual").is_between("lo_95", "hi_95").mean()).item() > 0.93
    assert any("intermittent" in note for note in result.notes)


def test_a_discontinued_product_is_forecast_at_zero_but_a_closed_season_is_not():
    stopped = np.r_[seasonal_series(length=40), np.zeros(8)]
    assert numbers(morrow.forecast(stopped, 12, period=12)).max() == 0
    summers = np.tile([0, 0, 50, 90, 120, 100, 40, 0, 0, 0, 0, 0], 4)
    assert points(morrow.forecast(summers, 12, period=12))[4] == pytest.approx(120, rel=0.05)


def test_one_point_is_enough():
    result = numbers(morrow.forecast([7.0], 3))
    assert (result[:, 2] == 7).all()
    assert (np.diff(result) >= 0).all()


def test_a_huge_offset_leaves_the_intervals_as_wide():
    y = seasonal_series()
    near, far = (numbers(morrow.forecast(y + shift, 12, period=12)) for shift in (0, 1e9))
    assert_allclose(far[:, 2] - 1e9, near[:, 2], rtol=0.04)
    assert_allclose(np.ptp(far, axis=1), np.ptp(near, axis=1), rtol=0.4)


def test_known_regressors_numeric_or_categorical_shape_the_forecast():
    random = np.random.default_rng(0)
    deal, price = random.choice(["none", "flyer", "tv"], 134), random.uniform(4, 6, 134)
    truth = 200 + 30 * (deal == "flyer") + 80 * (deal == "tv") - 20 * price
    sales = np.where(np.arange(134) < 120, truth + random.normal(0, 2, 134), np.nan)
    frame = pl.DataFrame({"day": days(134), "sales": sales, "deal": deal, "price": price})
    result = morrow.forecast(frame, target="sales", exog=["deal", "price"])
    assert np.abs(points(result) - truth[120:]).max() < 4


def test_a_promotion_lifts_a_growing_product_in_proportion():
    random = np.random.default_rng(0)
    promo = np.arange(66) % 5 == 2
    truth = 50 * 1.04 ** np.arange(66) * np.where(promo, 1.6, 1)
    sales = np.where(np.arange(66) < 60, truth * random.normal(1, 0.02, 66), np.nan)
    frame = pl.DataFrame({"sales": sales, "promo": promo * 1})
    fitted = morrow.fit(frame, target="sales", exog="promo", period=1)
    before, promoted, after = points(fitted.predict())[1:4]
    assert promoted / np.sqrt(before * after) == pytest.approx(1.6, rel=0.03)
    assert fitted.describe().facts["factor per unit of promo"] == pytest.approx(1.6, rel=0.03)


def test_two_years_of_noise_are_not_taken_for_a_season():
    noise = np.random.default_rng(0).normal(100, 10, (24, 50))
    forecast = points(morrow.forecast(noise, 12, model="deseason | mean", period=12))
    assert forecast.reshape(50, 12).std(axis=1).mean() < 4


def test_holidays_are_learned():
    dates = days(3 * 365 + 145)  # to Friday 24 May 2024, three days before Memorial Day
    memorial = (dates.dt.month() == 5) & (dates.dt.day() > 24) & (dates.dt.weekday() == 1)
    y = 100 - 50 * memorial.to_numpy() + np.random.default_rng(0).normal(size=len(dates))
    frame = pl.DataFrame({"day": dates, "y": y})
    assert_allclose(points(morrow.forecast(frame, 4, holidays="US")), [100, 100, 50, 100], atol=4)


def test_an_observed_regressor_that_leads_lowers_the_error():
    random = np.random.default_rng(0)
    lead = random.normal(size=302)
    frame = pl.DataFrame({"y": 20 + 3 * lead[:-2] + random.normal(0, 0.3, 300), "lead": lead[2:]})
    errors = [
        morrow.backtest(frame, horizon=1, initial=270, refit=0, target="y", past=past)
        .to_polars()
        .filter(model="auto")["rmse"][0]
        for past in (None, "lead")
    ]
    assert errors[1] < 0.3 * errors[0]


def test_a_named_model_refuses_a_regressor_that_it_cannot_use():
    frame = pl.DataFrame({"y": seasonal_series(), "x": seasonal_series(1)})
    with pytest.raises(morrow.InputError, match="ets cannot use --past"):
        morrow.forecast(frame, 3, model="ensemble(linear, ets)", target="y", past="x")


def test_one_bad_series_gets_a_named_fallback():
    frame = pl.DataFrame({"good": seasonal_series(), "bad": seasonal_series(1) - 100})
    result = morrow.forecast(frame, 2, model="log | theta", period=12)
    used = dict(result.to_polars().select("id", "model").iter_rows())
    assert used == {"good": "log | theta", "bad": "snaive"}
    assert any("1 series fell back" in note and "above zero" in note for note in result.notes)


def test_calibration_widens_intervals_that_are_too_narrow():
    walks = np.random.default_rng(0).normal(size=(60, 120)).cumsum(axis=1).T
    table = morrow.backtest(walks, ["mean", "calibrate(mean)"], horizon=3, initial=114).to_polars()
    coverage = dict(table.select("model", "coverage_80").iter_rows())
    assert coverage["mean"] < 0.65 < coverage["calibrate(mean)"]


def related_series(count=120, length=40):
    """Each overshoots and swings back in the same way, which no single one shows clearly."""
    random = np.random.default_rng(0)
    t, start = np.arange(length), random.uniform(0, 2 * np.pi, (count, 1))
    return 50 + 10 * np.sin(t * 0.42 + start) + random.normal(0, 1.5, (count, length))


def test_a_large_panel_learns_across_series():
    data = related_series()
    errors = {}
    for spec in ("auto", "auto(pooled=False)"):
        result = morrow.forecast(data[:, :-6].T, 6, model=spec, period=1)
        errors[spec] = np.abs(points(result) - data[:, -6:].ravel()).mean()
    assert errors["auto"] < 0.8 * errors["auto(pooled=False)"]


def test_pooling_sees_no_series_past_the_origin():
    data = related_series()
    changed = data.copy()
    changed[1:, -6:] *= 5
    forecasts = []
    for one in (data, changed):
        panel = Panel.of(one, ())
        folds = Folds.at(panel, np.array([6]), 6)
        forecasts.append(walk_forward([morrow.Auto()], panel, folds, Task(6, pool=True))[0].point)
    assert_allclose(*forecasts)


@settings(max_examples=40)
@given(
    st.lists(st.floats(-1e6, 1e6, width=32) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=50)
)
def test_any_series_gets_finite_ordered_bounds(values):
    result = numbers(morrow.forecast(np.array(values), 5, period=4))
    assert np.isfinite(result).all()
    assert (np.diff(result) >= 0).all()
