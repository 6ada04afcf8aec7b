"""`explore`, from Python and from the command line."""

import json
import shlex
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from made_up import seasonal_series

import morrow


def run(*words):
    command = [sys.executable, "-m", "morrow", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def test_champagne_gives_the_published_figures(public_data):
    path = public_data("champagne.csv")
    found = json.loads(run("explore", path, "--holdout", 12, "--format", "json").stdout)
    assert (found["count"], found["frequency"], found["periods"]) == (93, "monthly", [12])
    assert (found["mean"], found["std"]) == pytest.approx((4641.118280, 2486.403841), abs=1e-6)
    quartiles = [found[name] for name in ("min", "q25", "median", "q75", "max")]
    assert quartiles == [1573, 3036, 4016, 5048, 13916]
    test = morrow.explore(path, "diff(12)", holdout=12).to_dict()["adf"]
    assert (test["statistic"], test["lags"]) == pytest.approx((-7.134898, 0), abs=1e-6)
    assert list(test["critical"].values()) == pytest.approx([-3.515, -2.898, -2.586], abs=5e-4)


def test_the_suggested_transform_fits_the_way_the_data_was_made():
    random, steps = np.random.default_rng(0), np.arange(144)
    noise, season = random.normal(size=144), np.sin(2 * np.pi * steps / 12)
    cases = {
        "": 50 + noise,
        "diff(1)": 50 + noise.cumsum(),
        "diff(12)": 50 + 9 * season + noise,
        "log | diff(12)": np.exp(3 + steps / 60 + 0.3 * season + 0.02 * noise),
    }
    for spec, values in cases.items():
        assert morrow.explore(values, period=12).to_dict()["suggested_transform"] == spec
        if spec:
            assert morrow.explore(values, spec, period=12).to_dict()["verdict"] == "stationary"


def test_gaps_and_outliers_are_found():
    values = seasonal_series()
    values[[10, 11]], values[40] = np.nan, 900
    found = morrow.explore(values, period=12).to_dict()
    assert (found["count"], found["gaps"], found["outlier_times"]) == (70, 2, [41])
    assert (found["max"], found["seasonal_differences"]) == (900, 1)


def test_the_transformed_series_is_written_and_the_next_command_runs(tmp_path):
    values, source, written = seasonal_series(), tmp_path / "my data.csv", tmp_path / "out.csv"
    pl.DataFrame({"sales": values}).write_csv(source)
    options = ["--period", 12, "--holdout", 6, "--transform", "log | diff(12)", "-o", written]
    done = run("explore", source, *options)
    logs = np.log(values[:-6])
    assert pl.read_csv(written)["sales"].to_numpy() == pytest.approx(logs[12:] - logs[:-12])
    label, _, *words = shlex.split(done.stderr.splitlines()[-1])
    assert (label, words[:2]) == ("Next:", ["backtest", str(source)])
    without_auto = " ".join(map(shlex.quote, words)).replace("--model auto", "")
    scores = run(*shlex.split(without_auto)).stdout
    assert "log | diff(12) | arima(" in scores
    assert "holdout_rmse" in scores


def test_each_series_of_a_panel_is_explored_as_if_alone():
    series = {"a": seasonal_series(1), "b": seasonal_series(2).cumsum(), "c": np.zeros(72)}
    frame = pl.DataFrame({"ds": np.arange(72), **series}).unpivot(index="ds", value_name="y")
    together = morrow.explore(frame, id="variable", time="ds", period=12)
    for name, values in series.items():
        alone = morrow.explore(values, period=12).to_polars()
        row = together.to_polars().filter(id=name).select(alone.columns).row(0)
        assert row == pytest.approx(alone.row(0))
    assert json.loads(json.dumps(together.to_dicts(), allow_nan=False))[2]["adf"] is None


def test_a_transform_that_cannot_be_used_is_refused():
    with pytest.raises(morrow.InputError, match="log cannot be used on this data: it needs values"):
        morrow.explore(np.arange(-5.0, 30), "log")
