"""Tells the conditions how a source spells numbers and dates, and gives `prefer` their order."""

from collections.abc import Iterable

from fuzzyspark.job.read.sources import Input, column
from fuzzyspark.spark.parsing import parse_order
from fuzzyspark.spark.schema import is_text, type_of
from fuzzyspark.spec.base import Condition, Side
from fuzzyspark.spec.lists import Preference

HELPER = "__fuzzyspark_"  # starts the name of every column that the job adds for its own use


class TypedColumns:
    """One side's rows, to which `preferences` adds the columns to sort by."""

    def __init__(self, opened: Input, side: Side) -> None:
        self.frame, self._source, self._side = opened.frame, opened.source, side

    def conditions(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        settings = {"decimal": self._source.decimal, "date_format": self._source.date_format}
        return tuple(each.set_spelling(self._side, settings) for each in conditions)

    def preferences(self, prefer: Iterable[Preference]) -> tuple[Preference, ...]:
        return tuple(map(self._add_order, prefer))

    def _add_order(self, preference: Preference) -> Preference:
        source, name = self._source, preference.column
        text = is_text(type_of(self.frame.schema, name, self._side))
        if preference.as_text or not text or source.format not in ("csv", "xlsx"):
            return preference
        place = f"{source.label}: the prefer column {name!r}"
        order = parse_order(self.frame, column(name), place, source.decimal, source.date_format)
        copy = f"{HELPER}{self._side}_{len(self.frame.columns)}"
        self.frame = self.frame.withColumn(copy, order)
        return preference.replace(column=copy)
