"""From a table to rows of series, step and numbers, and the layout that says how."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Floats
from morrow.io import roles
from morrow.io.grid import Grid
from morrow.io.layout import Layout
from morrow.io.numbers import decimal_marks, read_numbers
from morrow.io.options import Reading
from morrow.io.placing import check_span, choose_grid, place
from morrow.io.regressors import encoded, find_categories, recurring_holidays
from morrow.io.table import Coded, Table
from morrow.io.text import listed, quoted
from morrow.io.time_columns import find_time_columns, finest_rows
from morrow.io.timeline import Timeline, read_timeline
from morrow.io.wide import lengthened


@dataclass(frozen=True, eq=False)
class Rows:
    table: Table
    layout: Layout
    timeline: Timeline | None
    series: Coded
    steps: np.ndarray
    columns: list[Floats]  # the targets, then the known regressors, then the past ones


def infer_rows(table: Table, reading: Reading) -> Rows:
    """Work out whatever the user has not said."""
    table, reading = _as_long(table, reading)
    time, ids, targets, exog, past = _named_columns(table, reading)
    taken = {*time, *ids, *targets, *exog, *past}
    if not time and not table.array:
        time = find_time_columns(table, [name for name in table.names if name not in taken])
    table = finest_rows(table, time) if time else table
    timeline = read_timeline(table, time, _order(reading), None) if time else None
    free = [name for name in table.names if name not in taken and name not in time]
    if not (ids and targets):
        ids, targets = roles.complete(table, free, ids, targets, timeline, bool(reading.aggregate))
    if timeline is None and reading.aggregate:
        raise table.error("--aggregate needs times, and none were found. Name them with --time.")
    grid, series = Grid(), roles.entities(table, ids)
    if timeline:
        grid = choose_grid(table, timeline, series, reading.freq, reading.aggregate)
        check_span(table, timeline, grid, bool(reading.freq or reading.aggregate))
    calendar = Grid.named(reading.freq) if reading.freq and not grid.dated else grid
    layout = Layout(
        grid,
        time,
        ids,
        targets,
        exog,
        past,
        find_categories(table, [*exog, *past]),
        periods=_periods(reading, calendar.periods),
        aggregate=reading.aggregate,
        date_order=timeline.order if timeline else None,
    )
    rows = _rows(table, layout, layout, timeline, series, reading.decimal)
    if not reading.holidays:
        return rows
    names = recurring_holidays(reading.holidays, grid, rows.steps.min(), rows.steps.max())
    return replace(
        rows, layout=replace(rows.layout, holidays=reading.holidays, holiday_names=names)
    )


def rows_like(
    table: Table, reading: Reading, like: Layout, history: tuple[int, int] = (0, 0)
) -> Rows:
    """Read by a known layout. Options may name columns that are called otherwise here."""
    if not all(map(table.matching, reading.times or like.time)) and (wide := lengthened(table, 1)):
        table = wide[0]
    expected = (*like.time, *like.id, *like.target, *like.exog, *like.past)
    if len(expected) == len(table.names) and (not table.named or len(expected) == 1):
        names = dict(zip(table.names, expected, strict=True))
        table = replace(table, frame=table.frame.rename(names))
    time = reading.times or like.time
    if like.grid.dated and not reading.times and not all(map(table.matching, time)):
        time = find_time_columns(table, table.names) or time
    wanted = Reading(
        time, reading.target or like.target, reading.id or like.id, like.exog, like.past
    )
    if len(wanted.target) != len(like.target):
        raise table.error(
            f"the model forecasts {listed(like.target)}. Give as many --target columns."
        )
    time, ids, targets, exog, past = _named_columns(table, wanted)
    here = replace(like, time=time, id=ids, target=targets, exog=exog, past=past)
    table = finest_rows(table, time) if time else table
    order = _order(reading) or like.date_order
    timeline = read_timeline(table, time, order, like.grid.zone) if time else None
    if timeline and timeline.dated != like.grid.dated:
        kind = "dates" if like.grid.dated else "step numbers"
        raise table.error(f"the model's times are {kind}, unlike those in {quoted(time[0])}.", 0)
    if timeline and not table.piece:
        check_span(table, timeline, like.grid, True, history)
    layout = replace(
        like,
        periods=_periods(reading, like.periods),
        aggregate=reading.aggregate or like.aggregate,
    )
    return _rows(table, layout, here, timeline, roles.entities(table, ids), reading.decimal)


def _as_long(table: Table, reading: Reading) -> tuple[Table, Reading]:
    told = reading.times or any(map(table.matching, reading.target))
    if told or table.array or (wide := lengthened(table)) is None:
        return table, reading
    return wide[0], replace(reading, target=reading.target or (wide[1],))


def _named_columns(table: Table, reading: Reading) -> list[tuple[str, ...]]:
    wanted = {"time": reading.times, "id": reading.id, "target": reading.target}
    wanted |= {"exog": reading.exog, "past": reading.past}
    found = [
        tuple(table.find(name, f"--{role}") for name in names) for role, names in wanted.items()
    ]
    seen: set[str] = set()
    for name in (name for names in found for name in names):
        if name in seen:
            raise table.error(f"column {quoted(name)} is given two roles. Choose one.")
        seen.add(name)
    return found


def _order(reading: Reading) -> str | None:
    return None if reading.dayfirst is None else "dmy" if reading.dayfirst else "mdy"


def _periods(reading: Reading, otherwise: tuple[int, ...] | None) -> tuple[int, ...] | None:
    return tuple(one for one in reading.period if one > 1) if reading.period else otherwise


def _rows(
    table: Table,
    layout: Layout,
    here: Layout,
    timeline: Timeline | None,
    series: Coded,
    decimal: str | None,
) -> Rows:
    """`here` is the layout with the column names as this table spells them."""
    if timeline is None:
        steps = _row_numbers(series)
    else:
        steps = place(table, timeline, layout.grid, bool(layout.aggregate))
        series = roles.respelled(table, series, steps)
    saved_names = (*layout.exog, *layout.past)
    regressors = {
        name: layout.categories.get(saved)
        for name, saved in zip((*here.exog, *here.past), saved_names, strict=True)
    }
    numeric = [*here.target, *(name for name, levels in regressors.items() if levels is None)]
    marks = (
        dict.fromkeys(numeric, decimal)
        if decimal
        else decimal_marks(table, numeric, layout.decimal)
    )
    columns = [read_numbers(table, name, marks.get(name)) for name in here.target]
    for name, levels in regressors.items():
        columns += encoded(table, name, levels, marks.get(name))
    layout = replace(layout, decimal=layout.decimal or next(filter(None, marks.values()), None))
    return Rows(table, layout, timeline, series, steps, columns)


def _row_numbers(series: Coded) -> np.ndarray:
    """Count each series' rows from 0."""
    counts = np.bincount(series.codes)
    numbers = np.empty(len(series.codes), dtype=np.int64)
    starts = np.repeat(np.cumsum(counts) - counts, counts)
    numbers[np.argsort(series.codes, kind="stable")] = np.arange(len(numbers)) - starts
    return numbers
