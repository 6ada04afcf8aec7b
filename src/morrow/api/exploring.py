"""`explore`, and its result."""

import html
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from morrow.api.options import DataOptions, read_data, whole_number
from morrow.api.presenting import (
    Call,
    Reporting,
    all_charts,
    as_table,
    one_chart,
    remembers_call,
    row_of,
)
from morrow.api.table import Table
from morrow.core.errors import InputError
from morrow.core.fit import Status
from morrow.core.pooling import CHUNK_POINTS
from morrow.core.threads import using_threads
from morrow.core.transform import Chain, Transform
from morrow.io import Dataset
from morrow.io.text import quoted
from morrow.run.cluster import workers_for
from morrow.spec.parse import transforms

if TYPE_CHECKING:
    from morrow.analysis.survey import Findings
    from morrow.report.blocks import Page
    from morrow.report.chart import Chart
    from morrow.report.portrait import Portrait

# Suggested models use no regressors, and would refuse these options.
REGRESSOR_OPTIONS = ("exog", "past", "holidays", "future")


@remembers_call
def explore(
    data: Any,
    transform: str | Transform | Chain | None = None,
    *,
    holdout: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> "Exploration":
    """Describe every series in `data`, after `transform` if one is given."""
    steps = transforms(transform) if transform else ()
    whole_number("seed", seed, least=0)
    with using_threads(jobs), workers_for(cluster, data) as workers:
        original = dataset = read_data(data, options, holdout)
        for step in steps:
            dataset = _transformed(dataset, step)
        panel = dataset.panel.cut(dataset.panel.observed_span()[0], dataset.panel.lengths)
        dataset = replace(dataset, panel=panel)
        found = workers.over(_survey, dataset, list(panel.chunks(CHUNK_POINTS)), "Exploring")
        return Exploration(original, dataset, steps, [one for chunk in found for one in chunk])


def _survey(piece: Dataset, first_row: int) -> list["Findings"]:
    from morrow.analysis.survey import survey

    with np.errstate(all="ignore"):
        return survey(piece.panel)


def _transformed(dataset: Dataset, transform: Transform) -> Dataset:
    fit = transform.learn(dataset.panel)
    failed = np.flatnonzero(~fit.ok & (dataset.panel.counts > 0))
    if len(failed):
        whose = quoted(dataset.ids[int(failed[0])]) if dataset.layout.many else "this data"
        reason = Status(fit.status[failed[0]]).reason
        raise InputError(f"{transform} cannot be used on {whose}: {reason}. Change --transform.")
    return replace(dataset, panel=transform.apply(fit, dataset.panel))


@dataclass(frozen=True, eq=False, repr=False)
class Exploration(Reporting):
    """What each series is like. `series` holds the values that were explored."""

    original: Dataset
    dataset: Dataset  # transformed
    transforms: tuple[Transform, ...]
    findings: list["Findings"]
    next_command: str | None = None  # the command line's form of `next_step`

    def to_dict(self, series: str | None = None) -> dict[str, Any]:
        """Everything about one series (the first, unnamed), in types that JSON has."""
        return self._record(row_of(self.dataset, series))

    def to_dicts(self) -> list[dict[str, Any]]:
        return [self._record(row) for row in range(len(self.dataset))]

    def _record(self, row: int) -> dict[str, Any]:
        from morrow.report.findings import suggested_orders

        portrait = self._portrait(row)
        found, correlogram = portrait.findings, portrait.correlogram
        outliers = portrait.series.times().gather(found.outliers).to_list()
        return {
            **self._figures(row),
            "periods": portrait.series.periods,
            "seasonal_strengths": {str(key): one for key, one in found.strengths.items()},
            "outlier_times": [one if isinstance(one, int) else one.isoformat() for one in outliers],
            "adf": asdict(found.adf) if found.adf else None,
            "kpss": asdict(found.kpss) if found.kpss else None,
            "acf": correlogram.acf.tolist() if correlogram else [],
            "pacf": correlogram.pacf.tolist() if correlogram else [],
            "suggested_orders": suggested_orders(portrait),
        }

    def _figures(self, row: int) -> dict[str, Any]:
        found = self.findings[row]
        return {
            **({"id": self.dataset.ids[row]} if self.dataset.layout.many else {}),
            **{name: one if np.isfinite(one) else None for name, one in found.summary.items()},
            "gaps": found.gaps,
            "outliers": len(found.outliers),
            "frequency": self.dataset.layout.grid.name,
            "period": found.period,
            "seasonal_strength": found.strengths.get(found.period),
            "verdict": found.verdict,
            "boxcox_power": found.power,
            "seasonal_differences": int(found.seasonal_lag > 0),
            "differences": found.differences,
            "suggested_transform": " | ".join(map(str, found.remedy)),
        }

    @property
    def table(self) -> Table:
        """A row of figures for each series."""
        records = [self._figures(row) for row in range(len(self.dataset))]
        for record, found in zip(records, self.findings, strict=True):
            for name, test in (("adf", found.adf), ("kpss", found.kpss)):
                for key in ("statistic", "p_value", "lags"):
                    record[f"{name}_{key}"] = getattr(test, key, None)
        return as_table(records)

    def to_polars(self) -> pl.DataFrame:
        return self.table.to_polars()

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    @property
    def series(self) -> Table:
        dataset, panel = self.dataset, self.dataset.panel
        steps = panel.spread(dataset.ends - panel.lengths) + panel.positions
        rows, (target, *others) = panel.spread(np.arange(len(panel))), dataset.layout.target
        columns = {
            **({"id": dataset.ids.gather(rows)} if dataset.layout.many else {}),
            "time": dataset.layout.grid.times(steps),
            "value" if others or target in ("id", "time") else target: panel.values,
        }
        return Table(pl.DataFrame(columns).fill_nan(None))

    @property
    def notes(self) -> list[str]:
        lines = [f"Found {self.original.describe()}.", *self.original.notes]
        if self.transforms:
            lines.append(f"Explored after {Chain(self.transforms)}.")
        return lines

    def describe(self, series: str | None = None) -> dict[str, str]:
        """The findings on one series (the first, unnamed) as sentences, by topic."""
        from morrow.report.findings import described

        return described(self._portrait(row_of(self.dataset, series)))

    @property
    def models(self) -> list[str]:
        """The specs worth comparing next."""
        from morrow.report.findings import suggested_models

        prefix = "".join(f"{transform} | " for transform in self.transforms)
        own = suggested_models(self._portrait(0)) if len(self.dataset) == 1 else ["ets", "theta"]
        return ["auto", *(prefix + spec for spec in own)]

    def plot(self, chart: str | None = None, series: str | None = None) -> "Chart":
        """The line chart, or another by the name that it has in `charts`."""
        from morrow.report.portrait import PORTRAIT_CHARTS

        portrait = self._portrait(row_of(self.dataset, series))
        return one_chart(PORTRAIT_CHARTS, chart or "line", portrait)

    def charts(self, series: str | None = None) -> dict[str, "Chart"]:
        """Every chart that one series (the first, unnamed) can give."""
        from morrow.report.portrait import PORTRAIT_CHARTS

        return all_charts(PORTRAIT_CHARTS, self._portrait(row_of(self.dataset, series)))

    def _portrait(self, row: int) -> "Portrait":
        from morrow.report.portrait import Portrait
        from morrow.report.series import Series

        return Portrait(Series(self.dataset, row, self._after), self.findings[row])

    @property
    def _after(self) -> str:
        return f" after {Chain(self.transforms)}" if self.transforms else ""

    @property
    def next_step(self) -> str:
        """The call worth making next."""
        given = self.call.arguments if self.call else {"data": "data"}
        kept = {
            key: one for key, one in given.items() if key not in ("transform", *REGRESSOR_OPTIONS)
        }
        return self.next_command or str(Call("backtest", {**kept, "model": repr(self.models)}))

    def _page(self, command: str | None) -> "Page":
        from morrow.report.explore_page import explore_page

        return explore_page(self._portrait, self.to_polars(), self.notes, self.next_step, command)

    def __repr__(self) -> str:
        lines = [f"{topic}: {text}" for topic, text in self.describe().items()]
        body = lines if len(self.dataset) == 1 else [repr(self.table)]
        return "\n".join([*self.notes, *body, f"Next: {self.next_step}"])

    def _repr_html_(self) -> str:
        if len(self.dataset) == 1:
            return f"<p>{'<br>'.join(map(html.escape, repr(self).splitlines()))}</p>"
        return f"<p>{'<br>'.join(map(html.escape, self.notes))}</p>{self.table._repr_html_()}"
