"""Save a model for each name in the table, with its forecasts before and after an update.

Usage: python tests/store/make_fixtures.py [NAME...]

Released files are kept for good, to prove that they still load. So a name that has a file is
skipped. A new format version gets a new folder.
"""

import sys
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1]))
from made_up_frames import monthly_frame, months

import morrow
from morrow.spec.names import EXAMPLES
from morrow.store.format import VERSION

FOLDER = Path(__file__).with_name(f"version-{VERSION}")


def make(name, spec, first, later):
    fitted = morrow.fit(first, spec, horizon=3)
    fitted.save(FOLDER / f"{name}.morrow")
    stages = {"before": fitted, "after": fitted.update(later)}
    tables = [
        one.predict().to_polars().with_columns(stage=pl.lit(at)) for at, one in stages.items()
    ]
    pl.concat(tables).write_csv(FOLDER / f"{name}.csv")


def eventful_days():
    """Business days with month ends: a launch, a pause, a disruption, a shift and rare sales."""
    days = pl.date_range(date(2024, 1, 1), date(2024, 9, 2), eager=True)
    days, random = days.filter(days.dt.weekday() <= 5), np.random.default_rng(0)
    month_end = (days.dt.month() != days.shift(-1).dt.month()).fill_null(False).to_numpy()
    units = np.where(month_end, 130, 100)[:, None] * random.normal(1, 0.02, (len(days), 5))
    units[:30, 0] = units[50:70, 1] = 0
    units[90:94, 2] *= 0.2
    units[:100, 3] *= 3
    units[:, 4] = random.poisson(np.where(days.dt.weekday() == 5, 1.5, 0.2))
    return pl.from_numpy(units.round(2)).with_columns(day=days)


def make_daily():
    frame, later = eventful_days(), FOLDER / "auto-daily-later-rows.csv"
    pl.concat([frame[120], frame[-8:]]).write_csv(later)
    make("auto-daily", "auto", pl.concat([frame[:120], frame[121:-8]]), later)


def main(names):
    frame = monthly_frame(2, 54, ragged=True)
    FOLDER.mkdir(exist_ok=True)
    # The late row of a gap makes the update use the initial state as well.
    late = months(monthly_frame(1, 54), 20, 21)
    pl.concat([late, months(frame, 48)]).write_csv(FOLDER / "later-rows.csv")
    for kind, spec in EXAMPLES.items():
        path = FOLDER / f"{kind.name}.morrow"
        if (kind.name in names or not names) and not path.exists():
            make(kind.name, spec, months(frame, 0, 48), FOLDER / "later-rows.csv")
            print(f"{path.name}: {path.stat().st_size:,} bytes")
    if not names and not (FOLDER / "auto-daily.morrow").exists():
        make_daily()


if __name__ == "__main__":
    main(sys.argv[1:])
