"""The one small query that runs at the call: how many keys there are, in which blocks, on how many cores.

Its figures size the tiles and nothing else. If the input changes before the join runs, the result is still
complete.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from fuzzyspark.conditions.base import ColumnPair, InputLimit, Side
from fuzzyspark.errors import DataError
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.frames import KeyedFrame, union_all
from fuzzyspark.spark.internals import is_local, read_setting
from fuzzyspark.spark.layout import Sizes, estimate_work

BUCKETS = 1024
"""Blocks are hashed into this many buckets, which bounds what the driver has to know of them."""
_WORTH_A_CORE_NS, _MOST_CORES = 1e9, 2000
_KEY_LOAD, _FIELD_LOAD = 14, 2
"""The fixed cost in a tile of a key and of each of its fields, as that of so many more characters."""


@dataclass(frozen=True)
class Survey:
    present_cores: int
    most_cores: int
    """What the cluster may grow to, under dynamic allocation."""
    rows: Mapping[Side, int]
    sizes: Mapping[Side, Sizes]

    @property
    def cores(self) -> int:
        """To plan for. A cluster grows only while tasks wait, so it gets as many as the work is worth."""
        sides = list(self.sizes.values())
        worth = estimate_work(sides[0], sides[-1]).sum() // _WORTH_A_CORE_NS
        return int(max(self.present_cores, min(worth, self.most_cores)))

    @classmethod
    def pair(cls, left: "Survey", right: "Survey") -> "Survey":
        """The left side of one with the right side of another."""
        rows: dict[Side, int] = {"left": left.rows["left"], "right": right.rows["right"]}
        return replace(left, rows=rows, sizes={"left": left.sizes["left"], "right": right.sizes["right"]})


def list_exact_fields(plan: Plan) -> list[ColumnPair]:
    """The fields on which every match agrees byte for byte, so that Spark can block on them by itself."""
    return [each.inputs[0] for each in plan.conditions if each.is_equality and each.required]


def hash_exact_fields(plan: Plan, source: KeyedFrame) -> Column:
    fields = [source.fields[each] for each in list_exact_fields(plan)]
    return F.pmod(F.xxhash64(*fields), F.lit(BUCKETS)).cast("int") if fields else F.lit(0)


def run_survey(plan: Plan, sources: Sequence[KeyedFrame]) -> Survey:
    limits = [limit for each in plan.conditions for limit in each.input_limits]
    parts = [
        source.frame.select(
            F.lit(source.side).alias("side"),
            hash_exact_fields(plan, source).alias("bucket"),
            F.xxhash64(*source.fields.values()).alias("key"),
            _weigh_fields(plan, source).alias("size"),
            _find_broken(limits, source).alias("flag"),
        )
        for source in sources
    ]
    # A range is cut into as many slices as the cluster has cores.
    cores = sources[0].frame.sparkSession.range(1 << 14)
    parts.append(cores.selectExpr("'cores'", "0", "0L", "0D", "spark_partition_id() + 1"))
    found = sum_buckets(union_all(parts), F.max("flag").alias("flag"))
    for row in found:
        if row.side != "cores" and row.flag is not None:
            limit = limits[row.flag]
            raise DataError(f"{row.side} column {limit.pair.label(row.side)!r} has {limit.problem}")
    buckets, sides = BUCKETS if list_exact_fields(plan) else 1, [each.side for each in sources]
    return Survey(
        present_cores=max(row.flag for row in found if row.side == "cores"),
        most_cores=_find_most_cores(sources[0].frame.sparkSession),
        rows={side: sum(row.rows for row in found if row.side == side) for side in sides},
        sizes={side: read_sizes(plan, found, side, buckets) for side in sides},
    )


def _find_most_cores(spark: SparkSession) -> int:
    """0 if the cluster does not grow. Where an executor's cores are not set, they are guessed."""

    def read(name: str, default: str) -> str:
        return read_setting(spark, f"spark.{name}") or default

    if read("dynamicAllocation.enabled", "false").lower() != "true" or is_local(spark):
        return 0
    executors = int(read("dynamicAllocation.maxExecutors", str(_MOST_CORES)))
    return min(executors * int(read("executor.cores", "8")) // int(read("task.cpus", "1")), _MOST_CORES)


def _weigh_fields(plan: Plan, source: KeyedFrame) -> Column:
    """The memory that a row's values take in a tile, in characters of a plain edit metric."""
    sizes = [
        F.length(field) * (sum(text.footprint for text in plan.texts.values() if name in text.inputs) or 0.5)
        for name, field in source.fields.items()
    ]
    return sum(sizes, F.lit(0.0))


def sum_buckets(keys: DataFrame, *extra: Column) -> list:
    """For each (side, bucket) of a frame with a `key` and its `size`, what `read_sizes` needs."""
    totals = [
        "count(*) AS rows",
        "approx_count_distinct(key, 0.1) AS keys",
        "sum(size) AS size",
        "sum(size * size) AS squares",
    ]
    return keys.groupBy("side", "bucket").agg(*map(F.expr, totals), *extra).collect()


def read_sizes(plan: Plan, totals: list, side: Side, buckets: int, scale: float = 1) -> Sizes:
    keys, load = np.zeros((2, buckets))
    for row in totals:
        if row.side == side:
            # The estimate is rough, so a count near the number of rows is taken to be that number.
            distinct = row.rows if row.keys > 0.75 * row.rows else max(row.keys, 1)
            # Weighted by length, the mean is not pulled down by many copies of a short or missing value.
            size = min(row.size, distinct * row.squares / max(row.size, 1))
            keys[row.bucket] = distinct
            load[row.bucket] = size + distinct * (_KEY_LOAD + _FIELD_LOAD * len(plan.inputs))
    return Sizes(keys * scale, load * scale)


def _find_broken(limits: Sequence[InputLimit], source: KeyedFrame) -> Column:
    """The number of the first limit that a row exceeds."""
    broken = []
    for n, limit in enumerate(limits):
        field = source.fields[limit.pair]
        if limit.pair.encoding == "text":  # counting bytes is cheaper than counting characters
            size = F.when(F.length(field) > limit.most, F.length(field.cast("string")))
        else:
            size = F.when(
                F.length(field) > 0, F.nanvl(F.abs(field.cast("string").cast("double")), F.lit(0.0))
            )
        broken.append(F.when(size > limit.most, n))
    return F.coalesce(*broken, F.lit(None).cast("int"))
