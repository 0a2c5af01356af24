"""One table of a join: its rows with their keys, and its distinct keys."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import ConfigError
from fuzzyspark.spark import keys
from fuzzyspark.spark.internals import reuses_shuffle
from fuzzyspark.spark.parsing import parse_column
from fuzzyspark.spark.schema import alias, is_text, make_sortable, position, renamed, type_of
from fuzzyspark.spec.base import Input, Side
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

        rows = renamed(frame, side)

        def field(pair: Input) -> Column:
            name = getattr(pair, side)
            n = position(schema.names, name, side)
            column, dtype = F.col(alias(side, n)), schema[n].dataType
            if is_text(dtype) and pair.encoding not in ("text", "any"):
                setting = pair.spellings[side == "right"]
                column = parse_column(rows, column, f"the {side} column {name!r}", pair.encoding, setting)
            return keys.field(
                column, dtype, type_of(schemas[other], getattr(pair, other), other), pair.encoding
            )

        fields = list(map(field, plan.inputs))
        if side == "right" and plan.top and plan.top.per is not None:
            n = position(schema.names, plan.top.per, side)
            fields.append(keys.field(F.col(alias(side, n)), schema[n].dataType, schema[n].dataType, "any"))
        return cls(side, rows, schema, tuple(fields))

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
            make_sortable(F.col(name), field.dataType)
            for name, field in zip(self.aliases, self.schema, strict=True)
        ]

    def pin(self) -> "Source":
        """The table, with a copy of its rows if Spark would not share the shuffle of `read_once`."""
        if reuses_shuffle(self.read_once(2)):
            return self
        return replace(
            self, frame=frozen(self.frame, f"the {self.side} table, which Spark would read twice,")
        )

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


def frozen(frame: DataFrame, user: str = 'fuzzy_group or keep="one_to_one"') -> DataFrame:
    """The rows, computed now and kept on the executors, so that every later query sees the same ones."""
    try:
        return frame.localCheckpoint()
    except NotImplementedError:
        raise ConfigError(
            f"{user} needs DataFrame.localCheckpoint, which this session lacks: "
            "use a classic session, or Spark Connect 4.0 or newer"
        ) from None


def merge_join(left: DataFrame, right: DataFrame, on: str | list[str] | Column, how: str) -> DataFrame:
    """A join that is never a broadcast, whatever the session's threshold or the caller's hints."""
    return left.hint("merge").join(right.hint("merge"), on, how)
