"""Pairs that a person has decided on: labels for `tune`, and a join's `overrides`.

A row is known by its compared values, one for each column of each condition. In an override it may be known
by an id instead.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzyspark.conditions.base import BETWEEN_ELEMENTS, ColumnPair, Condition, Side
from fuzzyspark.errors import ConfigError
from fuzzyspark.text.spellings import Reading, list_readings, trim

_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d{1,3})?")
_MICROS = re.compile(r"0|-?\d{9,}")

Identity = tuple[str, ...]


class Record(NamedTuple):
    """The identity of a row by its id."""

    column: str
    id: str


class Label(NamedTuple):
    left: Identity
    right: Identity
    match: bool


def list_compared(conditions: Iterable[Condition]) -> list[ColumnPair]:
    return [each for condition in conditions for each in condition.inputs]


def find_text_column(conditions: Iterable[Condition]) -> tuple[int, ColumnPair]:
    """The first compared column that holds text, by which pairs are looked up, and its place."""
    for at, each in enumerate(list_compared(conditions)):
        if each.encoding == "text":
            return at, each
    raise ConfigError("decided pairs are looked up by their text, and no condition compares text")


def name_heading(side: Side, column: str) -> str:
    return f"{side}: {column}"


def spell(value: Any, encoding: str) -> str:
    """One spelling of a value, whether it comes from a key, a sheet or Python. Text stays as it is."""
    if value is None or pd.isna(value) is True:
        return ""
    if isinstance(value, list | np.ndarray):
        return BETWEEN_ELEMENTS.join(each for each in value if isinstance(each, str))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if encoding in ("number", "degrees") and _NUMBER.fullmatch(text):
        whole, _, fraction = f"{Decimal(text) or 0:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    return text


def mark_fraction(number: str) -> str:
    """1.234 as 1.2340, which a column with decimal commas cannot read as thousands."""
    return f"{number}0" if re.fullmatch(r"-?\d{1,3}\.\d{3}", number) else number


def read_written(text: str, encoding: str, reading: Reading | None, place: str) -> str:
    """`spell` for a value that is written plainly, or as in its column, which has this reading."""
    if encoding == "text" or not (trimmed := trim(text)):
        return text if encoding == "text" else ""
    found = {reading(trimmed)} if reading else set()
    if not any(found) and not (_MICROS if encoding == "time" else _NUMBER).fullmatch(trimmed):
        found = {each(trimmed) for each in list_readings(encoding, None).values()} - {None}
        if len(found) != 1:
            example = "a date, such as 2024-01-31" if encoding == "time" else "a number, such as 1234.5"
            raise ConfigError(f"{place} must be {example}")
    return spell(next(filter(None, found), trimmed), encoding)


def arrange_by_column(values: Any, inputs: Sequence[ColumnPair], side: Side) -> list[Any]:
    """A value for each input, from a lone value, a sequence in the order of the columns, or a dict."""
    names = list(dict.fromkeys(name for each in inputs for name in each.columns(side)))
    if hasattr(values, "asDict"):
        values = values.asDict()
    elif isinstance(values, pd.Series):
        values = values.to_dict()
    if not isinstance(values, Mapping):
        lone = len(names) == 1 and isinstance(values, list) and len(values) != 1  # an array's elements
        listed = values if isinstance(values, list | tuple) and not lone else [values]
        values = dict(zip(names, listed, strict=True)) if len(listed) == len(names) else {}
    if not all(name in values for name in names):
        raise ConfigError(f"the {side} side of a pair needs one value for each of: {', '.join(names)}")
    return [join_values([values[name] for name in each.columns(side)]) for each in inputs]


def join_values(values: Sequence[Any]) -> Any:
    """The value of one column, or those of several as Spark joins them."""
    return values[0] if len(values) == 1 else " ".join(str(each) for each in values if not pd.isna(each))
