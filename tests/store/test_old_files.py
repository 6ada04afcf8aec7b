"""Files of every released format version still give the forecasts that they gave then."""

from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import morrow

FILES = sorted(Path(__file__).parent.glob("version-*/*.morrow"))


def test_version_1_is_kept():
    assert {"arima", "snaive", "diff"} <= {
        one.stem for one in FILES if one.parent.name == "version-1"
    }


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_file_predicts_and_updates_as_it_did(path):
    if path.stem == "chronos" and not find_spec("chronos"):
        pytest.skip("the chronos extra is not installed")
    expected, fitted = (
        pl.read_csv(path.with_suffix(".csv"), try_parse_dates=True),
        morrow.load(path),
    )
    single_precision = fitted.model.random or path.stem == "chronos"
    tolerance = 1e-4 if single_precision else 1e-8
    later = path.with_name(f"{path.stem}-later-rows.csv")
    later = later if later.exists() else path.with_name("later-rows.csv")
    for stage, one in (("before", fitted), ("after", fitted.update(later))):
        then = expected.filter(stage=stage).drop("stage", "model")
        assert_frame_equal(one.predict().to_polars().drop("model"), then, rel_tol=tolerance)


def test_a_version_1_file_takes_a_new_series_and_saves_in_the_present_format(tmp_path):
    old = morrow.load(Path(__file__).parent / "version-1" / "auto-shop.morrow")
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 7, 18), eager=True)
    rows = pl.DataFrame({"id": "new", "day": days, "promo": 0})
    rows = rows.with_columns(sales=100 + 90 * (pl.col("day").dt.day() == 15) + pl.row_index() % 3)
    plan = pl.DataFrame({"day": days[-3:].dt.offset_by("3d"), "promo": 0})
    updated = old.update(pl.concat([rows, plan.with_columns(id=pl.lit("new"))], how="diagonal"))
    updated.save(tmp_path / "shop.morrow")
    result = morrow.load(tmp_path / "shop.morrow").predict()
    assert any("day of the month" in note for note in result.notes)
    assert_frame_equal(result.to_polars().filter(pl.col("id") != "new"), old.predict().to_polars())
