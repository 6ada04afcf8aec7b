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
