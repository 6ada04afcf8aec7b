"""Which columns are amounts to forecast, and which tell the series apart."""

import re
from functools import reduce

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.io.dates import MONTH_NUMBERS, WEEKDAY, folded, share_of_dates
from morrow.io.names import (
    is_code_name,
    is_counter_name,
    is_detail_name,
    is_only_time_name,
    is_place_name,
    is_series_name,
    is_time_name,
)
from morrow.io.numbers import share_of_numbers
from morrow.io.table import Coded, Table, as_text
from morrow.io.text import listed, quoted
from morrow.io.time_columns import part_in
from morrow.io.timeline import Timeline

_CALENDAR_WORD = rf"^({WEEKDAY}|{'|'.join(MONTH_NUMBERS)}|q[1-4])\.?$"
_MAX_CANDIDATES = 12

Names = tuple[str, ...]


def complete(
    table: Table,
    free: list[str],
    ids: Names,
    targets: Names,
    timeline: Timeline | None,
    merging: bool,
) -> tuple[Names, Names]:
    """Choose the id and target columns that the user has not named."""
    if not targets and "y" in free and "ds" in table.names:
        targets, free = ("y",), [name for name in free if name != "y"]
    shares = {name: share_of_numbers(table.sample(name)) for name in free}
    numeric = [name for name in free if shares[name] >= 0.5]
    amounts = [name for name in numeric if table.array or not _is_label(table, name, timeline)]
    if not targets and not amounts:
        if len(free) > 1 or not numeric:
            columns = listed(map(quoted, table.names), 10)
            raise table.error(
                f"found no column of numbers to forecast among {columns}. Name one with --target."
            )
        amounts = numeric
    if not ids and not table.array:
        found = _find_ids(table, free, [*amounts, *targets], timeline, merging)
        ids = tuple(name for name in free if name in found)
    if not targets:
        targets = tuple(name for name in amounts if name not in ids)
        flags = [name for name in targets if ids and targets[1:] and _is_flag(table, name)]
        if 0 < len(flags) < len(targets):
            targets = tuple(name for name in targets if name not in flags)
            names = listed(map(quoted, flags))
            table.notes.append(f"Left out {names}: only 0 and 1. --exog makes it a regressor.")
        if len(targets) > 1:
            table.notes.append(f"Took each of {listed(targets)} as a series; --target chooses.")
            if empty := [name for name in free if np.isnan(shares[name])]:
                table.notes.append(f"Left out {listed(map(quoted, empty))}: no values.")
    return ids, targets


def _is_label(table: Table, name: str, timeline: Timeline | None) -> bool:
    """Whether a column of numbers is a code, a row counter or a part of the date."""
    leading = name == table.names[0]
    if timeline and is_detail_name(name):
        return True
    if part_in(table, name) not in (None, "minute", "second") and (timeline or leading):
        return True
    if is_code_name(name) and not as_text(table.sample(name)).str.contains(r"[.,]\d*[1-9]").any():
        # With one row for each date, "store" beside "online" is what the store sold.
        single = timeline is not None and len(timeline.distinct) == len(table)
        return not (single and is_place_name(name)) or table.sample(name).n_unique() == 1
    if not (leading or is_counter_name(name)):
        return False
    if leading and table.named and timeline and re.match(r"(?i)unnamed|column 1$", name):
        return _is_whole(table, name)  # the index of a frame, perhaps filtered or sorted
    numbers = as_text(table[name].head(1000)).cast(pl.Float64, strict=False).to_numpy()
    if is_only_time_name(name):
        return bool((np.diff(numbers) > 0).all())
    counts = len(numbers) > 1 and (abs(np.diff(numbers)) == 1).mean() > 0.9
    from_one = np.fmin.reduce(numbers) in (0, 1) and np.fmax.reduce(numbers) > 1
    return bool(counts and (from_one or (table.named and is_counter_name(name))))


def _is_flag(table: Table, name: str) -> bool:
    return set(as_text(table[name].unique()).str.strip_suffix(".0")) - {None, ""} == {"0", "1"}


def _is_whole(table: Table, name: str) -> bool:
    return bool(as_text(table.sample(name)).str.contains(r"^\d*(\.0)?$").all())


def _find_ids(
    table: Table, free: list[str], amounts: list[str], timeline: Timeline | None, merging: bool
) -> list[str]:
    """The fewest columns that leave each series with one row for each time.

    `amounts` are the columns that would be forecast; one of them may turn out to number stores.
    """
    if "unique_id" in free:
        return ["unique_id"]
    if timeline is not None and len(timeline.distinct) == len(table):
        labels = [name for name in free if name not in amounts and not merging][:_MAX_CANDIDATES]
        labels = [name for name in labels if _could_be_id(table, name, 3)]
        return [n for n in labels if is_series_name(n) or _is_stacked(table, n, timeline)][:1]
    labels = [name for name in free if name not in amounts][:_MAX_CANDIDATES]
    if timeline is None:
        labels = [name for name in labels if _could_be_id(table, name, 3)]
        return _needed(table, [name for name in labels if _is_grouped(table, name)], None)
    labels = [name for name in labels if _could_be_id(table, name, 1.5)]
    crowded = len(table) >= 2 * len(timeline.distinct)
    if crowded and len(labels) == len(amounts) == 1 and not merging:
        return labels
    ids = _needed(table, labels, timeline)
    cells = _distinct(table, ids, timeline)
    if cells < 0.8 * len(table):
        numbered = [name for name in amounts[:-1][:4] if _is_whole(table, name)]
        wider = _needed(
            table, labels + [n for n in numbered if _could_be_id(table, n, 4)], timeline
        )
        if (
            _distinct(table, wider, timeline) == len(table)
            and _density(table, wider, timeline) > 0.9
        ):
            return wider
    if not ids:
        return []
    if merging:  # orders are totalled, but a panel that is already regular stays a panel
        return ids if cells == len(table) and _density(table, ids, timeline) > 0.8 else []
    if len(table) < 1.5 * len(entities(table, ids)):
        return []
    shared = cells - len(timeline.distinct) > 0.2 * len(table)
    return (
        ids if shared or any(map(is_code_name, ids)) or _density(table, ids, timeline) > 0.9 else []
    )


def _could_be_id(table: Table, name: str, rows_each: float) -> bool:
    cells = table.sample(name)
    if cells.is_empty() or is_only_time_name(name):
        return False
    if is_time_name(name) and share_of_dates(cells) > 0.5:
        return False
    if folded(cells).str.contains(_CALENDAR_WORD).all():
        return False
    return 1 < len(_labels(table, name)) <= len(table) / rows_each


def _is_grouped(table: Table, name: str) -> bool:
    """Without times, series show as blocks of rows, or as labels that come round in turn."""
    coded = _labels(table, name)
    runs = np.diff(np.flatnonzero(np.diff(coded.codes, prepend=-1, append=-1)))
    in_turn = (coded.codes[len(coded) :] == coded.codes[: -len(coded)]).all()
    return len(runs) == len(coded) or bool(in_turn) or is_code_name(name)


def _is_stacked(table: Table, name: str, timeline: Timeline) -> bool:
    """Blocks of rows that each run over the same stretch of time, though never on the same day."""
    coded = _labels(table, name)
    first, last = extremes(coded, timeline.ranks)
    return bool((np.diff(coded.codes) >= 0).all() and (last - first).sum() > 1.5 * len(table))


def _needed(table: Table, names: list[str], timeline: Timeline | None) -> list[str]:
    """Drop, from the right and the least id-like first, each column that adds nothing."""
    if len(names) < 2:
        return names
    most = _distinct(table, names, timeline)
    for name in sorted(names, key=lambda name: (is_series_name(name), -names.index(name))):
        rest = [other for other in names if other != name]
        if _distinct(table, rest, timeline) == most:
            names = rest
    return names


def _distinct(table: Table, names: list[str], timeline: Timeline | None) -> int:
    """How many different pairs of series and time there are."""
    if not names:
        return len(timeline.distinct) if timeline else 1
    series = entities(table, names)
    if timeline is None:
        return len(series)
    cells = series.codes.astype(np.int64)
    cells *= len(timeline.distinct)
    cells += timeline.ranks
    if (size := len(series) * len(timeline.distinct)) > 16 * len(table):
        return pl.Series(cells).n_unique()
    seen = np.zeros(size, dtype=bool)
    seen[cells] = True
    return int(np.count_nonzero(seen))


def _density(table: Table, names: list[str], timeline: Timeline) -> float:
    """The share of the table's times, between each series' first and last, that it has."""
    series = entities(table, names)
    first, last = extremes(series, timeline.ranks)
    return len(table) / (last - first + 1).sum()


def extremes(series: Coded, per_row: np.ndarray) -> tuple[Ints, Ints]:
    """The least and greatest entry of each series."""
    if len(series) == 1 or (series.codes[1:] >= series.codes[:-1]).all():
        starts = np.searchsorted(series.codes, np.arange(len(series), dtype=series.codes.dtype))
        low, high = np.minimum.reduceat(per_row, starts), np.maximum.reduceat(per_row, starts)
    else:
        low, high = np.full(len(series), per_row.max()), np.full(len(series), per_row.min())
        np.minimum.at(low, series.codes, per_row)
        np.maximum.at(high, series.codes, per_row)
    return low.astype(np.int64), high.astype(np.int64)


def entities(table: Table, names: list[str] | tuple[str, ...]) -> Coded:
    if not names:
        return Coded(pl.Series([""]), np.zeros(len(table), dtype=np.int32))
    return reduce(Coded.paired, (_labels(table, name) for name in names))


def _labels(table: Table, name: str) -> Coded:
    return table.labels(name) if table.piece else table.labels(name).filled_down()


def respelled(table: Table, series: Coded, steps: np.ndarray) -> Coded:
    """Join "north" to "North" where it only fills that series' gaps."""
    if table.piece or not 1 < len(series) <= 100_000:
        return series
    spellings = Coded.of(
        folded(series.levels).str.replace_all(r"\x1b\[[\d;]*m|[\s\x00]+|\.(/|$)", "$1")
    )
    if len(spellings) == len(series):
        return series
    rows = pl.DataFrame({"id": series.codes, "like": spellings.codes[series.codes], "step": steps})
    clashes = rows.unique().filter(pl.struct("like", "step").is_duplicated())["like"].to_numpy()
    by_use = np.argsort(np.bincount(series.codes), kind="stable")
    usual = np.zeros(len(spellings), dtype=np.int64)
    usual[spellings.codes[by_use]] = by_use
    own = np.arange(len(series))
    chosen = np.where(np.isin(spellings.codes, clashes), own, usual[spellings.codes])
    if len(moved := np.flatnonzero(chosen != own)):
        pairs = (
            f"{quoted(series.levels[int(n)])} as {quoted(series.levels[int(chosen[n])])}"
            for n in moved
        )
        table.notes.append(f"Read {listed(pairs, 3)}.")
    return series.relabelled(series.levels.gather(chosen))
