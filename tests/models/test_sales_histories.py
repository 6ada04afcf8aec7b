"""`auto` on the shapes that sales really take: closures, launches, rare sales, a short history."""

import numpy as np
import polars as pl
import pytest

import morrow

SEASON = np.array([0.8, 0.7, 0.9, 1.0, 1.1, 1.3, 1.4, 1.3, 1.0, 0.9, 0.7, 0.9])
COUNT = 20


def sales(months, seed=0):
    """The path of some products, a column each, and what they sold."""
    path = 200 * np.resize(SEASON, months)[:, None] * np.ones(COUNT)
    return path, path * np.random.default_rng(seed).normal(1, 0.05, path.shape)


def column(result, name="forecast"):
    return result.to_polars()[name].to_numpy().reshape(COUNT, -1).T


def error(result, path):
    return np.abs(column(result) - path).mean() / path.mean()


def width(result):
    return (column(result, "hi_95") - column(result, "lo_95")).mean()


@pytest.mark.parametrize(
    ("start", "factors"),
    [(50, [0, 0, 0]), (40, [0.2, 0.1, 0.3, 0.4, 0.5, 0.6]), (57, [0.1, 0.1]), (52, [2.5, 3])],
)
def test_a_passing_disruption_leaves_no_mark(start, factors):
    path, sold = sales(72)
    undisturbed = morrow.forecast(sold[:60], 12, period=12)
    sold[start : start + len(factors)] *= np.array(factors)[:, None]
    result = morrow.forecast(sold[:60], 12, period=12)
    assert error(result, path[60:]) < 1.3 * error(undisturbed, path[60:])
    assert width(result) < 1.3 * width(undisturbed)
    assert any("passing disruption" in note or "pause" in note for note in result.notes)


@pytest.mark.parametrize("age", [5, 9, 13, 14, 15, 16, 20, 26, 31])
@pytest.mark.parametrize("factor", [0.1, 0.5, 3])
def test_a_lasting_shift_keeps_the_season_in_proportion(age, factor):
    path, sold = sales(72)
    sold[60 - age :] *= factor
    assert error(morrow.forecast(sold[:60], 12, period=12), factor * path[60:]) < 0.05


@pytest.mark.parametrize("factor", [0.05, 10])
def test_a_shift_in_the_middle_of_a_month_is_no_season(factor):
    path, sold = sales(42)
    sold[:19] *= factor
    sold[19] *= (1 + factor) / 2
    assert error(morrow.forecast(sold[:30], 12, period=12), path[30:]) < 0.08


def test_a_series_that_keeps_jumping_between_levels_has_no_shift():
    random = np.random.default_rng(0)
    high = (random.random((1200, COUNT)) < 0.02).cumsum(axis=0) % 2
    smog = np.where(high, 200, 20) * random.lognormal(0, 0.1, high.shape)
    assert not any("shift" in note for note in morrow.forecast(smog, 1, period=24).notes)


def test_what_came_in_one_year_of_two_is_not_repeated():
    path, sold = sales(38)
    sold[15:17] *= 8
    assert error(morrow.forecast(sold[:26], 12, period=12), path[26:]) < 0.06


@pytest.mark.parametrize("factor", [0.1, 3])
def test_bounds_allow_for_a_fresh_shift_to_pass(factor):
    path, sold = sales(72)
    held = {}
    for age in (2, 9):
        shifted = sold[:60] * np.where(np.arange(60) < 60 - age, 1, factor)[:, None]
        result = morrow.forecast(shifted, 12, period=12)
        held[age] = (column(result, "lo_95") < path[60:]) & (path[60:] < column(result, "hi_95"))
    assert held[2].mean() > 0.8
    assert held[9].mean() < 0.1


@pytest.mark.parametrize(("start", "factor"), [(46, 0.1), (50, 0.1), (50, 0)])
def test_monthly_updates_recover_from_a_disruption(start, factor):
    path, sold = sales(68)
    sold[start : start + 3] *= factor
    fitted = morrow.fit(sold[:48], period=12)
    for month in range(49, 57):
        fitted = fitted.update(sold[:month])
    assert error(fitted.predict(12), path[56:]) < 0.035


def test_ordinary_sales_and_random_walks_have_no_disruption():
    walks = 100 + np.random.default_rng(0).normal(size=(60, COUNT)).cumsum(axis=0)
    for data in (sales(60)[1], walks):
        assert not any("disruption" in note for note in morrow.forecast(data, 1, period=12).notes)


def test_a_dip_that_comes_every_year_is_forecast():
    days = pl.date_range(pl.date(2021, 1, 1), pl.date(2024, 12, 20), eager=True)
    shut = ((days.dt.month() == 12) & days.dt.day().is_between(24, 28)).to_numpy()
    sold = np.random.default_rng(0).normal(100, 3, len(days)) * np.where(shut, 0.3, 1)
    result = morrow.forecast(pl.DataFrame({"day": days, "sold": sold}), 14)
    assert not any("disruption" in note for note in result.notes)
    assert result.to_polars()["forecast"][5] < 60


@pytest.mark.parametrize("months", [5, 14, 30])
def test_zeros_before_a_launch_count_as_no_rows_at_all(months):
    sold = sales(months)[1]
    padded = morrow.forecast(np.vstack([np.zeros((36, COUNT)), sold]), 12, period=12)
    plain = morrow.forecast(sold, 12, period=12)
    np.testing.assert_allclose(column(padded), column(plain), rtol=1e-3)
    assert any("before a launch" in note for note in padded.notes)


@pytest.mark.parametrize(("start", "stop"), [(30, 50), (35, 55), (44, 59)])
def test_sales_that_resume_after_a_long_pause_are_not_intermittent(start, stop):
    path, sold = sales(72)
    sold[start:stop] = 0
    result = morrow.forecast(sold[:60], 12, period=12)
    assert error(result, path[60:]) < 0.04
    assert any("pause in sales" in note for note in result.notes)


def test_a_stray_sale_does_not_revive_a_stopped_product():
    sold = sales(60)[1]
    sold[36:59], sold[59] = 0, 2
    assert column(morrow.forecast(sold, 12, period=12)).max() < 50


@pytest.mark.parametrize("years", [1.5, 2.5])
def test_a_closed_season_is_no_pause(years):
    sold = sales(int(12 * years))[1]
    sold[np.isin(np.arange(len(sold)) % 12, [6, 7, 8, 9])] = 0
    assert not any("pause" in note for note in morrow.forecast(sold, 12, period=12).notes)


@pytest.mark.parametrize("factors", [[0.1], [6, 6]])
def test_odd_first_periods_do_not_spoil_the_season(factors):
    path, sold = sales(42)
    sold[: len(factors)] *= np.array(factors)[:, None]
    assert error(morrow.forecast(sold[:30], 12, period=12), path[30:]) < 0.05


def test_a_sale_booked_a_month_late_leaves_the_intervals_as_narrow():
    sold = sales(60)[1]
    undisturbed = morrow.forecast(sold, 12, period=12)
    sold[56], sold[57] = 0, sold[56] + sold[57]
    assert width(morrow.forecast(sold, 12, period=12)) < 1.3 * width(undisturbed)


def test_one_late_sale_is_no_launch():
    result = morrow.forecast(np.r_[np.zeros(35), 6], 3, period=12)
    assert result.to_polars()["forecast"].max() < 1.5


def test_rare_sales_keep_their_busy_days():
    rate = np.resize([0.2, 0.2, 0.2, 0.2, 0.3, 1.2, 1.0], 364 + 7)[:, None] * np.ones(COUNT)
    result = morrow.forecast(np.random.default_rng(0).poisson(rate[:364]), 7, period=7)
    assert any("intermittent" in note for note in result.notes)
    np.testing.assert_allclose(column(result).mean(axis=1), rate[364:, 0], rtol=0.3)


def test_an_ordinary_rare_sale_is_no_reason_to_fit_again():
    sold = np.random.default_rng(0).poisson(0.15, (66, COUNT))
    assert not any("again" in note for note in morrow.fit(sold[:60]).update(sold).notes)


def test_rare_sales_without_a_season_get_next_to_none():
    result = morrow.forecast(np.random.default_rng(0).poisson(0.5, (48, COUNT)), 12, period=12)
    assert column(result).std(axis=0).mean() < 0.04


def test_a_year_and_a_half_is_enough_for_a_clear_season():
    path, sold = sales(30)
    assert error(morrow.forecast(sold[:18], 12, period=12), path[18:]) < 0.06


@pytest.mark.parametrize("months", [13, 14, 15, 16, 18, 20])
def test_a_short_history_gets_intervals_in_proportion(months):
    result = morrow.forecast(sales(months)[1], 12, period=12)
    assert column(result, "hi_95").max() < 6 * 200
