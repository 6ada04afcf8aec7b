"""ARIMA beside its peers: python benchmarks/arima.py [speed] [likelihood]"""

import contextlib
import itertools
import os
import sys
from pathlib import Path

os.environ["RAYON_NUM_THREADS"] = "1"

import numpy as np
import polars as pl
from common import DATA, check, cpu_seconds, dated_frame, m3, wall_seconds
from peers import arima_forecasters, quietly, statsforecast_points
from scipy.signal import lfilter

import morrow

GRID = "diff(12) | arima(range(7), range(3), range(7), constant=False)"
PEER_ORIGINS = (50, 69, 88)  # of the 47, from 46 to 92


def champagne_grid():
    path = DATA / "champagne.csv"

    def ours(jobs):
        morrow.backtest(path, GRID, horizon=1, initial=46, holdout=12, jobs=jobs)

    ours(1)
    seconds = cpu_seconds(lambda: ours(1))[1]
    check("champagne grid: morrow, CPU s", seconds)
    sales = pl.read_csv(path)["Sales"].cast(float).to_numpy()
    changes, peers = sales[12:] - sales[:-12], []
    for name, forecast in arima_forecasters().items():

        def sample(forecast=forecast):
            for origin, *order in itertools.product(PEER_ORIGINS, range(7), range(3), range(7)):
                with contextlib.suppress(Exception):
                    forecast(changes[: origin - 12], tuple(order))

        with quietly():
            forecast(changes, (1, 0, 1))
            peers.append(cpu_seconds(sample)[1] * 47 / len(PEER_ORIGINS))
        check(f"champagne grid: {name}, CPU s, scaled from 3 origins", peers[-1])
    check("champagne grid: times faster than the fastest peer", min(peers) / seconds, 20)
    gain = wall_seconds(lambda: ours(1), 3) / wall_seconds(lambda: ours(2), 3)
    check("champagne grid: two threads over one", gain, 1.7)


def automatic():
    from statsforecast.models import AutoARIMA

    series = m3("monthly")
    frame = dated_frame([one.x for one in series], "1mo")

    def ours(jobs):
        return morrow.forecast(frame, 18, model="arima", jobs=jobs).to_polars()

    ours(1)
    table, seconds = cpu_seconds(lambda: ours(1))
    errors = np.abs(table["forecast"].to_numpy().reshape(-1, 18) - [one.xx for one in series])
    scales = [np.abs(one.x[12:] - one.x[:-12]).mean() for one in series]
    check("automatic, M3 monthly: MASE", np.mean(errors.mean(axis=1) / scales), at_most=0.876)
    sample = [one.x for one in series[::30]]
    peer = cpu_seconds(lambda: statsforecast_points(AutoARIMA(season_length=12), sample, 18))[1]
    check("automatic: morrow, ms a series", 1000 * seconds / len(series))
    check("automatic: statsforecast, ms a series (every 30th)", 1000 * peer / len(sample))
    check("automatic: times faster", peer / len(sample) / (seconds / len(series)), 15)
    gain = wall_seconds(lambda: ours(1), 3) / wall_seconds(lambda: ours(2), 3)
    check("automatic: two threads over one", gain, 1.7)


def linear_in_length():
    y = lfilter([1, 0.4], [1, -1.5, 0.5], np.random.default_rng(0).normal(size=100_000))
    for spec in ("arima(1,1,1)", "arima"):
        short, long = (
            wall_seconds(lambda n=n, m=spec: morrow.forecast(y[:n], model=m, period=1, jobs=1), 3)
            for n in (10_000, 100_000)
        )
        check(f"{spec}: 100,000 points over 10,000 ({long:.3f} s)", long / short, at_most=13)


def likelihood(cases=400):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from arima_oracle import compare_with_statsmodels

    with quietly():
        at_given, below_fitted = compare_with_statsmodels(cases)
    check(
        f"{cases} cases: largest gap to statsmodels' log-likelihood", at_given.max(), at_most=0.01
    )
    check("per cent fitted no more than 0.1 below it", 100 * np.mean(below_fitted <= 0.1), 98)
    check("per cent fitted more than 0.1 above it", 100 * np.mean(below_fitted < -0.1))


if __name__ == "__main__":
    parts = sys.argv[1:] or ["speed", "likelihood"]
    if "speed" in parts:
        champagne_grid()
        automatic()
        linear_in_length()
    if "likelihood" in parts:
        likelihood()
