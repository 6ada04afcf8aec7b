"""Turning a page into one HTML file that needs no network."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import jinja2
import numpy as np
import polars as pl
import vl_convert
from markupsafe import Markup

from morrow.core.arrays import Floats, Ints
from morrow.core.errors import InputError
from morrow.io import atomic_path
from morrow.io.output import for_csv
from morrow.io.text import listed, plain
from morrow.kernels.compile import cache_folder
from morrow.report.blocks import Block, Download, Page, Picker, Prose, Section
from morrow.report.chart import MOST_POINTS, Chart
from morrow.report.series import Series
from morrow.report.theme import THEME
from morrow.report.wording import span

MOST_SERIES = 200
WORST_PER_LARGE = 3  # series shown for their faults, to each that is shown for its size
PANEL_BYTES, DOWNLOAD_BYTES = 5_000_000, 2_000_000
PANEL_POINTS = 500  # along one line, in a report of many series


def write_page(page: Page, path: str | Path) -> None:
    template = _templates().get_template("page.html")
    text = template.render(page=page, theme=THEME, points=MOST_POINTS, vega=Markup(_vega()))
    with atomic_path(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("morrow.report")
    return jinja2.Environment(
        loader=loader,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


def _vega() -> str:
    """The drawing libraries. vl-convert takes over a second to bundle them, so they are kept."""
    kept = cache_folder() / f"vega-{vl_convert.__version__}.js"  # type: ignore[attr-defined]
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError, InputError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(kept) as draft:
            draft.write_text(bundle, encoding="utf-8")
    return bundle


@dataclass(frozen=True, eq=False)
class Selection:
    """The series that a report of many has room for, worst first."""

    rows: Ints
    picker: Picker
    total: int

    @classmethod
    def of(
        cls,
        ids: pl.Series,
        badness: Floats,
        sizes: Floats,
        blocks: Callable[[int], Sequence[Block | None]],
        most: int = MOST_SERIES,
    ) -> "Selection":
        worst = np.argsort(-badness, kind="stable")  # NaN comes last
        largest = np.argsort(-sizes, kind="stable")
        turn = np.minimum(np.argsort(largest) * WORST_PER_LARGE, np.argsort(worst) + 0.5)
        render = _templates().get_template("blocks.html").module.blocks  # type: ignore[attr-defined]
        panels, size = {}, 0
        for row in np.argsort(turn, kind="stable")[:most].tolist():
            panels[row] = render(blocks(row), PANEL_POINTS)
            size += len(panels[row].encode(errors="replace"))
            if size > PANEL_BYTES:
                break
        rows = worst[np.isin(worst, list(panels))]
        labels = [plain(label) for label in ids.gather(rows)]
        first = rows.tolist().index(largest[0])
        return cls(rows, Picker(labels, [panels[row] for row in rows], first), len(ids))

    @property
    def cap(self) -> str:
        if len(self.rows) == self.total:
            return "Worst first."
        return (
            f"Worst first. To keep this file small it shows {len(self.rows):,} of the "
            f"{self.total:,} series: the worst, and the largest."
        )


def download(label: str, name: str, frame: pl.DataFrame) -> Download:
    """The table as CSV, cut short (and saying so) where it would swell the page."""
    sample = frame.head(1000)
    room = DOWNLOAD_BYTES * len(sample) // max(len(for_csv(sample).write_csv().encode()), 1)
    if len(frame) > room:
        label += f", first {room:,} of {len(frame):,} rows"
    return Download(f"{label} (CSV)", name, for_csv(frame.head(room)).write_csv())


def retitled(chart: Chart | None, title: str) -> Chart | None:
    """For a chart whose own title would only repeat the page's."""
    return replace(chart, title=title) if chart else None


def closing(series: Series, notes: Sequence[str], command: str | None) -> list[Section]:
    if series.periods and (series.panel.periods or len(series.dataset) == 1):
        lengths = listed(span(period, series.grid) for period in series.periods)
        notes = [notes[0], f"Looked for seasons of {lengths}.", *notes[1:]]
    return [
        Section("What was inferred or repaired", [Prose(notes, "list")]),
        Section("Reproduce this report", [Prose([command], "code") if command else None]),
    ]
