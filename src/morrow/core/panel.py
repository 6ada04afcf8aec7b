"""Many series in one buffer. One series is a panel of one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from morrow.core.arrays import Bools, Floats, Ints, Keys, ratio
from morrow.core.days import Days


@dataclass(frozen=True, eq=False)
class Panel:
    """Evenly spaced series laid end to end, with NaN for a gap.

    Series may start at different dates but all end on the same one, so "n steps from the end"
    is one date for the whole panel.
    """

    values: Floats  # (points,)
    offsets: Ints  # (series + 1,): series i is values[offsets[i]:offsets[i + 1]]
    keys: Keys  # (series,): a stable hash of each id, so that seeds do not depend on row order
    known: Floats  # (points, k): regressors known in advance
    past: Floats  # (points, p): regressors that are only observed
    periods: tuple[int, ...] | None  # season lengths, shortest first; None: find them in the data
    targets: int = 1  # each run of this many series holds the target columns of one entity
    names: tuple[str, ...] = ()  # of the known, then the past regressors, for descriptions
    own_periods: Ints | None = None  # (series, seasons): each one's, where already settled
    days: Days | None = None  # the dates, if the series are daily

    @classmethod
    def of(cls, series: Iterable[ArrayLike], periods: tuple[int, ...] | None = None) -> "Panel":
        """Build a panel without regressors from a list of series."""
        arrays = [np.asarray(one, dtype=np.float64) for one in series]
        blank = cls.from_lengths(np.array([len(one) for one in arrays]))
        return replace(blank, values=np.concatenate(arrays), periods=periods)

    @classmethod
    def from_lengths(cls, lengths: Ints) -> "Panel":
        """Series of these lengths, all gaps."""
        offsets = offsets_of(lengths)
        values, none = np.full(offsets[-1], np.nan), np.empty((offsets[-1], 0))
        return cls(values, offsets, np.arange(len(lengths), dtype=np.uint64), none, none, None)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def series(self, row: int) -> Floats:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def counts(self) -> Ints:
        """How many points of each series are observed."""
        return self.reduce(np.add, ~np.isnan(self.values), 0).astype(np.int64)

    @property
    def positions(self) -> Ints:
        """Each point's index within its own series."""
        return np.arange(len(self.values)) - self.spread(self.offsets[:-1])

    def observed_span(self) -> tuple[Ints, Ints]:
        """Where each series' first observation stands, and one past its last; (0, 0) if none."""
        observed = np.where(np.isnan(self.values), np.nan, self.positions)
        first, stop = self.reduce(np.fmin, observed), self.reduce(np.fmax, observed) + 1
        return np.nan_to_num(first).astype(np.int64), np.nan_to_num(stop).astype(np.int64)

    def locate(self, points: Ints) -> tuple[Ints, Ints]:
        """Which series these points of the buffer belong to, and their positions in it."""
        rows = np.searchsorted(self.offsets, points, side="right") - 1
        return rows, points - self.offsets[rows]

    def between(self, start: Ints, stop: Ints) -> Bools:
        """Which points lie in their series' `start:stop`."""
        positions = self.positions
        return (positions >= self.spread(start)) & (positions < self.spread(stop))

    def spread(self, per_series: np.ndarray) -> np.ndarray:
        """Repeat one entry per series into one per point."""
        return np.repeat(per_series, self.lengths, axis=0)

    def reduce(self, how: np.ufunc, per_point: np.ndarray, empty: float = np.nan) -> Floats:
        """Fold one entry per point into one per series."""
        result = np.full((len(self), *per_point.shape[1:]), empty, dtype=np.float64)
        filled = self.lengths > 0
        result[filled] = how.reduceat(per_point, self.offsets[:-1][filled], dtype=np.float64)
        return result

    def mean(self, per_point: Floats) -> Floats:
        """Average one entry per point over each series, skipping NaN."""
        known = ~np.isnan(per_point)
        total = self.reduce(np.add, np.where(known, per_point, 0.0))
        return ratio(total, self.reduce(np.add, known, 0))

    def regressor_names(self) -> list[str]:
        count = self.known.shape[1] + self.past.shape[1]
        return list(self.names) or [f"x{number + 1}" for number in range(count)]

    def with_values(self, values: Floats) -> "Panel":
        return replace(self, values=values)

    def without_regressors(self) -> "Panel":
        return replace(self, known=self.known[:, :0], past=self.past[:, :0])

    def cut(self, start: Ints | int, stop: Ints | int, rows: Ints | None = None) -> "Panel":
        """Copy points `start:stop` of each series in `rows`, which may repeat."""
        rows = np.arange(len(self)) if rows is None else rows
        stop = np.clip(stop, 0, self.lengths[rows])
        start = np.clip(start, 0, stop)
        offsets = offsets_of(stop - start)
        source = np.repeat(self.offsets[rows] + start - offsets[:-1], stop - start)
        source += np.arange(len(source))
        return replace(
            self,
            values=self.values[source],
            offsets=offsets,
            keys=self.keys[rows],
            known=self.known.take(source, axis=0),
            past=self.past.take(source, axis=0),
            own_periods=None if self.own_periods is None else self.own_periods[rows],
            days=None if self.days is None else self.days.later(rows, start),
        )

    def take(self, rows: Ints) -> "Panel":
        return self.cut(0, self.lengths[rows], rows)

    def drop_last(self, count: Ints | int) -> "Panel":
        return self.cut(0, self.lengths - count)

    def only(self, wanted: Bools) -> "Panel":
        """Empty the other series but keep their rows, so that a model skips them at no cost."""
        return self if wanted.all() else self.cut(0, np.where(wanted, self.lengths, 0))

    def window(
        self, per_point: Floats, start: Ints, width: int, rows: Ints | slice = slice(None)
    ) -> Floats:
        """Gather `width` entries of each series in `rows` from `start`; NaN beyond either end."""
        result = np.full((len(start), width, *per_point.shape[1:]), np.nan)
        if result.size:
            index = start[:, None] + np.arange(width)
            inside = (index >= 0) & (index < self.lengths[rows, None])
            result[inside] = per_point[(index + self.offsets[:-1][rows, None])[inside]]
        return result

    def continued(self, tail: Floats, per_point: Floats, width: int) -> Floats:
        """The last `width` entries of each series, with `tail` as what came before its first."""
        result = self.window(per_point, self.lengths - width, width)
        index = tail.shape[1] + self.lengths[:, None] - width + np.arange(width)
        rows, slots = np.nonzero((index >= 0) & (index < tail.shape[1]))
        result[rows, slots] = tail[rows, index[rows, slots]]
        return result

    def chunks(self, points: int) -> Iterator[Ints]:
        """Split the rows into runs of about `points` points, keeping an entity's targets whole."""
        entity_starts = self.offsets[: -1 : self.targets]
        breaks = np.flatnonzero(np.diff(entity_starts // points)) + 1
        yield from np.split(np.arange(len(self)), breaks * self.targets)


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
