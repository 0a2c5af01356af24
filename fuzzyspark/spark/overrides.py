"""Finding the keys of decided pairs, whose two sides need not share a block."""

from collections.abc import Sequence
from zlib import crc32

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.options.labels import Label, find_text_column
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.frames import KeyedFrame

ACCEPTED_TILE = -1
"""The label of the extra tile in which the accepted pairs meet."""


def find_labelled_keys(rows: DataFrame, source: KeyedFrame, plan: Plan, labels: Sequence[Label]) -> DataFrame:
    """Each `key` that these pairs have on one side, and a few more. No value appears in the query."""
    at, column = find_text_column(plan.conditions)
    sums = {crc32(getattr(each, source.side)[at].encode("utf-8", "surrogateescape")) for each in labels}
    rows = rows.select(source.tile_key.alias("key"), F.crc32(source.fields[column]).alias("sum"))
    return rows.where(f"sum IN ({', '.join(map(str, sorted(sums)))})").select("key").distinct()


def route_accepted(rows: DataFrame, source: KeyedFrame, plan: Plan) -> DataFrame:
    """The keys of the accepted pairs, in the form of `blocks.route_keys`."""
    keys = find_labelled_keys(rows, source, plan, plan.accepted)
    return keys.select(
        F.lit(ACCEPTED_TILE).alias("tile"), F.lit(source.side == "left").alias("is_left"), "key"
    )
