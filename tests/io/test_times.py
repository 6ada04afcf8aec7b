"""Ways of writing time, and the grids found in them."""

import numpy as np
import pandas as pd
import pytest

from morrow.core.errors import InputError
from morrow.io import Grid, read


def lines(times, header="date,v"):
    return [header, *(f'"{time}",{index * 7 % 11 + 20}' for index, time in enumerate(times))]


def spelled(form, times):
    return [form(time) if callable(form) else time.strftime(form) for time in times]


GERMAN = ["Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"]
FRENCH = [
    "janv.",
    "févr.",
    "mars",
    "avr.",
    "mai",
    "juin",
    "juil.",
    "août",
    "sept.",
    "oct.",
    "nov.",
    "déc.",
]
MONTHS = ["%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%Y.%m", "%Y%m", "%YM%m", "%Y M%m", "%b %Y", "%B %Y"]
MONTHS += ["%b-%y", "%y-%b", "%Y %b", "%Y-%b", "%b '%y", "%b%y", "%b%Y", "%B, %Y", "%m/%y", "%y-%m"]
MONTHS += ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%Y年%m月", "%Y%m%d"]
MONTHS += [lambda t: f"{GERMAN[t.month - 1]} {t.year}", lambda t: f"{FRENCH[t.month - 1]}-{t:%y}"]
MONTHS += [lambda t: f"{t.year + (t.month - 1) / 12:.3f}", lambda t: f"{t:%Y %b}".upper()]
MONTHS += [lambda t: f"{t.year}-{t.month}", lambda t: f"{t.month}/1/{t.year} 0:00"]
DAYS = [
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d/%m/%Y",
    "%m/%d/%y",
    "%d-%m-%Y",
    "%d-%b-%y",
    "%Y%m%d",
]
DAYS += ["%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%a %d/%m/%Y", "%d%b%Y", "%Y.%m.%d", "%y-%m-%d"]
DAYS += ["%Y-%m-%dT00:00:00.000Z", "%Y-%m-%d 00:00:00+01:00", "%d/%m/%Y 12:00:00 AM", "%d%m%Y"]
DAYS += ["%dth %b %Y", "%Y年%m月%d日", "%d. %B %Y", "%a %b %d 00:00:00 UTC %Y", "%Y-%j", "%y%m%d"]
DAYS += [lambda t: int(t.timestamp()), lambda t: t.value // 10**6, lambda t: t.toordinal() - 693594]
HOURS = ["%Y-%m-%dT%H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M:%S", "%Y%m%d%H", "%Y%m%d%H%M"]
HOURS += ["%Y%m%dT%H%M%S", "%Y-%m-%d %H", "%Y-%m-%d %H:%M:%S.000", "%d-%b-%Y %I%p", "%Y%m%d:%H%M"]
HOURS += [
    "%Y-%m-%dT%H:%M:%S+0530",
    "%a, %d %b %Y %H:%M:%S EST",
    "%d/%m/%Y %H.%M",
    "%d%b%Y:%H:%M:%S",
]
HOURS += [lambda t: t.timestamp(), lambda t: f"{t.timestamp() / 86400 + 25569:.7f}"]
HOURS += ["%d.%m.%Y %H:%M - %d.%m.%Y %H:59"]
QUARTERS = ["{y}Q{q}", "{y}-Q{q}", "Q{q} {y}", "Q{q}-{s}", "{q}Q{s}", "{y} q{q}", "T{q} {y}"]
QUARTERS += ["{q}Q {y}", "Qtr {q}, {y}", "FY{s} Q{q}", "{q}. Quartal {y}", "{y}:{q}", "{y}.{q}"]
WEEKS = ["%G-W%V", "%GW%V", "%G-%V", "%G%V", "Week %V %G", "KW %V/%G", "%G-W%V-1", "w/c %d %b %Y"]
WEEKS += [lambda t: f"{t:%Y-%m-%d}/{t + pd.Timedelta(days=6):%Y-%m-%d}", "%V/%G"]
WEEKS += [lambda t: f"{t:%Y-%m-%d} - {t + pd.Timedelta(days=6):%Y-%m-%d}"]


def quarter(form):
    return lambda time: form.format(y=time.year, s=f"{time:%y}", q=time.quarter)


@pytest.mark.parametrize(
    ("form", "start", "freq"),
    [(form, "1998-03-01", "MS") for form in MONTHS]
    + [(form, "2020-02-03", "D") for form in DAYS]
    + [(form, "2021-02-03 05:00", "h") for form in HOURS]
    + [(quarter(form), "1995-04-01", "QS") for form in QUARTERS]
    + [(form, "2020-10-05", "W-MON") for form in WEEKS]
    + [(form, "1980-01-01", "YS") for form in ("%Y", "FY%Y", "%Y.0", "%Y*", "FY%y")]
    + [(lambda t: f"{t.year}/{(t.year + 1) % 100:02}", "1980-01-01", "YS")],
)
def test_a_way_of_writing_time(read_text, upcoming, form, start, freq):
    times = pd.date_range(start, periods=41, freq=freq)
    data = read_text(lines(spelled(form, times[:-1])))
    assert pd.Timestamp(upcoming(data)[0]) == times[-1]
    assert data.panel.values.tolist() == [index * 7 % 11 + 20 for index in range(40)]


@pytest.mark.parametrize(
    ("header", "form", "freq"),
    [
        ("Year,Month", "%Y,%m", "MS"),
        ("Month,Year", "%B,%Y", "MS"),
        ("Jahr,Monat", "%Y,%b", "MS"),
        ("Year,Period", "%Y,M%m", "MS"),
        ("year,quarter,month", lambda t: f"{t.year},{t.quarter},{t.month}", "MS"),
        ("Year,Month", lambda t: f"{t.year if t.month == 1 else ''},{t:%b}", "MS"),
        ("Year,Quarter", lambda t: f"{t.year},Q{t.quarter}", "QS"),
        ("Year,Qtr", lambda t: f"{t.year},{t.quarter}", "QS"),
        ("year,week", "%G,%V", "W-MON"),
        ("YEAR,DOY", "%Y,%j", "D"),
        ("day,month,year", "%d,%m,%Y", "D"),
        ("date,year,month,weekday", "%Y-%m-%d,%Y,%m,%w", "D"),
        ("Day,Date", "%A,%Y-%m-%d", "D"),
        ("Date,Time", "%d/%m/%Y,%H:%M:%S", "h"),
        ("Date,Time", "%d/%m/%Y,%H.%M.%S", "h"),
        ("date,hour", "%Y-%m-%d,%H", "h"),
        ("date,time", "%Y%m%d,%H%M", "30min"),
        ("date,hour", lambda t: f"{t:%Y-%m-%d},{t.hour + 1}", "h"),
        ("year,month,day,hour,minute", "%Y,%m,%d,%H,%M", "15min"),
        ("date,period", lambda t: f"{t:%Y-%m-%d},{t.hour * 2 + t.minute // 30 + 1}", "30min"),
    ],
)
def test_time_in_several_columns(read_text, upcoming, header, form, freq):
    times = pd.date_range("2019-01-01", periods=401 if freq[-1] in "hn" else 61, freq=freq)
    rows = [f"{time},{index % 7}.5" for index, time in enumerate(spelled(form, times[:-1]))]
    data = read_text([header + ",sales", *rows])
    assert (data.ids.to_list(), len(data.panel.values)) == (["sales"], len(rows))
    assert pd.Timestamp(upcoming(data)[0]) == times[-1]


@pytest.mark.parametrize(
    ("freq", "name", "periods"),
    [
        ("YE", "yearly", ()),
        ("YS-APR", "yearly", ()),
        ("2QS", "half-yearly", (2,)),
        ("QE", "quarterly", (4,)),
        ("QS-FEB", "quarterly", (4,)),
        ("ME", "monthly", (12,)),
        (pd.DateOffset(months=1), "monthly", (12,)),
        ("SME", "twice-monthly", (24,)),
        ("SMS", "twice-monthly", (24,)),
        ("4W", "every 4 weeks", (13,)),
        ("2W", "every 2 weeks", (26,)),
        ("W-FRI", "weekly", (52,)),
        ("D", "daily", (7, 365)),
        ("B", "business-daily", (5, 261)),
        (pd.offsets.CDay(weekmask="Sun Mon Tue Wed Thu"), "business-daily", (5, 261)),
        (pd.offsets.CDay(weekmask="Mon Tue Wed Thu Fri Sat"), "business-daily", (6, 313)),
        ("bh", "hourly", (8, 40)),
        ("6h", "every 6 hours", (4, 28)),
        ("h", "hourly", (24, 168)),
        ("15min", "every 15 minutes", (96, 672)),
        ("100ms", "every 100 milliseconds", (864_000, 6_048_000)),
    ],
)
def test_grids_continue_as_in_pandas_despite_gaps(freq, name, periods):
    times = pd.date_range("1961-01-10", periods=130, freq=freq)
    series = pd.Series(np.arange(100.0), times[:100]).drop(times[[3, 40, 41, 77]])
    data = read(series.sample(frac=1, random_state=0))
    assert (data.layout.grid.name, data.panel.periods) == (name, periods)
    assert np.flatnonzero(np.isnan(data.panel.values)).tolist() == [3, 40, 41, 77]
    future = data.layout.grid.times(data.ends[0] + np.arange(30))
    assert list(map(pd.Timestamp, future)) == list(times[100:])


@pytest.mark.parametrize(("freq", "after"), [("BME", "2022-07-31"), ("BMS", "2022-07-01")])
def test_trading_days_at_the_edge_of_months(read_text, upcoming, freq, after):
    data = read_text(lines(pd.date_range("2020-01-01", periods=30, freq=freq)))
    assert (upcoming(data), len(data.panel.values)) == ([after], 30)


def test_a_weekly_report_moved_by_a_holiday(read_text, upcoming):
    times = list(pd.date_range("2024-01-05", periods=20, freq="W-FRI"))
    times[12] -= pd.Timedelta(days=1)
    data = read_text(lines(times))
    assert (upcoming(data), data.panel.counts[0]) == (["2024-05-24"], 20)


@pytest.mark.parametrize(("low", "high"), [(-20, 20), (0, 3), (0, 50)])
def test_a_logger_that_is_seconds_off(read_text, upcoming, low, high):
    late = pd.to_timedelta(np.random.default_rng(0).integers(low, high, 100), "s")
    data = read_text(lines(pd.date_range("2024-01-01", periods=100, freq="10min") + late))
    assert (upcoming(data), data.panel.counts[0]) == (["2024-01-01 16:40:00"], 100)


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z", None])
@pytest.mark.parametrize("start", ["2023-03-11", "2023-11-04"])
def test_clock_changes_keep_the_daily_shape(read_text, form, start):
    times = pd.date_range(start, periods=100, freq="h", tz="America/New_York")
    series = pd.Series(times.hour, times.strftime(form) if form else times)
    data = read_text(series.rename_axis("time").to_csv()) if form else read(series)
    values = data.panel.values
    assert np.isnan(values).sum() == (start == "2023-03-11")
    assert np.nanmax(abs(values - np.arange(len(values)) % 24)) == 0


def test_a_time_zone_is_kept(upcoming):
    times = pd.date_range("2023-06-01", periods=30, freq="h", tz="Europe/Berlin")
    assert upcoming(read(pd.Series(range(30), times))) == ["2023-06-02 06:00:00+02:00"]


def test_dates_that_read_both_ways_are_refused_until_told(read_text, upcoming):
    rows = lines(f"01/{month:02}/2024" for month in range(1, 9))
    with pytest.raises(InputError, match=r"line 3.*2024-02-01 or 2024-01-02.*--dayfirst"):
        read_text(rows)
    assert upcoming(read_text(rows, dayfirst=True)) == ["2024-09-01"]
    assert upcoming(read_text(rows, dayfirst=False)) == ["2024-01-09"]


def test_step_numbers_go_on_from_the_last(read_text, upcoming):
    assert upcoming(read_text(lines([10, 20, 30, 50], "t,v"))) == ["60"]
    assert upcoming(read_text(lines([f"Week {n}" for n in range(1, 20)], "Week,v"))) == ["20"]


def test_of_years_quarters_and_months_together_the_finest_are_read(read_text, upcoming):
    quarters = [f"{year} Q{n}" for year in (2020, 2021) for n in (1, 2, 3, 4)]
    months = pd.date_range("2020", periods=24, freq="MS").strftime("%Y %b").str.upper()
    data = read_text(lines([2020, 2021, *quarters, *months]))
    assert (upcoming(data), len(data.panel.values)) == (["2022-01-01"], 24)


JANUARY = [f"2024-01-{day:02}" for day in range(1, 29)]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([*JANUARY, "2204-01-29"], "line 30: 2204-01-29 is far from"),
        (["1970-01-01", *(f"2024-01-01 00:00:{n:02}" for n in range(50))], "line 2: 1970-01-01"),
        ([*JANUARY[:5], "2024-02-30", *JANUARY[5:]], 'line 7: "2024-02-30" is not a date'),
        ([*JANUARY[:5], "soon", *JANUARY[5:]], 'line 7: "soon" is not a date'),
        ([*JANUARY[:5], "", *JANUARY[5:]], "line 7: the time is blank"),
        ([*JANUARY, "2024-13-01"], "line 30"),
        ([*pd.date_range("2024", periods=30, freq="h"), "2024-01-01 05:17:00"], "line 32.*off the"),
        (pd.to_datetime(np.arange(1, 60) ** 3, unit="s"), "not evenly spaced.*--aggregate"),
        (pd.date_range("2023", periods=90).strftime("%d-%b"), "no year"),
        (["2024-01-05"], "only one time"),
    ],
)
def test_bad_times_are_refused_with_their_place(read_text, times, message):
    with pytest.raises(InputError, match=message):
        read_text(lines(times))


def test_many_steps_become_times_like_few():
    grid = Grid.named("business")
    steps = np.random.default_rng(0).integers(14_000, 14_050, 5000)
    assert grid.times(steps)[:50].equals(grid.times(steps[:50]))
