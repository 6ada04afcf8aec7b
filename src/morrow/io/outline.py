"""Data sets in pieces: joining them, and standing in for one whose points stay on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Floats, Ints, Keys
from morrow.core.panel import Panel, offsets_of
from morrow.io.blocks import Errand
from morrow.io.dataset import Dataset
from morrow.io.layout import Layout


def join_datasets(pieces: Sequence[Dataset]) -> Dataset:
    """Stack data sets that were read alike. Notes and source are the first one's."""
    if len(pieces) == 1:
        return pieces[0]
    panels = [piece.panel for piece in pieces]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(panel, name) for panel in panels])
        for name in ("values", "keys", "known", "past")
    }
    offsets = offsets_of(np.concatenate([panel.lengths for panel in panels]))
    steps = max(0 if piece.ahead is None else piece.ahead.shape[1] for piece in pieces)
    return replace(
        pieces[0],
        panel=replace(panels[0], offsets=offsets, **arrays),
        ids=pl.concat([piece.ids for piece in pieces], rechunk=True),
        ends=np.concatenate([piece.ends for piece in pieces]),
        ahead=np.concatenate([piece._supplied(steps) for piece in pieces]) if steps else None,
    )


@dataclass(frozen=True, eq=False)
class HollowPanel(Panel):
    """Has its lengths and keys, so work can be planned on it, and fetches series when asked."""

    fetch: Callable[[Ints], Dataset] = field(kw_only=True)

    @classmethod
    def shaped(
        cls,
        lengths: Ints,
        keys: Keys,
        layout: Layout,
        targets: int,
        fetch: Callable[[Ints], Dataset],
    ) -> "HollowPanel":
        offsets = offsets_of(lengths)
        widths = ((), (len(layout.known_names),), (len(layout.past_names),))
        values, known, past = (np.broadcast_to(np.nan, (offsets[-1], *one)) for one in widths)
        return cls(values, offsets, keys, known, past, layout.periods, targets, fetch=fetch)

    @property
    def counts(self) -> Ints:
        """Gaps are not known until the series are fetched."""
        return self.lengths

    def series(self, row: int) -> Floats:
        return self.take(np.array([row])).values

    def cut(self, start: Ints | int, stop: Ints | int, rows: Ints | None = None) -> Panel:
        return self.fetch(np.arange(len(self)) if rows is None else rows).panel.cut(start, stop)


@dataclass(frozen=True, eq=False)
class Outline(Dataset):
    """A data set too large to hold. `take` gives ordinary pieces of it."""

    panel: HollowPanel
    reach: int | None = None  # its `future_steps`
    order: Callable[[Ints], Errand] | None = None  # how another process can read these rows
    least_read: int = 0  # reading fewer points than this at once takes no less time

    @property
    def future_steps(self) -> int | None:
        return self.reach

    def take(self, rows: Ints) -> Dataset:
        return self.panel.fetch(np.asarray(rows, dtype=np.int64))

    def drop_last(self, count: int) -> "Outline":
        def order(rows: Ints) -> Errand:
            assert self.order
            whole = self.order(rows)
            return replace(whole, work=partial(_shortened, whole.work, count))

        lengths, fetch = self.panel.lengths - count, partial(_shortened, self.take, count)
        shape = (lengths.clip(0), self.panel.keys, self.layout, self.panel.targets)
        return replace(
            self,
            panel=HollowPanel.shaped(*shape, fetch),
            ends=self.ends - count,
            reach=None if self.reach is None else self.reach + count,
            order=self.order and order,
        )


def _shortened(read: Callable[[Any], Dataset], count: int, what: Any) -> Dataset:
    return read(what).drop_last(count)
