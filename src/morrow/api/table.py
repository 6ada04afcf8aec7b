"""A result table that converts to the user's frame library and shows itself."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from morrow.io import write_table
from morrow.io.output import as_text

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 60


class Table:
    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def to_polars(self) -> pl.DataFrame:
        return self._frame

    def frames(self) -> Iterator[pl.DataFrame]:
        """The rows in order, in pieces that fit in memory."""
        yield self.to_polars()

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        # Through NumPy, since Polars' own conversion would need PyArrow as well.
        columns = {}
        for column in self.to_polars().iter_columns():
            values = pd.Series(column.to_numpy())
            if column.dtype.is_temporal():
                values = values.astype("datetime64[us]")
            if zone := getattr(column.dtype, "time_zone", None):
                values = values.dt.tz_localize("UTC").dt.tz_convert(zone)
            columns[column.name] = values
        return pd.DataFrame(columns)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .parquet, .xlsx or .json file."""
        write_table(self.to_polars(), Path(path))

    def __len__(self) -> int:
        return len(self.to_polars())

    def __repr__(self) -> str:
        shown = next(self.frames()).head(SHOWN_ROWS)
        rest = f"\n... {len(self) - len(shown):,} more rows" * (len(self) > len(shown))
        return as_text(shown, shutil.get_terminal_size().columns) + rest

    def _repr_html_(self) -> str:
        # Polars' own limits would cut specs short, and hide the middle of a 12-month forecast.
        with pl.Config(tbl_rows=SHOWN_ROWS, tbl_cols=-1, fmt_str_lengths=300):
            return next(self.frames())._repr_html_()
