"""The columns that a lag model reads, side by side: targets, past regressors, known regressors."""

from dataclasses import dataclass, replace

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.panel import Panel, offsets_of


@dataclass(frozen=True, eq=False)
class Sheet:
    """One run of rows for each entity: a series, or the targets that are forecast jointly."""

    spans: Panel  # only its offsets, keys and periods count
    cells: Floats  # (points, columns)
    targets: int
    driven: int  # the targets and the past regressors, which are forecast along with them

    @classmethod
    def of(cls, panel: Panel, targets: int) -> "Sheet":
        by_entity = np.arange(len(panel)).reshape(-1, targets)
        longest = by_entity[:, 0] + panel.lengths[by_entity].argmax(axis=1)
        spans = panel if targets == 1 else panel.take(longest)
        values = np.full((len(spans.values), targets), np.nan)
        values[places(panel, spans, targets)] = panel.values
        cells = np.column_stack([values, spans.past, spans.known])
        spans = replace(spans.without_regressors(), keys=panel.keys[::targets])
        return cls(spans, cells, targets, targets + panel.past.shape[1])

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def entity(self) -> Ints:
        """Whose each row is."""
        return self.spans.spread(np.arange(len(self)))

    def column(self, index: int) -> Panel:
        return self.spans.with_values(np.ascontiguousarray(self.cells[:, index]))

    def with_cells(self, cells: Floats) -> "Sheet":
        return replace(self, cells=cells)

    def rows_of(self, entities: Ints) -> Ints:
        lengths = self.spans.lengths[entities]
        shift = self.spans.offsets[entities] - offsets_of(lengths)[:-1]
        return np.repeat(shift, lengths) + np.arange(lengths.sum())

    def take(self, entities: Ints) -> "Sheet":
        cells = self.cells[self.rows_of(entities)]
        return replace(self, spans=self.spans.take(entities), cells=cells)

    def since_first_observed(self) -> Ints:
        """For each row, how many rows ago its entity was first observed; negative before that."""
        positions = self.spans.positions
        observed = ~np.isnan(self.cells[:, : self.targets]).all(axis=1)
        first = self.spans.reduce(np.minimum, np.where(observed, positions, 2**40), 0)
        return positions - self.spans.spread(first.astype(np.int64))

    def carried_forward(self) -> Floats:
        """The cells, each gap holding the last value before it, or else zero."""
        missing = np.isnan(self.cells)
        if not missing.any():
            return self.cells
        keeps = ~missing | (self.spans.positions == 0)[:, None]
        source = np.maximum.accumulate(np.where(keeps, np.arange(len(keeps))[:, None], 0))
        return np.take_along_axis(np.where(missing, 0.0, self.cells), source, axis=0)


def places(panel: Panel, spans: Panel, targets: int) -> tuple[Ints, Ints]:
    """The row and the column of the sheet in which each point of the panel stands."""
    series = np.arange(len(panel))
    shift = spans.offsets[1:][series // targets] - panel.offsets[1:]  # all end on one date
    return np.arange(len(panel.values)) + panel.spread(shift), panel.spread(series % targets)
