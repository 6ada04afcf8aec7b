"""How later rows join the history."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_frames import MONTHS, assert_same, monthly_frame, months

import morrow

FRAME = monthly_frame(3, 60)
MODEL = "diff(12) | arima(1,0,1)"


@pytest.fixture(scope="module")
def fitted():
    return morrow.fit(months(FRAME, 0, 48), MODEL)


def said(fitted):
    return " ".join(fitted.notes)


def test_new_rows_the_whole_file_and_a_repeat_agree(fitted):
    updated = fitted.update(months(FRAME, 48))
    assert "36 new points, up to 2019-12-01" in said(updated)
    assert updated.predict(1).to_polars()["time"][0] == date(2020, 1, 1)
    for other in (fitted.update(FRAME), updated.update(FRAME), updated.update(months(FRAME, 3, 9))):
        assert_same(other.predict(), updated.predict())
    assert updated.update(FRAME).notes == ["Nothing is new: the model is as it was."]


@settings(max_examples=20)
@given(st.permutations(range(18)), st.lists(st.integers(1, 17), max_size=4))
def test_rows_may_come_in_any_order_and_any_portions(fitted, order, cuts):
    rows, updated = months(FRAME, 48, 54), fitted
    for portion in np.split(np.array(order), sorted(set(cuts))):
        updated = updated.update(rows[portion])
    assert_same(updated.predict(), fitted.update(rows).predict(), 1e-12)


def test_only_new_points_go_through_the_model(fitted, monkeypatch):
    fed, advance = [], morrow.Arima.advance
    monkeypatch.setattr(morrow.Arima, "learn", None)
    monkeypatch.setattr(
        morrow.Arima, "advance", lambda *given: fed.append(len(given[2].values)) or advance(*given)
    )
    fitted.update(months(FRAME, 0, 50))
    assert sum(fed) == 6


def test_gaps_stay_gaps(fitted):
    updated = fitted.update(months(FRAME, 50, 51).filter(sku="s1"))
    assert "8 missing points" in said(updated)
    np.testing.assert_array_equal(
        np.isnan(updated.dataset.panel.series(1)[48:]), [True, True, False]
    )
    untouched = updated.predict(2).to_polars().filter(id="s0")
    expected = fitted.predict(5).to_polars().filter(id="s0")[3:]
    assert untouched["time"].equals(expected["time"])
    np.testing.assert_allclose(untouched["forecast"], expected["forecast"])


def test_a_series_that_had_ended_early_can_catch_up():
    early = months(FRAME, 0, 48).filter((pl.col("sku") != "s1") | (pl.col("month") < MONTHS[45]))
    updated = morrow.fit(early, "snaive").update(months(FRAME, 45, 48).filter(sku="s1"))
    assert "Filled earlier gaps in 1 series" in said(updated)
    forecast = updated.predict(12).to_polars().filter(id="s1")["forecast"]
    assert forecast.to_list() == months(FRAME, 36, 48).filter(sku="s1")["units"].to_list()


@pytest.mark.parametrize(
    ("month", "words"),
    [(MONTHS[10], r'"s1" at 2015-11-01 was [\d.]+ and is now 5'), (date(2014, 12, 1), "before")],
)
def test_changed_history_needs_refit(fitted, month, words):
    row = pl.DataFrame({"sku": "s1", "month": [month], "units": 5.0})
    with pytest.raises(morrow.InputError, match=f"{words}.*--refit"):
        fitted.update(row)
    whole = pl.concat([months(FRAME, 0, 48), row]).unique(["sku", "month"], keep="last")
    expected = morrow.fit(whole.sort("sku", "month"), MODEL)
    assert_same(fitted.update(row, refit=True).predict(), expected.predict())


def test_new_series_are_fitted_and_short_ones_get_another_try(fitted):
    newcomer = monthly_frame(4, 60).filter(sku="s3")
    updated = fitted.update(months(newcomer, 47, 48))
    assert 'Added 1 new series: "s3"' in said(updated)
    assert updated.predict(1).to_polars()["model"].to_list() == [MODEL] * 3 + ["naive"]
    first = morrow.fit(months(FRAME, 0, 48), "drift").update(months(newcomer, 47, 48))
    grown = first.update(months(newcomer, 48)).predict().to_polars().filter(id="s3")
    alone = morrow.forecast(months(newcomer, 47), model="drift").to_polars()
    assert grown.drop("id").equals(alone)


def test_a_second_series_brings_the_id_column():
    one = morrow.fit(FRAME.filter(sku="s0"), "mean", id="sku")
    assert one.update(FRAME).predict(1).to_polars()["id"].to_list() == ["s0", "s1", "s2"]


def test_a_pooled_model_lends_a_new_series_what_it_learned():
    pooled = morrow.fit(FRAME, "linear(pooled=True)")
    twin = pooled.update(FRAME.filter(sku="s0").with_columns(sku=pl.lit("twin")))
    table = twin.predict().to_polars()
    np.testing.assert_allclose(
        table.filter(id="twin")["forecast"], table.filter(id="s0")["forecast"]
    )


def test_it_says_how_the_last_forecast_did(fitted):
    forecast = fitted.predict(2).to_polars()["forecast"]
    errors = (forecast - months(FRAME, 48, 50)["units"]).abs()
    assert f"mean error was {errors.mean():.4g}" in said(fitted.update(months(FRAME, 48, 50)))
    surprise = FRAME[48].with_columns(units=999.0)
    assert f"{forecast[0]:.4g} and the actual 999, outside" in said(fitted.update(surprise))


def test_a_mistyped_year_is_refused(fitted):
    with pytest.raises(morrow.InputError, match="2091-01-01 is far from"):
        fitted.update(FRAME[0].with_columns(month=date(2091, 1, 1)))


def test_a_row_is_read_as_the_first_file_was(tmp_path):
    days = [date(2024, 1, 1) + timedelta(day) for day in range(33)]
    lines = [f"{day:%d/%m/%Y};1.{number + 100},5" for number, day in enumerate(days)]
    (first := tmp_path / "first.csv").write_text("\n".join(["Tag;Menge", *lines]))
    (row := tmp_path / "row.csv").write_text("Tag;Menge\n03/02/2024;1.200\n")
    table = morrow.fit(first, "naive").update(row).predict(1).to_polars()
    assert table.row(0)[:2] == (date(2024, 2, 4), 1200.0)


def test_regressors_promised_earlier_serve_later_rows():
    price = (pl.col("month").dt.ordinal_day() * 7 % 11).cast(pl.Float64)
    frame = FRAME.with_columns(price=price, units=pl.col("units") + 4 * price)

    def known_up_to(stop, table):
        return table.with_columns(units=pl.when(pl.col("month") < MONTHS[stop]).then("units"))

    fitted = morrow.fit(known_up_to(48, months(frame, 0, 52)), "arima(1,0,0)", exog="price")
    expected = fitted.update(known_up_to(50, frame)).predict()
    assert len(expected) == 30
    unpriced = fitted.update(months(frame, 48, 50).with_columns(price=None))
    assert len(unpriced.predict()) == 6
    plans = known_up_to(0, months(frame, 50))
    assert_same(unpriced.update(plans).predict(), expected)
    assert_same(unpriced.predict(future=plans.drop("units")), expected)
    with pytest.raises(morrow.InputError, match='"price" for "s0" at 2015-01-01'):
        fitted.update(frame.with_columns(pl.col("price") + 1))


def test_holidays_and_joint_targets_carry_on():
    frame = FRAME.with_columns(returns=pl.col("units").sqrt())
    fitted = morrow.fit(months(frame, 0, 48).filter(sku="s0"), "linear", holidays="US", id="sku")
    updated, whole = fitted.update(frame), morrow.fit(frame, "linear", holidays="US")
    np.testing.assert_array_equal(updated.dataset.panel.known, whole.dataset.panel.known)
    assert_same(fitted.update(frame, refit=True).predict(), whole.predict())
    assert updated.predict().to_polars()["forecast"].is_finite().all()


def test_values_without_times(tmp_path):
    values = FRAME["units"].to_numpy()[:60]
    fitted = morrow.fit(values[:50], "drift")
    updated = fitted.update(values[50:])
    assert updated.predict(1).to_polars()["time"][0] == 61
    for again in (fitted.update(values), updated.update(values[50:]), updated.update(values[:50])):
        assert_same(again.predict(), updated.predict())
    assert len(updated.update(values[-1:]).dataset.panel.values) == 61
    (row := tmp_path / "row.csv").write_text(f"value\n{values[-1]}\n")
    with pytest.raises(morrow.InputError, match="Give the whole file"):
        updated.update(row)


@pytest.mark.parametrize("how", ["sum", "mean"])
def test_no_period_is_taken_from_some_of_its_rows(how, tmp_path):
    days = pl.date_range(date(2022, 1, 1), date(2024, 4, 30), eager=True)
    daily = pl.DataFrame({"day": days, "sold": np.random.default_rng(0).integers(1, 9, len(days))})

    def rows(first, last):
        return daily.filter(pl.col("day").is_between(date(2024, *first), date(2024, *last)))

    options, path = {"model": "naive", "aggregate": how, "freq": "monthly"}, tmp_path / "m.morrow"
    morrow.fit(daily.filter(pl.col("day") <= date(2024, 2, 10)), **options).save(path)
    before = path.read_bytes()
    for unfinished in (rows((2, 11), (2, 11)), rows((2, 1), (2, 28)), rows((1, 20), (2, 3))):
        assert "Nothing is new" in morrow.update(path, unfinished)[-1]
    for incomplete in (rows((2, 11), (3, 31)), rows((2, 29), (2, 29)), rows((3, 1), (3, 31))):
        with pytest.raises(morrow.InputError, match="period of 2024-02-01"):
            morrow.update(path, incomplete)
    assert path.read_bytes() == before
    morrow.update(path, rows((2, 1), (4, 9)))
    morrow.update(path, rows((3, 25), (4, 30)))
    whole = morrow.fit(daily, **options).dataset.panel.values
    np.testing.assert_array_equal(morrow.load(path).dataset.panel.values, whole)


def test_with_sum_a_series_without_rows_is_zero():
    fitted = morrow.fit(months(FRAME, 0, 48), "naive", aggregate="sum", id="sku")
    updated = fitted.update(months(FRAME, 48, 50).filter(sku="s1"))
    assert updated.dataset.panel.series(0)[48:].tolist() == [0, 0]


def test_the_options_of_fit_may_be_repeated_but_not_changed(tmp_path):
    path, options = tmp_path / "m.morrow", {"id": "sku", "freq": "monthly", "period": 12, "seed": 3}
    morrow.fit(FRAME, "snaive", holdout=12, **options).save(path)
    morrow.update(path, FRAME, holdout=5, **options)
    assert_same(
        morrow.predict(path),
        morrow.fit(FRAME, "snaive", holdout=12).update(months(FRAME, 0, 55)).predict(),
    )
    for other in (
        {"period": 4},
        {"freq": "daily"},
        {"aggregate": "sum"},
        {"exog": "x"},
        {"seed": 4},
    ):
        with pytest.raises(morrow.InputError, match=f"--{min(other)}"):
            morrow.update(path, FRAME, **other)
