"""A generated panel, written in a random mix of forms, reads back the same."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from morrow.io import read

DAY_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"]
TIME_FORMS = {
    "YS": ["%Y", "%Y-%m-%d"],
    "QE": DAY_FORMS,
    "MS": [*DAY_FORMS, "%Y-%m", "%b-%y", "%Y%m", "%YM%m", "%B %Y", "%m/%Y"],
    "ME": DAY_FORMS,
    "W-MON": [*DAY_FORMS, "%G-W%V"],
    "D": DAY_FORMS,
    "B": DAY_FORMS,
    "12h": ["%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"],
}
NUMBER_FORMS = [
    str,
    "{:,.2f}".format,
    lambda value: f"{value:.2f}".replace(".", ","),
    lambda value: f"{value:_.2f} €".replace(".", ",").replace("_", "."),
    lambda value: f"${value:,.2f}" if value >= 0 else f"(${-value:,.2f})",
    lambda value: f"{value:.1f} p" if value % 2 else f"{value:.1f}",
]


def table_of(frame, pick):
    """Rows of text, with a header: a column per series, a row per series, or a row per value."""
    frame = frame.iloc[:: pick.choice([1, -1])]
    layout = pick.choice(["columns", "rows", "long"])
    if layout == "rows":
        return [["Name", *frame.index], *map(list, frame.T.itertuples())]
    if layout == "columns":
        header, rows = ["Date", *frame.columns], list(map(list, frame.itertuples()))
    else:
        header = ["Name", "date", "VALUE"]
        rows = [[name, *cell] for name in frame for cell in frame[name].items()]
    rows += pick.sample(rows, pick.choice([0, 2]))
    if pick.random() < 0.3:
        pick.shuffle(rows)
    return [header, *rows]


def save(rows, path, pick):
    rows = [["Made-up figures"], []] * pick.randrange(2) + rows
    rows += [[], ["Source: nobody, 2024"]] * pick.randrange(2)
    if pick.random() < 0.2:
        with xlsxwriter.Workbook(path) as book:
            sheet, margin = book.add_worksheet(), pick.randrange(2)
            for index, row in enumerate(rows):
                sheet.write_row(index + margin, margin, row)
        return
    text = io.StringIO()
    quoting = pick.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    ending = pick.choice(["\n", "\r\n"])
    csv.writer(
        text, delimiter=pick.choice(",;\t|"), quoting=quoting, lineterminator=ending
    ).writerows(rows)
    content = text.getvalue().encode(pick.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    path.write_bytes(gzip.compress(content) if pick.random() < 0.2 else content)


@pytest.mark.parametrize("seed", range(300))
def test_round_trip(tmp_path, seed):
    pick, numbers = random.Random(seed), np.random.default_rng(seed)
    freq, count = pick.choice(list(TIME_FORMS)), pick.randrange(35, 55)
    start = pd.Timestamp("1950") + pd.Timedelta(days=pick.randrange(24_000))
    times = pd.date_range(start, periods=count + 1, freq=freq)
    names = ["North", "Süd", "East, far"][: pick.randrange(1, 4)]
    values = numbers.integers(-2000, 50_000, (count, len(names))) / 2
    values[pick.sample(range(1, count - 1), 2), 0] = np.nan
    spell, mark = pick.choice(NUMBER_FORMS), pick.choice(["", "NA", "..", "#N/A"])
    frame = pd.DataFrame(values, times[:-1].strftime(pick.choice(TIME_FORMS[freq])), names)
    absent = pick.randrange(1, count - 1)
    values[absent] = np.nan
    frame = frame.drop(frame.index[absent]).map(lambda v: mark if np.isnan(v) else spell(v))
    save(table_of(frame, pick), tmp_path / "data", pick)

    data = read(tmp_path / "data")

    order = [data.ids.to_list().index(name) for name in names] if len(names) > 1 else [0]
    np.testing.assert_array_equal(data.take(order).panel.values, values.T.ravel())
    assert len(data) == len(names)
    assert pd.Timestamp(data.layout.grid.times(data.ends)[0]) == times[-1]
