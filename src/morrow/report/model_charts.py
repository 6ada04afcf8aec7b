"""The charts of a model's forecasts, errors and training."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from morrow.analysis.correlation import Correlogram
from morrow.analysis.diagnostics import mean_loss
from morrow.core.arrays import Floats
from morrow.core.forecast import bound_names
from morrow.core.model import Description
from morrow.report import shapes
from morrow.report.chart import Chart, Spec, field_of
from morrow.report.evidence import Case
from morrow.report.marks import (
    along,
    amount,
    crosshair,
    digits,
    layered,
    level,
    mark,
    palette,
    timeline,
    tip,
    when,
    with_tip,
)
from morrow.report.portrait import line
from morrow.report.series import Series
from morrow.report.theme import BLUE, GREEN, GREY, INK, ORANGE, band_colours
from morrow.report.wording import capitalised, number, span, unit, upcoming

MOST_BARS = 12
METRIC_NAMES = {"mae": "Mean absolute error", "r2": "R²", "smape": "sMAPE"}


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.upper())


def forecast(case: Case) -> Chart | None:
    if (outlook := case.evidence.outlook) is None or np.isnan(case.series.values).all():
        return None
    series, steps = case.series, outlook.steps
    names = ["forecast", *bound_names(outlook.levels)]
    ahead = np.full((len(series) + steps, len(names)), np.nan)
    ahead[len(series) + outlook.places] = outlook.table(series.row).select(names).to_numpy()
    frame = pl.DataFrame(
        {
            "time": series.times(steps),
            "actual": np.pad(series.values, (0, steps), constant_values=np.nan),
            **dict(zip(names, ahead.T, strict=True)),
        }
    )
    history = max(7 * steps, 120)
    caption = f"The last {span(history, series.grid)} are shown." if history < len(series) else ""
    title = f"{series.name}: {upcoming(steps, series.grid)}"
    view = _fan(series, frame, outlook.levels, "Forecast", dots=steps <= 24)
    return Chart(title, caption, frame, view, lines=("actual", "forecast"), last=history + steps)


def predicted(case: Case, with_fitted: bool = True) -> Chart | None:
    if (tested := case.out_of_sample) is None:
        return None
    series, levels = case.series, tested.backtest.levels
    point, bounds, ahead = tested.path(len(series))
    first = int(np.argmax(~np.isnan(point)))
    frame = series.frame(
        actual=series.values,
        **({"fitted": np.where(np.arange(len(series)) < first, case.fitted, np.nan)})
        if with_fitted
        else {},
        forecast=point,
        **dict(zip(bound_names(levels), bounds.T, strict=True)),
    ).with_columns(step=pl.Series(ahead, nan_to_null=True).cast(pl.Int64))
    reach = span(tested.backtest.folds.horizon, series.grid)
    caption = f"Test forecasts reach {reach} ahead, from earlier data only."
    caption += " Fitted values are in-sample: the model had seen those points." * with_fitted
    view = _fan(series, frame, levels, "Test forecast", dots=np.isfinite(point).sum() <= 24)
    last = max(3 * (len(series) - first), 108)
    title = f"{series.name}: actual against predicted"
    return Chart(title, caption, frame, view, lines=("actual", "forecast"), last=last)


def _fan(
    series: Series, frame: pl.DataFrame, levels: tuple[float, ...], name: str, dots: bool
) -> Spec:
    """The actual values, and forecasts inside their intervals."""
    x, lines = timeline(series), {"Actual": "actual", name: "forecast"}
    colours = {"Actual": INK, name: BLUE}
    if "fitted" in frame.columns:
        lines, colours = {"Fitted": "fitted", **lines}, {**colours, "Fitted": ORANGE}
    bands = {f"{one:g}% interval": [*map(field_of, bound_names([one]))] for one in levels}
    colours |= dict(zip(bands, band_colours(len(bands)), strict=True))

    def drawn(kind: str, label: str, style: Spec, field: str, **more: Spec) -> Spec:
        y = amount(field, series.quantity)
        return mark(
            kind,
            style,
            x=x,
            y=y,
            color={"datum": label, **palette(colours, lines_only=False)},
            **more,
        )

    # Forecasts that do not touch, such as a single step, have no area between them.
    known = frame["forecast"].is_not_nan().to_numpy()
    apart = not (known[1:] & known[:-1]).any()
    shape = ("rule", {"strokeWidth": 7, "invalid": "filter"}) if apart else ("area", {"opacity": 1})
    layers = [
        drawn(shape[0], label, shape[1], low, y2={"field": high})
        for label, (low, high) in reversed(bands.items())
    ]
    for label, field in lines.items():
        layers.append(drawn("line", label, {"strokeWidth": 2 if label == name else 1.4}, field))
    if name == "Forecast" and not np.isnan(series.values[-1]):
        layers.append(_link(x, series.quantity))
    if dots or apart:
        style = {"size": 24, "opacity": 1, "invalid": "filter"}
        layers.append(drawn("circle", name, style, "forecast"))
    ahead = {"Steps ahead": "step"} if "step" in frame.columns else {}
    hover = crosshair(x, tip(when(series), digits(series.values), {**lines, **bands, **ahead}))
    return layered(*layers, hover, height=300, zoom=True)


def _link(x: Spec, quantity: str) -> Spec:
    """A dotted line from the last actual value to the first forecast."""
    earlier = [{"op": "lag", "field": name, "as": f"lag_{name}"} for name in ("time", "actual")]
    ends = {"x2": {"field": "last_time"}, "y2": {"field": "lag_actual"}}
    style = {"color": BLUE, "strokeDash": [2, 2], "strokeWidth": 1.4}
    first = {"filter": "isValid(datum.forecast) && isValid(datum.lag_actual)"}
    start = {"calculate": "datum.lag_time", "as": "last_time"}
    rule = mark("rule", style, x=x, y=amount("forecast", quantity), **ends)
    return {**rule, "transform": [{"window": earlier}, first, start]}


def by_horizon(case: Case) -> Chart | None:
    trial = case.evidence.trial
    if trial is None or trial.backtest.folds.horizon < 2:
        return None
    metric, specs = trial.size_metric, [trial.spec, *trial.baselines]
    errors = [mean_loss(trial.backtest, spec, metric, (0, 1)) for spec in specs]
    steps = np.arange(len(errors[0])) + 1
    fields = {spec: spec if index else "model" for index, spec in enumerate(specs)}
    frame = pl.DataFrame({"step": steps, **dict(zip(fields.values(), errors, strict=True))})
    x = along("step", f"{capitalised(unit(case.series.grid))}s ahead", tickMinStep=1)
    names = {spec: spec if index or len(spec) < 24 else "model" for index, spec in enumerate(specs)}
    colours = palette(dict(zip(names.values(), (BLUE, ORANGE, GREEN), strict=False)))
    layers = [
        mark(
            "line",
            {"strokeWidth": 2.2} if spec == trial.spec else {},
            x=x,
            y=amount(field, metric_name(metric), zero=True),
            color={"datum": names[spec], **colours},
        )
        for spec, field in fields.items()
    ]
    rows = {field: field for field in fields.values()}
    hover = crosshair(x, tip("'Step ' + datum.step", digits(np.concatenate(errors)), rows))
    view = layered(*layers, hover, height=170)
    caption = "Lower is better."
    return Chart("Error by horizon", caption, frame, view, False, tuple(fields.values()))


def leaderboard(case: Case) -> Chart | None:
    if (trial := case.evidence.trial) is None:
        return None
    metric = trial.metric if np.isfinite(trial.ranking[0][trial.metric]) else "mae"
    always = (trial.spec, *trial.baselines)
    rows = [
        {"rank": rank, "model": row["model"], "score": row[metric], "label": number(row[metric])}
        | {"highlighted": int(row["model"] == trial.spec)}
        for rank, row in enumerate(trial.ranking, 1)
        if rank <= MOST_BARS or row["model"] in always
    ]
    x = amount("score", metric_name(metric), zero=True, tickCount=5)
    y = {"field": "rank", "type": "ordinal", "axis": None}
    colour = {"condition": {"test": "datum.highlighted", "value": BLUE}, "value": GREY}
    bars = mark("bar", {"size": 12, "yOffset": 8}, x=x, y=y, color=colour)
    text = {"color": INK, "fontSize": 12, "dy": -7}
    names = {**text, "align": "left", "limit": {"expr": "width - 60"}}
    figures = {**text, "align": "right", "fontWeight": 600}
    view = layered(
        with_tip(bars, tip("datum.model", ",.5~r", {"Score": "score", "Rank": "rank"})),
        mark("text", names, x={"value": 0}, y=y, text={"field": "model"}),
        mark("text", figures, x={"value": "width"}, y=y, text={"field": "label"}),
        height=max(40 * len(rows), 190),
    )
    caption = f"{'Higher' if metric == 'r2' else 'Lower'} is better."
    if len(rows) < len(trial.ranking):
        caption += f" The best {MOST_BARS} of {len(trial.ranking):,}, and the naive forecasts."
    return Chart("Leaderboard", caption, pl.DataFrame(rows), view, wide=len(rows) > 6)


def repeats(case: Case) -> Chart | None:
    if (trial := case.evidence.trial) is None:
        return None
    walks = trial.backtest.walks
    specs = [row["model"] for row in trial.ranking if len(walks.get(row["model"], ())) > 1]
    scores = [
        (spec, one[trial.metric])
        for spec in specs[:MOST_BARS]
        for one in trial.backtest.seed_scores(spec)
    ]
    if not scores:
        return None
    names, values = zip(*scores, strict=True)
    title = f"Scores over {len(trial.backtest.walks[specs[0]])} seeds"
    return shapes.boxes(pl.Series(names), np.array(values), title, None, metric_name(trial.metric))


def loss(case: Case) -> Chart | None:
    trained = (one.facts for one in descriptions(case.in_sample.description))
    facts = next((one for one in trained if len(one.get("training_loss", ())) > 0), None)
    if facts is None:
        return None
    names = [name for name in ("training", "validation") if len(facts.get(f"{name}_loss", ()))]
    curves = [pl.DataFrame({name: np.float64(facts[f"{name}_loss"])}) for name in names]
    frame = pl.concat(curves, how="horizontal").with_row_index("epoch", 1)
    x, layers = along("epoch", "Epoch", tickMinStep=1), []
    colours = palette(dict(zip(map(capitalised, names), (BLUE, ORANGE), strict=False)))
    losses = frame.select(names).to_numpy()
    positive = bool(np.nanmin(losses) > 0 and np.nanmax(losses) > 10 * np.nanmin(losses))
    for name in names:
        y = amount(name, "Loss", format="~g", grid=not positive, ticks=positive)
        y["scale"] = {"type": "log" if positive else "linear", "nice": False, "padding": 8}
        layers.append(mark("line", {}, x=x, y=y, color={"datum": capitalised(name), **colours}))
    hover = crosshair(x, tip("'Epoch ' + datum.epoch", ".4~g", {capitalised(n): n for n in names}))
    caption = "On the network's own scale" + (", with a logarithmic axis." if positive else ".")
    view = layered(*layers, hover, height=190)
    return Chart("Loss by epoch", caption, frame, view, False, tuple(names))


def descriptions(description: Description) -> Iterator[Description]:
    yield description
    for part in description.parts:
        yield from descriptions(part)


def misses(case: Case, shape: str, in_sample: bool) -> Chart | None:
    """One view of the residuals, or of the errors: actual minus predicted."""
    series, noun = case.series, "Residual" if in_sample else "Error"
    if in_sample:
        in_time = every = one_step = series.values - case.fitted
    elif tested := case.out_of_sample:
        in_time = series.values - tested.path(len(series))[0]
        every, one_step = tested.errors.ravel(), tested.errors[:, 0]
    else:
        return None
    if shape == "time":
        return _over_time(series, in_time, noun)
    if shape == "histogram":
        return shapes.histogram(every, f"Distribution of {noun.lower()}s", noun)
    if shape == "qq":
        return shapes.qq(every, f"Q-Q plot of {noun.lower()}s", noun)
    if (found := Correlogram.of(one_step, case.period)) is None:
        return None
    title = f"Autocorrelation of {'residuals' if in_sample else 'one-step errors'}"
    lag = f"Lag ({unit(series.grid) if in_sample else 'origin'}s)"
    return shapes.correlations(found.acf, found.noise_band, title, "ACF", lag)


def _over_time(series: Series, errors: Floats, noun: str) -> Chart | None:
    known = np.flatnonzero(np.isfinite(errors))
    if not len(known):
        return None
    frame, x = series.frame(error=errors)[known[0] : known[-1] + 1], timeline(series)
    style = {"color": BLUE, "strokeWidth": 1.4 if len(frame) < 300 else 0.8}
    drawn = mark("line", style, x=x, y=amount("error", noun, zero=True))
    hover = crosshair(x, tip(when(series), digits(errors), {noun: "error"}))
    view = layered(level(0), drawn, hover, height=190, zoom=True)
    caption = "Above zero, the prediction was too low."
    return Chart(f"{noun}s over time", caption, frame, view, False, ("error",))


MODEL_CHARTS: dict[str, Callable[[Case], Chart | None]] = {
    "forecast": forecast,
    "line": lambda case: line(case.series),
    "predicted": predicted,
    "horizon": by_horizon,
    "leaderboard": leaderboard,
    "repeats": repeats,
    "loss": loss,
    **{
        kind + suffix: partial(misses, shape=suffix[1:] or "time", in_sample=kind == "residuals")
        for kind in ("errors", "residuals")
        for suffix in ("", "_histogram", "_qq", "_acf")
    },
}
