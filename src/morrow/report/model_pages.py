"""The reports of `forecast` and `backtest`: the answer first, then the evidence."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from morrow.analysis.diagnostics import IN_SAMPLE, OUT_OF_SAMPLE, coverage, mean_loss
from morrow.core.arrays import Floats, mean_of_known, ratio
from morrow.report.blocks import Block, Column, Page, Prose, Section, Sheet
from morrow.report.evidence import Case, Evidence, Trial
from morrow.report.model_charts import MODEL_CHARTS, forecast, metric_name, predicted
from morrow.report.model_tables import (
    diagnostics_sheet,
    forecast_sheet,
    model_sheets,
    scores_sheet,
)
from morrow.report.page import Selection, closing, download, retitled
from morrow.report.verdicts import diagnosis, trust
from morrow.report.wording import upcoming

_SHAPES = ("", "_histogram", "_qq", "_acf")
_TESTED = (
    "The model was taken back to earlier dates and asked to forecast what came next, "
    "seeing only what was known then."
)
_ERRORS = "Actual minus forecast, on points that the model had not seen. Judge it by these."
_RESIDUALS = (
    "Actual minus fitted, one step ahead, on the points that the model was trained on. "
    "They show what it leaves unexplained, but understate its errors."
)
ROWS_OF_ONE, ROWS_OF_MANY = 400, 60


def forecast_page(evidence: Evidence, notes: Sequence[str], command: str | None) -> Page:
    dataset, trial, case = evidence.dataset, evidence.trial, evidence.case(0)
    outlook = evidence.outlook
    assert outlook is not None
    verdict = Prose(trust(trial, dataset.layout.grid), "verdict", "How far to trust it")
    standing = _charts(case, "leaderboard", "horizon")
    if len(dataset) == 1:
        chart = forecast(case)
        everything = download("Download the forecast", "forecast.csv", outlook.table(0))
        history = _charts(case, "line") if chart and len(chart.data) > (chart.last or 0) else []
        sections = [
            Section(
                "",
                [
                    retitled(chart, "History and forecast"),
                    verdict,
                    forecast_sheet(case, outlook, ROWS_OF_ONE),
                    everything,
                ],
            ),
            Section(
                "Tested on the past",
                [retitled(predicted(case), "Actual against predicted"), *standing],
                _TESTED,
            ),
            *_diagnostics(case, compared=False),
            Section("The whole history", history),
        ]
    else:

        def blocks(row: int) -> list[Block | None]:
            one = evidence.case(row)
            sheet = forecast_sheet(one, outlook, ROWS_OF_MANY)
            return [forecast(one), sheet, predicted(one, with_fitted=False)]

        shown, overview = _overview(evidence, blocks)
        whole = len(shown.rows) == len(dataset)
        label = "Download the forecasts" if whole else "Download these series' forecasts"
        table = pl.concat(map(outlook.table, sorted(shown.rows.tolist())))
        everything = download(label, "forecast.csv", table)
        sections = [
            Section("", [verdict, shown.picker]),
            Section("The series side by side", [overview, everything]),
            Section("Tested on the past", standing, _TESTED),
        ]
    title = f"{case.series.subject}: {upcoming(outlook.steps, dataset.layout.grid)}"
    return Page(
        "Forecast",
        title,
        f"From {dataset.describe()}.",
        sections + closing(case.series, notes, command),
    )


def backtest_page(
    evidence: Evidence, scores: pl.DataFrame, notes: Sequence[str], command: str | None
) -> Page:
    dataset, trial, case = evidence.dataset, evidence.trial, evidence.case(0)
    assert trial is not None
    sentences = trust(trial, dataset.layout.grid, trial.spec)
    why = "which scored best" if scores["chosen"][0] else "simpler and not significantly worse"
    chosen = scores.filter("chosen")["model"][0]
    verdict = Prose(sentences, "verdict", f"The choice is {chosen}, {why}")
    tables = [
        scores_sheet(scores, trial),
        download("Download the scores", "scores.csv", scores),
        scores_sheet(scores, trial, "holdout_"),
    ]
    standing = Section("The models compared", _charts(case, "leaderboard", "horizon", "repeats"))
    if len(dataset) == 1:
        sections = [
            Section(
                "", [retitled(predicted(case), f"Actual against {trial.spec}"), verdict, *tables]
            ),
            standing,
            *_diagnostics(case, compared=True),
        ]
    else:
        shown, overview = _overview(
            evidence, lambda row: [predicted(evidence.case(row), with_fitted=False)]
        )
        sections = [
            Section("", [verdict, shown.picker, *tables]),
            Section("The series side by side", [overview]),
            standing,
        ]
    title = f"{case.series.subject}: {len(scores):,} models compared"
    return Page(
        "Backtest",
        title,
        f"On {dataset.describe()}.",
        sections + closing(case.series, notes, command),
    )


def _charts(case: Case, *names: str) -> list[Block | None]:
    return [MODEL_CHARTS[name](case) for name in names]


def _diagnostics(case: Case, compared: bool) -> list[Section]:
    """`compared` is for a backtest: it has several models, and errors enough to chart."""
    found = [one for one in case.diagnostics() if one["n"]]
    wording = {
        IN_SAMPLE: ("In training, the model", "residuals"),
        OUT_OF_SAMPLE: ("In the test, the model", "one-step errors"),
    }
    lines = [diagnosis(one, *wording[one["kind"]]) for one in reversed(found)]
    blocks: list[Block] = [Prose(lines, "list"), diagnostics_sheet(found)] if found else []
    trial = case.evidence.trial
    seeds = len(trial.backtest.walks[trial.spec]) if trial else 1
    first_seed = f", with the first of its {seeds} seeds" if seeds > 1 else ""
    whose = f"For {case.evidence.model}{first_seed}."
    errors = [f"errors{shape}" for shape in _SHAPES] if compared else []
    residuals = [f"residuals{shape}" for shape in _SHAPES]
    return [
        Section("Diagnostics", blocks, whose * compared),
        Section("Out-of-sample errors", _charts(case, *errors), _ERRORS),
        Section("In-sample residuals", _charts(case, *residuals), _RESIDUALS),
        Section("The model", [*model_sheets(case.in_sample.description), *_charts(case, "loss")]),
    ]


def _overview(
    evidence: Evidence, blocks: Callable[[int], Sequence[Block | None]]
) -> tuple[Selection, Sheet]:
    dataset, trial = evidence.dataset, evidence.trial
    figures = _figures(trial, len(dataset)) if trial else {}
    unknown = np.zeros(len(dataset))
    badness = figures[trial.size_metric] if trial else unknown
    shown = Selection.of(dataset.ids, badness, figures.get("size", unknown), blocks)
    rows, caption = shown.rows, shown.cap
    columns = [Column("Series", shown.picker.labels)]
    if trial:
        columns += [Column.of(metric_name(name), figures[name][rows]) for name in ("mase", "mae")]
        columns.append(Column.shares("Error against naive", figures["naive"][rows], "+.0%"))
        for level in trial.backtest.levels[-1:]:
            columns.append(Column.shares(f"{level:g}% interval held", figures["held"][rows]))
        caption += (
            " MASE is the error over the series' usual change from one season to the next."
            " Against naive compares with the better naive forecast: below zero is a gain."
        )
        if len(trial.rows) < len(dataset):
            caption += f" A sample of {len(trial.rows):,} series was tested."
    columns.append(Column.of("Points", dataset.panel.lengths[rows]))
    return shown, Sheet("", columns, caption, sortable=True, picks=True)


def _figures(trial: Trial, series: int) -> dict[str, Floats]:
    """For each series of the dataset; NaN for those that were not tested."""
    backtest = trial.backtest
    found = {name: mean_loss(backtest, trial.spec, name, (1, 2)) for name in ("mase", "mae")}
    naive = np.fmin(*(mean_loss(backtest, spec, "mae", (1, 2)) for spec in ("naive", "snaive")))
    found["naive"] = ratio(found["mae"], naive) - 1
    found["size"] = mean_of_known(np.abs(backtest.truth.actual), (1, 2))
    if backtest.levels:
        found["held"] = coverage(backtest, trial.spec, backtest.levels[-1])
    spread = {name: np.full(series, np.nan) for name in found}
    for name, values in found.items():
        spread[name][trial.rows] = values
    return spread
