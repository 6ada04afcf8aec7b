import json
import os
import shutil
from contextlib import contextmanager
from datetime import date

import numpy as np
import polars as pl
import pytest
from made_up import seasonal_series

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def sales():
    months = pl.date_range(date(2018, 1, 1), date(2023, 12, 1), "1mo", eager=True)
    return pl.DataFrame({"Month": months, "Loaves": seasonal_series()})


@pytest.fixture(scope="session")
def shops(sales):
    """Make a panel whose later shops are noisier, and smaller."""

    def of(names):
        values = [seasonal_series(n, noise=1 + n) / (1 + n) for n in range(len(names))]
        months = pl.concat([sales["Month"]] * len(names))
        return pl.DataFrame({"shop": np.repeat(names, 72), "Month": months, "y": np.hstack(values)})

    return of


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        options = {"args": _QUIET, "chromium_sandbox": False if os.geteuid() == 0 else None}
        yield driver.chromium.launch(executable_path=chromium, **options)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's report. Leaving checks that it drew all, quietly and without the network."""

    @contextmanager
    def open_report(result, width=1100):
        path, complaints, requests = tmp_path / "report.html", [], []
        result.report(path)
        size = {"width": width, "height": 900}
        with browser.new_context(
            viewport=size, offline=True, timezone_id="Pacific/Honolulu"
        ) as tab:
            page = tab.new_page()
            page.on("console", lambda message: complaints.append(message.text))
            page.on("pageerror", lambda error: complaints.append(str(error)))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            page.wait_for_selector("body[aria-busy=false]")
            yield page
            page.wait_for_selector("body[aria-busy=false]")
            assert complaints == []
            assert [url for url in requests if not url.startswith("blob:")] == [path.as_uri()]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            figures = page.locator("figure").all()
            assert figures
            for figure in figures:
                marks = figure.locator("svg .role-mark > *").count()
                assert marks > 1, json.dumps(figure.locator("h3").inner_text())

    return open_report
