"""Time and memory on large panels of 60 monthly points, alone, beside a peer and on Dask.

Usage: python benchmarks/scale.py [PART...] [--model ets] [--series 100000] [--largest 1000000]

The parts are linear, million, routine, auto, peer and cluster. Without any, all but million run.
Each figure is of a whole `morrow` process with two threads: start-up, reading and writing included.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from common import check

POINTS, PER_FILE, JOBS = 60, 20_000, 2
MONTHS = pl.date_range(date(2020, 1, 1), date(2025, 1, 1), "1mo", eager=True)
PEER = """
import sys, pandas
from statsforecast import StatsForecast
from statsforecast.models import AutoETS
frame = pandas.read_parquet(sys.argv[1]).astype({"ds": "datetime64[ns]"})
peer = StatsForecast([AutoETS(season_length=12)], freq="MS", n_jobs=int(sys.argv[2]))
peer.forecast(df=frame, h=12, level=[80, 95]).to_parquet(sys.argv[3])
"""


def made_up(first, count):
    """Series with a wandering level, a trend, a season and noise; one month more than POINTS."""
    random, steps = np.random.default_rng(first), np.arange(len(MONTHS))
    shape, each = (count, len(steps)), (count, 1)
    level = random.normal(0, 0.02, shape).cumsum(axis=1) + random.normal(0, 0.004, each) * steps
    season = random.uniform(0, 0.3, each) * np.sin(steps * np.pi / 6 + random.uniform(0, 7, each))
    values = np.exp(random.uniform(2, 8, each) + level + season + random.normal(0, 0.05, shape))
    ids = pl.Series([f"s{number:08}" for number in range(first, first + count)])
    rows, columns = np.indices(shape).reshape(2, -1)
    return pl.DataFrame({"unique_id": ids[rows], "ds": MONTHS[columns], "y": values.ravel()})


def panel(series):
    """A folder of Parquet files. The month after them goes to a folder of its own."""
    folder, later = Path(f"panel-{series}"), Path(f"later-{series}")
    if not folder.exists():
        folder.mkdir()
        later.mkdir()
        for first in range(0, series, PER_FILE):
            frame = made_up(first, min(PER_FILE, series - first))
            frame.filter(pl.col("ds") < MONTHS[POINTS]).write_parquet(
                folder / f"{first:09}.parquet"
            )
            frame.filter(ds=MONTHS[POINTS]).write_parquet(later / f"{first:09}.parquet")
    return folder


def measure(*arguments):
    """The wall time and the peak memory, in GB, of a Python process."""
    # A child's peak starts at its parent's, so a small process stands in between.
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", watcher, sys.executable, *map(str, arguments)]
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, int(done.stdout.split()[-1]) * unit / 1e9


def morrow(*arguments):
    return measure("-m", "morrow", *arguments, "--jobs", JOBS)


def forecast(series, model, *more, output="out.parquet"):
    return morrow("forecast", panel(series), "-m", model, "-h", 12, "-o", output, *more)


def report(name, series, measured, most_memory=None):
    seconds, memory = measured
    check(f"{name}, {series:,} series: seconds", seconds)
    check("  series a second", series / seconds)
    check("  peak memory, GB", memory, at_most=most_memory)
    return seconds


def growth(model, sizes):
    small, large = (report(model, series, forecast(series, model)) / series for series in sizes)
    check(f"{model}: time per series, {sizes[1]:,} over {sizes[0]:,}", large / small, at_most=1.2)


def linear(options):
    growth(options.model, (options.series // 10, options.series))


def million(options):
    report(options.model, options.largest, forecast(options.largest, options.model), most_memory=2)


def routine(options):
    series, model = options.series, ("-m", options.model)
    data = panel(series)
    report("fit", series, morrow("fit", data, *model, "-o", "m.morrow"), 2)
    check("  bytes a series on disk", Path("m.morrow").stat().st_size / series)
    report("update by a month", series, morrow("update", "m.morrow", f"later-{series}"), 2)
    report("predict", series, morrow("predict", "m.morrow", "-o", "out.parquet"), 2)
    origins = ("-h", 12, "--initial", 42, "--step", 6)
    report("backtest, 2 origins", series, morrow("backtest", data, *model, *origins), 2)


def auto(options):
    forecast(50, "auto")
    growth("auto", (1_000, 10_000))


def peer(options):
    """The peer is slow, so it is timed on a small panel, less its time on a tiny one."""
    start_up, sample = (measure("-c", PEER, panel(n), JOBS, "peer.parquet")[0] for n in (10, 1010))
    theirs, ours = 1000 / (sample - start_up), 10_000 / forecast(10_000, "ets")[0]
    check("statsforecast AutoETS, without start-up: series a second", theirs)
    check("ets, with start-up: series a second", ours)
    check("  ratio", ours / theirs, at_least=1)


@contextmanager
def dask_cluster():
    """A scheduler and two single-threaded workers on loopback. Gives the address and workers."""
    from distributed import Client

    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    file = ["--scheduler-file", "scheduler.json"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *private, *file]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--idle-timeout", "10m")
        worker = ("worker", "--nthreads", "1", "--no-nanny", "--death-timeout", "30")
        workers = [start(*worker) for _ in range(JOBS)]
        with Client(scheduler_file="scheduler.json") as client:
            client.wait_for_workers(JOBS, timeout=60)
            address = client.scheduler.address
        yield address, workers


def cluster(options):
    series, model = options.series, options.model
    alone = report(f"{model}, one process", series, forecast(series, model, output="alone"))
    expected = pl.read_parquet("alone")
    with dask_cluster() as (address, workers):
        forecast(series // 10, model, "--cluster", address)  # workers import morrow only once
        seconds = forecast(series, model, "--cluster", address, output="spread")[0]
        check("two workers' time over one process's", seconds / alone, at_most=1.3)
        check("  the same numbers", pl.read_parquet("spread").equals(expected), at_least=1)
        killer = threading.Timer(seconds / 2, workers[0].send_signal, [signal.SIGKILL])
        killer.start()
        seconds = forecast(series, model, "--cluster", address, output="survived")[0]
        killer.cancel()
        check("with a worker killed half way: time over one process's", seconds / alone)
        same = workers[0].poll() is not None and pl.read_parquet("survived").equals(expected)
        check("  it died, and the numbers are the same", same, at_least=1)


def main():
    parts = {part.__name__: part for part in (linear, million, routine, auto, peer, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--model", default="ets")
    parser.add_argument("--series", type=int, default=100_000)
    parser.add_argument("--largest", type=int, default=1_000_000, help="series of the million part")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"no part called {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        forecast(50, options.model)  # compiles the kernels, if this is their first run
        for name in options.parts or [name for name in parts if name != "million"]:
            parts[name](options)


if __name__ == "__main__":
    main()
