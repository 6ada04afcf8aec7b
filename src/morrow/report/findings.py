"""What exploring found, in plain sentences."""

import numpy as np

from morrow.analysis.stationarity import ADF_POINTS, LevelTest
from morrow.core.decompose import STRONG_SEASON
from morrow.core.transform import Chain
from morrow.io.text import counted, listed
from morrow.report.portrait import Portrait
from morrow.report.wording import number, p_value, span

WEAK_SEASON = 0.3  # STL finds nearly this much in noise, and more where there are few cycles
LONGEST_ARIMA_SEASON = 24  # to suggest seasonal terms for
_VERDICTS = {
    "stationary": "It is stationary: by both tests it keeps returning to a steady level.",
    "not stationary": "It is not stationary: by both tests its level wanders or trends.",
    "unclear": "Whether it is stationary is unclear: the two tests disagree.",
    "untested": "It is too short, or too regular, to test whether it is stationary.",
}


def headline(portrait: Portrait) -> list[str]:
    return [_seasons(portrait), _verdict(portrait), _remedy(portrait)]


def described(portrait: Portrait) -> dict[str, str]:
    """Everything, by topic."""
    findings = portrait.findings
    figures = {
        name: f"{value:z,.7g}" if abs(value) < 1e6 else number(value) or "none"
        for name, value in findings.summary.items()
    }
    lines = {
        "Summary": "Count {count}, mean {mean}, standard deviation {std}.".format(**figures),
        "Range": "From {min} to {max}; quartiles {q25}, {median} and {q75}.".format(**figures),
        "Gaps": _places(portrait, np.flatnonzero(np.isnan(portrait.series.values)), "gap"),
        "Outliers": _places(portrait, findings.outliers, "outlier"),
        "Seasons": _seasons(portrait),
    }
    if len(findings.outliers):
        lines["Outliers"] += " Seasons, transforms and orders are judged without them."
    if findings.adf:
        part = f" On the last {ADF_POINTS:,} points." * (findings.summary["count"] > ADF_POINTS)
        claim = "is rejected" if findings.adf.rejects else "cannot be ruled out"
        lines["ADF"] = f"{_test(findings.adf, p_value(findings.adf.p_value))} A unit root {claim}."
        lines["ADF"] += part
    if findings.kpss:
        chance = findings.kpss.p_value
        bounded = "p < 0.01" if chance <= 0.01 else "p > 0.1" if chance >= 0.1 else p_value(chance)
        claim = "is rejected" if findings.kpss.rejects else "is plausible"
        lines["KPSS"] = f"{_test(findings.kpss, bounded)} A steady level {claim}."
    lines |= {"Verdict": _verdict(portrait), "Transforms": _remedy(portrait)}
    if orders := suggested_orders(portrait):
        lines["Orders"] = _orders(portrait, orders)
    return lines


def _verdict(portrait: Portrait) -> str:
    findings = portrait.findings
    if findings.verdict == "stationary" and findings.differences:
        return "Both tests call it stationary, but an outlier may be hiding its trend from them."
    if findings.verdict == "stationary" and findings.remedy:
        return "Its level is stationary by both tests, but they do not look at its season or swing."
    return _VERDICTS[findings.verdict]


def _test(test: LevelTest, chance: str) -> str:
    critical = ", ".join(f"{value:.3f} ({size})" for size, value in test.critical.items())
    return f"{test.statistic:.6f} with {counted(test.lags, 'lag')}, {chance}; critical {critical}."


def _places(portrait: Portrait, positions: np.ndarray, noun: str) -> str:
    if not len(positions):
        return "None."
    series = portrait.series
    times = series.spelled(series.times().gather(positions[:3])).to_list()
    more = [f"{len(positions) - 3:,} more"] if len(positions) > 3 else []
    return f"{counted(len(positions), noun)}: {listed([*times, *more])}."


def _seasons(portrait: Portrait) -> str:
    strengths, grid = portrait.findings.strengths, portrait.series.grid
    if not strengths:
        return "No season can be seen: none repeats twice in the data."
    length = len(portrait.series)
    seasons = [
        f"{_grade(share, length / period)} season of {span(period, grid)} (strength {share:.2f})"
        for period, share in strengths.items()
    ]
    return f"It has {listed_in_full(seasons)}."


def _grade(strength: float, cycles: float) -> str:
    if strength > STRONG_SEASON:
        return "a strong"
    return "a moderate" if strength > max(WEAK_SEASON, 1.4 / cycles) else "no clear"


def listed_in_full(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _remedy(portrait: Portrait) -> str:
    findings, steps = portrait.findings, []
    if findings.steadier:
        name = "the log" if findings.steadier.power == 0 else "a power"
        steps.append(f"{name} steadies its growing swing (Box-Cox suggests {findings.power:g})")
    if findings.seasonal_lag:
        steps.append("a seasonal difference removes the season")
    if findings.differences:
        count = "one difference levels" if findings.differences == 1 else "two differences level"
        steps.append(f"{count} the trend")
    if not steps:
        return "No differencing or Box-Cox is called for."
    return f"To make it stationary, use {Chain(findings.remedy)}: {listed_in_full(steps)}."


def suggested_orders(portrait: Portrait) -> dict[str, int | None] | None:
    found, period = portrait.stationary_correlogram, portrait.findings.period
    return found.orders(period if period <= LONGEST_ARIMA_SEASON else 1) if found else None


def _orders(portrait: Portrait, orders: dict[str, int | None]) -> str:
    remedy = portrait.findings.remedy
    start = f"After {Chain(remedy)}, " if remedy else "As it is, "
    if set(orders.values()) == {0}:
        return start + "no early lag stands out, so no AR or MA term is suggested."
    parts = []
    for source, kind, letter in (("PACF", "AR", "p"), ("ACF", "MA", "q")):
        terms = f"{kind}({orders[letter]})"
        terms += f" with a seasonal {kind}(1)" if orders[letter.upper()] else ""
        finding = "tails away" if orders[letter] is None else f"suggests {terms}"
        parts.append(f"the {source} {finding}")
    return start + ", and ".join(parts) + "."


def suggested_models(portrait: Portrait) -> list[str]:
    """The pure AR and the pure MA model that the correlations point to, after the transforms."""
    if (orders := suggested_orders(portrait)) is None:
        return []
    findings, terms = portrait.findings, []
    usual = portrait.series.periods[:1] == [findings.period]
    period = "" if usual else f", period={findings.period}"
    if orders["p"] is not None:
        terms.append(f"{orders['p']},0,0" + f", seasonal=(1,0,0){period}" * bool(orders["P"]))
    if orders["q"] is not None:
        terms.append(f"0,0,{orders['q']}" + f", seasonal=(0,0,1){period}" * bool(orders["Q"]))
    prefix = "".join(f"{transform} | " for transform in findings.remedy)
    # Where both tail away, the model mixes both kinds of term.
    return [f"{prefix}arima({one})" for one in dict.fromkeys(terms or ["1,0,1"])]
