"""The one small query that runs at the call: how many keys there are, in which blocks, on how many cores.

Its figures size the tiles and nothing else. If the input changes before the join runs, the result is still
complete.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import DataError
from fuzzyspark.spark.layout import Sizes
from fuzzyspark.spark.sides import Source
from fuzzyspark.spec.base import Side
from fuzzyspark.spec.gates import Exact
from fuzzyspark.spec.nearness import Geo

BUCKETS = 1024
"""Blocks are hashed into this many buckets, which bounds what the driver has to know of them."""
MAX_CHARACTERS = 50_000
_BYTES_PER_FIELD = 16
"""A value's fixed cost in a tile, as that of so many more characters."""


@dataclass(frozen=True)
class Survey:
    cores: int
    rows: Mapping[Side, int]
    sizes: Mapping[Side, Sizes]


@dataclass(frozen=True)
class _Limit:
    measure: Column
    most: float
    message: str


def exact_fields(plan: Plan) -> list[int]:
    """The fields on which every match agrees byte for byte, so that Spark can block on them by itself."""
    exact = (
        each for each in plan.conditions if isinstance(each, Exact) and each.required and not each.normalize
    )
    return [plan.inputs.index(each.inputs[0]) for each in exact]


def exact_bucket(plan: Plan, source: Source) -> Column:
    fields = [source.fields[n] for n in exact_fields(plan)]
    return F.pmod(F.xxhash64(*fields), F.lit(BUCKETS)).cast("int") if fields else F.lit(0)


def survey(plan: Plan, sources: Sequence[Source]) -> Survey:
    limits = {source.side: _limits(plan, source) for source in sources}
    parts = [
        source.frame.select(
            F.lit(source.side).alias("side"),
            exact_bucket(plan, source).alias("bucket"),
            source.key.alias("key"),
            _first_broken(limits[source.side]).alias("flag"),
        )
        for source in sources
    ]
    # A range is cut into as many slices as the cluster has cores.
    cores = sources[0].frame.sparkSession.range(1 << 14)
    parts.append(cores.selectExpr("'cores'", "0", "X''", "spark_partition_id() + 1"))
    found = bucket_totals(reduce(lambda a, b: a.union(b), parts), F.max("flag").alias("flag"))
    for row in found:
        if row.side != "cores" and row.flag is not None:
            raise DataError(limits[row.side][row.flag].message)
    buckets = BUCKETS if exact_fields(plan) else 1
    return Survey(
        cores=max(row.flag for row in found if row.side == "cores"),
        rows={side: sum(row.rows for row in found if row.side == side) for side in limits},
        sizes={side: sizes_of(plan, found, side, buckets) for side in limits},
    )


def bucket_totals(keys: DataFrame, *extra: Column) -> list:
    """For each (side, bucket) of a frame with a `key`, what `sizes_of` needs."""
    totals = [
        "count(*) AS rows",
        "approx_count_distinct(key, 0.1) AS keys",
        "sum(length(key)) AS bytes",
        "sum(double(length(key)) * length(key)) AS squares",
    ]
    return keys.groupBy("side", "bucket").agg(*map(F.expr, totals), *extra).collect()


def sizes_of(plan: Plan, totals: list, side: Side, buckets: int, scale: float = 1) -> Sizes:
    keys, load = np.zeros((2, buckets))
    footprint = max((text.metric.footprint for text in plan.texts.values()), default=1)
    for row in totals:
        if row.side == side:
            # The estimate is rough, so a count near the number of rows is taken to be that number.
            distinct = row.rows if row.keys > 0.75 * row.rows else max(row.keys, 1)
            # Weighted by length, the mean is not pulled down by many copies of a short or missing value.
            size = min(row.bytes, distinct * row.squares / max(row.bytes, 1))
            keys[row.bucket] = distinct
            load[row.bucket] = size * footprint + distinct * _BYTES_PER_FIELD * len(plan.inputs)
    return Sizes(keys * scale, load * scale)


def _limits(plan: Plan, source: Source) -> list[_Limit]:
    side, limits = source.side, []
    for text in plan.texts.values():
        (name,) = text.columns(side)
        column = source.column(name)
        characters = F.when(F.octet_length(column) > MAX_CHARACTERS, F.length(column))
        message = (
            f"{side} column {name!r} has a value of more than {MAX_CHARACTERS:,} characters, the most that "
            "can be compared: shorten it with substring(), or filter such rows out"
        )
        limits.append(_Limit(characters, MAX_CHARACTERS, message))
    for geo in (each for each in plan.conditions if isinstance(each, Geo)):
        name, latitude = geo.columns(side)[0], source.fields[plan.inputs.index(geo.inputs[0])]
        degrees = F.nanvl(F.abs(F.nullif(latitude.cast("string"), F.lit("")).cast("double")), F.lit(0.0))
        message = f"{side} column {name!r} has a latitude beyond 90 degrees: Geo takes (latitude, longitude)"
        limits.append(_Limit(degrees, 90, message))
    return limits


def _first_broken(limits: Sequence[_Limit]) -> Column:
    broken = [F.when(limit.measure > limit.most, n) for n, limit in enumerate(limits)]
    return F.coalesce(*broken, F.lit(None).cast("int"))
