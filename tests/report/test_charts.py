"""Charts and pages, without a browser."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import seasonal_series
from scipy.stats import gaussian_kde

import morrow
from morrow.report.chart import thinned
from morrow.report.model_charts import MODEL_CHARTS
from morrow.report.portrait import PORTRAIT_CHARTS
from morrow.report.verdicts import trust

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*.csv"))


def run(*words, **options):
    return subprocess.run([sys.executable, "-m", "morrow", *map(str, words)], text=True, **options)


def test_every_chart_draws_as_a_picture(sales):
    explored = morrow.explore(sales).charts()
    tested = morrow.backtest(sales, "drift", horizon=2, initial=40).charts()
    ahead = morrow.forecast(sales, model="drift").plot()
    assert explored.keys() == PORTRAIT_CHARTS.keys()
    assert MODEL_CHARTS.keys() - tested.keys() == {"forecast", "loss", "repeats"}
    for chart in (*explored.values(), *tested.values(), ahead):
        assert chart.title in "".join(ElementTree.fromstring(chart._repr_svg_()).itertext())


def test_the_charts_figures_are_right(sales):
    values, charts = sales["Loaves"].to_numpy(), morrow.explore(sales).charts()
    by_month = charts["season_boxes"].data
    assert by_month["group"].to_list()[:3] == ["Jan", "Feb", "Mar"]
    assert by_month["median"].to_numpy() == pytest.approx(np.median(values.reshape(-1, 12), axis=0))
    assert charts["year_boxes"].data["max"].to_list() == values.reshape(-1, 12).max(axis=1).tolist()
    assert charts["rolling"].data["deviation"][-1] == pytest.approx(values[-12:].std(ddof=1))
    bars, curve = (charts["histogram"].data.drop_nulls(name) for name in ("count", "value"))
    assert bars["count"].sum() == 72
    expected = gaussian_kde(values)(curve["value"]) * 72 * (bars["end"][0] - bars["start"][0])
    assert curve["density"].to_numpy() == pytest.approx(expected, rel=0.01)

    result = morrow.backtest(sales, "drift", horizon=3, initial=40)
    errors = (
        result.forecasts.to_polars()
        .filter(model="drift")
        .select("step", error=pl.col("actual") - pl.col("forecast"))
    )
    by_step = errors.group_by("step", maintain_order=True).agg(pl.col("error").abs().mean())
    assert result.plot("horizon").data["model"].to_list() == pytest.approx(
        by_step["error"].to_list()
    )


@given(st.integers(0, 99), st.integers(1, 5000), st.integers(20, 300))
def test_thinning_keeps_the_peaks_the_ends_and_long_gaps(seed, length, points):
    values = np.random.default_rng(seed).standard_cauchy(length)
    values[length // 3 : length // 3 + length // 4] = np.nan
    kept = thinned([values], points)
    assert len(kept) <= points + 2
    assert {0, length - 1, np.nanargmax(values), np.nanargmin(values)} <= set(kept)
    assert np.isnan(values[kept]).any() == np.isnan(values).any()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("diff(12) | mean", "below that of repeating the last season: a lead"),
        ("mean", "the naive forecast was clearly better"),
        ("naive", "repeating the last season"),
    ],
)
def test_the_verdict_follows_the_backtest(model, words):
    result = morrow.backtest(seasonal_series(length=200), model, horizon=2, period=12)
    size, naive, _ = trust(result._evidence(None).trial, result.dataset.layout.grid)
    assert f"off by {result.to_polars().filter(model=model)['mae'][0]:.4g} on average" in size
    assert words in naive


def test_large_reports_stay_small_and_keep_what_matters(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "report.html"
    long = random.normal(size=100_000).round(2)
    long[12_345] = 77.25
    for result in (morrow.forecast(long, model="mean", period=24), morrow.explore(long, period=24)):
        result.report(path)
        assert path.stat().st_size < 3e6
        assert "12346,77.25" in path.read_text(encoding="utf-8")

    wide = random.normal(100, 5, (10_000, 30))
    wide[6_789, -3:] += 200
    ids, steps = np.repeat([f"s{row}" for row in range(10_000)], 30), np.tile(np.arange(30), 10_000)
    frame = pl.DataFrame({"unique_id": ids, "ds": steps, "y": wide.ravel()})
    morrow.forecast(frame, model="mean", period=1).report(path)
    text = path.read_text(encoding="utf-8")
    assert path.stat().st_size < 10e6
    assert 'data-pick="0">s6789<' in text
    assert f"it shows {text.count('<template>')} of the 10,000 series" in text


def test_a_backtest_that_kept_only_sums_reports_on_a_sample(shops, tmp_path, monkeypatch):
    for module in ("run.backtests", "api.backtesting"):
        monkeypatch.setattr(f"morrow.{module}.MOST_HELD", 1000)
    result = morrow.backtest(shops(list("abcdefghijkl")), "drift", horizon=3, step=3)
    result.report(tmp_path / "report.html")
    assert "A sample of 4 series was tested" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
@pytest.mark.filterwarnings("error")
def test_awkward_files_give_reports(case, tmp_path):
    merging = {"aggregate": "sum"} if "conflicting" in case.stem else {}
    path = tmp_path / "report.html"
    for result in (
        morrow.forecast(case, model="drift", **merging),
        morrow.explore(case, **merging),
    ):
        result.report(path)
        body = path.read_text(encoding="utf-8").split("</main>")[0]
        assert "<figure" in body
        assert not {"nan", "nan%", "inf", "None"} & set(body.split("<main>")[1].split())


def test_the_command_writes_a_chart_and_a_report_that_quotes_it(sales, tmp_path):
    sales.write_csv(tmp_path / "my sales.csv")
    words = ["forecast", "my sales.csv", "-m", "drift", "--plot", "a.png", "--report", "a.html"]
    done = run(*words, cwd=tmp_path, capture_output=True)
    assert len(done.stdout.splitlines()) == 13
    assert "┤" not in done.stderr
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    quoted = "morrow forecast &#39;my sales.csv&#39; -m drift --plot a.png --report a.html"
    assert quoted in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--report", "page.pdf"], "end its name in .html"),
        (["--plot", "missing/chart.png"], "does not exist"),
        (["--plot", "chart.png", "--chart", "pie"], 'no chart "pie"'),
    ],
)
def test_bad_requests_are_refused_before_the_data_is_read(tmp_path, words, message):
    done = run("forecast", "absent.csv", *words, cwd=tmp_path, capture_output=True)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_chart_that_the_result_cannot_give_is_refused(sales):
    with pytest.raises(morrow.InputError, match=r'chart "loss"\. Use forecast, line'):
        morrow.forecast(sales, model="drift").plot("loss")


def test_a_terminal_gets_a_sketch_on_standard_error(sales, tmp_path):
    pty = pytest.importorskip("pty")
    sales.write_csv(tmp_path / "sales.csv")
    screen, terminal = pty.openpty()
    settings = {**os.environ, "TERM": "xterm", "PYTHONUTF8": "1"}
    options = {"stdout": subprocess.PIPE, "stderr": terminal, "env": settings}
    done = run("forecast", tmp_path / "sales.csv", "-m", "drift", **options)
    os.close(terminal)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    assert done.stdout.isascii()
    assert shown.count("┊") == 8
    assert f"{sales['Loaves'].max():.4g} ┤" in shown
    assert "Dec 2024" in shown


def test_a_plain_forecast_loads_nothing_for_charts(sales, tmp_path):
    sales.write_csv(tmp_path / "sales.csv")
    settings = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = run("forecast", tmp_path / "sales.csv", "-m", "drift", capture_output=True, env=settings)
    assert "morrow.api.forecasting" in done.stderr
    for name in ("morrow.report", "morrow.analysis", "jinja2", "vl_convert", "statsmodels"):
        assert name not in done.stderr
