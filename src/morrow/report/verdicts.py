"""How far to trust a model, in plain sentences."""

import numpy as np

from morrow.evaluate.leaderboard import SIGNIFICANCE
from morrow.evaluate.scores import diebold_mariano
from morrow.io import Grid
from morrow.io.text import compared, counted
from morrow.report.evidence import BASELINE_NAMES, Trial
from morrow.report.wording import number, p_value, span

UNTESTED = (
    "There is too little data to test this forecast on the past.",
    "So nothing shows whether it beats simply repeating the last value.",
    "Treat it, and any range around it, as a rough guess.",
)
FEWEST_FOR_COVERAGE = 20
LARGEST_USEFUL_PERCENTAGE = 100  # beyond it, values near zero have swamped the MAPE


def trust(trial: Trial | None, grid: Grid, subject: str = "the forecast") -> list[str]:
    """Three sentences: the size of the errors, the naive forecasts, and the intervals."""
    if trial is None:
        return list(UNTESTED)
    scores = trial.backtest.scores(trial.spec)
    last = _intervals(trial, scores) if trial.backtest.levels else _bias(trial, scores)
    return [_size(trial, scores, grid, subject), _against_naive(trial), last]


def _size(trial: Trial, scores: dict[str, float], grid: Grid, subject: str) -> str:
    folds = trial.backtest.folds
    reach = ("up to " if folds.horizon > 1 else "") + span(folds.horizon, grid)
    many = f" of {len(trial.rows):,} series" if len(trial.rows) > 1 else ""
    start = f"Tested on the past{many} from {counted(folds.origins, 'starting point')}"
    size = f"{number(scores['mae'])} on average"
    if scores["mape"] < LARGEST_USEFUL_PERCENTAGE:
        share = f"{scores['mape']:.1f}%"
        size = f"{share} on average" if many else f"{size} ({share})"
    elif trial.size_metric == "mase":
        size = f"{scores['mase']:.2f} times each series' usual change (its MASE)"
    return f"{start}, {reach} ahead, {subject} was off by {size}."


def _against_naive(trial: Trial) -> str:
    backtest, metric = trial.backtest, trial.size_metric
    if not trial.baselines:
        return "It is the naive forecast itself, which repeats the last value."
    own = backtest.scores(trial.spec)[metric]
    others = {spec: backtest.scores(spec)[metric] for spec in trial.baselines}
    parts = [
        f"{compared(own, size)} {'that' if index else 'the error'} of {BASELINE_NAMES[spec]}"
        for index, (spec, size) in enumerate(others.items())
    ]
    rival = min(others, key=others.__getitem__)
    mixed = len({own < size for size in others.values()}) > 1
    differences = backtest.losses(trial.spec, metric) - backtest.losses(rival, metric)
    clear = diebold_mariano(differences, backtest.overlap) < SIGNIFICANCE
    if compared(own, others[rival]) == "level with":
        outcome = "it has no lead over the naive forecast"
    elif own < others[rival]:
        outcome = "a lead too steady to be chance" if clear else "a lead that could still be chance"
    else:
        outcome = "the naive forecast was clearly better" if clear else "a gap that could be chance"
    return f"That is {(', but ' if mixed else ' and ').join(parts)}: {outcome}."


def _intervals(trial: Trial, scores: dict[str, float]) -> str:
    level = trial.backtest.levels[-1]
    held, missed = scores[f"coverage_{level:g}"], 1 - level / 100
    if scores["n"] < FEWEST_FOR_COVERAGE:
        advice = f"but {counted(int(scores['n']), 'test')} cannot say much"
    elif 1 - held > missed + min(missed, 0.08):
        advice = "so expect more surprises than it suggests"
    elif 1 - held < missed / 3:
        advice = "so it may be wider than it needs to be"
    else:
        advice = "about as often as it should"
    return f"The {level:g}% interval held the actual value {held:.0%} of the time, {advice}."


def _bias(trial: Trial, scores: dict[str, float]) -> str:
    backtest = trial.backtest
    errors = backtest.truth.actual - backtest.walks[trial.spec][0].point
    chance = diebold_mariano(errors, backtest.overlap)
    return f"It {leaning(scores['bias'], chance)}."


def leaning(bias: float, chance: float) -> str:
    if bias == 0:
        return "ran neither high nor low"
    lean = f"ran {number(abs(bias))} too {'low' if bias > 0 else 'high'} on average"
    if np.isnan(chance):
        return lean
    judged = "a significant bias" if chance < SIGNIFICANCE else "which is no significant bias"
    return f"{lean}, {judged} ({p_value(chance)})"


def diagnosis(found: dict[str, float], subject: str, errors: str) -> str:
    """What one row of the diagnostics says."""
    text, chance = f"{subject} {leaning(found['bias'], found['bias_p_value'])}.", np.nan
    if found["ljung_box_p_value"] is not None:
        chance = found["ljung_box_p_value"]
    if np.isnan(chance):
        return text
    left = "a pattern that the model misses" if chance < SIGNIFICANCE else "no leftover pattern"
    return f"{text} Its {errors} show {left} (Ljung-Box {p_value(chance)})."
