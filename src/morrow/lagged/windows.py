"""The one window builder: from a sheet to the examples that lag models learn from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.threads import stop_if_abandoned
from morrow.lagged.sheet import Sheet

BLOCK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Windows:
    """Places in a sheet. Their cells are gathered only when asked for, a block at a time."""

    sheet: Sheet  # without gaps in any window
    at: Ints  # the row of the first value to be predicted
    entity: Ints
    lags: int
    steps: int
    # (entities, lags, columns), newest first: weights of the level that a window is measured from
    anchor: Floats | None = None
    pooled: bool = False
    answers: Floats | None = None  # the driven cells with their gaps; only for training
    owners: Ints | None = None  # where each model stands in the learned arrays, if not in order

    @classmethod
    def for_training(
        cls, sheet: Sheet, lags: int, steps: int, anchor: Floats | None = None, pooled: bool = False
    ) -> "Windows":
        """Every window followed by an observed target. Those with gaps serve only at need."""
        missing = np.isnan(sheet.cells)
        wanted = sheet.since_first_observed() >= lags
        at = np.flatnonzero(wanted & ~missing[:, : sheet.targets].any(axis=1))
        gaps, entity = np.append(0, np.cumsum(missing.any(axis=1))), sheet.entity[at]
        whole = gaps[at + 1] == gaps[at - lags]
        scarce = 2 * np.bincount(entity, whole) < np.bincount(entity)
        keep = whole | scarce[entity]
        filled, answers = sheet.with_cells(sheet.carried_forward()), sheet.cells[:, : sheet.driven]
        return cls(filled, at[keep], entity[keep], lags, steps, anchor, pooled, answers)

    def __len__(self) -> int:
        return len(self.at)

    def take(self, which: np.ndarray | slice) -> "Windows":
        return replace(self, at=self.at[which], entity=self.entity[which])

    @property
    def columns(self) -> int:
        return self.sheet.cells.shape[1]

    @property
    def models(self) -> int:
        return 1 if self.pooled else len(self.sheet)

    @property
    def model(self) -> Ints:
        """Which model each window belongs to, in rising order."""
        return np.zeros_like(self.entity) if self.pooled else self.entity

    @property
    def owner(self) -> Ints:
        """Which row of the learned arrays each window is predicted with."""
        return self.model if self.owners is None else self.owners[self.model]

    @cached_property
    def counts(self) -> Ints:
        """How many windows each model has."""
        return np.bincount(self.model, minlength=self.models)

    @property
    def remaining(self) -> Ints:
        """How many steps before the end each window's first answer lies: a shared calendar."""
        return self.sheet.spans.offsets[1:][self.entity] - self.at

    def by_date(self, most: int) -> "Windows":
        """Each model's latest `most` windows, oldest first, whatever the order of the series."""
        keys = self.sheet.spans.keys[self.entity]
        ordered = self.take(np.lexsort((keys, -self.remaining, self.model)))
        return ordered.take(np.cumsum(self.counts)[ordered.model] - np.arange(len(self)) <= most)

    def blocks(self, extra: int = 0) -> Iterator[tuple[slice, "Windows"]]:
        """Runs of windows small enough to gather, each needing `extra` cells of working space."""
        size = max(BLOCK_CELLS // ((self.lags + self.steps) * self.columns + extra), 1)
        for start in range(0, len(self), size):
            stop_if_abandoned()
            yield slice(start, start + size), self.take(slice(start, start + size))

    def side_by_side(self, per_window: int, per_model: int) -> Iterator[tuple[Ints, Ints]]:
        """Some models at a time, each with a row of its windows in order, padded with -1.

        The arguments say how many cells of working space each needs.
        """
        models, starts, counts = np.unique(self.model, return_index=True, return_counts=True)
        width = min(max(BLOCK_CELLS // per_window, 1), counts.max())
        at_once = max(BLOCK_CELLS // (width * per_window + per_model), 1)
        for done in range(0, counts.max(), width):
            left = np.flatnonzero(counts > done)
            for rows in np.split(left, np.arange(at_once, len(left), at_once)):
                stop_if_abandoned()
                place = np.arange(done, min(done + width, counts[rows].max()))
                index = np.where(place < counts[rows, None], starts[rows, None] + place, -1)
                yield models[rows], index

    @cached_property
    def _behind(self) -> Floats:
        return self.sheet.cells[self.at[:, None] - np.arange(1, self.lags + 1)]

    @cached_property
    def level(self) -> Floats:
        """(windows, 1, columns): what has been taken off the inputs and the outputs."""
        if self.anchor is None:
            return np.zeros((len(self), 1, self.columns))
        return np.einsum("wlc,wlc->wc", self._behind, self.anchor[self.entity])[:, None]

    def inputs(self) -> Floats:
        """(windows, lags, columns), newest first."""
        return self._behind - self.level

    def known(self) -> Floats:
        """(windows, steps, known regressors) at the steps to be predicted."""
        driven = self.sheet.driven
        return self.sheet.cells[self._ahead(), driven:] - self.level[..., driven:]

    def outputs(self) -> Floats:
        """(windows, steps, driven): the right answers, NaN in gaps and past the end."""
        assert self.answers is not None
        outputs = self.answers[self._ahead()] - self.level[..., : self.sheet.driven]
        outputs[np.arange(self.steps) >= self.remaining[:, None]] = np.nan
        return outputs

    def table(self, step: int = 0) -> Floats:
        """(windows, features): the driven columns' lags, then the known regressors of a step."""
        lagged = self.inputs()[..., : self.sheet.driven].transpose(0, 2, 1)
        flat = lagged.reshape(len(self), self.lags * self.sheet.driven)
        return np.column_stack([flat, self.known()[:, step]])

    def _ahead(self) -> Ints:
        return self.at[:, None] + np.minimum(np.arange(self.steps), self.remaining[:, None] - 1)
