"""Made-up files in the manner of well-known sources, and damaged copies of them."""

import contextlib
import io
import random

import numpy as np
import pandas as pd
import pytest

from morrow.core.errors import InputError
from morrow.io import read

MONTHS = pd.date_range("2019-01", periods=24, freq="MS")
YEARS = range(1997, 2021)
VALUES = [50.5 + index * 7 % 11 for index in range(24)]
GERMAN = ["Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September"]
GERMAN += ["Oktober", "November", "Dezember"]


def each(times, line):
    return [line(time, value) for time, value in zip(times, VALUES, strict=True)]


def panel(times, line):
    return [row for name in "AB" for row in each(times, lambda t, v, n=name: line(n, t, v))]


def financial(month):
    start = month.year - (month.month < 4)
    return f"{start}-{start % 100 + 1}"


EXPORTS = {
    "flags and tabs": [
        "\t".join(["unit,geo\\TIME_PERIOD", *MONTHS.strftime("%Y-%m ")]),
        *("\t".join([f"PC,{name}", *(f"{value} p" for value in VALUES)]) for name in "AB"),
    ],
    "metadata in every row": [
        "LAST UPDATE,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG,UNIT_MULT,DECIMALS",
        *panel(YEARS, lambda n, t, v: f"02/05/24 23:00:00,{n},{t},{v},,0,1"),
    ],
    "unnamed year and month": [
        *["Tabelle: 1234-0002", "Index: Land, Monate;;", ";;Index", ";;in (%)"],
        *each(MONTHS, lambda t, v: f"{t.year};{GERMAN[t.month - 1]};{v}".replace(".", ",")),
        *["__________", "© Amt, 2024", "Stand: 01.02.2024 / 10:00:00"],
    ],
    "a thirteenth month": [
        "series_id\tyear\tperiod\tvalue\tfootnote_codes",
        *panel(MONTHS, lambda n, t, v: f"{n}  \t{t:%Y\tM%m}\t  {v}\t"),
        "A\t2019\tM13\t55\t",
    ],
    "age bands": [
        "Year,Age,Count",
        *panel(YEARS, lambda n, t, v: f"{t},{'5-9' if n == 'A' else '10-14'},{v}"),
    ],
    "age bands across": [
        ",".join(map(str, ["Age", *YEARS])),
        *(",".join(map(str, [band, *VALUES])) for band in ("5-9", "10-14")),
    ],
    "financial years": ["Year,Month,v", *each(MONTHS, lambda t, v: f"{financial(t)},{t:%b},{v}")],
    "month starts and month ends": [
        "kind,date,v",
        *panel(MONTHS, lambda n, t, v: f"{n},{t:%Y-%m}-{1 if n == 'A' else t.days_in_month},{v}"),
    ],
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_an_export(read_text, upcoming, kind):
    data = read_text(EXPORTS[kind])
    expected = 1 if kind in ("unnamed year and month", "financial years") else 2
    assert (data.panel.values.tolist(), upcoming(data)) == (VALUES * expected, ["2021-01-01"])


def test_weekly_series_stamped_on_different_days_share_their_weeks(read_text, upcoming):
    days = pd.date_range("2024-01-01", periods=24, freq="W-MON")
    rows = panel(days, lambda n, t, v: f"{n},{t + pd.Timedelta(days=4 * (n == 'B'))},{v}")
    data = read_text(["kind,date,v", *rows])
    assert (data.panel.values.tolist(), upcoming(data)) == (VALUES * 2, ["2024-06-17"])


def test_a_financial_year_under_one_number_is_refused(read_text):
    with pytest.raises(InputError, match="financial year"):
        read_text(["Year,Month,v", *each(MONTHS, lambda t, v: f"{financial(t)[:4]},{t:%b},{v}")])


def test_a_month_to_date_is_not_taken_for_a_whole_one(read_text):
    rows = each(MONTHS + pd.offsets.MonthEnd(), lambda t, v: f"{t:%Y-%m-%d},{v}")
    with pytest.raises(InputError, match="line 26: 2021-01-12 is off the grid"):
        read_text(["date,v", *rows, "2021-01-12,5"])


def test_amounts_named_like_parts_of_a_date_or_like_ids(read_text):
    rows = each(MONTHS, lambda t, v: f"{t:%Y-%m},{v * 2:.0f},{v * 4:.0f},{v * 6:.0f}")
    assert read_text(["month,HR,mm,store", *rows]).ids.to_list() == ["HR", "mm", "store"]


SCRAPS = ["", ",", ";", '"', "\n", "-", "0", "99999999999999999999", "nan", "1e999", ":", "x", " "]
SAMPLES = [
    *EXPORTS.values(),
    ["date,hour,v", *(f"{1 + n // 24}/13/24,{n % 24},{n}" for n in range(20))],
    ["t,v", *each(range(1_700_000_000, 1_700_001_440, 60), lambda t, v: f"{t},{v}")],
    ["ds,y", *each(range(24), lambda t, v: f"{t},{v}")],
    ["time,v", *each(MONTHS, lambda t, v: f"{t:%Y-%m-%d}T00:00+01:00,${v}")],
    ['[{"date": "2020-01", "v": 1},', '{"date": "2020-02", "v": [2]}]'],
    list(map(str, VALUES)),
]


@pytest.mark.parametrize("seed", range(10))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(seed):
    pick = random.Random(seed)
    for _ in range(40):
        text = "\n".join(pick.choice(SAMPLES)[: pick.choice([2, 3, 5, 100, 100])])
        for _ in range(pick.randrange(4)):
            at = pick.randrange(len(text) + 1)
            text = text[:at] + pick.choice(SCRAPS) + text[at + pick.randrange(5) :]
        with contextlib.suppress(InputError):
            data = read(io.StringIO(text))
            assert data.describe() and not np.isinf(data.panel.values).any(), text
            assert len(data.layout.grid.times(data.ends).to_list()) == len(data.panel), text
