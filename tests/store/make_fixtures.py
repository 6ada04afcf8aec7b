"""Save a model for each name in the table, with its forecasts before and after an update.

Usage: python tests/store/make_fixtures.py [--replace] [NAME...]

Released files are kept for good, to prove that they still load. So a name that has a file is
skipped, unless --replace is given. A new format version gets a new folder.
"""

import sys
from pathlib import Path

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


def main(arguments):
    names = [one for one in arguments if one != "--replace"]
    frame = monthly_frame(2, 54, ragged=True)
    FOLDER.mkdir(exist_ok=True)
    # The late row of a gap makes the update use the initial state as well.
    late = months(monthly_frame(1, 54), 20, 21)
    pl.concat([late, months(frame, 48)]).write_csv(FOLDER / "later-rows.csv")
    for kind, spec in EXAMPLES.items():
        path = FOLDER / f"{kind.name}.morrow"
        if (kind.name in names or not names) and ("--replace" in arguments or not path.exists()):
            path.unlink(missing_ok=True)
            make(kind.name, spec, months(frame, 0, 48), FOLDER / "later-rows.csv")
            print(f"{path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(sys.argv[1:])
