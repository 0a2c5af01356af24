"""Numbers and dates as people write them, and the one reading that fits a whole column."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial

from dateutil import parser  # type: ignore[import-untyped,unused-ignore]

from fuzzyspark.errors import DataError
from fuzzyspark.text.blanks import BLANKS

Reading = Callable[[str], str | None]
"""From a trimmed text to a number in decimal or a time in microseconds, or None if the text does not fit."""

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null"}
_NUMERIC_DATE = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)(.*)")
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?(?!\d)|\d{8}(T|$)")
_NAMED_MONTH = re.compile(r"(?=.*[A-Za-z]{3})(?=.*\b\d{4}\b)(?!\d+[-/.]\d)")
_DIFFERS = "~"
_TO_PLAIN_NUMBER = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_MICROSECOND = timedelta(microseconds=1)
_NAIVE_EPOCH = EPOCH.replace(tzinfo=None)


def trim(value: object) -> str | None:
    """A cell's text in plain digits and spaces, or None if it says that there is no value."""
    if not isinstance(value, str):
        return None
    text = unicodedata.normalize("NFKC", value).replace("−", "-").strip(BLANKS)
    return None if text.lower() in _MISSING else text


def list_readings(encoding: str, setting: str | None) -> dict[str, Reading]:
    """The readings of a "number", of "degrees" or of a "time", by the setting that would choose each."""
    if encoding != "time":
        patterns = {mark: _compile_number(mark, encoding == "number") for mark in setting or ".,"}
        return {f'decimal = "{mark}"': partial(_read_number, mark, patterns[mark]) for mark in patterns}
    if setting:
        return {f'date_format = "{setting}"': partial(_read_formatted, setting)}
    return {
        'date_format = "%d/%m/%Y"': partial(_read_date, True),
        'date_format = "%m/%d/%Y"': partial(_read_date, False),
    }


def try_readings(text: str, readings: Mapping[str, Reading]) -> str:
    """Flags that say which readings fit, by number, and whether they disagree."""
    flags, found = "", set()
    for at, reading in enumerate(readings.values()):
        if result := reading(text):
            flags += str(at)
            found.add(result)
    return flags + _DIFFERS * (len(found) > 1)


def mask_value(text: str) -> str:
    """The text's shape, which shows a spelling but no value: 12 kg gives 99 xx."""
    return re.sub(r"[^\W\d]", "x", re.sub(r"\d", "9", text[:40]))


def advise_setting(readings: Mapping[str, Reading]) -> str:
    """What to do if none of these readings fits. A single one is the user's own setting."""
    first = next(iter(readings))
    return f"correct {first}" if len(readings) == 1 else f"set {first.partition(' ')[0]}"


def choose_reading(readings: Mapping[str, Reading], shapes: Mapping[str, str], column: str) -> Reading:
    """The reading that fits all values. `shapes` has an example for each set of flags from `try_readings`."""
    noun = "numbers" if next(iter(readings)).startswith("decimal") else "dates"
    if "" in shapes:
        raise DataError(
            f"{column} holds values that are not {noun}, shaped like {shapes['']!r}. "
            f"Mend them, turn them into nulls, or {advise_setting(readings)}"
        )
    fitting = [setting for at, setting in enumerate(readings) if all(str(at) in flags for flags in shapes)]
    if not fitting:
        raise DataError(f"{column} mixes {noun} that need {' with others that need '.join(readings)}")
    if len(fitting) > 1 and (doubtful := [shape for flags, shape in shapes.items() if _DIFFERS in flags]):
        raise DataError(
            f"{column} is ambiguous, with {noun} like {doubtful[0]!r}; set {' or '.join(fitting)}"
        )
    return readings[fitting[0]]


def _compile_number(mark: str, thousands: bool) -> re.Pattern[str]:
    gap = "[, '’]" if mark == "." else "[. '’]"
    grouped = rf"|[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}" if thousands else ""
    exponent = r"(?:[eE][-+]?\d{1,3})?"
    return re.compile(rf"[-+]?(?=[{mark}]?\d)(?:\d*{grouped})(?:[{mark}]\d*)?{exponent}", re.ASCII)


def _read_number(mark: str, pattern: re.Pattern[str], text: str) -> str | None:
    if text.endswith((")", "-")):  # as accountants write negative numbers
        text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)
    if not pattern.fullmatch(text):
        return None
    return str(Decimal(text.translate(_TO_PLAIN_NUMBER[mark])))


def _read_formatted(date_format: str, text: str) -> str | None:
    try:
        return write_micros(datetime.strptime(text, date_format))
    except (ValueError, re.error):
        return None


def _read_date(day_first: bool, text: str) -> str | None:
    if found := _NUMERIC_DATE.fullmatch(text):
        first, separator, second, year, rest = found.groups()
        # No country writes the month first with dots.
        day, month = (first, second) if day_first or separator == "." else (second, first)
        text = f"{year}-{month:0>2}-{day:0>2}{rest}"
    elif not (_YEAR_FIRST.match(text) or _NAMED_MONTH.match(text)):
        return None
    try:
        return write_micros(datetime.fromisoformat(text))
    except ValueError:
        return _read_free_form(text)


def _read_free_form(text: str) -> str | None:
    try:
        # dateutil takes what is not written from its default, so two defaults expose a partial date.
        one, other = (
            parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_check_zone) for n in (1, 3)
        )
    except (ValueError, OverflowError):
        return None
    swapped = (month_written := re.match(r"\d{4}\D(\d+)\D\d", text)) and int(month_written[1]) != one.month
    return write_micros(one) if one == other and not swapped else None


def _check_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("an abbreviation such as CST stands for several zones")
    return offset


def write_micros(time: datetime) -> str:
    """Microseconds since 1970. A time without a zone counts as UTC, which has no gaps or repeated hours."""
    return str((time - (EPOCH if time.tzinfo else _NAIVE_EPOCH)) // _MICROSECOND)
