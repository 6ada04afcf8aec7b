"""Save, load, update and predict, for every name in the table and from the command line."""

import io
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest
from made_up_frames import assert_same, monthly_frame, months, names_in
from typer.testing import CliRunner

import morrow
from morrow.cli import app
from morrow.spec.names import EXAMPLES

TUTORIAL = "diff(12) | arima(0,0,1, constant=False)"
NESTED = ["ensemble(calibrate(linear), mean)", "linear(pooled=True)", "arima(0,1,{0,1})"]


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.mark.parametrize("spec", [*EXAMPLES.values(), *NESTED])
def test_saving_changes_nothing(spec, tmp_path):
    if spec.startswith("chronos") and not find_spec("chronos"):
        pytest.skip("the chronos extra is not installed")
    frame, path = monthly_frame(3, 60, ragged=True), tmp_path / "m.morrow"
    never_saved = morrow.fit(months(frame, 0, 52).filter(pl.col("sku") != "s2"), spec, horizon=4)
    never_saved.save(path)
    assert_same(morrow.load(path).predict(), never_saved.predict())
    next_rows = months(frame, 52, 55).filter(pl.col("sku") != "s2")
    for rows in (next_rows, frame, monthly_frame(1, 61)):  # then a new series, then a filled gap
        morrow.update(path, rows)
        never_saved = never_saved.update(rows)
        assert_same(morrow.predict(path, 7), never_saved.predict(7))
    assert run("show", path).stdout.startswith("Model: ")


def test_champagne_first_forecast_in_a_new_process(public_data, tmp_path):
    path = tmp_path / "m.morrow"
    run(
        "fit",
        public_data("champagne.csv"),
        "-m",
        f"debias({TUTORIAL})",
        "--holdout",
        12,
        "-o",
        path,
    )
    command = [sys.executable, "-m", "morrow", "predict", path, "--horizon", "1"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert pl.read_csv(printed)["forecast"].item() == pytest.approx(6794.773, abs=0.5)


def test_champagne_year_of_updates(public_data, tmp_path):
    data, path, row = public_data("champagne.csv"), tmp_path / "m.morrow", tmp_path / "row.csv"
    run("fit", data, "-m", f"debias({TUTORIAL}, offset=165.904728)", "--holdout", 12, "-o", path)
    sales, errors = pl.read_csv(data), []
    for month in range(93, 105):
        forecast = pl.read_csv(io.StringIO(run("predict", path, "-h", 1).stdout))["forecast"]
        errors.append(sales[month, 1] - forecast.item())
        sales[month].write_csv(row)
        run("update", path, row, "--refit")
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(361.110, abs=0.5)


def test_auto_on_champagne_is_small(public_data, tmp_path):
    morrow.fit(public_data("champagne.csv")).save(tmp_path / "m.morrow")
    assert (tmp_path / "m.morrow").stat().st_size < 50_000


def test_forecast_saves_the_model_that_it_used(tmp_path):
    path = tmp_path / "m.morrow"
    morrow.forecast(monthly_frame(), 5, model="calibrate(drift)", level=[], save=path)
    assert_same(morrow.predict(path), morrow.forecast(monthly_frame(), 5, model="calibrate(drift)"))


def test_show_gives_coefficients_of_the_training_data(tmp_path):
    frame, path = monthly_frame(5), tmp_path / "m.morrow"
    fitted = morrow.fit(months(frame, 0, 50), "arima(1,0,0)")
    fitted.update(frame).save(path)
    table = pl.read_csv(io.StringIO(run("show", path, "--series", "s4", "--format", "csv").stdout))
    shown = table.filter(name="ar1").select("value", "std_error").row(0)
    assert shown == fitted.describe("s4").coefficients["ar1"]
    assert "Since estimation: 10 steps" in run("show", path).stdout


def test_no_command_overwrites_its_input(tmp_path):
    data = tmp_path / "data.morrow"
    monthly_frame().write_csv(data)
    before = data.read_bytes()
    for attempt in (
        lambda: morrow.fit_to_file(data, data, "mean"),
        lambda: morrow.forecast(data, model="mean", save=data),
        lambda: morrow.fit(data, "mean").save(tmp_path / "data.csv"),
        lambda: morrow.update(data, monthly_frame()),
    ):
        with pytest.raises(morrow.InputError):
            attempt()
    assert data.read_bytes() == before


def test_a_model_that_fits_nothing_is_not_saved(tmp_path):
    with pytest.raises(morrow.InputError, match="above zero"):
        morrow.fit_to_file(-np.arange(30.0), tmp_path / "m.morrow", "log | mean")
    assert names_in(tmp_path) == []


def test_what_needs_pickle_is_refused(tmp_path):
    @dataclass(frozen=True)
    class Mine(morrow.Mean):
        pass

    fitted = morrow.fit(monthly_frame(), "mean")
    fitted.learned.parts[0].shared["extra"] = np.array([object()])
    for unsavable in (fitted, morrow.fit(monthly_frame(), Mine())):
        with pytest.raises(morrow.InputError, match="cannot be saved"):
            unsavable.save(tmp_path / "m.morrow")
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("tune", [False, True])
def test_a_network_fitted_from_another_keeps_its_start(pooled, tune, tmp_path):
    frame, source, path = monthly_frame(3), tmp_path / "source.morrow", tmp_path / "m.morrow"
    spec, own = f"mlp(lags=6, units=8, epochs=3, pooled={pooled})", frame.filter(sku="s1")
    morrow.fit(frame.filter(sku="s0"), spec).save(source)
    months(own, 0, 50).write_csv(data := tmp_path / "data.csv")
    run("fit", data, "--id", "sku", "--from", source, "-o", path, *["--tune"] * tune)
    assert_same(morrow.predict(path), morrow.fit(data, start=source, tune=tune, id="sku").predict())
    morrow.update(path, own, refit=True)
    assert_same(morrow.predict(path), morrow.fit(own, start=source, tune=tune, id="sku").predict())
    assert "Added 2 new series" in " ".join(morrow.update(path, frame))
    with pytest.raises(morrow.InputError, match="overwrite the input"):
        morrow.fit_to_file(data, source, start=source)


@pytest.mark.parametrize(("first", "later"), [(2, 112), (110, 112)])
def test_auto_takes_new_series_whether_or_not_it_pooled(first, later, tmp_path):
    frame, path = monthly_frame(later, 30), tmp_path / "m.morrow"
    fitted = morrow.fit(months(monthly_frame(first, 30), 0, 28), horizon=2)
    fitted.save(path)
    morrow.update(path, frame)
    result = morrow.predict(path)
    assert_same(result, fitted.update(frame).predict())
    assert not result.outcome.replaced.any()
    assert len({"panelnet" in label for label in result.outcome.labels}) == 1
