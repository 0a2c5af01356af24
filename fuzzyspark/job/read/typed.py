"""Gives `Number`, `Geo` and `Date` conditions typed copies of text columns, leaving the text as it is."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.errors import DataError
from fuzzyspark.job.places import Source
from fuzzyspark.job.read.sources import column
from fuzzyspark.job.read.spellings import Reading, date_readings, number_readings, tidy

HELPER = "__fuzzyspark_"  # starts the name of every column that the job adds for its own use
_DIFFERS, _HAS_TIME = "~", "T"


def with_typed_columns(
    frame: DataFrame, source: Source, side: str, conditions: Sequence[Any]
) -> tuple[DataFrame, list[Any]]:
    """The frame with the copies added, and the conditions pointed at them."""
    text_columns = {name for name, kind in frame.dtypes if kind.startswith(("string", "varchar", "char"))}
    pointed = []
    for at, condition in enumerate(conditions):
        names = list(condition.columns(side))
        for part, name in enumerate(names):
            if condition.kind in ("number", "geo", "date") and name in text_columns:
                names[part] = f"{HELPER}{side}_{at}_{part}"
                frame = frame.withColumn(names[part], parsed(frame, name, condition.kind, source))
        if names != list(condition.columns(side)):
            sides = {each: condition.columns(each) for each in ("left", "right")} | {side: tuple(names)}
            changes = {each: own if len(own) > 1 else own[0] for each, own in sides.items()}
            condition = condition.replace(**changes, name=condition.name)
        pointed.append(condition)
    return frame, pointed


def parsed(frame: DataFrame, name: str, kind: str, source: Source) -> Column:
    """Parse a column by the one reading that fits all of its values."""
    if kind == "date":
        readings, noun, key = date_readings(source.date_format), "dates", "date_format"
    else:
        readings, noun, key = number_readings(source.decimal, thousands=kind != "geo"), "numbers", "decimal"
    survey = frame.select(
        _mapped(name, lambda text: _verdict(text, list(readings.values()))).alias("verdict")
    )
    # The verdicts of unreadable values vary with their shapes, so only one of each kind is fetched.
    kinds = survey.dropna().groupBy(F.substring_index("verdict", ":", 1)).agg(F.min("verdict"))
    verdicts = dict(row[1].split(":", 1) for row in kinds.collect())
    fitting = [setting for at, setting in enumerate(readings) if all(str(at) in each for each in verdicts)]
    place = f"{source.label}: the column {name!r}"
    if unreadable := verdicts.get(""):
        raise DataError(
            f"{place} holds values that are not {noun}, shaped like {unreadable!r}. "
            f"Mend them, leave them out with where, or set {key}"
        )
    if not fitting:
        raise DataError(
            f"{place} mixes {noun} that need {' with others that need '.join(readings)}; mend them"
        )
    if len(fitting) > 1 and (shapes := [shape for each, shape in verdicts.items() if _DIFFERS in each]):
        raise DataError(f"{place} is ambiguous, with {noun} like {shapes[0]!r}; set {' or '.join(fitting)}")
    timed = any(_HAS_TIME in each for each in verdicts)
    return _mapped(name, readings[fitting[0]]).cast(
        "double" if kind != "date" else "timestamp" if timed else "date"
    )


def _verdict(text: str, readings: list[Reading]) -> str:
    """Which readings fit and how, then the text's shape, which shows a spelling but no value."""
    results = [reading(text) for reading in readings]
    values = {result for result in results if result}
    flags = "".join(str(at) for at, result in enumerate(results) if result)
    flags += _DIFFERS * (len(values) > 1) + _HAS_TIME * any("T" in value for value in values)
    return f"{flags}:" + re.sub(r"[^\W\d]", "x", re.sub(r"\d", "9", text[:40]))


def _mapped(name: str, function: Callable[[str], str | None]) -> Column:
    def apply(values: pd.Series) -> pd.Series:
        results = {value: function(text) for value in set(values) if (text := tidy(value))}
        return pd.Series([results.get(value) for value in values], dtype=object)

    return F.pandas_udf(apply, "string")(column(name))  # type: ignore[call-overload]
