"""The charts and diagnostics that the results of `forecast` and `backtest` share."""

from typing import TYPE_CHECKING, ClassVar

from morrow.api.presenting import Reporting, all_charts, as_table, one_chart, row_of
from morrow.api.table import Table

if TYPE_CHECKING:
    from morrow.report.chart import Chart
    from morrow.report.evidence import Case, Evidence


class ShowsEvidence(Reporting):
    """`series` is an id, by default the first; `model` is the spec of one that was compared."""

    main_chart: ClassVar[str]

    def plot(
        self, chart: str | None = None, series: str | None = None, model: str | None = None
    ) -> "Chart":
        """The main chart, or another by the name that it has in `charts`."""
        from morrow.report.model_charts import MODEL_CHARTS

        return one_chart(MODEL_CHARTS, chart or self.main_chart, self._case(series, model))

    def charts(self, series: str | None = None, model: str | None = None) -> dict[str, "Chart"]:
        """Every chart that this result can give."""
        from morrow.report.model_charts import MODEL_CHARTS

        return all_charts(MODEL_CHARTS, self._case(series, model))

    def diagnostics(self, series: str | None = None, model: str | None = None) -> Table:
        """One row for the in-sample residuals, and one for the out-of-sample errors."""
        return as_table(self._case(series, model).diagnostics())

    def _case(self, series: str | None, model: str | None) -> "Case":
        evidence = self._evidence(model)
        return evidence.case(row_of(evidence.dataset, series))

    def _evidence(self, model: str | None) -> "Evidence":
        raise NotImplementedError
