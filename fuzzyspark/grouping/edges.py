"""A table's rows in the order in which they may become canonical, and the matches among its values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate
from operator import and_, or_

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from fuzzyspark.conditions.base import SIDES, Condition
from fuzzyspark.grouping.linkage import Edges, thin_edges
from fuzzyspark.options.preferences import Preference
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.spark.blocks import route_keys
from fuzzyspark.spark.encoding import pack_key
from fuzzyspark.spark.frames import KeyedFrame, freeze
from fuzzyspark.spark.ids import make_distinct, make_id
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.spark.survey import hash_exact_fields, run_survey
from fuzzyspark.spark.tiles import TileTask
from fuzzyspark.text.blanks import VISIBLE

_NODE = "node"
_PLACE_BITS = 33
"""`monotonically_increasing_id` has a row's place in its partition in so many bits, below the partition."""


def order_rows(source: KeyedFrame, plan: Plan, prefer: tuple[Preference, ...]) -> tuple[DataFrame, int]:
    """The rows, read once, and their number.

    Adds `key`, `copies` (the rows with that key), `row` (1, 2, ...), `node` (the key's first `row`),
    `label` (its group's id, should it be canonical) and `standing` (a hash of what orders the key).
    Keys go by their most preferred row, then by frequency, then by how few values they lack.
    """
    compared = [each for part in plan.conditions if part.describes_row for each in part.inputs]
    value = [source.fields[each] for each in compared]
    rows = source.frame.withColumn("key", source.key)
    # An id in the key must not move its row in the order, or give its group another id.
    fields = [source.fields[each] for each in plan.inputs]
    values = pack_key(fields) if plan.records else F.col("key")
    if plan.records or (value and len(set(compared)) < len(plan.inputs)):
        rows = rows.withColumn("frequency", F.count("*").over(Window.partitionBy(pack_key(value or fields))))
    same = Window.partitionBy("key").orderBy(*source.order_by_preference(prefer), *source.order_by_content())
    whole = same.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    best = {f"best_{n}": F.first(source.column(each.column)).over(whole) for n, each in enumerate(prefer)}
    rows = rows.withColumns({"copy": F.row_number().over(same), "copies": F.count("*").over(whole), **best})
    frequency = "frequency" if "frequency" in rows.columns else "copies"
    standing = F.xxhash64(frequency, F.col("copies") > 1, *(F.struct(F.isnull(name), name) for name in best))
    rows = rows.withColumns({"label": _label_rows(source, plan, values), "standing": standing})
    rows = rows.withColumn("label", make_distinct("label", "key", "copy"))
    order = [
        *(getattr(F, f"{each.direction}_nulls_last")(name) for name, each in zip(best, prefer, strict=True)),
        F.desc(frequency),
        sum(((F.length(field) == 0).cast("int") for field in fields), F.lit(0)),
        *([values] if plan.records else []),
    ]
    rows = rows.orderBy(*order, "key", "copy").withColumn("id", F.monotonically_increasing_id())
    rows = freeze(rows.select(*source.aliases, "key", "copy", "copies", "label", "standing", "id"))

    partition = F.shiftright("id", _PLACE_BITS).cast("int")
    sizes = {each[0]: each[1] for each in rows.groupBy(partition).count().collect()}
    before = list(accumulate((sizes.get(n, 0) for n in range(max(sizes, default=0) + 1)), initial=0))
    row = F.lit(before)[partition] + F.col("id") % (1 << _PLACE_BITS) + 1
    return rows.withColumns({"row": row, "node": row - F.col("copy") + 1}), before[-1]


def _label_rows(source: KeyedFrame, plan: Plan, values: Column) -> Column:
    """From the compared `values`. Rows that lack them are unrelated, so there the whole row counts."""

    def lacks(condition: Condition) -> Column:
        blanks = (~source.fields[each].cast("string").rlike(VISIBLE) for each in condition.inputs)
        return reduce(and_, blanks)

    lacking = reduce(
        or_,
        map(lacks, (plan.conditions[n] for n in plan.required)),
        reduce(and_, map(lacks, plan.conditions)),
    )
    by_row = F.xxhash64(values, *source.order_by_content())
    return make_id(F.when(lacking | (F.col("copy") > 1), by_row).otherwise(F.xxhash64(values)))


def plan_self_match(plan: Plan, source: KeyedFrame, values: DataFrame) -> MatchStage:
    """The distinct values against themselves. A key carries 2 * node + (1 if it repeats)."""
    place = F.expr("CAST(CAST(2 * node + int(copies > 1) AS STRING) AS BINARY)")
    left = replace(source, frame=values, fields={**source.fields, _NODE: place})
    found = run_survey(plan, [left])
    both = replace(
        found, rows=dict.fromkeys(SIDES, found.rows["left"]), sizes=dict.fromkeys(SIDES, found.sizes["left"])
    )
    return MatchStage(replace(plan, carried=(_NODE,)), left, replace(left, side="right"), both)


def find_edges(stage: MatchStage, room: float = np.inf, *, spanning: bool = False) -> DataFrame:
    """The matches, each from the later node `a` to the earlier `b`. `room` is as for `TileTask`.

    With `spanning`, a tile may leave out those that a maximum spanning forest does not need.
    """
    plan, tiling = stage.plan, stage.tiling
    ours, theirs = (
        route_keys(
            each.frame.select(each.key.alias("key"), hash_exact_fields(plan, each).alias("bucket")),
            plan,
            each.side,
            tiling,
        )
        for each in (stage.left, stage.right)
    )
    return _EdgeTask(plan, tiling, room=room, spanning=spanning).run(ours.union(theirs))


@dataclass(frozen=True)
class _EdgeTask(TileTask):
    """Compares each pair once, with the earlier value on the right, where a join has its reference."""

    spanning: bool = False

    @cached_property
    def columns(self) -> dict[str, str]:
        return {"a": "long", "b": "long", "similarity": "double"}

    def _match_tile(self, matcher: Matcher, label: int) -> Iterator[pa.RecordBatch]:
        ours, theirs = (each.fields[_NODE].strings.astype(np.int64) for each in (matcher.left, matcher.right))
        a, b, reach = ours // 2, theirs // 2, ours // 2 + ours % 2
        found = matcher.search([lambda i, j: b[j] < reach[i], *self.admit(matcher, label)])
        chunks: Iterable[Edges] = (Edges(a[each.i], b[each.j], each.similarity) for each in found)
        for edges in thin_edges(chunks) if self.spanning else chunks:
            yield pa.record_batch(list(edges), list(self.columns))
