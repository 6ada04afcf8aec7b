"""Aggregation, regressors, and reading by a saved layout."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from morrow.core.errors import InputError
from morrow.io import Layout, Reading, read
from morrow.io.dataset import keys_of


def daily(start, end, freq="D"):
    return pd.Series(1.0, pd.date_range(start, end, freq=freq))


def orders(start, end, count):
    random = np.random.default_rng(0)
    times = pd.date_range(start, end, freq="min")
    times = random.choice(times[(times.hour >= 9) & (times.hour < 18)], count)
    item = random.choice(["tea", "jam"], count)
    return pd.DataFrame({"order_id": range(count), "time": times, "item": item, "amount": 2.0})


def test_a_sum_counts_identical_rows_and_empty_periods_as_zero(read_text):
    rows = ["day,shop,v", *["2024-01-01,a,5"] * 2, "2024-01-02,b,1", "2024-01-04,a,3"]
    data = read_text(rows, aggregate="sum", id="shop")
    assert data.panel.values.tolist() == [10, 0, 0, 3, 1, 0, 0]


@pytest.mark.parametrize(("how", "first"), [("mean", 6), ("last", 8)])
def test_mean_and_last_leave_gaps(read_text, how, first):
    rows = ["t,v", "2024-01-01 15:00,8", "2024-01-01 09:10,4", "2024-01-03 15:30,1"]
    data = read_text(rows, aggregate=how, freq="D")
    np.testing.assert_array_equal(data.panel.values, [first, np.nan, 1])


@pytest.mark.parametrize(
    ("series", "freq", "sums", "after"),
    [
        (daily("2024-01-01", "2024-03-31"), "M", [31, 29, 31], "2024-04-01"),
        (daily("2024-01-02", "2024-04-29"), "monthly", [29, 31], "2024-04-01"),
        (daily("2024-01-01", "2024-03-31"), "ME", [31, 29, 31], "2024-04-30"),
        (daily("2024-01-01", "2024-03-29", "B"), "M", [23, 21, 21], "2024-04-01"),
        (daily("2024-01-01", "2024-01-16"), "W", [7, 7], "2024-01-15"),
        (daily("2024-01-01", "2024-01-16"), "W-SUN", [7, 7], "2024-01-21"),
        (daily("2024-01-01", "2024-01-03 22:00", "h"), "D", [24, 24], "2024-01-03"),
        (daily("2023-01-01", "2023-11-30", "ME"), "QE", [3, 3, 3], "2023-12-31"),
    ],
)
def test_only_whole_periods_are_summed(upcoming, series, freq, sums, after):
    data = read(series, Reading(aggregate="sum", freq=freq))
    assert (data.panel.values.tolist(), upcoming(data)) == (sums, [after])


@pytest.mark.parametrize(
    ("end", "freq", "after"),
    [
        ("2024-06-30 23:00", None, "2024-07-01"),
        ("2024-06-30 11:30", None, "2024-06-30"),
        ("2024-06-30 23:00", "M", "2024-07-01"),
        ("2024-06-20 23:00", "M", "2024-06-01"),
    ],
)
def test_orders_become_totals_without_the_unfinished_period(upcoming, end, freq, after):
    frame = orders("2024-01-01", end, 4000)
    data = read(frame, Reading(aggregate="sum", freq=freq))
    assert (data.ids.to_list(), upcoming(data)) == (["amount"], [after])
    assert data.panel.values.sum() == frame.amount[frame.time < after].sum()


def test_orders_are_refused_without_aggregate():
    frame = orders("2024-01-01", "2024-03-01", 300)
    for times in (frame.time, frame.time.dt.date):
        with pytest.raises(InputError, match="--aggregate"):
            read(frame.assign(time=times, amount=np.arange(300) % 17 + 0.5))


def test_a_regular_panel_stays_a_panel_when_summed():
    days = daily("2024-01-01", "2024-02-29").rename_axis("day").reset_index(name="v")
    data = read(pd.concat(days.assign(shop=n) for n in "ab"), Reading(aggregate="sum", freq="M"))
    assert (data.ids.to_list(), data.panel.values.tolist()) == (["a", "b"], [31, 29, 31, 29])


SHOPS = """day,shop,sales,promo,sky,visits
2024-01-01,a,10,yes,sun,5
2024-01-02,a,11,no,rain,6
2024-01-04,a,12,no,fog,7
2024-01-05,a,,yes,sun,
2024-01-03,b,20,no,sun,8
2024-01-04,b,21,yes,rain,9
2024-01-05,b,,no,fog,
2024-01-06,b,,no,fog,
"""


@pytest.fixture
def shops(read_text):
    return read_text(SHOPS, exog=["promo", "sky"], past="visits")


def test_regressors_line_up_with_their_points(shops):
    assert shops.layout.known_names == ("promo", "sky=rain", "sky=sun")
    known = [[1, 0, 1], [0, 1, 0], [np.nan] * 3, [0, 0, 0], [0, 0, 1], [1, 1, 0]]
    np.testing.assert_array_equal(shops.panel.known, known)
    np.testing.assert_array_equal(shops.panel.past[:, 0], [5, 6, np.nan, 7, 8, 9])
    assert (shops.future(1).tolist(), shops.future_steps) == ([[[1, 0, 1]], [[0, 0, 0]]], 2)
    with pytest.raises(InputError, match='"promo" has no value for "a" at 2024-01-06'):
        shops.future(2)


def test_dropped_points_give_their_regressors_to_the_future(shops):
    earlier = shops.take([1]).drop_last(1)
    assert (earlier.panel.values.tolist(), earlier.ends[0]) == ([20], shops.ends[0] - 1)
    assert earlier.future(2).tolist() == [[[1, 1, 0], [0, 0, 0]]]


@pytest.mark.parametrize(
    "future",
    [
        {"Day": ["2024-01-06", "2024-01-05"], "promo": [1, 0], "sky": ["rain", "sun"]},
        {"promo": [0, 1], "sky": ["sun", "rain"]},
        {"promo": [0, 1], "sky": ["sun", "rain"], "note": ["a", "b"]},
        {
            "shop": [*"bbaaz"],
            "day": [f"2024-01-0{day}" for day in (5, 6, 5, 6, 1)],
            "promo": [0, 1, 0, 1, 0],
            "sky": ["sun", "rain"] * 2 + ["fog"],
        },
    ],
)
def test_a_separate_future(shops, future):
    assert (
        shops.with_future(pl.DataFrame(future)).future(2).tolist() == [[[0, 0, 1], [1, 1, 0]]] * 2
    )


def test_a_new_category_is_refused(shops):
    with pytest.raises(InputError, match='"snow" is new in "sky"'):
        shops.with_future(pl.DataFrame({"promo": [0], "sky": ["snow"]}))


def test_holidays_by_name_for_days_and_by_count_for_months():
    data = read(daily("2021-01-01", "2023-12-20"), Reading(holidays="us"))
    christmas = data.layout.known_names.index("Christmas Day")
    assert np.flatnonzero(data.future(400)[0, :, christmas]).tolist() == [4, 370]
    assert data.panel.known[358, christmas] == 1 and data.future_steps is None
    months = read(daily("2021-01-01", "2022-12-31", "ME"), Reading(holidays="DE"))
    assert months.future(12)[0, :, 0].tolist() == [1, 0, 0, 2, 3, 0, 0, 0, 0, 1, 0, 2]
    with pytest.raises(InputError, match="not a known country"):
        read(daily("2021-01-01", "2021-02-01"), Reading(holidays="Narnia"))


def test_one_row_is_read_by_the_saved_layout(read_text):
    old = read_text("Tag;Umsatz\n30/01/2024;1.200,5\n31/01/2024;900")
    like = Layout.from_json(json.loads(json.dumps(old.layout.to_json())))
    assert like == old.layout
    for text in ("tag;umsatz\n01/02/2024;1.300", "01/02/2024;1.300", "Tag,Umsatz\n2024-02-01,1300"):
        new = read_text(text, like=like)
        assert (new.panel.values.tolist(), new.ends[0]) == ([1300], old.ends[0] + 1)
        assert (new.ids[0], new.panel.keys[0]) == ("Umsatz", old.panel.keys[0])


def test_new_rows_keep_ids_and_categories(shops, read_text):
    new = read_text("shop,day,sales,promo,sky,visits\nb,2024-01-05,22,no,sun,1", like=shops.layout)
    assert (new.ids.to_list(), new.panel.known.tolist()) == (["b"], [[0, 0, 1]])
    assert new.layout.many and new.panel.keys[0] == shops.panel.keys[1]


def test_a_new_column_of_a_wide_table(read_text):
    old = read_text("land,2020-01,2020-02,2020-03\nA,1,2,3\nB,4,5,6")
    new = read_text("land,2020-04\nA,7\nB,8", like=old.layout)
    assert (new.panel.values.tolist(), (new.ends - old.ends).tolist()) == ([7, 8], [1, 1])


@pytest.mark.parametrize(
    ("freq", "day"), [("MS", "2025-01-15"), ("W-MON", "2025-01-07"), ("B", "2025-01-04")]
)
def test_a_date_off_the_saved_grid_is_refused(read_text, freq, day):
    like = read(daily("2024-01-01", "2024-12-31", freq)).layout
    with pytest.raises(InputError, match=f"line 2: {day} is off the grid"):
        read_text(f"time,value\n{day},1", like=like)


@pytest.mark.parametrize(
    "damage",
    [
        {"target": []},
        {"many": 1},
        {"extra": 1},
        {"periods": [0]},
        {"grid": None},
        {"id": "a"},
        {"stride": 0},
        {"days": [40]},
        {"zone": "Nowhere"},
        {"slots": [2, 1]},
        {"anchor": 2**70},
    ],
)
def test_a_damaged_layout_is_refused(shops, damage):
    saved = shops.layout.to_json()
    (saved["grid"] if damage.keys() <= saved["grid"].keys() else saved).update(damage)
    with pytest.raises(InputError, match="damaged"):
        Layout.from_json(saved)


def test_period_and_freq_set_the_seasons():
    months = daily("2020-01-01", "2022-01-01", "MS")
    assert read(months, Reading.of(period=[12, 3])).panel.periods == (3, 12)
    assert read(months, Reading.of(period=1)).panel.periods == ()
    assert read([1, 2, 3], Reading.of(freq="Q")).panel.periods == (4,)
    assert read(months, Reading.of(freq="MS")).describe() == (
        "value by time: 25 monthly points, 2020-01-01 to 2022-01-01"
    )


@pytest.mark.parametrize(
    "options",
    [{"period": 0}, {"period": 2.5}, {"aggregate": "max"}, {"freq": "often"}, {"colour": 1}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Reading.of(**options)


def test_keys_follow_their_definition_and_do_not_collide():
    key, mask = 0, 2**64 - 1
    for index, byte in enumerate("é1\n".encode(), 1):
        key = (key + byte * 0x9E3779B97F4A7C15**index) & mask
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        key = (key ^ key >> shift) * factor & mask
    keys = keys_of(pl.Series(["", "é1", *map(str, range(100_000))]))
    assert keys[1] == key and len(set(keys)) == len(keys)
