"""Known regressors in `auto`, across a shop's products."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import morrow

MONTHS = pl.date_range(pl.date(2021, 1, 1), pl.date(2025, 4, 1), "1mo", eager=True)
PLAN = [0, 1, 0, 0]  # of the four months to be forecast
LIFT = 1.5


def product(name, level, seed, promoted=True, stops=48, lift=LIFT):
    random = np.random.default_rng(seed)
    promo = np.r_[(random.random(48) < 0.2) * promoted, PLAN]
    sales = random.poisson(level * lift**promo * (np.arange(52) < stops)) * 1.0
    sales[48:] = np.nan
    return pl.DataFrame({"id": name, "month": MONTHS, "sales": sales, "promo": promo})


def shop(*others):
    return pl.concat([*(product(f"p{n}", 200 * (n + 1), n) for n in range(8)), *others])


def forecast(frame, **options):
    return morrow.forecast(frame, id="id", target="sales", exog="promo", **options)


def lift_of(result, name):
    before, promoted, after, _ = result.to_polars().filter(id=name)["forecast"]
    return promoted / np.sqrt(before * after)


def test_a_product_never_promoted_takes_the_lift_of_the_others():
    frame = shop(product("new", 500, 20, promoted=False))
    result = forecast(frame)
    assert lift_of(result, "new") == pytest.approx(LIFT, rel=0.05)
    assert any("from the other series" in note and "new" in note for note in result.notes)
    assert lift_of(forecast(frame, model="auto(pooled=False)"), "new") == pytest.approx(1, rel=0.03)


def test_a_lift_that_is_well_known_stays_the_products_own():
    assert lift_of(forecast(shop(product("star", 5000, 20, lift=3))), "star") > 2.8


def test_a_borrowed_lift_is_less_certain_where_products_differ():
    unlike = [product(f"p{n}", 500, n, lift=1 + n / 4) for n in range(8)]
    result = forecast(pl.concat([*unlike, product("new", 500, 20, promoted=False)]))
    own = result.to_polars().filter(id="new")
    width = (own["hi_95"] - own["lo_95"]) / own["forecast"]
    assert width[1] > 3 * width[2]


def test_a_price_is_not_borrowed_since_its_units_are_each_products_own():
    frame = shop(product("new", 500, 20, promoted=False))
    frame = frame.with_columns(price=10 - 2 * pl.col("promo")).drop("promo")
    result = morrow.forecast(frame, id="id", target="sales", exog="price")
    assert lift_of(result, "new") == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize("alone", [True, False])
def test_a_promotion_does_not_revive_a_discontinued_product(alone):
    gone = product("stopped", 300, 20, stops=36)
    table = forecast(gone if alone else shop(gone)).to_polars().tail(4)
    assert (table["hi_95"] == 0).all()


def test_a_promoted_product_is_still_intermittent():
    result = forecast(product("rare", 0.7, 20))
    assert any("intermittent" in note for note in result.notes)


def test_days_that_a_regressor_closes_are_forecast_at_zero():
    random = np.random.default_rng(0)
    opened = (random.random(120) < 0.6) * 1
    sales = np.where(np.arange(120) < 110, opened * random.normal(100, 3, 120), np.nan)
    frame = pl.DataFrame({"sales": sales, "open": opened})
    result = morrow.forecast(frame, target="sales", exog="open").to_polars()
    assert_allclose(result["forecast"], 100 * opened[110:], atol=3)


def test_a_product_launched_after_saving_borrows_too(tmp_path):
    morrow.fit(shop(), id="id", target="sales", exog="promo").save(tmp_path / "shop.morrow")
    updated = morrow.load(tmp_path / "shop.morrow").update(product("new", 500, 20, promoted=False))
    assert lift_of(updated.predict(4), "new") == pytest.approx(LIFT, rel=0.05)


def test_no_lift_is_borrowed_from_after_the_origin():
    frame = shop(product("new", 500, 20, promoted=False)).filter(pl.col("sales").is_not_nan())
    late = pl.col("month") >= MONTHS[40]
    frame = frame.with_columns(promo=pl.when(late).then(1).otherwise("promo"))
    changed = frame.with_columns(sales=pl.when(late).then(9 * pl.col("sales")).otherwise("sales"))
    firsts = [
        morrow.backtest(one, horizon=2, initial=40, step=3, id="id", target="sales", exog="promo")
        .forecasts.to_polars()
        .filter(model="auto", origin=MONTHS[39])["forecast"]
        for one in (frame, changed)
    ]
    assert len(firsts[0]) == 18
    assert_allclose(*firsts)
