"""Numbers and spans of time, as a person would write them."""

import math

from morrow.io import Grid
from morrow.io.grid import DAY, HOUR, MINUTE
from morrow.io.text import counted

_UNITS = {
    "yearly": "year",
    "quarterly": "quarter",
    "monthly": "month",
    "weekly": "week",
    "daily": "day",
    "business-daily": "business day",
    "hourly": "hour",
    "half-hourly": "half-hour",
    "every minute": "minute",
    "every second": "second",
}


def number(value: float | None) -> str:
    """About four digits, with no exponent at everyday sizes."""
    if value is None or not math.isfinite(value):
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:z.4g}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def unit(grid: Grid) -> str:
    return _UNITS.get(grid.name, "step")


def span(steps: int, grid: Grid) -> str:
    """Short steps are told in the largest unit that they fill: 336 half-hours are 7 days."""
    if grid.subdaily and not grid.slots:
        for name, size in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
            count, rest = divmod(steps * grid.stride, size)
            if not rest and count > 1:
                return counted(count, name)
    return counted(steps, unit(grid))


def upcoming(steps: int, grid: Grid) -> str:
    return f"the next {span(steps, grid).removeprefix('1 ')}"


def time_format(grid: Grid) -> str:
    """A pattern that both `strftime` and the charts' d3 understand."""
    if grid.unit == "month" and len(grid.days) == 1:
        return "%Y" if grid.stride % 12 == 0 else "%b %Y"
    if not grid.subdaily:
        return "%a %-d %b %Y"
    return "%a %-d %b %Y %H:%M" + (":%S" if grid.stride % MINUTE else "")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
