"""Gives typed copies of text columns to whatever compares numbers or dates, leaving the text as it is."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.errors import DataError
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import Input, column
from fuzzyspark.job.read.spellings import Reading, date_readings, number_readings, tidy
from fuzzyspark.spec.base import SIDES, Condition, Side
from fuzzyspark.spec.lists import Preference

HELPER = "__fuzzyspark_"  # starts the name of every column that the job adds for its own use
_DIFFERS, _FINE = "~", "."  # flags: the readings disagree; there is a fraction or a time of day


class _Unreadable(DataError):
    """A column holds something other than numbers, or than dates."""


class TypedColumns:
    """One side's rows, to which its methods add the copies."""

    def __init__(self, opened: Input, side: Side) -> None:
        self.frame, self._source, self._side = opened.frame, opened.source, side
        self._text = {name for name, kind in opened.frame.dtypes if kind.startswith("string")}

    def conditions(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        """The conditions, with `Number`, `Geo` and `Date` pointed at copies."""
        return tuple(self._condition(each) for each in conditions)

    def preferences(self, prefer: Iterable[Preference]) -> tuple[Preference, ...]:
        """`prefer`, with a CSV column of numbers or dates ordered as such: as text, 9 would beat 10."""
        return tuple(self._preference(each) for each in prefer)

    def _condition(self, condition: Condition) -> Condition:
        if condition.kind not in ("number", "geo", "date"):
            return condition
        sides = {side: condition.columns(side) for side in SIDES}
        sides[self._side] = tuple(self._copy(name, condition.kind) for name in sides[self._side])
        changes = {str(side): names if len(names) > 1 else names[0] for side, names in sides.items()}
        return condition.replace(**changes, name=condition.name)

    def _preference(self, preference: Preference) -> Preference:
        if self._source.format in ("csv", "xlsx"):
            for kind in ("number", "date"):
                with suppress(_Unreadable):
                    return preference.replace(column=self._copy(preference.column, kind))
        return preference

    def _copy(self, name: str, kind: str) -> str:
        if name not in self._text:
            return name
        copy = f"{HELPER}{self._side}_{len(self.frame.columns)}"
        self.frame = self.frame.withColumn(copy, parsed(self.frame, name, kind, self._source))
        return copy


def parsed(frame: DataFrame, name: str, kind: str, source: Source) -> Column:
    """Parse a column by the one reading that fits all of its values."""
    if kind == "date":
        readings, noun, key = date_readings(source.date_format), "dates", "date_format"
    else:
        readings, noun, key = number_readings(source.decimal, thousands=kind != "geo"), "numbers", "decimal"
    survey = frame.select(_mapped(name, lambda text: _verdict(text, readings.values())).alias("verdict"))
    examples = survey.dropna().groupBy(F.substring_index("verdict", ":", 1)).agg(F.min("verdict"))
    shapes = dict(row[1].split(":", 1) for row in examples.collect())
    fitting = [setting for at, setting in enumerate(readings) if all(str(at) in flags for flags in shapes)]
    place = f"{source.label}: the column {name!r}"
    if "" in shapes:
        raise _Unreadable(
            f"{place} holds values that are not {noun}, shaped like {shapes['']!r}. "
            f"Mend them, leave them out with where, or set {key}"
        )
    if not fitting:
        raise DataError(f"{place} mixes {noun} that need {' with others that need '.join(readings)}")
    if len(fitting) > 1 and (doubtful := [shape for flags, shape in shapes.items() if _DIFFERS in flags]):
        raise DataError(f"{place} is ambiguous, with {noun} like {doubtful[0]!r}; set {' or '.join(fitting)}")
    coarse, fine = ("date", "timestamp") if kind == "date" else ("decimal(38, 0)", "double")
    return _mapped(name, readings[fitting[0]]).cast(fine if _FINE in "".join(shapes) else coarse)


def _verdict(text: str, readings: Iterable[Reading]) -> str:
    """Which readings fit and how, then the text's shape, which shows a spelling but no value."""
    results = [reading(text) for reading in readings]
    values = {result for result in results if result}
    flags = "".join(str(at) for at, result in enumerate(results) if result)
    flags += _DIFFERS * (len(values) > 1) + _FINE * any(re.search(r"[^-\d]", value) for value in values)
    return f"{flags}:" + re.sub(r"[^\W\d]", "x", re.sub(r"\d", "9", text[:40]))


def _mapped(name: str, function: Callable[[str], str | None]) -> Column:
    def apply(values: pd.Series) -> pd.Series:
        results = {value: function(text) for value in set(values) if (text := tidy(value))}
        return pd.Series([results.get(value) for value in values], dtype=object)

    return F.pandas_udf(apply, "string")(column(name))  # type: ignore[call-overload]
