"""What a column's name says about its role."""

import re

from morrow.io.table import squashed, words_of

_PARTS = {
    "year": "year yr yyyy jahr année annee an año ano anno jaar år fy fiscalyear calendaryear 年",
    "quarter": "quarter qtr quartal trimestre kwartaal",
    "month": "month mnth mon mo mm mth monat mois mes mês mese maand 月",
    "week": "week wk isoweek weekofyear kw woche semaine semana",
    "ordinal": "doy dayofyear yday",
    "day": "day dy dd dayofmonth tag jour dia día giorno dag 日",
    "hour": "hour hr hh hourending hourofday he stunde heure hora",
    "minute": "minute min mi",
    "second": "second sec",
    "weekday": "weekday dayofweek dow wday dayname wochentag",
}
_PART_OF = {word: part for part, words in _PARTS.items() for word in words.split()}
_TIME = re.compile(
    r"date|dates|time|datetime|timestamp|stamp|ds|dt|ts|t|period|step|timestep|epoch|unix|unixtime"
    r"|datum|zeit|uhrzeit|zeitraum|fecha|periodo|période|periode|yearmonth|yyyymm|yyyymmdd|ym"
    r"|yearweek|timeperiod|refdate|日期|时间|日付"
)
_SERIES = re.compile(
    r"(unique|series|item|product|store|sensor|device|meter|station|site|shop)(id|name|code|no|nbr)?"
    r"|sku|symbol|ticker"
)
_CODE = re.compile(r"id|code|key|nbr|sku|zip|postcode|fips|dept|department|branch|region|uuid")
_COUNTER = re.compile(
    r"|#|no|nr|n|id|idx|index|row|rownames|obs|sno|srno|x|(unnamed|column|level)\d+"
)


def calendar_part(name: str) -> str | None:
    """ "month" for Month, month_name or "Month No.", and so on."""
    words = [word for word in words_of(name) if word not in ("no", "num", "number", "name", "nr")]
    return _PART_OF.get(squashed(name)) or _PART_OF.get("".join(words))


def is_time_name(name: str) -> bool:
    words = words_of(name)
    return bool(calendar_part(name)) or any(map(_TIME.fullmatch, [squashed(name), *words]))


def is_only_time_name(name: str) -> bool:
    """True for "time" or "Time (s)", but not for "response time"."""
    bare = re.sub(r"[(\[].*", "", name)
    return bool(calendar_part(bare) or _TIME.fullmatch(squashed(bare).removesuffix("idx")))


def is_series_name(name: str) -> bool:
    return bool(_SERIES.fullmatch(squashed(name)))


def is_code_name(name: str) -> bool:
    """Whether numbers under this name are labels rather than amounts."""
    words = words_of(name)
    numbered = re.fullmatch(
        r"(order|invoice|customer|account)(no|nr|num|number|#|id)", squashed(name)
    )
    return is_series_name(name) or bool(numbered or (words and _CODE.fullmatch(words[-1])))


def is_place_name(name: str) -> bool:
    """Whether the name could also head the amounts of one series in a wide table."""
    return bool(
        re.search(
            r"(store|shop|site|station|meter|sensor|product|item|branch|region) ?\d*$", name.lower()
        )
    )


def is_detail_name(name: str) -> bool:
    """Numbers that statistics offices and weather services put beside the values."""
    details = (
        r"decimals|unitmult|powercode|coordinate|lat(itude)?|lon(gitude)?|lng|decimal(date|year)"
    )
    return bool(re.fullmatch(details, squashed(name)))


def is_counter_name(name: str) -> bool:
    return bool(_COUNTER.fullmatch(squashed(name)))
