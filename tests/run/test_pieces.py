"""A table read from Parquet in pieces gives what the same table gives in memory."""

import signal
import threading
import time
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from made_up_frames import MONTHS, assert_same, monthly_frame, months, names_in
from polars.testing import assert_frame_equal

import morrow
from morrow.cli.terminal import deliver
from morrow.io.outline import Outline
from morrow.run.backtests import SummedBacktest

pytestmark = pytest.mark.usefixtures("small_pieces")
FRAME = monthly_frame(50, 48, ragged=True)
PRICE = (pl.col("month").dt.ordinal_day() * 7 % 11).cast(pl.Float64)


def folder_of(frame, tmp_path, files=3):
    (folder := tmp_path / "data").mkdir()
    for number, part in enumerate(frame.iter_slices(len(frame) // files + 1)):
        part.write_parquet(folder / f"{number}.parquet")
    return folder


def with_regressors():
    planned = monthly_frame(50, 52).with_columns(
        units=pl.when(pl.col("month") < MONTHS[48]).then("units"),
        price=PRICE,
        offer=pl.when((pl.col("sku") == "s25") & (PRICE == 7)).then(pl.lit("rare")),
    )
    return planned.with_columns(pl.col("offer").fill_null("plain"))


def orders():
    random = np.random.default_rng(0)
    days = [date(2024, 1, 3) + timedelta(int(day)) for day in random.integers(0, 150, 3000)]
    shops = np.sort(random.integers(0, 40, 3000))
    return pl.DataFrame({"shop": shops, "day": days, "sold": random.integers(1, 9, 3000)})


TABLES = {
    "by series": (FRAME, {}),
    "by date": (FRAME.sort("month", maintain_order=True), {}),
    "shuffled": (FRAME.sample(fraction=1, shuffle=True, seed=1), {"id": "sku"}),
    "holdout": (FRAME, {"holdout": 5}),
    "categorical ids": (FRAME.cast({"sku": pl.Categorical}), {}),
    "dates as text": (FRAME.with_columns(pl.col("month").dt.to_string("%d/%m/%Y")), {}),
    "step numbers": (FRAME.with_columns(month=pl.col("month").rank("dense")), {"time": "month"}),
    "two targets": (FRAME.with_columns(returns=pl.col("units").sqrt()), {}),
    "an empty series": (
        FRAME.with_columns(units=pl.when(pl.col("sku") != "s30").then("units")),
        {},
    ),
    "two id columns": (
        FRAME.with_columns(
            shop=pl.col("sku").str.slice(0, 2), sku=pl.col("sku").str.slice(2) + "x"
        ),
        {"id": ["shop", "sku"]},
    ),
    "regressors": (
        with_regressors(),
        {"exog": ["price", "offer"], "holidays": "US", "model": "linear"},
    ),
    "orders": (orders(), {"id": "shop", "aggregate": "sum", "freq": "weekly"}),
    "counts without zeros": (
        orders().group_by("shop", "day", maintain_order=True).len("sold"),
        {"id": "shop"},
    ),
    "pooled": (FRAME, {"model": "linear(pooled=True)"}),
}


@pytest.mark.parametrize("name", TABLES)
def test_pieces_give_the_forecast_of_the_whole(name, tmp_path):
    frame, options = TABLES[name]
    options = {"model": "drift", **options}
    in_pieces = morrow.forecast(folder_of(frame, tmp_path), **options)
    whole = morrow.forecast(frame, **options)
    assert isinstance(in_pieces.dataset, Outline)
    assert_same(in_pieces, whole)
    assert in_pieces.summary() == whole.summary()


def test_partitions_in_folder_names_become_columns(tmp_path):
    FRAME.write_parquet(tmp_path / "data", partition_by="sku")
    for file in (tmp_path / "data").rglob("*.parquet"):
        pl.read_parquet(file, hive_partitioning=False).drop("sku", strict=False).write_parquet(file)
    result = morrow.forecast(tmp_path / "data", model="drift")
    assert isinstance(result.dataset, Outline)
    expected = morrow.forecast(FRAME, model="drift").to_polars()
    assert_frame_equal(result.to_polars(), expected, check_row_order=False)


def test_a_bad_row_is_named_before_any_fitting(tmp_path):
    clash = pl.concat([FRAME, FRAME[-1].with_columns(units=pl.lit(1.0))])
    with pytest.raises(morrow.InputError, match=rf"rows {len(FRAME)} and {len(clash)}.*s49"):
        morrow.forecast(folder_of(clash, tmp_path), model="drift", output=tmp_path / "out")
    assert names_in(tmp_path) == ["data"]


@pytest.mark.parametrize("suffix", [".csv", ".json", ".parquet"])
def test_streamed_files_equal_those_written_at_once(suffix, tmp_path):
    one, other = tmp_path / f"pieces{suffix}", tmp_path / f"whole{suffix}"
    morrow.forecast(folder_of(FRAME, tmp_path), model="drift", output=one)
    morrow.forecast(FRAME, model="drift", output=other)
    if suffix == ".parquet":
        assert pl.read_parquet(one).equals(pl.read_parquet(other))
    else:
        assert one.read_text().strip() == other.read_text().strip()


@pytest.mark.parametrize("format", ["csv", "json", "table"])
def test_standard_output_gets_every_chunk(format, tmp_path, capsys):
    deliver(morrow.forecast(folder_of(FRAME, tmp_path), 2, model="drift"), None, format)
    assert capsys.readouterr().out.count("drift") == 100


def test_a_folder_of_results_replaces_only_an_earlier_one(tmp_path):
    data, out = folder_of(FRAME, tmp_path), tmp_path / "out"
    for horizon in (3, 2):
        result = morrow.forecast(data, horizon, model="drift", output=out)
    assert len(names_in(out)) > 1
    assert pl.read_parquet(out).equals(result.to_polars())
    assert len(result) == 100
    (out / "notes.txt").write_text("mine")
    for target in (out, data, data / "more", data / "0.parquet", data / "new.parquet", tmp_path):
        with pytest.raises(morrow.InputError):
            morrow.forecast(data, model="drift", output=target)
    assert names_in(tmp_path) == ["data", "out"]
    assert (out / "notes.txt").exists()
    assert pl.read_parquet(data).equals(FRAME)


@pytest.mark.parametrize("model", ["drift", "linear(pooled=True)"])
def test_the_routine_in_blocks_equals_the_routine_in_memory(model, tmp_path):
    path, early = tmp_path / "m.morrow", months(FRAME, 0, 44).filter(pl.col("sku") != "s9")
    morrow.fit_to_file(folder_of(early, tmp_path), path, model)
    fitted = morrow.fit(early, model)
    assert_same(morrow.predict(path), fitted.predict(), 1e-12)
    for refit in (False, True):
        notes = morrow.update(path, FRAME, refit=refit)
        fitted = fitted.update(FRAME, refit=refit)
        assert_same(morrow.predict(path), fitted.predict(), 1e-12)
        assert notes == fitted.notes


@pytest.mark.parametrize("metric", ["mase", "r2"])
@pytest.mark.parametrize("series", [50, 8])
def test_summed_scores_equal_those_of_all_forecasts(metric, series, tmp_path, monkeypatch):
    frame = monthly_frame(series, 48, ragged=True)
    options = {"model": ["drift", "mean"], "horizon": 2, "holdout": 4, "metric": metric}
    whole = morrow.backtest(frame, **options)
    monkeypatch.setattr("morrow.run.backtests.MOST_HELD", 0)
    path = tmp_path / "all.parquet"
    summed = morrow.backtest(folder_of(frame, tmp_path), forecasts=path, **options)
    assert isinstance(summed.backtest, SummedBacktest)
    assert_same(summed, whole, 1e-9)
    assert summed.notes == whole.notes
    assert_frame_equal(pl.read_parquet(path), whole.forecasts.to_polars(), check_row_order=False)


def test_chunks_of_a_backtest_join_to_the_whole(monkeypatch):
    chunked = morrow.backtest(FRAME, "drift", horizon=3)
    monkeypatch.setattr("morrow.run.backtests.CHUNK_POINTS", 10**6)
    whole = morrow.backtest(FRAME, "drift", horizon=3)
    assert_same(chunked, whole, 1e-9)
    assert_same(chunked.forecasts, whole.forecasts)


def test_a_pooled_backtest_in_chunks_learns_as_one_in_memory(tmp_path):
    frame = monthly_frame(30, 48)
    options = {"model": "linear(pooled=True)", "horizon": 3, "initial": 39, "step": 3}
    chunked = morrow.backtest(folder_of(frame, tmp_path), **options)
    assert_same(chunked.forecasts, morrow.backtest(frame, **options).forecasts, 1e-9)


def test_ctrl_c_leaves_the_old_files(tmp_path, monkeypatch):
    data, model, out = folder_of(FRAME, tmp_path), tmp_path / "m.morrow", tmp_path / "out"
    morrow.forecast(data, model="mean", save=model, output=out)
    before = model.read_bytes(), pl.read_parquet(out)
    learn, calls = morrow.Drift.learn, []

    def interrupted(self, panel, task):
        calls.append(len(panel))
        if len(calls) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.1)
        return learn(self, panel, task)

    monkeypatch.setattr(morrow.Drift, "learn", interrupted)
    with pytest.raises(KeyboardInterrupt):
        morrow.forecast(data, model="drift", save=model, output=out, jobs=1)
    assert model.read_bytes() == before[0]
    assert pl.read_parquet(out).equals(before[1])
    assert set(names_in(tmp_path)) <= {"data", "m.morrow", "out", ".m.morrow.lock"}
