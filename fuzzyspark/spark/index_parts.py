"""The tables in an index's parts: reference rows with their prepared texts, deleted rows, and weights."""

import re
import uuid
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import ConfigError
from fuzzyspark.spark.index_folder import IndexFolder
from fuzzyspark.spark.keys import decoded, encoded
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.schema import alias, check_frame, position, renamed, sortable
from fuzzyspark.spark.sides import Source
from fuzzyspark.spark.survey import survey
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.manifest import Manifest, Part, Segment
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.texts import Texts

_ROW_ID = ["segment", "row"]
_WEIGHTS = "text int, values long, terms binary, counts binary"


@dataclass(frozen=True)
class IndexParts:
    """A segment has the table's columns as r0, r1, ..., then `segment` and `row`, which identify a row,
    `copies`, the number of its rows with the same texts, and `text_0`, `text_1`, ..., normalised.
    """

    folder: IndexFolder
    manifest: Manifest

    @cached_property
    def schema(self) -> T.StructType:
        return T.StructType.fromJson(deepcopy(self.manifest.columns))  # it alters collations in place

    @property
    def aliases(self) -> list[str]:
        return [alias("right", n) for n in range(len(self.schema))]

    @property
    def prepared(self) -> list[str]:
        return ["copies", *(f"text_{n}" for n in range(len(self.manifest.texts)))]

    def live_rows(self) -> DataFrame:
        rows = self.read(self.manifest.segments)
        if not self.manifest.deletions:
            return rows
        return rows.join(
            self.folder.read(self.manifest.deletions, "segment string, row long"), _ROW_ID, "anti"
        )

    def read(self, segments: Sequence[Part]) -> DataFrame:
        schema = T.StructType()
        for name, field in zip(self.aliases, self.schema, strict=True):
            if field.dataType != T.NullType():
                schema.add(name, field.dataType)
        schema.add("segment", "string").add("row", "long").add("copies", "long")
        for name in self.prepared[1:]:
            schema.add(name, "binary")
        rows = self.folder.read(segments, schema)
        return rows.withColumns(dict.fromkeys(self._void, F.lit(None))) if self._void else rows

    @property
    def _void(self) -> list[str]:
        """Parquet has no type for a column that can hold only nulls."""
        return [
            name
            for name, each in zip(self.aliases, self.schema, strict=True)
            if each.dataType == T.NullType()
        ]

    def write_segment(self, rows: DataFrame) -> Segment:
        """From the table's columns, under their aliases."""
        plan, source = self._source(rows)
        texts = [
            _normalised(text, source.fields[plan.inputs.index(text.inputs[0])])
            for text in plan.texts.values()
        ]
        counted = source.frame.withColumn("copies", F.count("*").over(Window.partitionBy(source.key)))
        added = dict(zip(self.prepared[1:], texts, strict=True))
        added |= {"segment": F.lit(uuid.uuid4().hex), "row": F.monotonically_increasing_id()}
        part = self.folder.write(counted.withColumns(added).drop(*self._void))
        found = survey(plan, [self._source(self.read([part]))[1]])
        keys, load = (float(each.sum()) for each in found.sizes["right"])
        return Segment(**dict(part), rows=found.rows["right"], keys=keys, load=load)

    def write_deletions(self, wanted: Sequence[DataFrame]) -> tuple[Part, int]:
        """Lists the rows that equal a row of any of these frames in all its columns, and counts them.

        A null identifies no row, unless the frame has the whole table's columns.
        """
        rows, found = self.live_rows(), []
        for frame in wanted:
            if unequal := [each.name for each in frame.schema if not sortable(each.dataType, collated=True)]:
                name = self.schema.names[self.aliases.index(unequal[0])]
                raise ConfigError(f"the column {name!r} has no equality: name rows by other columns")
            equals = "eqNullSafe" if len(frame.columns) == len(self.aliases) > 1 else "__eq__"
            equal = [getattr(F.col(name), equals)(F.col(f"wanted_{name}")) for name in frame.columns]
            theirs = frame.toDF(*(f"wanted_{name}" for name in frame.columns))
            found.append(rows.join(theirs, equal, "semi").select(*_ROW_ID))
        part = self.folder.write(reduce(lambda a, b: a.union(b), found).distinct())
        return part, self.folder.read([part], "row long").count()

    def write_weights(self) -> tuple[Part, ...]:
        plan, source = self._source(self.live_rows())
        if not plan.weighed_terms:
            return ()
        counted = Matching(plan, source, source, survey(plan, [source])).weighed().plan.rarities or ()
        rows = [
            (n, each.values, each.keys.astype("<i8").tobytes(), each.counts.astype("<i8").tobytes())
            for n, each in enumerate(counted)
            if each
        ]
        return (self.folder.write(self.folder.spark.createDataFrame(rows, _WEIGHTS).repartition(1)),)

    @cached_property
    def weights(self) -> dict[int, Rarity]:
        rows = self.folder.read(self.manifest.weights, _WEIGHTS).collect() if self.manifest.weights else []
        return {
            text: Rarity(values, *(np.frombuffer(each, "<i8").copy() for each in arrays))
            for text, values, *arrays in rows
        }

    def fitted(self, frame: DataFrame, argument: str, *, whole: bool) -> DataFrame:
        """The frame's columns under the index's aliases and types. With `whole`, it must have them all."""
        check_frame(frame, argument)
        names, columns, types, problems = self.schema.names, [], T.StructType(), []
        for n, field in enumerate(frame.schema):
            try:
                at = position(names, field.name, "right")
            except ConfigError:
                problems.append(f"{argument} has a column {field.name!r}; the index has {', '.join(names)}")
                continue
            column, ours, theirs = F.col(alias("left", n)), self.schema[at].dataType, field.dataType
            if theirs == T.NullType() or (theirs, ours) == (T.FloatType(), T.DoubleType()):
                column, theirs = column.cast(ours), ours
            integers = isinstance(ours, T.IntegralType) and isinstance(theirs, T.IntegralType)
            if not integers and _drop_collations(ours) != _drop_collations(theirs):
                problems.append(
                    f"{argument} has {field.name!r} as {theirs.simpleString()}, and the index as "
                    f"{ours.simpleString()}: cast it"
                )
            if self.aliases[at] in types.names:
                problems.append(f"{argument} has two columns named {field.name!r}: drop one")
            if not integers and not problems and ours.simpleString() != theirs.simpleString():
                column, theirs = column.cast(ours.simpleString()), ours
            columns.append(column.alias(self.aliases[at]))
            types.add(self.aliases[at], ours if integers else theirs)
        if whole or not columns:
            lacking = (
                name for name, each in zip(names, self.aliases, strict=True) if each not in types.names
            )
            problems += [f"{argument} lacks the index's column {name!r}" for name in lacking]
        if problems:
            raise ConfigError(*problems)
        # Unlike a cast, `to` refuses an integer that does not fit, with ANSI mode on or off.
        return renamed(frame, "left").select(*columns).to(types)

    def _source(self, rows: DataFrame) -> tuple[Plan, Source]:
        plan = Plan(tuple(text.replace(left=text.right) for text in self.manifest.texts))
        return plan, Source.of(
            rows.select(*self.aliases), "right", plan, {"left": self.schema, "right": self.schema}
        )


def _drop_collations(dtype: T.DataType) -> str:
    return re.sub(r" collate \w+", "", dtype.simpleString())


def _normalised(text: Text, field: Column) -> Column:
    def normalised(values: pd.Series) -> pd.Series:
        distinct = pa.array(values, pa.large_binary()).dictionary_encode()
        cleaned = text.clean(Texts(decoded(distinct.dictionary)))
        return encoded(cleaned.strings).take(distinct.indices).to_pandas()

    return F.pandas_udf(normalised, "binary")(field)  # type: ignore[call-overload]
