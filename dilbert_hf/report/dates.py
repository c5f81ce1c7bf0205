"""A column of dates, however it was written, as calendar days."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

import pandas as pd

from dilbert_hf.errors import DilbertError
from dilbert_hf.report import DATE_ORDERS
from dilbert_hf.report.cells import Cells

_YEARS = range(1971, 2100)  # outside these lie the placeholders for "unknown": 1900, 1970, 9999
_LONGEST = 100
_CLOCK = re.compile(
    r"(?:(?<=\d)T|,?\s+(?:(?:at|um|à|a las|[-–|@])\s+)?|^)"
    r"\d\d?(?:[:h]\d\d[\d:.,]*(?:\s*[ap]\.?m\.?)?|\s*[ap]\.?m\b\.?)"
    r"(?:\s*(?:Z|Uhr|(?-i:[A-Z]{3,4}))\b)?(?:\s*[+-]\d\d?(?::?\d\d)?\b)?(?:\s*\(\D+\))?",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"^\D+( on| in| el| le| am| il| em|:) |^(?i:reviewed|written|posted|updated) "
)
_NUMBER = re.compile(r"\d+([.,]\d+)?([eE]\+?\d\d?)?")
_DIGITS_WITH_CLOCK = re.compile(r"(20\d\d)(\d\d)(\d\d)\d{4}(?:\d\d)?")  # 20240105171700
# With any words around them, such as a weekday.
_THREE_NUMBERS = re.compile(r"\D*(\d\d?)[-/. ]+(\d\d?)[-/., ]+(\d\d|\d{4})(?:[^\d:].*)?")
_YEAR_FIRST = re.compile(
    r"(?:\w{2,9},? )?(\d{4})[-/.年년 ]+(\d\d?)(?:[-/.月월 ]+(\d\d?)(?:\D.*)?|[月월]?)"
)
_QUARTER = re.compile(r"(?i)(\d{4})[-/ ]?Q([1-4])|Q([1-4])[-/ ]?(\d{4})")
_SHORT_YEAR = re.compile(r"^([^\W\d]{3,}\.?)(?:[-/]| ?['’])(\d\d)$")  # Excel's Jan-24
_WHOLE = re.compile(r"(?=.*[^\W\d])(.*\b(19|20)\d\d(\D.*)?|\D*\d\d?\D+\d\d)|\d\d?[-/.]\d{4}")
_DOTTED = re.compile(r"[\d.,]+")
_SURELY_A_DATE = re.compile(r"1\d{9}(\d{3}|\.\d+)?|\d\d\.\d\d\.\d{4}")  # Unix time, or 05.01.2024
_VERSION = re.compile(r"(?!\d\d\.\d\d\.\d\d$)\d\d?\.\d\d?\.\d\d?")  # 4.5.10, but not 04.05.10
_DATE_NAME = re.compile(
    r"(?i)date|time|created|posted|published|fecha|datum|tarih|^data$|(\b|_)(at|day|when|month)$"
)
_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)
_STRAY = pd.Timedelta(days=5 * 365)


class AmbiguousDates(DilbertError):  # noqa: N818
    """The column does not settle whether the day or the month comes first."""


def read_dates(column: Cells, order: str | None = None) -> pd.Series:
    """The day of each cell as it is written, whatever its time zone; missing if there is none."""
    if order not in (None, *DATE_ORDERS):
        raise DilbertError(f"no date order {order!r}; there are {', '.join(DATE_ORDERS)}")
    texts = {value: _without_clock(value) for value in dict.fromkeys(column.values)}
    distinct = list(dict.fromkeys(texts.values()))
    order = order or _order_of(column.name, distinct)
    days = {text: _day(text, order) for text in distinct}
    return pd.Series([days[texts[value]] for value in column.values], dtype="datetime64[s]")


def strays_in(dates: pd.Series) -> pd.Series:
    """True for the few that lie years from all the rest, and would flatten a timeline."""
    days = dates.dropna().sort_values()
    few = 1 + len(days) // 50
    first, last = days.iloc[[few, -1 - few]] if len(days) > 4 else (days.min(), days.max())
    reach = max(_STRAY, 2 * (last - first))
    return dates.notna() & ~dates.between(first - reach, last + reach)


def looks_like_dates(column: Cells) -> bool:
    """For a column that nobody has called dates: versions and shop numbers must not pass."""
    filled = list(filter(None, column.values))
    texts = [_without_clock(value) for value in filled[:: len(filled) // 50 + 1]]
    is_named_so = has_date_name(column.name)

    def is_date(text: str) -> bool:
        if _DOTTED.fullmatch(text) and not (is_named_so or _SURELY_A_DATE.fullmatch(text)):
            return False
        if _VERSION.fullmatch(text) or len(text.split()) > 7:
            return False
        return len(text) > len("2024") and any(_day(text, order) for order in DATE_ORDERS)

    return bool(texts) and sum(map(is_date, texts)) > len(texts) / 2


def has_date_name(name: str) -> bool:
    return bool(_DATE_NAME.search(name)) and "version" not in name.lower()


def _without_clock(value: str) -> str:
    """Few distinct texts remain, so that a slow and thorough parser will do."""
    return _LEAD_IN.sub("", _CLOCK.sub("", value)).strip() if len(value) <= _LONGEST else ""


def _order_of(name: str, texts: Iterable[str]) -> str:
    """The one order that fits the column's dates such as 03/04/2024."""
    short = [match for text in texts if (match := _THREE_NUMBERS.fullmatch(text))]
    day_first = next((m[0] for m in short if int(m[2]) <= 12 < int(m[1]) <= 31), None)
    month_first = next((m[0] for m in short if int(m[1]) <= 12 < int(m[2]) <= 31), None)
    # 24-03-15 may also begin with its year. Of the two ends, the day has more values.
    first, last = ({m[end] for m in short if len(m[3]) == 2} for end in (1, 3))
    either = next((m[0] for m in short if 0 < int(m[1]) != int(m[2]) > 0), None)
    if day_first and month_first:
        cause = f"{day_first!r} has the day first, and {month_first!r} the month"
    elif day_first and last and len(last) >= len(first) and max(map(int, last)) <= 31:
        cause = f"{day_first!r} may begin with the day or with the year"
    elif either and not (day_first or month_first):
        cause = f"{either!r} may begin with the day or with the month"
    else:
        return "dmy" if day_first else "mdy"
    raise AmbiguousDates(f"in the column {name!r}, {cause}; give --date-order dmy, mdy or ymd")


def _day(text: str, order: str) -> date | None:
    try:
        if _NUMBER.fullmatch(text) and not _DIGITS_WITH_CLOCK.fullmatch(text):
            day = _from_number(float(text.replace(",", ".")))
        else:
            day = _from_text(text, order)
    except (ValueError, ArithmeticError):
        return None
    return day if day and day.year in _YEARS else None


def _from_number(number: float) -> date | None:
    """Within `_YEARS`, the size of a number tells what it counts."""
    if number < 10_000:
        return date(int(number), 1, 1) if number.is_integer() else None
    if number < 100_000:
        return _EXCEL_EPOCH + timedelta(days=int(number))
    if number < 1e8:
        digits = str(int(number))
        return date.fromisoformat(f"{digits}01" if len(digits) == len("202401") else digits)
    while number > 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return _UNIX_EPOCH + timedelta(seconds=number)


def _from_text(text: str, order: str) -> date | None:
    if short := _THREE_NUMBERS.fullmatch(text):  # a library would swap parts that do not fit
        year = "%Y" if len(short[order.index("y") + 1]) == 4 else "%y"
        layout = " ".join({"d": "%d", "m": "%m", "y": year}[part] for part in order)
        return datetime.strptime(" ".join(short.groups()), layout).date()
    if parts := _YEAR_FIRST.fullmatch(text) or _DIGITS_WITH_CLOCK.fullmatch(text):
        return date(*map(int, parts.groups("1")))
    if parts := _QUARTER.fullmatch(text):
        return date(int(parts[1] or parts[4]), 3 * int(parts[2] or parts[3]) - 2, 1)
    if re.fullmatch(r"\d{4}-?W\d\d", text):
        return date.fromisoformat(text)
    text = _SHORT_YEAR.sub(r"\1 20\2", text)
    return _from_words(text) if _WHOLE.fullmatch(text) else None


@lru_cache(maxsize=10_000)
def _from_words(text: str) -> date | None:
    found = _parser().get_date_data(text).date_obj
    return found and found.date()


@cache
def _parser() -> Any:
    """Of any language. "2 months ago" is not read: it is coarse, and counts from an unknown day."""
    from dateparser import DateDataParser

    settings = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["month", "year"]}
    return DateDataParser(settings=settings | {"PREFER_DAY_OF_MONTH": "first"})
