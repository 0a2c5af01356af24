"""Deciding how keys reach tiles, and sending them there.

Spark can block on `Exact` values by itself, and every tile blocks again on whatever else it can. Once a grid
would copy each key more often than it has blocking codes, the codes are computed first and take over.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, prod

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.core.candidates import gate_blocks, segmented
from fuzzyspark.core.plan import Plan
from fuzzyspark.core.table import Table
from fuzzyspark.spark.keys import split_keys
from fuzzyspark.spark.layout import Layout, labels, lay_out
from fuzzyspark.spark.sides import Source
from fuzzyspark.spark.survey import BUCKETS, Survey, bucket_totals, exact_fields, sizes_of
from fuzzyspark.spec.base import Side

_CODING_COST = 1.5
"""Computing a key's codes costs about as much as sending this many more copies of it."""
_SAMPLED_KEYS = 200_000


@dataclass(frozen=True)
class Tiling:
    layout: Layout
    coded: tuple[int, ...] | None
    """The conditions whose codes, with any lossy keys, give the buckets. None if Spark's own hash does."""


def tiling(plan: Plan, sources: Sequence[Source], found: Survey) -> Tiling:
    plain = Tiling(lay_out(found.sizes["left"], found.sizes["right"], found.cores, top=bool(plan.top)), None)
    required = frozenset(n for n, each in enumerate(plan.conditions) if each.required)
    coded = gate_blocks(plan, required)
    if segments := segmented(plan, required):
        coded += (segments[0],)
    if not plan.block and len(coded) == len(exact_fields(plan)):
        return plain
    keys = {side: sizes.keys.sum() for side, sizes in found.sizes.items()}
    copies = prod((plan.conditions[n].fan_out or 2) / 2 for n in coded) * max(len(plan.block), 1)
    if not worth_coding(sum(keys.values()) * (copies + _CODING_COST), plain.layout):
        return plain

    steps = {side: max(1, ceil(count / _SAMPLED_KEYS)) for side, count in keys.items()}
    samples = []
    for source in sources:
        sample = source.frame.select(source.key.alias("key"))
        sample = sample.where(F.pmod(F.xxhash64("key"), F.lit(steps[source.side])) == 0).distinct()
        samples.append(_coded(sample, plan, source, coded).withColumn("side", F.lit(source.side)))
    totals = bucket_totals(samples[0].union(samples[1]))
    left, right = (sizes_of(plan, totals, side, BUCKETS, step) for side, step in steps.items())
    layout = lay_out(left, right, found.cores, top=bool(plan.top))
    return Tiling(layout, coded) if worth_coding(layout.shuffled, plain.layout) else plain


def worth_coding(shuffled: float, plain: Layout) -> bool:
    return shuffled < plain.shuffled


def routed(keys: DataFrame, plan: Plan, source: Source, tiles: Tiling) -> DataFrame:
    """One side's (key, bucket) as (tile, is_left, key), once for each tile that needs the key."""
    layout, left = tiles.layout, source.side == "left"
    if tiles.coded is not None:
        keys = _coded(keys.select("key"), plan, source, tiles.coded)
    first, rows, columns = (
        _lookup(each, F.col("bucket")) for each in (layout.first, layout.rows, layout.columns)
    )
    part = F.pmod(F.xxhash64(F.lit(1), "key"), rows if left else columns).cast("int")
    start, step, count = (
        (first + part * columns, F.lit(1), columns) if left else (first + part, columns, rows)
    )
    copies = keys.select("key", F.explode(F.sequence(start, start + (count - 1) * step, step)).alias("tile"))
    return copies.select(
        _lookup(labels(layout.tiles), F.col("tile")).alias("tile"), F.lit(left).alias("is_left"), "key"
    )


def bucket_of(codes: np.ndarray) -> np.ndarray:
    return (codes >> 32) % BUCKETS


def _lookup(values: np.ndarray, index: Column) -> Column:
    if (values == values[0]).all():
        return F.lit(int(values[0]))
    # Spark folds this into one constant. A literal array would be built with a call for each element.
    return F.split(F.lit(",".join(map(str, values.tolist()))), ",").cast("array<int>")[index]


def _coded(keys: DataFrame, plan: Plan, source: Source, coded: tuple[int, ...]) -> DataFrame:
    return keys.mapInArrow(
        partial(_buckets, plan, source.side, len(source.fields), coded), "key binary, bucket int"
    )


def _buckets(
    plan: Plan, side: Side, fields: int, coded: tuple[int, ...], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        keys = batch.column("key").cast(pa.large_binary())
        codes = Table(plan, side, split_keys(keys, fields)).codes(coded).codes
        buckets = bucket_of(codes.values).astype(np.int32)
        yield pa.record_batch([keys.take(codes.rows).cast(pa.binary()), pa.array(buckets)], ["key", "bucket"])
