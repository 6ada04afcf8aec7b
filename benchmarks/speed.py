"""Every model and command at three sizes: python benchmarks/speed.py [start] [models] [commands]

All on one thread. "python" is a warm call, frame in and frame out; "command" is a whole process
from CSV to CSV, which also runs the summary's backtest. The peer is statsforecast's warm call with
the same intervals (timed on at most 8 series where it is slow, and scaled), or scikit-learn's.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, check, command_seconds, dated_frame, wall_seconds
from peers import quietly, scum_members

import morrow

SIZES = {"tiny": (1, 36), "usual": (50, 96), "ten times": (500, 96)}
NETWORK_SIZES = {"tiny": (1, 36), "usual": (1, 150), "ten times": (1, 1500)}
NETWORKS = ("lstm", "gru", "rnn", "mlp")
PEER_WITHOUT_INTERVALS = ("croston", "linear", "knn")
HORIZON, PEER_SAMPLE = 12, 8
SCUM_SCRIPT = """
import sys, pandas
from statsforecast import StatsForecast
from statsforecast.models import AutoARIMA, AutoCES, AutoETS, DynamicOptimizedTheta
file = pandas.read_csv(sys.argv[1])
frame = pandas.DataFrame({"unique_id": 1, "ds": pandas.to_datetime(file.Month), "y": file.Sales})
models = [AutoETS(12), AutoCES(12), DynamicOptimizedTheta(12), AutoARIMA(season_length=12)]
print(StatsForecast(models, freq="MS").forecast(df=frame, h=12, level=[80, 95]))
"""


def made_up(count, length):
    random, t = np.random.default_rng(count + length), np.arange(length)
    season = random.uniform(0, 0.3, (count, 1)) * np.sin(t * np.pi / 6 + random.random((count, 1)))
    noise = random.normal(0, 0.02, (count, length)).cumsum(axis=1) + random.normal(0, 0.05, length)
    return dated_frame(np.exp(random.uniform(3, 8, (count, 1)) + season + noise), "1mo")


def statsforecast(*models, slow=False, intervals=True):
    from statsforecast import StatsForecast

    def seconds(frame):
        ids = frame["unique_id"].unique(maintain_order=True)
        sample = ids[:PEER_SAMPLE] if slow else ids
        data = frame.filter(frame["unique_id"].is_in(sample.implode())).to_pandas()
        peer, level = StatsForecast(list(models), "MS"), [80, 95] if intervals else None
        taken = wall_seconds(lambda: peer.forecast(HORIZON, data, level=level), 1 if slow else 3)
        return taken * len(ids) / len(sample)

    return seconds


def scikit_learn(regressor):
    """Twelve lags, forecast recursively, without intervals."""

    def forecast(frame):
        for series in frame.partition_by("unique_id"):
            y = list(series["y"])
            windows = np.lib.stride_tricks.sliding_window_view(y, 13)
            regressor.fit(windows[:, :-1], windows[:, -1])
            for _ in range(HORIZON):
                y.append(regressor.predict([y[-12:]])[0])

    return lambda frame: wall_seconds(lambda: forecast(frame), 2)


def peers():
    from sklearn.linear_model import LinearRegression
    from sklearn.neighbors import KNeighborsRegressor
    from statsforecast import models as sf

    airline = sf.ARIMA((0, 1, 1), 12, (0, 1, 1))
    return {
        "naive": statsforecast(sf.Naive()),
        "snaive": statsforecast(sf.SeasonalNaive(12)),
        "mean": statsforecast(sf.HistoricAverage()),
        "drift": statsforecast(sf.RandomWalkWithDrift()),
        "arima(0,1,1, seasonal=(0,1,1))": statsforecast(airline, slow=True),
        "arima": statsforecast(sf.AutoARIMA(season_length=12), slow=True),
        "ets": statsforecast(sf.AutoETS(12), slow=True),
        "theta": statsforecast(sf.DynamicOptimizedTheta(12), slow=True),
        "mstl": statsforecast(sf.MSTL(12), slow=True),
        "croston": statsforecast(sf.CrostonClassic(), intervals=False),
        "auto": statsforecast(*scum_members(12), slow=True),
        "linear(lags=12)": scikit_learn(LinearRegression()),
        "knn(lags=12, k=5)": scikit_learn(KNeighborsRegressor(5)),
        **dict.fromkeys(("lgt", "panelnet", *NETWORKS)),
    }


def command(*arguments):
    return command_seconds("-m", "morrow", *arguments, "--jobs", 1)


def row(name, size, python, whole, peer=None):
    beside = f"{peer:>10.4f}{peer / python:>9.1f}" if peer else ""
    print(f"{name:<32}{size:<11}{python:>10.4f}{whole:>10.2f}{beside}", flush=True)


def models():
    for spec, peer in peers().items():
        for size, shape in (NETWORK_SIZES if spec in NETWORKS else SIZES).items():
            frame = made_up(*shape)
            frame.write_csv("data.csv")

            def forecast(frame=frame, spec=spec):
                level = [] if spec.startswith(PEER_WITHOUT_INTERVALS) else [80, 95]
                morrow.forecast(frame, HORIZON, model=spec, level=level, jobs=1).to_polars()

            python = wall_seconds(forecast, 2 if spec in (*NETWORKS, "panelnet") else 3)
            whole = command("forecast", "data.csv", "-m", spec, "-h", HORIZON)
            with quietly():
                row(spec, size, python, whole, peer and peer(frame))


def commands():
    for size, shape in SIZES.items():
        frame = made_up(*shape)
        frame.write_csv("data.csv")
        frame.filter(frame["ds"] < frame["ds"].max()).write_csv("earlier.csv")
        fitted = morrow.fit("earlier.csv", jobs=1)
        jobs = {
            "backtest data.csv": lambda: morrow.backtest("data.csv", jobs=1),
            "explore data.csv": lambda: morrow.explore("data.csv").to_polars(),
            "forecast data.csv -o out.xlsx": lambda: morrow.forecast(
                "data.csv", output="out.xlsx", jobs=1
            ),
            "forecast data.csv --report r.html": lambda: morrow.forecast("data.csv", jobs=1).report(
                "r.html"
            ),
            "fit earlier.csv -o m.morrow": lambda: morrow.fit("earlier.csv", jobs=1).save(
                "p.morrow"
            ),
            "update m.morrow data.csv": lambda fitted=fitted: fitted.update("data.csv"),
            "predict m.morrow": lambda fitted=fitted: fitted.predict().to_polars(),
        }
        for line, job in jobs.items():
            row(line.replace(" data.csv", ""), size, wall_seconds(job), command(*line.split()))


def start():
    """The whole default job on champagne, against a script that runs the four SCUM members."""
    path = DATA / "champagne.csv"
    peer = command_seconds("-c", SCUM_SCRIPT, path, repeats=3)
    fresh = {**os.environ, "MORROW_CACHE": str(Path("empty-cache").resolve())}
    first, later = (
        command_seconds("-m", "morrow", "forecast", path, env=fresh, repeats=n) for n in (1, 3)
    )
    check("morrow --help, seconds", command_seconds("-m", "morrow", "--help", repeats=3))
    check("statsforecast script, seconds", peer)
    check(f"first run ({first:.1f} s) over the script", first / peer, at_most=10)
    check(f"later runs ({later:.2f} s) over the script", later / peer, at_most=0.5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in sys.argv[1:] or ("start", "models", "commands"):
            if part != "start":
                print(f"{'seconds':<43}{'python':>10}{'command':>10}{'peer':>10}{'ratio':>9}")
            {"start": start, "models": models, "commands": commands}[part]()
