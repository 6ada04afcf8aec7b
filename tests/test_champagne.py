"""The champagne study's published figures, through the command line."""

import io

import polars as pl
import pytest
from typer.testing import CliRunner

from morrow.cli import app

WINNER = "diff(12) | arima(0,0,1, constant=False)"


@pytest.fixture(scope="module")
def run(public_data):
    def command(name, *options):
        result = CliRunner().invoke(app, [name, str(public_data("champagne.csv")), *options])
        assert result.exit_code == 0, result.output
        return pl.read_csv(io.StringIO(result.stdout))

    return command


@pytest.fixture(scope="module")
def grid(run):
    spec = "diff(12) | arima(range(7), range(3), range(7), constant=False)"
    options = ["--holdout", "12", "--initial", "46", "--horizon", "1", "--metric", "rmse"]
    table = run("backtest", *options, "--model", spec, "--model", f"debias({WINNER})")
    return {row["model"]: row for row in table.iter_rows(named=True)}


def test_every_order_forecasts_at_every_origin(grid):
    assert len(grid) == 147 + 3
    assert {(row["n"], row["fallbacks"]) for row in grid.values()} == {(47, 0)}


@pytest.mark.parametrize(
    ("model", "rmse", "tolerance"),
    [
        ("naive", 3186.501, 0.001),
        ("snaive", 943.061, 0.001),
        (WINNER, 939.464, 0.1),
        ("diff(12) | arima(6,0,0, constant=False)", 996.466, 2),
        ("diff(12) | arima(6,1,0, constant=False)", 1018.211, 2),
        ("diff(12) | arima(1,1,1, constant=False)", 956.942, 9),
    ],
)
def test_walk_forward_errors(grid, model, rmse, tolerance):
    assert grid[model]["rmse"] == pytest.approx(rmse, abs=tolerance)


def test_bias_correction_from_earlier_errors_does_not_help(grid):
    assert grid[WINNER]["bias"] == pytest.approx(165.905, abs=0.1)
    assert grid[f"debias({WINNER})"]["rmse"] > grid[WINNER]["rmse"]


def test_the_simplest_good_model_is_chosen_and_only_finalists_see_the_holdout(grid):
    assert [model for model, row in grid.items() if row["chosen"]] == ["snaive"]
    scored = {model: row["holdout_rmse"] for model, row in grid.items() if row["holdout_n"]}
    assert set(scored) == {next(iter(grid)), "snaive", "naive"}
    assert scored["snaive"] == pytest.approx(345.099, abs=0.001)


def test_first_forecast(run):
    table = run("forecast", "--holdout", "12", "--model", f"debias({WINNER})")
    assert table["time"][0] == "1971-10-01"
    assert table["forecast"][0] == pytest.approx(6794.773, abs=0.5)


def test_locked_year(run):
    spec = f"debias({WINNER}, offset=165.904728)"
    table = run("backtest", "--initial", "93", "--horizon", "1", "--model", spec)
    assert table.filter(model=spec)["rmse"][0] == pytest.approx(361.110, abs=0.5)
