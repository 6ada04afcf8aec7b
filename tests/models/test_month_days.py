import datetime as dt

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import morrow
from morrow.core.days import Days


def invoices(weekdays=7, year=2021, days=400):
    """Three times as much on each month's last open day, and half again on the 15th."""
    dates = pl.date_range(dt.date(year, 1, 6), dt.date(year + 3, 1, 1), eager=True)
    dates = dates.filter(dates.dt.weekday() <= weekdays)
    last = (dates.dt.month() != dates.shift(-1).dt.month()).to_numpy()[:days]
    path = 100 * np.where(last, 3, 1) * np.where(dates.dt.day()[:days] == 15, 1.5, 1)
    sent = path * np.random.default_rng(0).normal(1, 0.04, days)
    return pl.DataFrame({"day": dates[:days], "sent": sent}), path


def points(result):
    return result.to_polars()["forecast"].to_numpy()


@pytest.mark.parametrize(("weekdays", "year"), [(7, 2021), (5, 2021), (6, 1965)])
def test_month_ends_and_pay_days_are_forecast_on_their_dates(weekdays, year):
    frame, path = invoices(weekdays, year)
    result = morrow.forecast(frame[:-70], 70)
    assert_allclose(points(result), path[-70:], rtol=0.08)
    assert any("day of the month" in note for note in result.notes)


def test_a_closure_does_not_hide_a_weak_pattern():
    frame, path = invoices(days=200)
    factors = np.where(np.isin(np.arange(200), range(90, 94)), 0.1, 1) * (100 / path) ** 0.7
    result = morrow.forecast(frame.with_columns(pl.col("sent") * factors), 1)
    assert any("day of the month" in note for note in result.notes)


def test_a_late_row_may_come_with_the_new_ones():
    frame, path = invoices()
    fitted = morrow.fit(pl.concat([frame[:100], frame[101:360]]))
    updated = fitted.update(pl.concat([frame[100], frame[360:370]]))
    assert_allclose(points(updated.predict(30)), path[370:], rtol=0.08)


@pytest.mark.parametrize("late", [[], [100]])
def test_a_mistyped_year_among_the_new_rows_is_refused(late):
    frame = invoices()[0]
    fitted = morrow.fit(pl.concat([frame[:100], frame[101:380]]), "naive")
    typo = frame[390].with_columns(pl.col("day").dt.offset_by("1y"))
    with pytest.raises(morrow.InputError, match="2023-01-31 is far from"):
        fitted.update(pl.concat([frame[late], frame[380:390], typo]))


def test_series_that_start_on_different_days_each_keep_their_dates():
    frame, path = invoices()
    both = pl.concat([frame[skip:-40].with_columns(id=pl.lit(f"s{skip}")) for skip in (0, 117)])
    assert_allclose(points(morrow.forecast(both, 40)), np.tile(path[-40:], 2), rtol=0.08)


def test_saving_updating_and_backtests_keep_the_dates(tmp_path):
    frame, path = invoices(5)
    morrow.fit(frame[:300]).save(tmp_path / "invoices.morrow")
    loaded = morrow.load(tmp_path / "invoices.morrow")
    for refit in (False, True):
        updated = loaded.update(frame[300:360], refit=refit)
        assert_allclose(points(updated.predict(40)), path[360:], rtol=0.08)
    tested = morrow.backtest(frame, "auto", horizon=40, initial=360, window=250)
    own = tested.forecasts.to_polars().filter(model="auto")["forecast"][:40]
    assert_allclose(own, points(morrow.forecast(frame[110:360], 40)))


@pytest.mark.parametrize("days", [90, 400])
def test_noise_trends_and_random_walks_have_no_such_pattern(days):
    noise = np.random.default_rng(0).normal(size=(days, 20))
    trends = noise + 0.3 * np.arange(days)[:, None]
    frame = pl.from_numpy(100 + np.hstack([noise, noise.cumsum(axis=0), trends]))
    result = morrow.forecast(frame.with_columns(invoices(days=days)[0]["day"]), 1)
    assert not any("day of the month" in note for note in result.notes)


def test_no_two_days_of_a_month_share_a_place():
    for weekdays in ([0, 1, 2, 3, 4, 5, 6], [0, 1, 2, 3, 4], [1, 5]):
        days = Days.of(np.array(weekdays), np.array([-400]))
        months, places = days.in_month(np.zeros(3000, dtype=int), np.arange(3000))
        assert len(set(zip(months, places, strict=True))) == 3000
