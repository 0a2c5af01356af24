"""Numbers and dates as people write them. Each reading gives a text that Spark casts, or None."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, time
from functools import partial

from dateutil import parser  # type: ignore[import-untyped,unused-ignore]

Reading = Callable[[str], str | None]

_MISSING = {"", "nan", "na", "n/a", "#n/a", "null"}
_NUMERIC_DATE = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)(.*)")
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?(?!\d)|\d{8}(T|$)")
_NAMED_MONTH = re.compile(r"(?=.*[A-Za-z]{3})(?=.*\b\d{4}\b)(?!\d+[-/.]\d)")


def tidy(value: object) -> str | None:
    """A cell's text in plain digits and spaces, or None if it says that there is no value."""
    if not isinstance(value, str):
        return None
    text = unicodedata.normalize("NFKC", value).replace("−", "-").strip()
    return None if text.lower() in _MISSING else text


def number_readings(decimal: str | None, *, thousands: bool = True) -> dict[str, Reading]:
    """The readings to try, by the setting that would choose each."""
    marks = decimal or ".,"
    return {f'decimal = "{mark}"': partial(_number, mark, _number_pattern(mark, thousands)) for mark in marks}


def _number_pattern(mark: str, thousands: bool) -> re.Pattern[str]:
    gap = "[, '’]" if mark == "." else "[. '’]"
    grouped = rf"|[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}" if thousands else ""
    return re.compile(rf"[-+]?(?=[{mark}]?\d)(?:\d*{grouped})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?", re.ASCII)


def _number(mark: str, pattern: re.Pattern[str], text: str) -> str | None:
    text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)  # as accountants write negative numbers
    if not pattern.fullmatch(text):
        return None
    plain = re.sub(rf"[^-+\deE{mark}]", "", text).replace(mark, ".")
    # Whole numbers, such as long account numbers, keep digits that a double would lose.
    return str(int(plain)) if re.fullmatch(r"[-+]?\d{1,38}", plain) else f"{float(plain):.16e}"


def date_readings(date_format: str | None) -> dict[str, Reading]:
    """The readings to try, by the setting that would choose each."""
    if date_format:
        return {f'date_format = "{date_format}"': partial(_formatted, date_format)}
    return {
        'date_format = "%d/%m/%Y"': partial(_date, True),
        'date_format = "%m/%d/%Y"': partial(_date, False),
    }


def _formatted(date_format: str, text: str) -> str | None:
    try:
        return _iso(datetime.strptime(text, date_format))
    except (ValueError, re.error):
        return None


def _date(day_first: bool, text: str) -> str | None:
    if found := _NUMERIC_DATE.fullmatch(text):
        first, separator, second, year, rest = found.groups()
        # No country writes the month first with dots.
        day, month = (first, second) if day_first or separator == "." else (second, first)
        text = f"{year}-{month:0>2}-{day:0>2}{rest}"
    elif not (_YEAR_FIRST.match(text) or _NAMED_MONTH.match(text)):
        return None
    with suppress(ValueError):
        return _iso(datetime.fromisoformat(text))
    try:
        # dateutil takes what is not written from its default, so two defaults expose a partial date.
        one, other = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3))
    except (ValueError, OverflowError):
        return None
    swapped = (month_written := re.match(r"\d{4}\D(\d+)\D\d", text)) and int(month_written[1]) != one.month
    return _iso(one) if one == other and not swapped else None


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("an abbreviation such as CST stands for several zones")
    return offset


def _iso(moment: datetime) -> str:
    return moment.date().isoformat() if moment.time() == time() and not moment.tzinfo else moment.isoformat()
