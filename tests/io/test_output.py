import json
import sys
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

from morrow.core.errors import InputError
from morrow.io import atomic_path, check_output, plain, print_table, write_table

TEXTS = ["=1+1", "@SUM(A1)", "{=A1}", "-5", "\x1b[31m[b]red\x1b[0m", "mailto:nobody"]
FRAME = pl.DataFrame(
    {
        "=id": TEXTS,
        "time": datetime(2024, 1, 2, 3),
        "forecast": [1 / 3, -2.0, float("nan"), 1234.5, 5.0, 6.0],
    }
)


def test_csv_has_full_precision_iso_times_and_no_formulas(tmp_path, capsys):
    write_table(FRAME, tmp_path / "out.csv")
    print_table(FRAME)
    text = capsys.readouterr().out
    assert text == (tmp_path / "out.csv").read_text()
    assert text.splitlines()[:5] == [
        "'=id,time,forecast",
        "'=1+1,2024-01-02T03:00:00,0.3333333333333333",
        "'@SUM(A1),2024-01-02T03:00:00,-2.0",
        "{=A1},2024-01-02T03:00:00,",
        "-5,2024-01-02T03:00:00,1234.5",
    ]


def test_json_and_parquet_keep_text_as_it_is(tmp_path):
    write_table(FRAME, tmp_path / "out.json")
    write_table(FRAME, tmp_path / "out.parquet")
    record = json.loads((tmp_path / "out.json").read_text())[2]
    assert record == {"=id": "{=A1}", "time": "2024-01-02T03:00:00", "forecast": None}
    assert pl.read_parquet(tmp_path / "out.parquet").equals(FRAME.fill_nan(None))


def test_excel_cells_are_text_dates_and_numbers(tmp_path):
    write_table(FRAME.with_columns(old=date(1850, 1, 1)), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}
    assert [cell.value for cell in sheet[2]] == ["=1+1", FRAME["time"][0], 1 / 3, "1850-01-01"]
    assert sheet["C4"].value is None


@pytest.mark.parametrize("format", [None, "csv", "json"])
def test_a_terminal_gets_no_escape_codes(capsys, monkeypatch, format):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(FRAME, format)
    text = capsys.readouterr().out
    assert "\x1b" not in text and "[b]red" in text


def test_a_long_table_is_cut_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(pl.DataFrame({"v": [1234.567] * 1000}))
    lines = capsys.readouterr().out.splitlines()
    assert (lines[2], lines[-1][:17]) == ("1,234.6", "... 950 more rows")


def test_plain():
    assert plain("a\x1b]0;title\x07b\x9b2Jc\nd\0\u202e") == "abc d"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(RuntimeError), atomic_path(path) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.txt", "end its name in"), ("no/a.csv", "does not exist"), ("link.csv", "overwrite")],
)
def test_bad_outputs_are_refused_early(tmp_path, name, message):
    (tmp_path / "in.csv").touch()
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name, [tmp_path / "in.csv", None, FRAME], [".csv"])
