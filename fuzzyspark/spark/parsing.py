"""Reading a text column as numbers or dates, by the one spelling that fits all of its values."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.errors import DataError
from fuzzyspark.text.spellings import (
    Reading,
    advise_setting,
    choose_reading,
    list_readings,
    mask_value,
    trim,
    try_readings,
)

_AMOUNT = re.compile(r"([A-Z]{3} |[A-Z]{1,2}\$)?\W*\d[\d\W]*[^\W\d]*\W*")
"""Digits with signs, a currency or a unit."""
_NAMED_MONTH = re.compile(
    r"[\d\W]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\d\W]*([ap]m)?", re.IGNORECASE
)
_SORTS_AS_TEXT = re.compile(r"(?!9{1,2}[-/.]9{1,2}[-/.]|99/)(xxx )?[^xM(-][^xM]*")
"""Shapes that start with their most significant digit, so that values of one shape sort rightly as text."""
_QUANTITY_SHARE = 0.1
_FIRST_VALUES = 100


def find_reading(frame: DataFrame, column: Column, name: str, encoding: str, setting: str | None) -> Reading:
    """The reading that fits all of a column's values, by a query. `name` is for errors."""
    readings = list_readings(encoding, setting)
    return choose_reading(readings, _survey_spellings(frame, column, readings), name)


def parse_order(
    frame: DataFrame, column: Column, name: str, decimal: str | None, date_format: str | None, remedy: str
) -> Column:
    """What to sort a text column by: its numbers, its dates, or else the text. As text, 9 would beat 10.

    `remedy` says what the caller's user can do about an unclear order, other than set `date_format`.
    """
    first = [text for row in frame.select(column).take(_FIRST_VALUES) if (text := trim(row[0]))]
    for encoding, setting in (("number", decimal), ("time", date_format)):
        readings = list_readings(encoding, setting)
        if not all(try_readings(text, readings) for text in first):  # which saves a pass over all rows
            continue
        if "" not in (shapes := _survey_spellings(frame, column, readings)):
            number = parse_column(column, choose_reading(readings, shapes, name), name)
            # The decimal keeps the digits of long account numbers, which a double would lose.
            whole = F.when(number.rlike(r"^-?\d{1,38}$"), number.cast("decimal(38, 0)"))
            return F.when(number.isNotNull(), F.struct(number.cast("double").alias("a"), whole.alias("b")))
    shape = _map_values(F.col("value"), _mask_quantity)
    found = frame.select(column.alias("value")).distinct().groupBy(shape.alias("shape")).count().dropna()
    counts = {row[0]: row[1] for row in found.orderBy(F.desc("count"), "shape").take(1000)}
    others, example = counts.pop("", 0), next(iter(counts), "")
    uniform = not others and len(counts) == 1 and _SORTS_AS_TEXT.fullmatch(example)
    if not uniform and sum(counts.values()) > _QUANTITY_SHARE * others:
        cause = "beside other text" if others else "in a spelling that cannot be read"
        advice = advise_setting(list_readings("time", date_format))
        raise DataError(
            f"{name} holds numbers or dates, shaped like {example!r}, {cause}, so its order is unclear: "
            f"{advice}, which takes strptime's codes, as in %d/%m/%y; or {remedy}"
        )
    return column


def _mask_quantity(text: str) -> str:
    """The shape of what looks like a number or a date, and "" for any other text."""
    if _NAMED_MONTH.fullmatch(text):
        return mask_value(text).replace("x", "M")
    return mask_value(text) if _AMOUNT.fullmatch(text) else ""


def _survey_spellings(frame: DataFrame, column: Column, readings: Mapping[str, Reading]) -> dict[str, str]:
    """The shape of one value for each set of flags from `try_readings`."""
    flags = _map_values(column, partial(try_readings, readings=readings))
    examples = frame.select(flags.alias("flags"), column.alias("value")).groupBy("flags").agg(F.min("value"))
    return {row[0]: mask_value(trim(row[1]) or "") for row in examples.collect() if row[0] is not None}


def parse_column(column: Column, reading: Reading, name: str) -> Column:
    def read(text: str) -> str:
        if (value := reading(text)) is None:
            raise DataError(f"{name} has gained a value in another spelling since the call: run it again")
        return value

    return _map_values(column, read)


def _map_values(column: Column, function: Callable[[str], str]) -> Column:
    def apply(values: pd.Series) -> pd.Series:
        cells = values.tolist()
        results = {value: function(text) for value in set(cells) if (text := trim(value))}
        return pd.Series(list(map(results.get, cells)), dtype=object)

    return F.pandas_udf(apply, "string")(column)  # type: ignore[call-overload]
