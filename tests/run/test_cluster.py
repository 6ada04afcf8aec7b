"""A scheduler and two worker processes, on loopback, give the numbers of one process."""

import logging
import os
import signal

import polars as pl
import pytest
from made_up_frames import assert_same, monthly_frame

import morrow
from morrow.io.outline import Outline
from morrow.run.cluster import Cluster

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("small_pieces")
FRAME = monthly_frame(40, 48, ragged=True)


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


@pytest.fixture
def address(cluster):
    return cluster.scheduler_address


@pytest.fixture
def data(tmp_path):
    FRAME.write_parquet(tmp_path / "sales.parquet")
    return tmp_path / "sales.parquet"


@pytest.mark.parametrize("model", ["drift", "linear(pooled=True)"])
def test_forecast_and_fit(model, address, data, tmp_path):
    out, saved = tmp_path / "out", tmp_path / "m.morrow"
    result = morrow.forecast(data, model=model, holdout=2, cluster=address, output=out, save=saved)
    alone = morrow.forecast(data, model=model, holdout=2)
    assert isinstance(result.dataset, Outline)
    assert pl.read_parquet(out).equals(alone.to_polars())
    assert result.summary() == alone.summary()
    morrow.fit_to_file(data, tmp_path / "fit.morrow", model, holdout=2, cluster=address)
    assert (tmp_path / "fit.morrow").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("most_held", [0, 10**7])
def test_backtest(most_held, address, data, monkeypatch):
    monkeypatch.setattr("morrow.run.backtests.MOST_HELD", most_held)
    options = {"model": ["drift", "linear(pooled=True)"], "horizon": 3, "initial": 42, "step": 3}
    assert_same(morrow.backtest(data, cluster=address, **options), morrow.backtest(data, **options))


def test_a_frame_in_memory_is_sent_in_chunks(address):
    assert_same(
        morrow.forecast(FRAME, model="drift", cluster=address),
        morrow.forecast(FRAME, model="drift"),
    )


def test_a_dask_frame_uses_the_current_client(address):
    frames = pytest.importorskip("dask.dataframe")
    frame = frames.from_pandas(FRAME.to_pandas(), npartitions=4)
    with distributed.Client(address):
        result = morrow.forecast(frame, model="drift")
        assert isinstance(result.dataset, Outline)
        assert_same(result, morrow.forecast(FRAME.to_pandas(), model="drift"))


def test_a_refusal_on_a_worker_reaches_the_user(address, tmp_path):
    pl.concat([FRAME, FRAME[-1].with_columns(units=0.5)]).write_parquet(tmp_path / "bad.parquet")
    with pytest.raises(morrow.InputError, match="appears more than once"):
        morrow.forecast(tmp_path / "bad.parquet", model="drift", cluster=address)


def test_a_worker_killed_mid_run_loses_nothing(address, data, tmp_path, monkeypatch):
    with distributed.Client(address, set_as_default=False) as client:
        victims = [min(client.run(os.getpid).values())]
    results = Cluster._results

    def with_a_kill(self, *arguments):
        for result in results(self, *arguments):
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)
            yield result

    monkeypatch.setattr(Cluster, "_results", with_a_kill)
    morrow.forecast(data, model="drift", cluster=address, output=tmp_path / "out")
    assert not victims
    assert pl.read_parquet(tmp_path / "out").equals(
        morrow.forecast(data, model="drift").to_polars()
    )


def test_a_scheduler_that_has_gone_is_refused(monkeypatch):
    monkeypatch.setattr("morrow.run.cluster.PATIENCE", 1)
    monkeypatch.setattr("morrow.run.cluster.CONNECTING", 1)
    options = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", **options) as empty:
        address = empty.scheduler_address
        with pytest.raises(morrow.InputError, match="no workers"):
            morrow.forecast(FRAME, cluster=address)
    with pytest.raises(morrow.InputError, match="Cannot reach"):
        morrow.forecast(FRAME, cluster=address)


def test_local_starts_and_stops_its_own_workers(data):
    psutil = pytest.importorskip("psutil")  # comes with Dask
    before = set(psutil.Process().children())
    result = morrow.forecast(data, model="drift", cluster="local", jobs=1)
    assert_same(result, morrow.forecast(data, model="drift"))
    assert set(psutil.Process().children()) <= before
