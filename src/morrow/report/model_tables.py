"""The tables in a model's report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from morrow.core.forecast import bound_names
from morrow.core.model import Description
from morrow.report.blocks import Column, Sheet
from morrow.report.evidence import Case, Outlook, Trial
from morrow.report.model_charts import descriptions
from morrow.report.wording import capitalised, number, span

MOST_MODELS, MOST_COEFFICIENTS = 200, 40
_SCORES = {"rmse": "RMSE", "mae": "MAE", "mape": "MAPE", "smape": "sMAPE", "mase": "MASE"}
_SCORES |= {"mse": "MSE", "r2": "R²", "bias": "Bias"}
_FACTS = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "sigma2": "Error variance"}
_DIAGNOSTICS = {
    "n": "Count",
    "bias": "Bias (the mean)",
    "bias_p_value": "Bias: p-value",
    "std": "Standard deviation",
    "min": "Lowest",
    "median": "Median",
    "max": "Highest",
    "mae": "Mean absolute error",
    "rmse": "RMSE",
    "ljung_box_p_value": "Ljung-Box: p-value",
}


def figures(name: str, texts: Sequence[str]) -> Column:
    """Numbers of different kinds, each already written in its own way."""
    return Column(name, texts, [None] * len(texts))


def forecast_sheet(case: Case, outlook: Outlook, most: int) -> Sheet:
    series, table = case.series, outlook.table(case.series.row).head(most)
    values = table.select("forecast", *bound_names(outlook.levels)).to_numpy().T.ravel()
    # As one column, so that a forecast and its bounds get the same decimals.
    large = np.median(np.abs(values)) >= 1000 and np.abs(values).max() < 1e15
    texts = [f"{value:z,.0f}" for value in values] if large else Column.of("", values).texts
    own, *ends = (texts[at : at + len(table)] for at in range(0, len(texts), len(table)))
    times = series.spelled(table["time"])
    columns = [Column(series.time_name, times.to_list()), figures("Forecast", own)]
    for level, lows, highs in zip(outlook.levels, ends[::2], ends[1::2], strict=True):
        ranges = [f"{low} to {high}" for low, high in zip(lows, highs, strict=True)]
        columns.append(figures(f"{level:g}% interval", ranges))
    caption = f"By {table['model'][0]}."
    if outlook.steps > most:
        caption += f" The first {span(most, series.grid)}; the download has the rest."
    return Sheet("The forecast", columns, caption)


def scores_sheet(scores: pl.DataFrame, trial: Trial, prefix: str = "") -> Sheet | None:
    """The backtest's scores, or with the prefix `holdout_`, those on the locked points."""
    if f"{prefix}n" not in scores.columns:
        return None
    scored = scores.filter(pl.col(f"{prefix}n").is_not_null())
    kept = pl.col("chosen") | pl.col("model").is_in([trial.spec, *trial.baselines])
    shown = scored.filter((pl.int_range(pl.len()) < MOST_MODELS) | kept)
    columns = [Column.of("Model", shown["model"])]
    for name in dict.fromkeys([trial.metric, "rmse", "mae", "mase", "bias"]):
        columns.append(Column.of(_SCORES[name], shown[prefix + name].cast(pl.Float64)))
    for level in trial.backtest.levels:
        held = shown[f"{prefix}coverage_{level:g}"]
        columns.append(Column.shares(f"{level:g}% held", held))
    marked = shown["chosen"].index_of(True)
    if prefix:
        caption = "Scored once, on points that had no part in the choice."
        return Sheet("On the locked points", columns, caption, marked=marked)
    columns.append(Column.shares("p-value", shown["p_value"], ".3f"))
    if shown["fallbacks"].sum():
        columns.append(Column.of("Failed fits", shown["fallbacks"]))
    caption = (
        f"Best first, by {_SCORES[trial.metric]}. The p-value is against the best. The shaded "
        "row is the choice: the simplest model that is not significantly worse."
    )
    if len(shown) < len(scored):
        caption += f" {len(shown):,} of {len(scored):,} are listed; the download has them all."
    return Sheet("Scores", columns, caption, sortable=True, marked=marked)


def diagnostics_sheet(found: Sequence[dict[str, Any]]) -> Sheet:
    held = [key for key in found[-1] if key.startswith("coverage_")]
    names = _DIAGNOSTICS | {key: f"{key.removeprefix('coverage_')}% interval held" for key in held}
    columns = [Column("", list(names.values()))]
    for one in found:
        columns.append(figures(capitalised(one["kind"]), [_cell(one, key) for key in names]))
    return Sheet("", columns)


def _cell(found: dict[str, Any], key: str) -> str:
    if not (text := number(found.get(key))):
        return "\N{EN DASH}"
    if key.endswith("p_value"):
        return f"{found[key]:.3f}" if found[key] >= 0.001 else "< 0.001"
    return f"{found[key]:.0%}" if key.startswith("coverage_") else text


def _merged(outer: Description) -> Description:
    """A model inside transforms is still one model, and gets one table."""
    parts = tuple(map(_merged, outer.parts))
    if len(parts) != 1:
        return replace(outer, parts=parts)
    facts, coefficients = parts[0].facts | outer.facts, parts[0].coefficients | outer.coefficients
    return Description(outer.label, facts, coefficients, parts[0].parts)


def model_sheets(description: Description) -> Iterator[Sheet]:
    for part in descriptions(_merged(description)):
        coefficients = list(part.coefficients.items())
        rows: list[tuple[Any, ...]] = [
            (name, *pair) for name, pair in coefficients[:MOST_COEFFICIENTS]
        ]
        rows += [
            (_FACTS.get(name, capitalised(name.replace("_", " "))), value, None)
            for name, value in part.facts.items()
            if isinstance(value, Real | str)
        ]
        if not rows:
            continue
        names, values, errors = zip(*rows, strict=True)
        texts = [one if isinstance(one, str) else number(one) for one in values]
        columns = [Column("", names), figures("Value", texts)]
        if any(spreads := [number(error) for error in errors]):
            columns.append(figures("Standard error", spreads))
        left_out = len(coefficients) - MOST_COEFFICIENTS
        caption = f"{left_out:,} more coefficients are left out." if left_out > 0 else ""
        yield Sheet(part.label, columns, caption, wide=False)
