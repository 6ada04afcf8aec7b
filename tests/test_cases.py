"""Made-up files of the kinds that break forecasting tools, each with its right result."""

import json
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import morrow
from morrow.core.errors import InputError

FOLDER = Path(__file__).parent / "cases"
CASES = {case["file"]: case for case in json.loads((FOLDER / "cases.json").read_text())}
PUBLIC = {
    "airline.csv": "1961-01-01",
    "car-sales.csv": "1969-01-01",
    "champagne.csv": "1972-10-01",
    "daily-temperature.csv": "1991-01-01",
    "gas-furnace.csv": "297",
    "gasoline.csv": "2021-05-07",
    "milk.csv": "1976-01-01",
    "pollution.csv": "2015-01-01 00:00:00",
    "shampoo.csv": "2004-01-01",
    "taxi.csv": "2015-02-01 00:00:00",
}


def forecast(case):
    options, words = {}, case.get("args", [])
    for flag, value in zip(words[::2], words[1::2], strict=True):
        options.setdefault(flag.removeprefix("--"), []).append(value)
    return morrow.forecast(FOLDER / case["file"], horizon=case["horizon"], **options).to_polars()


@pytest.mark.parametrize("name", [name for name in CASES if "expect" in CASES[name]])
def test_a_case_is_forecast_right(name):
    rows, expect = forecast(CASES[name]), CASES[name]["expect"]
    if "series" in expect:
        assert rows["id"].n_unique() == expect["n_series"]
        rows = rows.filter(pl.col("id").str.contains(expect["series"], literal=True))
    times = list(map(datetime.fromisoformat, expect["times"]))
    assert rows["time"].cast(pl.Datetime).to_list() == times
    points = rows["forecast"].to_numpy()
    assert ((expect["low"] <= points) & (points <= expect["high"])).all(), points
    bounds = rows.select("lo_95", "lo_80", "hi_80", "hi_95").to_numpy()
    assert np.isfinite(bounds).all() and (np.diff(bounds) >= 0).all()


@pytest.mark.parametrize("name", [name for name in CASES if "refuse" in CASES[name]])
def test_a_case_is_refused_with_its_cause(name):
    with pytest.raises(InputError) as refusal:
        forecast(CASES[name])
    message = str(refusal.value).replace(name, "").lower()
    assert any(word in message for word in CASES[name]["refuse"])


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_file_is_forecast_as_it_is(public_data, name):
    target = "pm2.5" if name == "pollution.csv" else None
    rows = morrow.forecast(public_data(name), model="naive", target=target).to_polars()
    assert str(rows["time"][0]) == PUBLIC[name]
    assert rows["forecast"].is_finite().all()
