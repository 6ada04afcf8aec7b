"""Regressors as columns of numbers: the user's own, and public holidays."""

import re
from collections import Counter
from datetime import date
from functools import lru_cache

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.errors import InputError
from morrow.io.grid import DAY, Grid
from morrow.io.layout import Layout
from morrow.io.numbers import read_numbers, share_of_numbers, truths
from morrow.io.table import Table
from morrow.io.text import listed, quoted

MAX_CATEGORIES = 100
MAX_NAMED_HOLIDAYS = 20


def find_categories(table: Table, names: list[str]) -> dict[str, tuple[str, ...]]:
    """The levels of each regressor that holds words; the first is the baseline."""
    categories = {}
    for name in names:
        cells = table.sample(name)
        if not share_of_numbers(cells) < 0.5 or not truths(cells).has_nulls():
            continue
        levels = table.labels(name).levels
        if len(levels) > MAX_CATEGORIES:
            raise table.error(
                f"the regressor {quoted(name)} has {len(levels):,} different labels, past the "
                f"limit of {MAX_CATEGORIES}. Group them, or give it as numbers."
            )
        categories[name] = tuple(levels.sort())
    return categories


def encoded(
    table: Table, name: str, levels: tuple[str, ...] | None, decimal: str | None
) -> list[Floats]:
    """The column itself, or a column of 0 and 1 for each level after the first."""
    if levels is None:
        return [read_numbers(table, name, decimal)]
    coded = table.labels(name)
    if (unknown := ~coded.levels.is_in([*levels, ""]).to_numpy()).any():
        row = coded.first_row(unknown)
        raise table.error(
            f"{quoted(table[name][row])} is new in {quoted(name)}, which so far held "
            f"{listed(map(quoted, levels))}. Use one of those, or fit the model again.",
            row,
        )
    missing = np.where(coded.levels.is_in(list(levels)), 0.0, np.nan)
    return [((coded.levels == level).to_numpy() + missing)[coded.codes] for level in levels[1:]]


def recurring_holidays(country: str, grid: Grid, first: int, last: int) -> tuple[str, ...]:
    """Those seen often enough between two steps to have an effect of their own."""
    if not grid.dated:
        raise InputError("--holidays needs dates, and the data have none. Name them with --time.")
    days, names = _holidays(country, grid, first, last)
    if grid.unit == "month" or grid.stride > DAY:
        return ()
    start, end = grid.stamps(np.array([first, last]))
    inside = (days > start - DAY) & (days <= end)
    years = set(zip(names[inside], days[inside] // (365 * DAY), strict=True))
    counts = Counter(sorted(str(name) for name, _ in years))
    return tuple(
        sorted(name for name, count in counts.most_common(MAX_NAMED_HOLIDAYS) if count > 1)
    )


def holiday_columns(layout: Layout, steps: Ints) -> Floats:
    """For each step, whether it falls on each holiday; for weeks and months, how many it holds."""
    if not layout.holidays or not steps.size:
        return np.empty((*steps.shape, len(layout.known_names) - len(layout.exog_names)))
    grid, first, last = layout.grid, int(steps.min()), int(steps.max())
    days, names = _holidays(layout.holidays, grid, first, last)
    span = np.arange(first, last + 1)
    if grid.unit == "month" or grid.stride > DAY:
        held = grid.loosened().locate(np.unique(days) + grid.anchor % DAY * (grid.unit == "clock"))
        counts = np.bincount(held[(held >= first) & (held <= last)] - first, minlength=len(span))
        return counts.astype(np.float64)[steps - first, None]
    dates = grid.stamps(span) // DAY * DAY
    groups = [names == name for name in layout.holiday_names]
    groups.append(~np.isin(names, layout.holiday_names))
    columns = np.stack([np.isin(dates, days[group]) for group in groups], axis=1)
    return columns.astype(np.float64)[steps - first]


def _holidays(country: str, grid: Grid, first: int, last: int) -> tuple[Ints, np.ndarray]:
    ends = grid.stamps(np.array([first - 1, last + 1])).astype("datetime64[us]")
    start, end = np.clip(ends.astype("datetime64[Y]").astype(int) + 1970, 1, 9998)
    return _calendar(country, int(start), int(end))


@lru_cache(maxsize=16)
def _calendar(code: str, first_year: int, last_year: int) -> tuple[Ints, np.ndarray]:
    import holidays

    country, _, region = code.upper().partition("-")
    try:
        calendar = holidays.country_holidays(
            country, region or None, range(first_year, last_year + 1), language="en_US"
        )
    except (NotImplementedError, TypeError, AttributeError):
        raise InputError(
            f"--holidays {quoted(code)} is not a known country. Give its two-letter code, such as "
            "US or DE, or a region such as DE-BY."
        ) from None
    pairs = [(day, name) for day in sorted(calendar) for name in calendar.get_list(day)]
    days = np.array([(day - date(1970, 1, 1)).days * DAY for day, _ in pairs], dtype=np.int64)
    return days, np.array([re.sub(r" \(.*\)$", "", name) for _, name in pairs], dtype=str)
