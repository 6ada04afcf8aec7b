"""Make up a shop's monthly export and promotion calendar.

Usage: python examples/make_products.py FOLDER [PRODUCTS]
"""

import sys
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

KINDS = ("steady", "seasonal", "growing", "seasonal", "new", "rare", "seasonal", "dropped")
HISTORY, AHEAD = 48, 12
MONTHS = pl.date_range(date(2022, 1, 1), date(2026, 12, 1), "1mo", eager=True)


def product(number: int) -> pl.DataFrame:
    """Every month of one product, with the demand that its sales were drawn from."""
    random, kind = np.random.default_rng(number), KINDS[number % len(KINDS)]
    step = np.arange(HISTORY + AHEAD)
    demand = np.full(len(step), 0.5 if kind == "rare" else random.uniform(60, 600))
    if kind == "seasonal":
        demand *= 1 + 0.35 * np.cos((step - random.integers(12)) * np.pi / 6)
    if kind == "growing":
        demand *= 1 + 0.015 * step
    promoted = (random.random(len(step)) < 0.15) & (kind not in ("rare", "dropped"))
    demand *= np.where(promoted, 1.5, 1)
    if kind == "dropped":
        demand[random.integers(28, 42) :] = 0
    units = random.poisson(demand * random.lognormal(0, 0.06, len(step)))
    columns = {"Month": MONTHS, "Product": f"{kind}-{number:03}", "Units": units}
    table = pl.DataFrame({**columns, "Promo": promoted.astype(int), "demand": demand})
    return table[HISTORY - int(random.integers(3, 11)) :] if kind == "new" else table


def products(count: int) -> pl.DataFrame:
    return pl.concat(map(product, range(count))).sort("Month", "Product")


def write(folder: Path, count: int) -> None:
    table, month = products(count), pl.col("Month")
    sold = table.filter(pl.col("Units") > 0).drop("demand")  # a month without a sale has no row
    calendar = table.select("Month", "Product", "Promo")
    for name, rows in {
        "products.csv": sold.filter(month < MONTHS[HISTORY]),
        "products-january.csv": sold.filter(month == MONTHS[HISTORY]),
        "promotions.csv": calendar.filter(month >= MONTHS[HISTORY]),
    }.items():
        rows.write_csv(folder / name, date_format="%Y-%m")


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 8)
