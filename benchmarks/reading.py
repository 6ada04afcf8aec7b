"""Time and memory of reading a clean CSV, against a bare `polars.read_csv`.

    python benchmarks/reading.py [--rows 10000000]

Each reader runs in a fresh process, and the best of a few runs counts. Memory is the peak beyond
what the imports take. The exit status is 1 if a target is missed.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl

from morrow.io import read

TIME_TARGET, MEMORY_TARGET = 2.0, 3.0
READERS = {"polars": pl.read_csv, "morrow": read}
SHAPES = ("daily panel, by id", "daily panel, by date", "hourly panel, by id", "one series")


def sample(shape: str, rows: int) -> pl.DataFrame:
    row = pl.int_range(rows, eager=True)
    values = np.random.default_rng(0).gamma(4, 50, rows).round(2)
    if shape == "one series":
        return pl.select(time=datetime(2000, 1, 1) + pl.duration(minutes=row), load=values)
    series, step = row // 1000, row % 1000
    if shape.endswith("by date"):
        series, step = row % (rows // 1000), row // (rows // 1000)
    if shape.startswith("hourly"):
        times = datetime(2020, 1, 1) + pl.duration(hours=step)
    else:
        times = date(2020, 1, 1) + pl.duration(days=step)
    return pl.select(product="P" + series.cast(pl.String), date=times, units=values)


def peak_bytes() -> int:
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage counts the parent's peak too
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure_here(reader: str, path: str) -> None:
    before, wall, cpu = peak_bytes(), time.perf_counter(), time.process_time()
    READERS[reader](path)
    costs = [time.perf_counter() - wall, time.process_time() - cpu, peak_bytes() - before]
    print(json.dumps(costs))


def measure(path: Path, repeats: int) -> np.ndarray:
    """Wall seconds, CPU seconds and bytes for each reader."""
    commands = [[sys.executable, __file__, "--measure", name, str(path)] for name in READERS]
    runs = [[json.loads(subprocess.check_output(one)) for one in commands] for _ in range(repeats)]
    return np.min(runs, axis=0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure_here(*options.measure)
        return 0
    missed = False
    print("| File | Polars | morrow | Wall ratio | CPU ratio | Memory ratio |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            path = Path(folder) / "clean.csv"
            sample(shape, options.rows).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
            bare, ours = measure(path, options.repeats)
            wall, cpu, memory = ours / bare
            costs = " | ".join(f"{one[0]:.2f} s, {one[2] / 1e6:.0f} MB" for one in (bare, ours))
            print(f"| {shape} | {costs} | {wall:.2f} | {cpu:.2f} | {memory:.2f} |", flush=True)
            missed |= wall > TIME_TARGET or memory > MEMORY_TARGET
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
