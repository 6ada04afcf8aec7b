"""`windows`: the supervised table that lag models learn from."""

from typing import Any, Unpack

import numpy as np
import polars as pl

from morrow.api.options import DataOptions, check_size, read_data, whole_number
from morrow.api.table import Table
from morrow.core.errors import InputError
from morrow.lagged.model import MOST_DIRECT_STEPS, MOST_LAGS
from morrow.lagged.sheet import Sheet
from morrow.lagged.windows import Windows


def windows(
    data: Any, lags: int = 12, *, horizon: int = 1, **options: Unpack[DataOptions]
) -> Table:
    """A row for each time: the lags before it, its known regressors, then what was observed.

    The answers take the target's name, and those of later steps `<target>_step_2` and so on.
    """
    whole_number("lags", lags, most=MOST_LAGS)
    whole_number("horizon", horizon, most=MOST_DIRECT_STEPS)
    dataset = read_data(data, options)
    layout, targets = dataset.layout, dataset.panel.targets
    found = Windows.for_training(Sheet.of(dataset.panel, targets), lags, horizon)
    if not len(found):
        longest = dataset.panel.counts.max()
        raise InputError(f"{lags} lags leave no row of the {longest:,} points. Lower lags.")
    check_size(len(found) * (lags + horizon) * found.columns, "Lower lags or horizon.")
    own = layout.target if len(layout.target) == targets else ("value",)
    names = [f"{one}_lag_{lag + 1}" for one in (*own, *layout.past_names) for lag in range(lags)]
    names += [*layout.known_names, *own]
    names += [f"{one}_step_{step + 1}" for step in range(1, horizon) for one in own]
    answers = found.outputs()[..., :targets].reshape(len(found), -1)
    rows = found.entity * targets
    ids = dataset.ids.gather(rows)
    columns: dict[str, Any] = {}
    if len(dataset) > targets:
        columns["id"] = ids.str.strip_suffix(f"/{own[0]}") if targets > 1 else ids
    columns["time"] = layout.grid.times(dataset.ends[rows] - found.remaining)
    for name, values in zip(names, np.column_stack([found.table(), answers]).T, strict=True):
        while name in columns:
            name += "_"
        columns[name] = values
    return Table(pl.DataFrame(columns).fill_nan(None))
