"""A table's rows in the order in which they may become canonical, and the matches among its values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from fuzzyspark.core.linkage import Edges
from fuzzyspark.core.plan import Plan
from fuzzyspark.core.table import tables
from fuzzyspark.core.tile import match
from fuzzyspark.spark import keys
from fuzzyspark.spark.blocks import routed
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.sides import Source, frozen
from fuzzyspark.spark.survey import exact_bucket, survey
from fuzzyspark.spark.tiles import TileTask
from fuzzyspark.spec.base import SIDES
from fuzzyspark.spec.gates import Different
from fuzzyspark.spec.lists import Preference

EDGES = "a long, b long, similarity double"
_PLACE_BITS = 33
"""`monotonically_increasing_id` has a row's place in its partition in so many bits, below the partition."""


def in_order(source: Source, plan: Plan, prefer: tuple[Preference, ...]) -> tuple[DataFrame, int]:
    """The rows, read once, and their number.

    Adds `key`, `copies` (the rows with that key), `row` (1, 2, ...) and `node` (the key's first `row`).
    Keys go by their most preferred row, then by frequency, then by how few values they lack.
    """
    compared = [each for part in plan.conditions if not isinstance(part, Different) for each in part.inputs]
    value = [source.fields[plan.inputs.index(each)] for each in compared]
    rows = source.frame.withColumn("key", source.key)
    if value and len(set(compared)) < len(plan.inputs):
        rows = rows.withColumn("frequency", F.count("*").over(Window.partitionBy(keys.key(value))))
    same = Window.partitionBy("key").orderBy(*source.preferred(prefer), *source.content_order())
    whole = same.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    best = {f"best_{n}": F.first(source.column(each.column)).over(whole) for n, each in enumerate(prefer)}
    rows = rows.withColumns({"copy": F.row_number().over(same), "copies": F.count("*").over(whole), **best})
    order = [
        *(getattr(F, f"{each.direction}_nulls_last")(name) for name, each in zip(best, prefer, strict=True)),
        F.desc("frequency" if "frequency" in rows.columns else "copies"),
        sum(((F.length(field) == 0).cast("int") for field in source.fields), F.lit(0)),
    ]
    rows = rows.orderBy(*order, "key", "copy").withColumn("id", F.monotonically_increasing_id())
    rows = frozen(rows.select(*source.aliases, "key", "copy", "copies", "id"))

    partition = F.shiftright("id", _PLACE_BITS).cast("int")
    sizes = {each[0]: each[1] for each in rows.groupBy(partition).count().collect()}
    before = list(accumulate((sizes.get(n, 0) for n in range(max(sizes, default=0) + 1)), initial=0))
    row = F.lit(before)[partition] + F.col("id") % (1 << _PLACE_BITS) + 1
    return rows.withColumns({"row": row, "node": row - F.col("copy") + 1}), before[-1]


def self_matching(plan: Plan, source: Source, values: DataFrame) -> Matching:
    """The distinct values against themselves. A key's last field has its node, and whether it repeats."""
    place = F.expr("CAST(CAST(2 * node + int(copies > 1) AS STRING) AS BINARY)")
    left = replace(source, frame=values, fields=(*source.fields, place))
    found = survey(plan, [left])
    both = replace(
        found, rows=dict.fromkeys(SIDES, found.rows["left"]), sizes=dict.fromkeys(SIDES, found.sizes["left"])
    )
    return Matching(plan, left, replace(left, side="right"), both).weighed()


def edges(matching: Matching) -> DataFrame:
    """The matches, each from the later node `a` to the earlier `b`."""
    plan, tiling = matching.plan, matching.tiling
    left = matching.left
    values = left.frame.select(left.key.alias("key"), exact_bucket(plan, left).alias("bucket"))
    ours, theirs = (routed(values, plan, side, tiling) for side in (left, matching.right))
    return _EdgeTask(plan, tiling).run(ours.union(theirs))


def as_batch(found: Edges) -> pa.RecordBatch:
    return pa.record_batch([pa.array(array) for array in found], list(Edges._fields))


@dataclass(frozen=True)
class _EdgeTask(TileTask):
    """Compares each pair once, with the earlier value on the right, where a join has its reference."""

    @property
    def schema(self) -> str:
        return EDGES

    def _tile(self, label: int, left_keys: pa.Array, right_keys: pa.Array) -> Iterator[pa.RecordBatch]:
        sides = (keys.split_keys(each, len(self.plan.inputs) + 1) for each in (left_keys, right_keys))
        (*ours, our_places), (*theirs, their_places) = sides
        a, repeated = np.divmod(our_places.astype(np.int64), 2)
        b, reach = their_places.astype(np.int64) // 2, a + repeated
        left, right = tables(self.plan, ours, theirs)
        owned = self._admit(label, left, right)
        for found in match(left, right, [lambda i, j: b[j] < reach[i], *owned]):
            yield as_batch(Edges(a[found.i], b[found.j], found.similarity))
