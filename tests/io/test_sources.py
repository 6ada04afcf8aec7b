"""File formats, frames and arrays."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from morrow.core.errors import InputError
from morrow.io import Reading, read, sources

TIMES = pd.date_range("2020-01-01", periods=12, freq="MS")
VALUES = [1.5e-12, *np.arange(11) / 3]
FRAME = pd.DataFrame({"month": TIMES, "sales": VALUES})
TEXT = FRAME.to_csv(index=False).encode()
RECORDS = [{"month": f"{time:%Y-%m}", "sales": value} for time, value in FRAME.itertuples(False)]


def written(method, **options):
    buffer = io.BytesIO()
    method(buffer, **options)
    return buffer.getvalue()


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data.csv", content)
    return buffer.getvalue()


FILES = {
    "gzip": gzip.compress(TEXT),
    "zip": zipped(TEXT),
    "utf-16": TEXT.decode().replace(",", "\t").encode("utf-16"),
    "old mac": TEXT.replace(b"\n", b"\r"),
    "parquet": written(FRAME.to_parquet),
    "parquet with an index": written(FRAME.set_index("month").to_parquet),
    "parquet with a leftover index": written(FRAME.set_axis(np.arange(12) ** 2).to_parquet),
    "parquet with periods": written(FRAME.set_index("month").to_period("M").to_parquet),
    "excel": written(FRAME.to_excel, startrow=3, startcol=2),
    "records": json.dumps(RECORDS).encode(),
    "wrapped records": json.dumps({"ok": True, "tags": ["a"], "data": RECORDS}).encode(),
    "lines of records": "\n".join(map(json.dumps, RECORDS)).encode(),
    "values by date": json.dumps({row["month"]: row["sales"] for row in RECORDS}).encode(),
    "pairs": json.dumps([list(row.values()) for row in RECORDS]).encode(),
    "lists": json.dumps(pd.DataFrame(RECORDS).to_dict("list")).encode(),
    **{
        f"json by {orient}": FRAME.to_json(orient=orient, double_precision=15).encode()
        for orient in ("columns", "split", "records", "index", "table")
    },
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_is_known_by_its_content(tmp_path, upcoming, kind):
    path = tmp_path / "data[1].bin"
    path.write_bytes(FILES[kind])
    data = read(path)
    np.testing.assert_allclose(data.panel.values, VALUES, rtol=1e-14)
    assert upcoming(data) == ["2021-01-01"]


@pytest.mark.parametrize("kind", ["gzip", "zip", "parquet", "excel", "records"])
def test_a_file_cut_short_is_refused(tmp_path, kind):
    (tmp_path / "cut").write_bytes(FILES[kind][:-30])
    with pytest.raises(InputError, match="cut is not a sound"):
        read(tmp_path / "cut")


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Ventas año (£)"),
        ("cp1252", "Quantité livrée"),
        ("cp1252", "Temp °C"),
        ("cp1251", "Продажи за месяц"),
        ("cp932", "売上高の合計"),
        ("utf-8-sig", "Größe"),
    ],
)
def test_encodings(read_text, encoding, name):
    data = read_text(TEXT.decode().replace("sales", name), encoding=encoding)
    assert data.ids.to_list() == [name]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES["gzip"])))
    assert read("-").panel.values.tolist() == VALUES


def test_a_folder_of_parquet_files(tmp_path):
    pd.concat([FRAME.assign(shop=name) for name in "ab"]).to_parquet(
        tmp_path, partition_cols="shop"
    )
    data = read(tmp_path)
    assert (data.ids.to_list(), data.panel.values.tolist()) == (["a", "b"], VALUES * 2)


def test_a_path_is_never_a_pattern(tmp_path):
    (tmp_path / "a.csv").write_bytes(TEXT)
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "*.csv")


def test_what_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNPACKED_BYTES", 100)
    for kind in ("gzip", "zip", "excel"):
        (tmp_path / kind).write_bytes(FILES[kind])
        with pytest.raises(InputError, match="unpacks to more than"):
            read(tmp_path / kind)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.141", 825, "1.002"], [1141, 825, 1002]),
        (["1.234,5", 827.125, 1.5], [1234.5, 827.125, 1.5]),
        ([1.141, 825, 1.002], [1.141, 825, 1.002]),
    ],
)
def test_text_among_a_sheets_numbers_has_its_own_decimal_mark(tmp_path, cells, values):
    pd.DataFrame({"month": TIMES[:3], "v": cells}).to_excel(tmp_path / "a.xlsx", index=False)
    assert read(tmp_path / "a.xlsx").panel.values.tolist() == values


def test_the_sheet_with_the_data_is_chosen_unless_one_is_named(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "mmm-yy"}) as book:
        book.add_worksheet("Notes").write_column(0, 0, ["Made in", 2024])
        book.add_worksheet("Empty")
        for name, scale in (("Sales", 1), ("Costs", 2)):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 1, [date(2020, month, 1) for month in range(1, 7)])
            sheet.write_row(1, 0, ["North", *range(scale, 7 * scale, scale)])
    assert read(path).panel.values.tolist() == [1, 2, 3, 4, 5, 6]
    assert read(path, Reading(sheet="costs")).panel.values.tolist() == [2, 4, 6, 8, 10, 12]
    with pytest.raises(InputError, match=r'no sheet "Plan".*"Costs"'):
        read(path, Reading(sheet="Plan"))
    with pytest.raises(InputError, match="no rows"):
        read(path, Reading(sheet="Empty"))


@pytest.mark.parametrize(
    "data",
    [
        FRAME,
        FRAME.set_index("month"),
        FRAME.set_index("month", drop=False),
        FRAME.astype({"month": "category", "sales": "Float64"}),
        FRAME.astype(object),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.assign(month=TIMES.date).iloc[::-1],
        FRAME.assign(month=TIMES.tz_localize("UTC")),
        FRAME.assign(shop="a").set_index(["shop", "month"]),
        pd.Series(VALUES, TIMES),
        pd.Series(VALUES, TIMES.to_period("M")),
        pd.Series(VALUES, TIMES.strftime("%b %Y")),
        pl.from_pandas(FRAME),
        pl.from_pandas(FRAME).cast({"month": pl.Date}).lazy(),
        pa.table(FRAME),
        RECORDS,
        {"month": TIMES, "sales": np.array(VALUES)},
    ],
    ids=range(17),
)
def test_frames(upcoming, data):
    found = read(data)
    assert (found.panel.values.tolist(), upcoming(found)) == (VALUES, ["2021-01-01"])


def test_arrays_are_values_whatever_they_look_like(upcoming):
    array = np.column_stack([np.arange(2000.0, 2010), np.arange(10)])
    data = read(array)
    assert (data.panel.values.tolist(), upcoming(data)) == (array.T.ravel().tolist(), ["11"])
    assert data.panel.periods is None
    np.testing.assert_array_equal(read([None, 1, None, 3]).panel.values, [1, np.nan, 3])


def test_the_panel_does_not_share_the_users_memory():
    array = np.arange(5.0)
    values = read(array).panel.values
    assert values.flags.writeable and not np.shares_memory(array, values)


@pytest.mark.parametrize(
    "data", [[], [[1, 2], [3]], ["a"], np.ones((2, 2, 2)), 5, [np.inf], [None]]
)
def test_what_is_no_series_is_refused(data):
    with pytest.raises(InputError):
        read(data)


@pytest.mark.parametrize("ds", [[1, 2, 3, 1, 2], [2, 1, 0, 1, 0]])
def test_numbered_series_keep_their_own_count(ds):
    data = read(pl.DataFrame({"unique_id": [7, 7, 7, 3, 3], "ds": ds, "y": 1.0, "price": 2.0}))
    assert (data.ids.to_list(), data.panel.lengths.tolist()) == (["7", "3"], [3, 2])
    assert data.layout.grid.times(data.ends).to_list() == [max(ds) + 1, max(ds)]


@pytest.mark.parametrize("flaw", ["none", "marks", "footer", "by date", "spaces", "latin", "title"])
def test_a_long_file_reads_like_a_short_one(read_text, flaw):
    days = pd.date_range("2001-01-01", periods=4000).strftime("%Y-%m-%d")
    values = np.arange(12_000) % 97 / 4
    names = ["007", "B, c", "Café"]
    rows = [f'{days[n % 4000]},"{names[n // 4000]}",{value}' for n, value in enumerate(values)]
    if flaw == "marks":
        rows[9000], values[9000] = rows[9000].rsplit(",", 1)[0] + ",n/a", np.nan
    rows = {
        "footer": [*rows, "", "Total,,5"],
        "by date": sorted(rows),
        "spaces": [row.replace(',"', ', "', 1) for row in rows],
    }.get(flaw, rows)
    top = ["Report", ""] * (flaw == "title") + ["day,shop,v"]
    encoding = "cp1252" if flaw == "latin" else "utf-8-sig"
    data = read_text(top + rows, encoding=encoding)
    assert data.ids.to_list() == names
    np.testing.assert_array_equal(data.panel.values, values)
    with pytest.raises(InputError, match=f"line {len(top) + 11_001}:"):
        read_text([*top, *rows[:11_000], "2001-01-01,x,lots", *rows[11_000:]], encoding=encoding)


def test_reading_a_csv_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_bytes(TEXT)
    heavy = "numba pandas pyarrow holidays fastexcel charset_normalizer narwhals xlsxwriter"
    code = (
        "import sys; from morrow.io import read; read(sys.argv[1]);"
        f"print(*set(sys.modules) & set({heavy.split()}))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.csv"]).strip() == b""
