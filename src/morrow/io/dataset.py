"""A panel together with what is needed to speak of it in the user's terms."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Floats, Ints, Keys
from morrow.core.days import Days
from morrow.core.errors import InputError
from morrow.core.panel import Panel, offsets_of
from morrow.io.grid import DAY, weekday_of
from morrow.io.layout import Layout
from morrow.io.merging import lay_out
from morrow.io.options import Reading
from morrow.io.regressors import holiday_columns
from morrow.io.rows import rows_like
from morrow.io.sources import load
from morrow.io.text import listed, plain, quoted
from morrow.io.time_columns import find_time_columns


@dataclass(frozen=True, eq=False)
class Dataset:
    panel: Panel
    ids: pl.Series  # of str, one per series
    ends: Ints  # per series, the step just after its last point
    layout: Layout
    notes: tuple[str, ...] = ()
    source: str = "the data"
    ahead: Floats | None = None  # (series, steps, exog): what the user gave for after the end
    stamps: Ints | None = None  # with --aggregate: the rows' times, which show unfinished periods

    def __post_init__(self) -> None:
        """Date the panel here, so that its dates cannot drift from `ends`."""
        grid = self.layout.grid
        if grid.daily and self.layout.periods == grid.periods:
            firsts = grid.stamps(self.ends - self.panel.lengths) // DAY
            days = Days.of(weekday_of(grid.stamps(np.arange(7))), firsts)
            object.__setattr__(self, "panel", replace(self.panel, days=days))

    def __len__(self) -> int:
        return len(self.ids)

    def describe(self) -> str:
        layout, grid, lengths = self.layout, self.layout.grid, self.panel.lengths
        what = listed(layout.target, 3) + (f" by {listed(layout.time)}" if layout.time else "")
        what += f" for each {listed(layout.id)}" if layout.id else ""
        size = f"{lengths.max():,}"
        if len(self) > 1:
            size = f"{len(self):,} series of {'up to ' if np.ptp(lengths) else ''}{size}"
        points = "point" if lengths.max() == 1 else "points"
        if not grid.dated:
            return f"{what}: {size} {points}, without dates"
        points = f"{points} {grid.name}" if " " in grid.name else f"{grid.name} {points}"
        first, last = grid.label((self.ends - lengths).min()), grid.label(self.ends.max() - 1)
        return f"{what}: {size} {points}, {first} to {last}"

    @property
    def future_steps(self) -> int | None:
        """How many steps past the end the user's regressors reach; None if there are none."""
        if not self.layout.exog:
            return None
        given = np.flatnonzero(~np.isnan(self._supplied()).all(axis=(0, 2)))
        return int(given[-1]) + 1 if len(given) else 0

    def future(self, horizon: int) -> Floats:
        """The known regressors for the steps after the end: (series, horizon, regressors)."""
        supplied, grid = self._supplied(horizon), self.layout.grid
        if grid.zone:  # nobody can give a value for an hour that the clocks skip
            places = grid.lived(int(self.ends[0]), horizon)[0]
            unused = np.setdiff1d(np.arange(horizon), places)
            supplied[:, unused] = np.nan_to_num(supplied[:, unused])
        if np.isnan(supplied).any():
            step, series, column = np.argwhere(np.isnan(supplied).transpose(1, 0, 2))[0]
            whose = f" for {quoted(self.ids[int(series)])}" if self.layout.many else ""
            shorter = f", or use --horizon {step}" if step else ""
            raise InputError(
                f"The regressor {quoted(self.layout.exog_names[column])} has no value{whose} at "
                f"{self.layout.grid.label(self.ends[series] + step)}. Give its future in rows "
                f"with a blank target or with --future{shorter}. If it is not known in advance, "
                "pass it as --past."
            )
        if not self.layout.holidays:
            return supplied
        holidays = holiday_columns(self.layout, self.ends[:, None] + np.arange(horizon))
        return np.concatenate([supplied, holidays], axis=2)

    def take(self, rows: Ints) -> "Dataset":
        rows = np.asarray(rows, dtype=np.int64)
        return replace(
            self,
            panel=self.panel.take(rows),
            ids=self.ids.gather(rows),
            ends=self.ends[rows],
            ahead=None if self.ahead is None else self.ahead[rows],
        )

    def drop_last(self, count: int) -> "Dataset":
        """Go back `count` steps. The known regressors of the dropped points become the future."""
        exog = self.panel.known[:, : len(self.layout.exog_names)]
        dropped = self.panel.window(exog, self.panel.lengths - count, count)
        return replace(
            self,
            panel=self.panel.drop_last(count),
            ends=self.ends - count,
            ahead=np.concatenate([dropped, self._supplied()], axis=1),
        )

    def with_future(self, data: Any) -> "Dataset":
        """Take the known regressors' future from a file or frame.

        Without the id columns it holds for every series; without times, it starts at the end.
        """
        layout = self.layout
        if not layout.exog:
            raise InputError("--future gives the future of regressors. Name them with --exog.")
        table = load(data)
        ids = layout.id if any(map(table.matching, layout.id)) else ()
        others = set(table.names) - {table.matching(name) for name in (*ids, *layout.exog)}
        found = find_time_columns(table, [name for name in table.names if name in others])
        timed = layout.time and (found or all(map(table.matching, layout.time)))
        grid = layout.grid if timed else replace(layout.grid, unit="step")
        like = replace(
            layout, grid=grid, time=layout.time if timed else (), id=ids, target=(), past=()
        )
        rows = rows_like(table, Reading(), like)
        slots = lay_out(rows)
        entity = self._entities(rows.series.levels) if ids else np.zeros(len(self), dtype=np.int64)
        start = self.ends - slots.starts[entity] if timed else np.zeros_like(self.ends)
        given = replace(self.panel, offsets=slots.offsets)
        lengths = np.where(entity < 0, 0, given.lengths[entity])
        reach = int((lengths - start)[entity >= 0].max(initial=0))
        if timed and grid.dated:  # the file's last date, even if it names none of these series
            reach = max(reach, int(rows.steps.max() + 1 - self.ends.max()))
        steps = max(reach, self._supplied().shape[1])
        if steps * len(self) > 10**8:
            raise table.error("its times lie too far past the end of the data. Check them.")
        index = start[:, None] + np.arange(steps)
        inside = (index >= 0) & (index < lengths[:, None])
        ahead = self._supplied(steps)
        new = np.stack(slots.columns, axis=1)[(index + slots.offsets[entity, None])[inside]]
        ahead[inside] = np.where(np.isnan(new), ahead[inside], new)
        for column, name in enumerate(layout.exog_names):
            # A calendar of events lists only when they happen, and so has holes.
            if (rows.columns[column] == 1).all() and np.isnan(slots.columns[column]).any():
                ahead[:, :reach, column] = 0.0
                ahead[inside, column] = np.nan_to_num(new[:, column])
                table.notes.append(f"Took {quoted(name)} as 0 wherever {table.source} has no row.")
        return replace(self, ahead=ahead, notes=(*self.notes, *map(plain, table.notes)))

    def _entities(self, labels: pl.Series) -> Ints:
        """Where each series' entity stands among `labels`, or -1."""
        index = {label: number for number, label in enumerate(labels)}
        if len(self.layout.target) > 1:
            index = {f"{one}/{name}": n for one, n in index.items() for name in self.layout.target}
        return np.array([index.get(name, -1) for name in self.ids], dtype=np.int64)

    def _supplied(self, steps: int | None = None) -> Floats:
        """A copy of `ahead`, cut or padded to `steps`."""
        have = 0 if self.ahead is None else self.ahead.shape[1]
        steps = have if steps is None else steps
        result = np.full((len(self), steps, len(self.layout.exog_names)), np.nan)
        if self.ahead is not None:
            result[:, :have] = self.ahead[:, :steps]
        return result


def keys_of(ids: pl.Series) -> Keys:
    """Hash each id's UTF-8 bytes: a polynomial, then the finaliser of SplitMix64."""
    lengths = ids.str.len_bytes().to_numpy().astype(np.int64) + 1
    offsets = offsets_of(lengths)
    letters = np.frombuffer((ids.str.join("\n").item() + "\n").encode(), dtype=np.uint8)
    powers = np.cumprod(np.full(lengths.max(), 0x9E3779B97F4A7C15, dtype=np.uint64))
    terms = powers[np.arange(len(letters)) - np.repeat(offsets[:-1], lengths)]
    terms *= letters
    keys = np.add.reduceat(terms, offsets[:-1])
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys
