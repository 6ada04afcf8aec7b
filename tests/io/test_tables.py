"""Separators, headers, numbers and layouts."""

import numpy as np
import pandas as pd
import pytest

from morrow.core.errors import InputError

MONTHS = list(pd.date_range("2020-01", periods=24, freq="MS").strftime("%Y-%m"))
VALUES = [100 + index * 7 % 11 for index in range(24)]
BODY = [f"{month},{value}" for month, value in zip(MONTHS, VALUES, strict=True)]
HEAD = "month,sales"


def series_of(data):
    return {name: data.panel.series(row).tolist() for row, name in enumerate(data.ids)}


@pytest.mark.parametrize(
    "lines",
    [
        ["Sales report", "", HEAD, *BODY],
        ["Report, final", HEAD, *BODY],
        ["2024", "", HEAD, *BODY],
        ["# Exported: 2024-05-01", "# a; b; c", HEAD, *BODY],
        ["Exported,2024-05-01", "Rows,24", HEAD, *BODY],
        ["latitude,longitude,height", "52.5,13.4,38", "", HEAD, *BODY],
        ["sep=,", HEAD, *BODY],
        ["Details,Values", HEAD, *BODY],
        [HEAD, ",EUR", *BODY],
        [HEAD, "UTC,units", *BODY],
        ["# " + HEAD, *BODY],
        [",sales", *BODY],
        [HEAD, *BODY, "Total,2520"],
        [HEAD, *BODY, ",2520"],
        [HEAD, *BODY, "", "Source: the 2021 census, table 4, all of it", "(24 rows)"],
        [HEAD, *BODY, "", "Generated on,2024-05-01"],
        [HEAD, *BODY, "", "Generated 2024-05-01 10:00"],
        [HEAD, *BODY[:12], "Total 2020,1260", "", HEAD, *BODY[12:], ",", ","],
        [HEAD, *BODY, "2022-01,", "2022-02,"],
        ["```csv", HEAD, *BODY, "```"],
        [f",{line},," for line in (HEAD, *BODY)],
        [line.replace(",", " ,  ") for line in (HEAD, *BODY)],
        [line.replace(",", "   ") for line in (HEAD, *BODY)],
        [line.replace(",", "|") for line in (HEAD, *BODY)],
        [f"| {line.replace(',', ' | ')} |" for line in (HEAD, "---,---", *BODY)],
        [f'"{line}"' for line in (HEAD, *BODY)],
        [f",{HEAD}", *(f"{index},{line}" for index, line in enumerate(BODY))],
        [f"No,{HEAD}", *(f"{index + 1},{line}" for index, line in enumerate(BODY[::-1]))],
        [HEAD, *(f"{index + 1},{line}" for index, line in enumerate(BODY))],
        [f"{HEAD},note", *(f"{line},{'ab'[index % 2]}" for index, line in enumerate(BODY))],
        [HEAD, *BODY, *BODY[5:9]],
    ],
    ids=lambda lines: "|".join([*lines[:2], lines[-1]]),
)
def test_the_table_is_found_among_what_surrounds_it(read_text, upcoming, lines):
    data = read_text(lines)
    assert (series_of(data), upcoming(data)) == ({"sales": VALUES}, ["2022-01-01"])


@pytest.mark.parametrize("title", [[], ["My sales"], [",0"], ["date,101"]])
def test_no_row_is_lost_to_a_missing_or_numeric_header(read_text, title):
    assert read_text(title + BODY).panel.values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("5\n3\n8\n", [5, 3, 8]),
        ("sales\n5\n\n8\n9\n7\n\n", [5, np.nan, 8, 9, 7]),
        ("sales\n5\nNA\n8\n", [5, np.nan, 8]),
        ("Umsatz\n5,5\n3,25\n8\n", [5.5, 3.25, 8]),
        ("1\n2\n3\n4\n", [1, 2, 3, 4]),
        ("2001\n2002\n2003\n", [2001, 2002, 2003]),
        ("1,50\n2,30\n3,80\n", [50, 30, 80]),
        ("i,v\n0,5\n1,3\n2,8\nTotal,16\n", [5, 3, 8]),
        ("5,3,8,9,4,7,6,5\n", [5, 3, 8, 9, 4, 7, 6, 5]),
        ("month,v\nJan,5\nFeb,3\nMar,8\n", [5, 3, 8]),
    ],
)
def test_numbers_without_dates(read_text, text, values):
    data = read_text(text)
    np.testing.assert_array_equal(data.panel.values, values)
    assert not data.layout.grid.dated


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "987", "12.345.678"], [1234.5, 987, 12345678]),
        (["1,234.5", "987", "12,34,567"], [1234.5, 987, 1234567]),
        (["1\u202f234,5", "1\xa0000", "1'234"], [1234.5, 1000, 1234]),
        (["1.023", "987", "1.100"], [1023, 987, 1100]),
        (["0.125", "1.023", "1.100"], [0.125, 1.023, 1.1]),
        (["$1,200", "($35.50)", "-$4", "$(7)"], [1200, -35.5, -4, -7]),
        (["12,5 €", "3 €", "-1,25€"], [12.5, 3, -1.25]),
        (["EUR 5", "EUR 6.5", "7"], [5, 6.5, 7]),
        (["12.5%", "3 %", "(1.5%)"], [12.5, 3, -1.5]),
        (["\u22124", "5-", "+6", "1.5E+3", "\uff11\uff12"], [-4, -5, 6, 1500, 12]),
        (["7.1 p", "8e", "9*", "10 (r)", "11 [e]", "12.5 bep"], [7.1, 8, 9, 10, 11, 12.5]),
        (["950K", "1.2M", "3bn"], [950e3, 1.2e6, 3e9]),
        (["5 kg", "6.5 kg", "7kg"], [5, 6.5, 7]),
        (["5 m³", "6.5 m³", "7 m³"], [5, 6.5, 7]),
        (["1", "n/a", "..", ": c", "-", "#DIV/0!", "NULL", "2"], [1, *[np.nan] * 6, 2]),
        (["4.5", "-999", "6"], [4.5, np.nan, 6]),
        (["-700", "-999", "6"], [-700, -999, 6]),
    ],
)
def test_a_way_of_writing_numbers(read_text, cells, values):
    data = read_text(["month;v", *map(";".join, zip(MONTHS, cells, strict=False))])
    np.testing.assert_array_equal(data.panel.values, values)


def test_a_mark_that_could_mean_either(read_text):
    rows = ["month;v", "2020-01;1.234", "2020-02;2.500"]
    with pytest.raises(InputError, match=r"line 2.*--decimal"):
        read_text(rows)
    assert read_text(rows, decimal=",").panel.values.tolist() == [1234, 2500]
    assert read_text(rows, decimal=".").panel.values.tolist() == [1.234, 2.5]
    assert read_text('m,v\n2020-01,"1,234"\n2020-02,"2,500"').panel.values.tolist() == [1234, 2500]


@pytest.mark.parametrize("row", [0, 9, 23])
@pytest.mark.parametrize("cell", ["about 12", "inf", "1.2.3", "1,234", "12 13"])
def test_a_bad_value_is_refused_with_its_line(read_text, row, cell):
    with pytest.raises(InputError, match=f"line {row + 2}:"):
        read_text([HEAD, *BODY[:row], f"{MONTHS[row]},{cell}", *BODY[row + 1 :]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEAD, "no rows of numbers"),
        ("month,v\n2020-01,a\n2020-02,b", "no column of numbers"),
        ("month,v\n2020-01,5 kg\n2020-02,6 kg\n2020-03,700 g", "line 4"),
        ('month,v\n2020-01,5\n2020-02,"6\n2020-03,7\n2020-04,7', "line 3: a quote is never closed"),
        ("month,v\n2020-01,5\n2020-02,6\n2020-02,7", "lines 3 and 4.*--aggregate"),
        ("," * 100_001, "past the limit"),
    ],
    ids=range(7),
)
def test_refusals(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


TWO = {"A": VALUES, "B": [2 * value for value in VALUES]}
LONG = [(name, *pair) for name in TWO for pair in zip(MONTHS, TWO[name], strict=True)]
YEARS = list(range(1998, 2022))


def joined(*rows):
    return [",".join(map(str, row)) for row in rows]


@pytest.mark.parametrize(
    "lines",
    [
        joined(["shop", "month", "v"], *LONG),
        joined(*LONG),
        joined(["v", "month", "kind"], *(row[::-1] for row in sorted(LONG, key=lambda r: r[1]))),
        joined(["name", "month", "v", "code", "unit"], *((*row, row[0] * 3, "kg") for row in LONG)),
        joined(["who", "month", "v"], *((n * (m == "2020-01"), m, v) for n, m, v in LONG)),
        joined(["who", "v"], *(row[::2] for row in LONG)),
        joined(["month", "A", "B"], *zip(MONTHS, *TWO.values(), strict=True)),
        joined(["A", "B"], *zip(*TWO.values(), strict=True)),
        joined(["who", *MONTHS], *([name, *TWO[name]] for name in TWO)),
        joined(["", *MONTHS[::-1], "Total"], *([name, *TWO[name][::-1], 9] for name in TWO)),
        joined(["Table 1"], ["who", *YEARS], *([n, *TWO[n]] for n in TWO), [], ["Source: us"]),
        joined(["who", *(f"{y} [YR{y}]" for y in YEARS)], *([n, *TWO[n]] for n in TWO)),
        joined(["who", *(m.replace("-", "") for m in MONTHS)], *([n, *TWO[n]] for n in TWO)),
        joined(["id", *(f"d_{n}" for n in range(1, 25))], *([n, *TWO[n]] for n in TWO)),
        joined(["who", *range(1, 25)], *([n, *TWO[n]] for n in TWO)),
        joined(*([name, *TWO[name]] for name in TWO)),
        joined(
            ["", *(cell for year in YEARS[:6] for cell in (year, "", "", ""))],
            ["who", *["Q1", "Q2", "Q3", "Q4"] * 6],
            *([name, *TWO[name]] for name in TWO),
        ),
        joined(["who", "month", "v"], *LONG[:5], ["a", *LONG[5][1:]], *LONG[6:]),
    ],
    ids=lambda lines: lines[0][:25],
)
def test_layouts_of_several_series(read_text, lines):
    data = read_text(lines)
    assert (series_of(data), data.layout.many) == (TWO, True)


NAMES = list(pd.date_range("2020", periods=12, freq="MS").strftime("%b"))


@pytest.mark.parametrize(
    "lines",
    [
        joined(["Year", *NAMES, "Annual"], [2020, *VALUES[:12], 1], [2021, *VALUES[12:], 2]),
        joined(["Month", 2020, 2021], *zip(NAMES, VALUES, VALUES[12:], strict=False)),
        joined(["Month", 2020, 2021], *zip(range(1, 13), VALUES, VALUES[12:], strict=False)),
        joined(["", 2020, 2021], *zip(NAMES, VALUES, VALUES[12:], strict=False), ["Total", 1, 2]),
        joined(MONTHS, VALUES),
        joined(["Month", *MONTHS], ["Sales", *VALUES]),
    ],
    ids=lambda lines: lines[0][:25],
)
def test_one_series_laid_out_across(read_text, upcoming, lines):
    data = read_text(lines)
    assert (data.panel.values.tolist(), upcoming(data)) == (VALUES, ["2022-01-01"])


def test_days_down_and_hours_across(read_text, upcoming):
    rows = [[f"2024-01-0{day}", *VALUES] for day in (1, 2, 3)]
    data = read_text(joined(["date", *(f"{hour:02}:00" for hour in range(24))], *rows))
    assert (data.panel.values.tolist(), upcoming(data)) == (VALUES * 3, ["2024-01-04 00:00:00"])


def test_several_ids_and_targets_are_joined_entity_by_entity(read_text):
    rows = [(m, shop, item, shop, 10 * item) for m in MONTHS for shop in (7, 3) for item in (1, 2)]
    data = read_text(joined(["month", "outlet", "item", "sold", "price"], *rows))
    assert data.ids.to_list()[:5] == ["7/1/sold", "7/1/price", "7/2/sold", "7/2/price", "3/1/sold"]
    assert [data.panel.series(row)[0] for row in range(5)] == [7, 10, 7, 20, 3]
    assert (len(data), data.panel.targets) == (8, 2)


def test_ids_stay_as_they_are_written(read_text):
    names = ["007", "7", "NA", "=1+1"]
    data = read_text(joined(["sku", "month", "v"], *([n, m, 1] for n in names for m in MONTHS)))
    assert data.ids.to_list() == names


def test_a_remark_does_not_turn_a_conflict_into_two_series(read_text):
    rows = [f"{line},{'ab'[index % 2]}" for index, line in enumerate(BODY)]
    with pytest.raises(InputError, match="lines 2 and 26"):
        read_text([HEAD + ",checked by", *rows, "2020-01,5,b"])


def test_series_that_start_late_end_early_or_are_empty(read_text, upcoming):
    data = read_text("month,a,b,c,d\n2020-01,1,,,4\n2020-02,2,5,,\n2020-03,3,6,,\n2020-04,,,,")
    assert (data.ids.to_list(), upcoming(data)) == (["a", "b", "d"], ["2020-04-01"])
    np.testing.assert_array_equal(data.panel.values, [1, 2, 3, 5, 6, 4, np.nan, np.nan])
    assert 'Left out "c": no values.' in data.notes


def test_columns_are_named_in_any_case(read_text):
    rows = joined(["Month", "Net Sales", "Cost"], *zip(MONTHS, *TWO.values(), strict=True))
    assert series_of(read_text(rows, time="month", target="net_sales")) == {"Net Sales": VALUES}
    with pytest.raises(InputError, match=r'no column "profit" for --target.*"Net Sales"'):
        read_text(rows, target="profit")
