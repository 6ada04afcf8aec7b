"""What a planner and a student meet first: the monthly update, terminals and notebooks."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_up import seasonal_series
from numpy.testing import assert_allclose

import morrow
from morrow.cli.terminal import wrapped
from morrow.io.output import as_text

EXAMPLES = Path(__file__).parents[1] / "examples"
BAKERY = pl.read_csv(EXAMPLES / "bakery.csv")


def points(fitted):
    return fitted.predict(6).to_polars()["forecast"].to_numpy()


def times(rows, factor):
    return rows.with_columns(pl.col("Loaves sold") * factor)


def test_a_wild_value_in_an_update_is_named_and_set_aside(tmp_path):
    path, fitted = tmp_path / "bakery.morrow", morrow.fit(BAKERY[:78])
    fitted.save(path)
    notes = morrow.update(path, times(BAKERY[78], 20))
    assert any("far from its forecast" in note for note in notes)
    ordinary = fitted.update(BAKERY[78])
    assert ordinary.trained.tolist() == [78]
    assert_allclose(points(morrow.load(path)), points(ordinary), rtol=0.05)


def test_a_new_level_that_lasts_is_followed():
    fitted = morrow.fit(BAKERY[:76])
    expected = 5 * points(fitted.update(BAKERY[76:79]))
    for month in range(76, 79):
        fitted = fitted.update(times(BAKERY[month], 5))
    assert_allclose(points(fitted), expected, rtol=0.1)


def test_diagnostics_after_an_update_describe_the_saved_model():
    fitted = morrow.fit(BAKERY[:48], "mean").update(BAKERY[48:])
    residuals = fitted.residuals().to_polars()["residual"].to_numpy()[:48]
    in_sample = fitted.predict().diagnostics().to_polars().row(0, named=True)
    assert in_sample["mae"] == pytest.approx(np.abs(residuals).mean())


def test_a_promotion_flag_is_not_forecast():
    assert morrow.fit(EXAMPLES / "products.csv", "naive").dataset.layout.target == ("Units",)


def test_a_wide_table_folds_and_keeps_every_cell():
    frame = pl.DataFrame({"model": ["a", "b"], **{f"score_{n}": [n, -n] for n in range(1, 20)}})
    blocks = as_text(frame, 50).split("\n\n")
    assert max(len(line) for block in blocks for line in block.splitlines()) <= 50
    rows = [block.splitlines()[-1].split() for block in blocks]
    assert {row[0] for row in rows} == {"b"}
    assert [int(cell) for row in rows for cell in row[1:]] == list(range(-1, -20, -1))


def test_notes_break_between_words():
    assert wrapped("up to 2026-01-01.", 12) == "up to\n  2026-01-01."


def test_results_show_whole_specs_and_every_step():
    spec = "diff(12) | standardize | minmax(-1,1) | drift"
    result = morrow.forecast(BAKERY, 12, model=spec)
    for shown in (repr(result), result._repr_html_()):
        assert shown.count(spec) == 13  # once in the notes
    described = repr(morrow.fit(seasonal_series(), "arima(0,0,1)").describe())
    assert "std. error" in described.splitlines()[1]


def test_another_librarys_keyword_is_translated():
    with pytest.raises(morrow.InputError, match="called horizon"):
        morrow.forecast(BAKERY, h=12)


def test_a_notebooks_progress_bar_needs_no_widgets():
    pytest.importorskip("IPython")
    script = """
import sys, IPython.display
from morrow.core import progress
sys.modules["ipykernel"], progress._QUIET_SECONDS = sys, 0
IPython.display.DisplayHandle.update = lambda self, data, raw: print(data["text/html"])
with progress.progress("Training", 4) as advance:
    advance(1, "<loss>")
"""
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", script], text=True)
    assert '<progress value="1.0" max="4"></progress> Training &lt;loss&gt;' in printed


@pytest.mark.parametrize(("end", "rows"), [("2024-03-30 20:00", 23), ("2024-10-26 20:00", 24)])
def test_a_forecast_across_a_clock_change_has_each_real_hour_once(end, rows):
    hours = pd.date_range(end=end, periods=96, freq="h", tz="Europe/Berlin")
    ahead = pd.date_range(hours[-1], periods=rows + 1, freq="h")[1:]
    past = pd.DataFrame({"time": hours, "load": hours.hour + 0.5, "wind": np.sin(np.arange(96))})
    future = pd.DataFrame({"time": ahead, "wind": 0.5})
    result = morrow.forecast(past, 24, model="snaive", period=24, exog="wind", future=future)
    table = result.to_pandas()
    assert len(result) == rows
    assert list(table["time"]) == list(ahead)
    assert_allclose(table["forecast"], ahead.hour + 0.5)
    assert result.plot().data["forecast"].drop_nulls().drop_nans().len() == 23


def test_a_calendar_may_list_only_the_promotions():
    calendar = pl.read_csv(EXAMPLES / "promotions.csv")
    whole, sparse = (
        morrow.forecast(EXAMPLES / "products.csv", 9, model="linear", exog="Promo", future=future)
        for future in (calendar, calendar.filter(Promo=1))
    )
    assert sparse.to_polars().equals(whole.to_polars())


def test_a_new_calendar_cancels_the_promotions_that_it_leaves_out():
    calendar = pl.read_csv(EXAMPLES / "promotions.csv")
    always = calendar.with_columns(Promo=1)
    fitted = morrow.fit(EXAMPLES / "products.csv", "linear", exog="Promo", future=always)
    whole, sparse = (fitted.predict(9, future=one) for one in (calendar, calendar.filter(Promo=1)))
    assert sparse.to_polars().equals(whole.to_polars())


@pytest.mark.parametrize("product", ["steady-000", "seasonal-001", "growing-002", "seasonal-003"])
def test_a_wild_value_is_set_aside_among_promotions_too(product):
    sales, january = (
        pl.read_csv(EXAMPLES / name).filter(Product=product)
        for name in ("products.csv", "products-january.csv")
    )
    fitted = morrow.fit(sales, id="Product", exog="Promo", future=EXAMPLES / "promotions.csv")
    mistyped = fitted.update(january.with_columns(pl.col("Units") * 10))
    assert "Set aside as an outlier: 2026-01-01." in mistyped.predict().notes
    assert_allclose(points(mistyped), points(fitted.update(january)), rtol=0.3)
