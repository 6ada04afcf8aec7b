"""The report of `explore`."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from morrow.report.blocks import Block, Column, Page, Prose, Section, Sheet
from morrow.report.findings import described, headline
from morrow.report.page import Selection, closing, download, retitled
from morrow.report.portrait import PORTRAIT_CHARTS, Portrait

MOST_SERIES = 100  # fewer than a forecast shows, since each has more charts
_SECTIONS = {
    "Seasons": ("year_lines", "year_boxes", "season_boxes"),
    "Level and spread": ("rolling", "histogram"),
    "Autocorrelation": ("acf", "pacf", "stationary_acf", "stationary_pacf"),
    "Decomposition": ("stl", "classical"),
}
_FOR_EACH_OF_MANY = ("season_boxes", "histogram", "acf", "pacf", "stl")


def explore_page(
    portrait: Callable[[int], Portrait],
    table: pl.DataFrame,
    notes: Sequence[str],
    next_command: str,
    command: str | None,
) -> Page:
    """`table` has a row of figures for each series."""
    first = portrait(0)
    dataset = first.series.dataset
    figures = download("Download the figures", "figures.csv", table)
    if len(dataset) == 1:
        sections = [Section("", [*_opening(first), figures])]
        sections += [Section(name, _charts(first, names)) for name, names in _SECTIONS.items()]
    else:
        faults = (table["gaps"] + table["outliers"]).to_numpy()
        shown = Selection.of(
            dataset.ids,
            faults / dataset.panel.lengths.clip(1),
            dataset.panel.mean(np.abs(dataset.panel.values)),
            lambda row: [*_opening(one := portrait(row)), *_charts(one, _FOR_EACH_OF_MANY)],
            MOST_SERIES,
        )
        sections = [
            Section("", [_overview(table[shown.rows], shown), figures]),
            Section("One series at a time", [shown.picker]),
        ]
    sections.append(Section("What to run next", [Prose([next_command], "code")]))
    return Page(
        "Exploration",
        first.series.subject,
        f"{dataset.describe()}.",
        sections + closing(first.series, notes, command),
    )


def _charts(portrait: Portrait, names: Sequence[str]) -> list[Block | None]:
    return [PORTRAIT_CHARTS[name](portrait) for name in names]


def _opening(portrait: Portrait) -> list[Block | None]:
    brief = headline(portrait)
    lines = {topic: text for topic, text in described(portrait).items() if text not in brief}
    sheet = Sheet("", [Column("Topic", list(lines)), Column("Finding", list(lines.values()))])
    line = PORTRAIT_CHARTS["line"](portrait)
    alone = len(portrait.series.dataset) == 1
    return [
        retitled(line, "The data") if alone else line,
        Prose(brief, "verdict", "In short"),
        sheet,
    ]


def _overview(table: pl.DataFrame, shown: Selection) -> Sheet:
    names = {"count": "Points", "gaps": "Gaps", "outliers": "Outliers", "mean": "Mean"}
    names |= {"seasonal_strength": "Season's strength", "verdict": "Verdict"}
    names |= {"suggested_transform": "Transform"}
    columns = [Column("Series", shown.picker.labels)]
    columns += [Column.of(name, table[key]) for key, name in names.items()]
    caption = f"{shown.cap} The worst have the largest share of gaps and outliers."
    return Sheet("The series side by side", columns, caption, sortable=True, picks=True)
