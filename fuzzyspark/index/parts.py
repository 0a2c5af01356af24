"""The tables in an index's parts: reference rows with their prepared texts, deleted rows, and weights."""

import re
import uuid
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.conditions.base import Condition
from fuzzyspark.errors import ConfigError
from fuzzyspark.index.folder import IndexFolder
from fuzzyspark.index.manifest import IndexPart, Manifest, Segment
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.frames import KeyedFrame, union_all
from fuzzyspark.spark.schema import alias, alias_columns, check_frame, is_sortable, locate_column
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.spark.survey import run_survey
from fuzzyspark.text.blanks import VISIBLE
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts

_ROW_ID = ["segment", "row"]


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

    def read_live_rows(self) -> DataFrame:
        rows = self.read(self.manifest.segments)
        if not self.manifest.deletions:
            return rows
        return rows.join(
            self.folder.read(self.manifest.deletions, "segment string, row long"), _ROW_ID, "anti"
        )

    def read(self, segments: Sequence[IndexPart]) -> DataFrame:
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
        plan, source = self._key_rows(rows)
        texts = [_normalise(text, source.fields[text.inputs[0]]) for text in plan.conditions]
        counted = source.frame.withColumn("copies", F.count("*").over(Window.partitionBy(source.key)))
        added = dict(zip(self.prepared[1:], texts, strict=True))
        added |= {"segment": F.lit(uuid.uuid4().hex), "row": F.monotonically_increasing_id()}
        part = self.folder.write(counted.withColumns(added).drop(*self._void))
        found = run_survey(plan, [self._key_rows(self.read([part]))[1]])
        keys, load = (float(each.sum()) for each in found.sizes["right"])
        return Segment(**dict(part), rows=found.rows["right"], keys=keys, load=load)

    def write_deletions(self, wanted: Sequence[DataFrame]) -> tuple[IndexPart, int]:
        """Lists the rows that equal a row of any of these frames in all its columns, and counts them.

        A null or blank identifies no row, unless the frame has the whole table's columns.
        """
        rows, found = self.read_live_rows(), []
        for frame in wanted:
            if unequal := [
                each.name for each in frame.schema if not is_sortable(each.dataType, collated=True)
            ]:
                name = self.schema.names[self.aliases.index(unequal[0])]
                raise ConfigError(f"the column {name!r} has no equality: name rows by other columns")
            equal = [F.col(name).eqNullSafe(F.col(f"wanted_{name}")) for name in frame.columns]
            if not len(frame.columns) == len(self.aliases) > 1:
                for name in frame.columns:
                    frame = frame.where(F.col(name).cast("string").rlike(VISIBLE))
            theirs = frame.toDF(*(f"wanted_{name}" for name in frame.columns))
            found.append(rows.join(theirs, equal, "semi").select(*_ROW_ID))
        part = self.folder.write(union_all(found).distinct())
        return part, self.folder.read([part], "row long").count()

    def write_weights(self) -> tuple[IndexPart, ...]:
        plan, source = self._key_rows(self.read_live_rows())
        if not plan.weighed:
            return ()
        counted = MatchStage(plan, source, source, run_survey(plan, [source])).weigh().plan.rarities or {}
        return (self.folder.write_weights(counted),)

    @cached_property
    def weights(self) -> dict[int, Rarity]:
        return self.folder.read_weights(self.manifest.weights)

    def conform(self, frame: DataFrame, argument: str, *, whole: bool) -> DataFrame:
        """The frame's columns under the index's aliases and types. With `whole`, it must have them all."""
        check_frame(frame, argument)
        names, columns, types, problems = self.schema.names, [], T.StructType(), []
        for n, field in enumerate(frame.schema):
            try:
                at = locate_column(names, field.name, "right")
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
        return alias_columns(frame, "left").select(*columns).to(types)

    def _key_rows(self, rows: DataFrame) -> tuple[Plan, KeyedFrame]:
        plan = self.manifest.plan_texts(self.schema)
        return plan, KeyedFrame.of(rows.select(*self.aliases).toDF(*self.schema.names), "right", plan)


def _drop_collations(dtype: T.DataType) -> str:
    return re.sub(r" collate \w+", "", dtype.simpleString())


def _normalise(text: Condition, field: Column) -> Column:
    def normalised(values: pd.Series) -> pd.Series:
        distinct = pa.array(values, pa.large_binary()).dictionary_encode()
        cleaned = text.clean(Texts.of_bytes(distinct.dictionary))
        return cleaned.to_bytes().take(distinct.indices).to_pandas()

    return F.pandas_udf(normalised, "binary")(field)  # type: ignore[call-overload]
