"""Exports that have no row for a period without a sale."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import morrow
from morrow.io import Reading, read

EXAMPLES = Path(__file__).parents[2] / "examples"
SALES = pl.read_csv(EXAMPLES / "products.csv")


def last_values(frame, **options):
    data = read(frame, Reading.of(**options))
    return dict(zip(data.ids, data.panel.values[data.panel.offsets[1:] - 1], strict=True))


def test_a_product_that_stopped_selling_is_forecast_as_zero_and_stays_so(tmp_path):
    path = tmp_path / "shop.morrow"
    morrow.fit(SALES, "naive", target="Units").save(path)
    morrow.update(path, EXAMPLES / "products-january.csv")
    fitted = morrow.load(path)
    assert not np.isnan(fitted.dataset.panel.values).any()
    assert fitted.predict(1).to_polars().filter(id="dropped-007")["forecast"].item() == 0


@pytest.mark.parametrize(
    "units",
    [pl.col("Units") + 1, pl.col("Units") - 1, pl.col("Units") ** 1.5],
    ids=["no ones", "zeros are written", "not counts"],
)
def test_without_the_evidence_a_missing_row_is_a_gap(units):
    assert np.isnan(last_values(SALES.with_columns(units))["dropped-007"])


def test_an_option_keeps_the_gaps():
    assert np.isnan(last_values(SALES, aggregate="last")["dropped-007"])


@pytest.mark.parametrize("aggregate", [None, "sum"])
def test_plans_for_other_products_add_no_zeros_in_the_future(aggregate):
    plans = pl.read_csv(EXAMPLES / "promotions.csv").filter(Product="steady-000")
    planned = pl.concat([SALES, plans], how="diagonal")
    assert last_values(planned, exog="Promo", aggregate=aggregate) == last_values(
        SALES, aggregate=aggregate
    )
