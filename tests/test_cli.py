"""The command as a whole process: streams, exit statuses and start-up."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = str(Path(__file__).parents[1] / "examples" / "bakery.csv")


def morrow(*arguments, **options):
    command = [sys.executable, "-m", "morrow", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_results_go_to_standard_output_and_notes_to_standard_error():
    run = morrow("forecast", "-", "--horizon", "3", input=Path(EXAMPLE).read_text())
    assert run.returncode == 0
    assert run.stdout.splitlines()[0] == "time,forecast,lo_80,hi_80,lo_95,hi_95,model"
    assert len(run.stdout.splitlines()) == 4
    assert all(word in run.stderr for word in ("Found", "Used auto", "seasonal naive"))


def test_models_lists_settings():
    listed = {row["name"]: row for row in json.loads(morrow("models", "--format", "json").stdout)}
    assert "seasonal" in listed["arima"]["settings"]
    assert listed["diff"]["kind"] == "transform"


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (["forecast", "nowhere.csv"], "nowhere.csv"),
        (["forecast", EXAMPLE, "--model", "arma"], "Did you mean"),
        (["forecast", EXAMPLE, "--horizon", "0"], "1 or more"),
        (["forecast", EXAMPLE, "--level", "0.95"], "like 95"),
        (["forecast", EXAMPLE, "--holdout", "500"], "Lower it"),
        (["forecast", EXAMPLE, "-o", EXAMPLE], "bakery.csv"),
        (["backtest", EXAMPLE, "--initial", "500"], "Lower --initial"),
        (["backtest", EXAMPLE, "--metric", "best"], "one of rmse"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, mend):
    run = morrow(*arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert len(run.stderr.splitlines()) == 1
    assert mend in run.stderr


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numba", "polars", "jax", "altair", "dask"}),
        (["forecast", EXAMPLE], {"jax", "altair", "dask", "pandas", "statsmodels"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "morrow", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in imported
    assert not imported & unwanted
