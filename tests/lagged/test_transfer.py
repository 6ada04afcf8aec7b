import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from made_up import seasonal_series
from numpy.testing import assert_allclose

import morrow
from morrow import InputError

SMALL = "lstm(lags=6, units=8, epochs=5)"
SERIES, OTHER = seasonal_series(), 40 * seasonal_series(7, 50)


def shops(*seeds):
    frames = [
        pl.DataFrame({"unique_id": f"s{seed}", "ds": range(72), "y": seasonal_series(seed)})
        for seed in seeds
    ]
    return pl.concat(frames)


def points(fitted):
    return fitted.predict(4).to_polars()["forecast"].to_numpy()


def losses(fitted):
    described = fitted.describe()
    while described.parts:
        (described,) = described.parts
    return described.facts["training_loss"]


@pytest.mark.parametrize("spec", [SMALL, f"diff(1) | minmax | {SMALL}", "mlp(pooled=True)"])
def test_as_it_is_on_the_same_data_changes_nothing(spec):
    trained = morrow.fit(SERIES, spec)
    again = morrow.fit(SERIES, start=trained)
    assert again.predict().to_polars().equals(trained.predict().to_polars())


def test_as_it_is_on_another_series_trains_nothing():
    trained = morrow.fit(SERIES, SMALL)
    moved = morrow.fit(OTHER, start=trained)
    assert losses(moved) == losses(trained)
    assert_allclose(points(moved), 40 * seasonal_series(7, 54, noise=0)[50:], rtol=0.15)
    assert_allclose(points(morrow.fit(OTHER, start=trained, seed=9)), points(moved), rtol=0)


def test_tuning_goes_on_from_the_trained_weights():
    trained = morrow.fit(SERIES, "lstm(lags=6, units=8, epochs=150)")
    tuned = morrow.fit(SERIES, "lstm(epochs=3)", start=trained, tune=True)
    assert str(tuned.model) == "lstm(lags=6, units=8, epochs=3)"
    assert len(losses(tuned)) == 3
    assert_allclose(losses(tuned)[0], losses(trained)[-1], rtol=0.05)
    assert losses(tuned)[0] < 0.9 * losses(trained)[0]


def test_each_series_takes_the_network_of_its_name():
    trained = morrow.fit(shops(1, 2, 3), SMALL)
    some = morrow.fit(shops(2, 3), start=trained)
    assert_allclose(points(some), points(trained)[4:], rtol=1e-5)
    with pytest.raises(InputError, match="pooled=True"):
        morrow.fit(shops(2, 4), start=trained)


def test_regressors_are_remembered_and_must_match():
    frame = pl.DataFrame({"y": SERIES, "x": np.cos(np.arange(72))})
    trained = morrow.fit(frame, "mlp(lags=3, units=4, epochs=2)", target="y", past="x")
    assert_allclose(points(morrow.fit(frame, start=trained, target="y")), points(trained))
    with pytest.raises(InputError, match="trained with nothing as --past"):
        morrow.fit(frame, start=morrow.fit(SERIES, SMALL), target="y", past="x")


@pytest.mark.parametrize(
    ("first", "keywords", "words"),
    [
        ("naive", {}, "trained lstm"),
        (SMALL, {"model": "lstm(units=9)", "tune": True}, "not the network"),
        (SMALL, {"model": "gru", "tune": True}, "not the network"),
        (SMALL, {"model": "lstm(epochs=9)"}, "Add --tune"),
        (SMALL, {"start": None, "tune": True}, "--from"),
    ],
)
def test_what_cannot_be_meant_is_refused(first, keywords, words):
    with pytest.raises(InputError, match=words):
        morrow.fit(OTHER, **{"start": morrow.fit(SERIES, first), **keywords})


def test_from_a_file_on_the_command_line_and_through_a_refit(tmp_path):
    trained = morrow.fit(SERIES, SMALL)
    trained.save(tmp_path / "old.morrow")
    pl.DataFrame({"y": OTHER}).write_csv(tmp_path / "new.csv")
    command = ["-m", "morrow", "fit", "new.csv", "--from", "old.morrow", "-o", "new.morrow"]
    subprocess.run([sys.executable, *command], check=True, cwd=tmp_path)
    moved = morrow.load(tmp_path / "new.morrow")
    assert_allclose(points(moved), points(morrow.fit(OTHER, start=trained)), rtol=1e-5)
    assert losses(moved.update(pl.DataFrame({"y": [5000.0]}), refit=True)) == losses(trained)
