"""Dates and periods as people write them. Which reading of 01/02/03 is right is settled later."""

import re
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.io.grid import HOUR, MINUTE, SECOND
from morrow.io.table import is_text

# English, German, French, Spanish, Portuguese, Italian, Dutch and Nordic, without accents.
_MONTHS = (
    "january januar janner janvier janv enero ene janeiro gennaio gen januari jan",
    "february februar fevrier fevr fev febrero fevereiro febbraio februari febr feb",
    "march marz maerz mrz mars marzo marco maart mrt marts mar",
    "april avril avr abril abr aprile apr",
    "may mai mayo maio maggio mag mei maj",
    "june juni juin junio junho giugno giu jun",
    "july juli juillet juil julio julho luglio lug jul",
    "august aout agosto ago augustus augusti aug",
    "september septembre septiembre setembro settembre set sept sep",
    "october oktober okt octobre octubre outubro out ottobre ott oct",
    "november novembre noviembre novembro nov",
    "december dezember dez decembre diciembre dic dezembro dicembre desember des dec",
)
MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
WEEKDAY = (
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche"
)
_SHORT_WEEKDAY = "mo|di|mi|do|fr|sa|so"
_FILLER = (
    rf"\b(?:{WEEKDAY}|{_SHORT_WEEKDAY}|de|of|fy|cy|year|ending|ended|commencing|beginning|at)\b"
)
_CLOCK = (
    r"(?:^|[ t_,]+)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap])?|(?: ?(?P<only_half>[ap])))(?:\.?m\.?)?"
    r" ?(?P<zone>z|utc|gmt|uhr|[a-z]{1,3}t)? ?(?:(?P<sign>[+-])(?P<east>\d\d?):?(?P<part>\d\d)?)?$"
)
_CLOCK_SPELLINGS = {
    r"(\d:\d\d) - .*|^(.{7,})(?: (?:to|-|\u2013) |/\d{4}-).{5,}$": "$1$2",  # a range, by its start
    r"^(\d{8})[t :]?(\d\d)(\d\d)(\d\d)(z?)$": "$1 $2:$3:$4$5",
    r"^(\d{8})[t :]?(\d\d)(\d\d)(z?)$": "$1 $2:$3$4",
    r"^(\d{8}|\d{4}-\d\d-\d\d)[t ]?(\d\d)$": "$1 $2:00",
    r"(\d{4}):(\d\d:\d\d)": "$1 $2",
    r"(\d{4}) (\d\d?)[.h](\d\d)$": "$1 $2:$3",
    r"^(.*) (\d\d:\d\d:\d\d.*) (\d{4})$": "$1 $3 $2",
}
_DAY_SPELLINGS = {
    r" ?[(\[]\w+[)\]]$": "",
    r"(\d)(?:st|nd|rd|th|er)\b": "$1",
    r"^([qth]\d)(\d{4}|\d\d)$": "$1 $2",
    r"^fy ?(\d\d)$": "yy $1",
    r"(\d)([a-z])": "$1 $2",
    r"([a-z])(\d)": "$1 $2",
    _FILLER: "",
    r"[^a-z0-9]+": " ",
    r"^ | $": "",
    r"^(?:week|w ?[ce]) (\d+ \w+ \d+|[a-z]+ \d+ \d+)$|(\d) [per]$": "$1$2",
}
_ISO = {
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "%Y-%m-%d %H:%M:%S",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d": "%Y-%m-%dT%H:%M:%S",
    r"\d{4}-\d\d-\d\d \d\d:\d\d": "%Y-%m-%d %H:%M",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+": "%Y-%m-%dT%H:%M:%S%.f",
}
_FIELDS = {
    "Y": r"(?P<year>(?:1[5-9]|2[0-2])\d\d)",
    "F": r"yy (?P<year>\d\d)",
    "y": r"(?P<year>\d\d?)",
    "A": r"(?P<year>[12]\d{3}|\d\d)",
    "m": r"(?P<month>\d\d?)",
    "M": r"(?P<month>\d\d)",
    "b": rf"(?P<month>{'|'.join(MONTH_NUMBERS)})",
    "d": r"(?P<day>\d\d?)",
    "D": r"(?P<day>\d\d)",
    "j": r"d (?P<ordinal>\d{1,3})",
    "J": r"(?P<ordinal>\d{3})",
    "n": r"m (?P<month>\d\d?)",
    "q": r"(?:q|qtr|quarter|quartal|t|k|kv) 0?(?P<quarter>[1-4])",
    "Q": r"(?P<quarter>[1-4]) (?:q|qtr|quarter|quartal|t|trimestre)",
    "h": r"[hs] 0?(?P<half>[12])",
    "w": r"(?:w|wk|week|kw|cw) (?P<week>\d\d?)",
    " ": " ",
}
# Each form is tried on the cells that the earlier ones left.
_FORMS: tuple[str, ...] = (
    "Y m d",
    "Y m",
    "m Y",
    "Y",
    "YM",
    "YMD",
    "Y b",
    "b Y",
    "d b Y",
    "b d Y",
    "Y b d",
    "Y n",
)
_FORMS += ("A q", "q A", "Y Q", "Q A", "Y h", "h Y", "A w", "w A", "Y w d", "Y j", "Y J", "F")
_FORMS_BY_ORDER = {
    "dmy": ("d m Y", "d m y", "d b y", "b d y", "DMY", "m y", "b y", "y b"),
    "mdy": ("m d Y", "m d y", "d b y", "b d y", "MDY", "m y", "b y", "y b"),
    "ymd": ("y m d", "y b d", "y m", "y b"),
}
_PATTERNS = {
    form: "^" + "".join(_FIELDS[letter] for letter in form) + "$"
    for forms in (_FORMS, *_FORMS_BY_ORDER.values())
    for form in forms
}
_FREQUENCIES = {"day": None, "ordinal": None, "week": "W", "month": "M", "quarter": "Q"}
_FREQUENCIES |= {"half": "6M", "year": "Y"}

# A quick look that tells dates from numbers and words, without saying that they are valid.
_LEAD = (
    rf"(?:(?:{WEEKDAY}|{_SHORT_WEEKDAY}|w/?[ce]|week|fy|year)\.?,? ?"
    r"(?:of |ending |commencing |beginning )?)?"
)
_MONTH = f"(?:{'|'.join(MONTH_NUMBERS)})"
DATE_LIKE = "^(?:{})".format(
    "|".join(
        [
            _LEAD + r"\d{1,4}(?:[-/]\d{1,4}|\. ?\d\d?\. ?\d{2,4})(?:$|[-/ t,_.*])",
            _LEAD + rf"\d{{1,4}}(?:st|nd|rd|th|er)?[-/. ]*(?:de |of )?{_MONTH}\.?(?:$|[-/ ,'\d])",
            _LEAD + _MONTH + r"[-/. ,']*(?:de )?\d",
            r"(?:fy ?)?\d{2,4}[-/ .:]*(?:[qtmwhsk]|kw|qtr|quarter|week) ?\d\d?\b",
            r"(?:(?:[qthw]|kw|wk|qtr|quarter|week) ?\d\d?|[1-4](?:st|nd|rd|th|\.)? ?q(?:uart..)?)"
            r"[-/ ,']*(?:fy ?)?(?:(?:19|20)\d\d|\b\d\d)\W*$",
            r"(?:q[1-4]|[1-4]q)(?:fy)?\d\d$|fy ?\d{2,4}$",
            r"\d{4} ?[年년]|\d{4}:\d\d?$|\d{8}[t: ]\d|0\d\.\d{4}$",
        ]
    )
)


@dataclass(frozen=True)
class Parsed:
    """One way to read a list of texts."""

    stamps: pl.Series  # microseconds on the local clock; null where unreadable
    order: str | None = None  # of day, month and year, where that made a difference
    offsets: Ints | None = None  # from UTC
    freq: str | None = None  # what the way of writing implies: "M" for 2024-01
    short_years: bool = False


def folded(texts: pl.Series) -> pl.Series:
    """In lower case and without accents."""
    texts = texts.cast(pl.String).str.normalize("NFKD").str.replace_all(r"\p{Mn}", "")
    return texts.str.to_lowercase().str.strip_chars()


def share_of_dates(cells: pl.Series) -> float:
    if cells.dtype in (pl.Date, pl.Datetime):
        return 1.0
    if not is_text(cells) or cells.is_empty():
        return 0.0
    return int(look_like_dates(cells.cast(pl.String)).sum()) / len(cells)


def look_like_dates(texts: pl.Series) -> pl.Series:
    simple = texts.str.contains(r"^\d{4}-\d\d")
    if (simple | texts.str.contains(r"^(-?[1-9]\d*(\.\d+)?|0(\.\d+)?|[\D]*)$")).all():
        return simple
    return folded(texts).str.contains(DATE_LIKE)


def iso_form(text: str | None) -> str | None:
    return next((form for pattern, form in _ISO.items() if re.fullmatch(pattern, text or "")), None)


def parse_iso(texts: pl.Series) -> pl.Series | None:
    """The quick way for a column that is in one plain ISO 8601 form throughout."""
    if (form := iso_form(texts[0])) is None:
        return None
    times = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    # %Y also takes two digits, as a year of the first century.
    if times.has_nulls() or (times < datetime(100, 1, 1)).any():
        return None
    return times.to_physical()


def parse_dates(texts: pl.Series, orders: tuple[str, ...]) -> list[Parsed]:
    """Every different reading of the texts, one for each order of day, month and year."""
    if (stamps := parse_iso(texts)) is not None:
        return [Parsed(stamps)]
    texts = _respelled(folded(texts), _CLOCK_SPELLINGS)
    clock, offsets = parse_clocks(texts)
    days = texts.str.replace(_CLOCK, "")
    distinct = days.unique(maintain_order=True)
    tokens = _tokens(distinct)
    readings: list[Parsed] = []
    for order in orders:
        found, freq, short_years, ordered = _parse_days(tokens, order)
        stamps = days.replace_strict(distinct, found) + clock.fill_null(0)
        stamps = stamps.scatter((clock < 0).arg_true(), None)
        if not any(stamps.equals(other.stamps) for other in readings):
            readings.append(Parsed(stamps, order if ordered else None, offsets, freq, short_years))
        elif len(readings) == 1 and order == "mdy":  # 01/01/2024 shows no order
            readings[0] = Parsed(stamps, None, offsets, freq, short_years)
        if not ordered and not stamps.has_nulls():
            break
    return readings


def parse_clocks(texts: pl.Series) -> tuple[pl.Series, Ints | None]:
    """Time since midnight (null without one, -1 for an impossible one), and offsets from UTC."""
    parts = texts.str.extract_groups(_CLOCK).struct.unnest()
    if parts["hour"].null_count() == len(parts):
        return parts["hour"].cast(pl.Int64), None
    hour = pl.col("hour").cast(pl.Int64)
    minute, east, part = (pl.col(n).cast(pl.Int64).fill_null(0) for n in ("minute", "east", "part"))
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    half = pl.coalesce("half", "only_half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    clock = hour * HOUR + minute * MINUTE + (second * SECOND).round().cast(pl.Int64)
    offset = (east * HOUR + part * MINUTE) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    found = parts.select(
        clock=pl.when((clock > 24 * HOUR) | (minute > 59) | (second > 61))
        .then(-1)
        .otherwise(clock),
        offset=offset,
        zoned=pl.col("sign").is_not_null() | pl.col("zone").is_in(["z", "utc", "gmt"]),
    )
    return found["clock"], found["offset"].to_numpy() if found["zoned"].any() else None


def _respelled(texts: pl.Series, spellings: dict[str, str]) -> pl.Series:
    changed = pl.col(texts.name)
    for pattern, replacement in spellings.items():
        changed = changed.str.replace_all(pattern, replacement)
    return texts.to_frame().select(changed).to_series()


def _tokens(texts: pl.Series) -> pl.Series:
    """Reduce "Mon, 3rd Feb. 2020" to "3 feb 2020" and "2020Q1" to "2020 q 1"."""
    texts = _respelled(texts, _DAY_SPELLINGS)
    # Only the whole column shows whether the 04 of 2003-04 is a month, quarter, week or year.
    pairs = texts.str.replace(r"^(\d\d?) (\d{4})$", "$2 $1")
    pairs = pairs.str.replace(r"^(\d{4})(\d\d)$", "$1 $2")
    if len(pairs) < 2 or not pairs.str.contains(r"^\d{4} (\d{4}|\d\d?)$").all():
        return texts
    years, parts = pairs.str.split_exact(" ", 1).struct.unnest().cast(pl.Int64).to_numpy().T
    if ((parts - years) % 100 == 1).all():
        return pairs.str.head(4)
    if set(parts) == {1, 2, 3, 4} and np.ptp(years) and not texts.str.contains(r"\b0").any():
        return pairs.str.replace(" ", " q ")
    if (parts > 12).mean() < 0.1:
        return texts
    if texts.str.contains(r"^\d\d(0\d|1[0-2])([0-2]\d|3[01])$").all():
        return texts.str.replace(r"(..)(..)(..)", "$1 $2 $3")
    return pairs.str.replace(" ", " w ")


def _parse_days(tokens: pl.Series, order: str) -> tuple[pl.Series, str | None, bool, bool]:
    stamps = pl.repeat(None, len(tokens), dtype=pl.Int64, eager=True)
    frequencies, short_years, ordered = set(), False, False
    for form in (*_FORMS, *_FORMS_BY_ORDER[order]):
        rows = (stamps.is_null() & tokens.str.contains(_PATTERNS[form])).arg_true()
        if rows.is_empty():
            continue
        parts = tokens.gather(rows).str.extract_groups(_PATTERNS[form]).struct.unnest()
        frequencies.add(next(freq for name, freq in _FREQUENCIES.items() if name in parts.columns))
        short_years |= bool((parts["year"].str.len_bytes() < 4).any())
        ordered |= form not in _FORMS
        stamps = stamps.scatter(rows, _assembled(parts))
        if not stamps.has_nulls():
            break
    return stamps, frequencies.pop() if len(frequencies) == 1 else None, short_years, ordered


def _assembled(parts: pl.DataFrame) -> pl.Series:
    year = pl.Series(full_years(parts["year"].cast(pl.Int64).to_numpy())).cast(pl.String)
    day = parts.get_column("day", default="1")
    if "week" in parts.columns:
        text, form = year + " " + parts["week"] + " " + day, "%G %V %u"
    elif "ordinal" in parts.columns:
        text, form = year + " " + parts["ordinal"], "%Y %j"
    else:
        month = parts.get_column("month", default=pl.repeat("1", len(parts), eager=True))
        for name, months in (("quarter", 3), ("half", 6)):
            if name in parts.columns:
                month = ((parts[name].cast(pl.Int64) - 1) * months + 1).cast(pl.String)
        month = month.replace({name: str(number) for name, number in MONTH_NUMBERS.items()})
        text, form = year + " " + month + " " + day, "%Y %m %d"
    return text.str.to_date(form, strict=False).cast(pl.Datetime("us")).to_physical()


def full_years(years: Ints) -> Ints:
    """Put two-digit years in one unbroken run that ends no more than ten years from now."""
    short = np.unique(years[years < 100])
    if not len(short):
        return years
    last = short[np.argmax(np.diff(short, append=short[0] + 100))]
    limit = date.today().year + 10
    return np.where(years < 100, limit - (limit - last) % 100 - (last - years) % 100, years)
