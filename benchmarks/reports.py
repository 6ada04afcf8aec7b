"""What reports cost: the time to write one, and the size and opening time of large ones."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DATA, check, command_seconds, dated_frame
from playwright.sync_api import sync_playwright

import morrow


def champagne(folder):
    command = ("-m", "morrow", "forecast", DATA / "champagne.csv")
    reporting = (*command, "--report", folder / "champagne.html")
    command_seconds(*reporting)  # fills the caches
    pairs = [(command_seconds(*command), command_seconds(*reporting)) for _ in range(5)]
    plain, with_report = np.min(pairs, axis=0)
    check("champagne forecast, whole process (s)", plain)
    check("the same with --report, over that", with_report / plain, at_most=2)


def large_results():
    random, hours = np.random.default_rng(0), np.arange(100_000)
    long = 100 + 20 * np.sin(2 * np.pi * hours / 24) + random.normal(0, 5, len(hours))
    season = 1 + 0.2 * np.sin(2 * np.pi * np.arange(60) / 12)
    wide = random.lognormal(5, 1, (10_000, 1)) * season * random.lognormal(0, 0.1, (10_000, 60))
    frames = {
        "100,000 points": dated_frame([long], "1h"),
        "10,000 series": dated_frame(wide, "1mo"),
    }
    for name, frame in frames.items():
        yield f"forecast, {name}", morrow.forecast(frame, model="theta")
        yield f"backtest, {name}", morrow.backtest(frame, "theta")
        yield f"explore, {name}", morrow.explore(frame)


def large_reports(folder, browser):
    for name, result in large_results():
        path, page = folder / "large.html", browser.new_page()
        result.report(path)
        check(f"{name}: size (MB)", path.stat().st_size / 1e6, at_most=10)
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("body[aria-busy=false]")
        check(f"{name}: every chart drawn (s)", time.perf_counter() - started)
        page.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        champagne(Path(name))
        quiet = ["--disable-background-networking", "--disable-component-update"]
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        large_reports(Path(name), chromium)
