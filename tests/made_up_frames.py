"""Seeded, made-up tables for tests of the whole routine."""

from datetime import date

import numpy as np
import polars as pl
from made_up import seasonal_series
from polars.testing import assert_frame_equal

MONTHS = pl.date_range(date(2015, 1, 1), date(2034, 12, 1), "1mo", eager=True)


def monthly_frame(series=3, length=60, ragged=False):
    """Columns sku, month and units. Ragged series start late, end early and have gaps."""
    frames = []
    for seed in range(series):
        units = seasonal_series(seed, length).round(3)
        frame = pl.DataFrame({"sku": f"s{seed}", "month": MONTHS[:length], "units": units})
        if ragged:
            step = np.arange(length)
            frame = frame.filter(
                (step >= seed % 7) & (step < length - seed % 3) & (step != 20 + seed)
            )
        frames.append(frame)
    return pl.concat(frames)


def months(frame, start, stop=None):
    return frame.filter(pl.col("month").is_in(MONTHS[start:stop].implode()))


def assert_same(one, other, tolerance=0.0):
    """Two results give the same table."""
    assert_frame_equal(one.to_polars(), other.to_polars(), rel_tol=tolerance, abs_tol=0)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
