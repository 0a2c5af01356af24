"""One table of a join: its rows with their keys, and its distinct keys."""

from collections.abc import Mapping
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.core.plan import Plan
from fuzzyspark.spark import keys
from fuzzyspark.spark.schema import alias, position, renamed, sortable, type_of
from fuzzyspark.spec.base import Side
from fuzzyspark.spec.lists import Preference


@dataclass(frozen=True)
class Source:
    """A table as the user gave it, under plain column names, and how to make its key."""

    side: Side
    frame: DataFrame
    schema: T.StructType
    fields: tuple[Column, ...]
    """One for each of `Plan.inputs`, then on the right `keep_per`'s column."""

    @classmethod
    def of(cls, frame: DataFrame, side: Side, plan: Plan, schemas: Mapping[Side, T.StructType]) -> "Source":
        schema = schemas[side]
        other: Side = "right" if side == "left" else "left"

        def field(name: str, against: T.DataType | None, encoding: keys.Encoding) -> Column:
            n = position(schema.names, name, side)
            return keys.field(alias(side, n), schema[n].dataType, against or schema[n].dataType, encoding)

        fields = [
            field(getattr(each, side), type_of(schemas[other], getattr(each, other), other), each.encoding)
            for each in plan.inputs
        ]
        if side == "right" and plan.top and plan.top.per is not None:
            fields.append(field(plan.top.per, None, "any"))
        return cls(side, renamed(frame, side), schema, tuple(fields))

    @property
    def key_name(self) -> str:
        return f"{self.side}_key"

    @property
    def key(self) -> Column:
        return keys.key(self.fields)

    @property
    def aliases(self) -> list[str]:
        return [alias(self.side, n) for n in range(len(self.schema))]

    def column(self, name: str) -> Column:
        return F.col(alias(self.side, position(self.schema.names, name, self.side)))

    def preferred(self, prefer: tuple[Preference, ...]) -> list[Column]:
        return [
            self.column(each.column).desc_nulls_last()
            if each.direction == "desc"
            else self.column(each.column).asc_nulls_last()
            for each in prefer
        ]

    def content_order(self) -> list[Column]:
        """A fixed order in which only rows that are alike in every column tie."""
        return [
            F.col(name) if sortable(field.dataType) else F.col(name).cast("string").cast("binary")
            for name, field in zip(self.aliases, self.schema, strict=True)
        ]

    def read_once(self, partitions: int, **extra: Column) -> DataFrame:
        """The rows with their key, behind one shuffle that every later use shares.

        The keys and the join back both read these rows. Were the input run twice, a sample or a
        `dropDuplicates` could give each of them other rows.
        """
        named = {self.key_name: self.key, **extra}
        rows = self.frame.select("*", *(column.alias(name) for name, column in named.items()))
        return shuffled_once(rows, partitions, self.key_name)


def shuffled_once(rows: DataFrame, partitions: int, key: str) -> DataFrame:
    """The rows behind a shuffle that all their uses in one query share.

    The filter is always true, but Spark cannot know it, so it prunes no column and pushes no filter past it,
    and the shuffles stay identical.
    """
    always = f"spark_partition_id() >= 0 OR length(CAST(struct({', '.join(rows.columns)}) AS STRING)) < 0"
    return rows.repartition(partitions, key).where(always)


def merge_join(left: DataFrame, right: DataFrame, on: str | list[str] | Column, how: str) -> DataFrame:
    """A join that is never a broadcast, whatever the session's threshold or the caller's hints."""
    return left.hint("merge").join(right.hint("merge"), on, how)
