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
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.conditions.base import Side
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.candidates import choose_gate_blocks
from fuzzyspark.spark.frames import KeyedFrame, union_all
from fuzzyspark.spark.layout import Layout, label_tiles, lay_out
from fuzzyspark.spark.survey import BUCKETS, Survey, list_exact_fields, read_sizes, sum_buckets

_CODING_COST = 1.5
"""Computing a key's codes costs about as much as sending this many more copies of it."""
_SAMPLED_KEYS = 200_000


@dataclass(frozen=True)
class Tiling:
    layout: Layout
    coded: tuple[int, ...] | None
    """The conditions whose codes, with any lossy keys, give the buckets. None if Spark's own hash does."""


def plan_tiles(plan: Plan, sources: Sequence[KeyedFrame], found: Survey) -> Tiling:
    plain = Tiling(lay_out(found.sizes["left"], found.sizes["right"], found.cores, top=bool(plan.top)), None)
    coded = choose_gate_blocks(plan, plan.required)
    texts = [n for n in plan.graded if n in plan.required and _count_codes(plan, n)]
    coded += tuple(sorted(texts, key=partial(_count_codes, plan))[:1])
    if not plan.block and len(coded) == len(list_exact_fields(plan)):
        return plain
    keys = {side: sizes.keys.sum() for side, sizes in found.sizes.items()}
    copies = prod(_count_codes(plan, n) / 2 for n in coded) * max(len(plan.block), 1)
    if not is_worth_coding(sum(keys.values()) * (copies + _CODING_COST), plain.layout):
        return plain

    steps = {side: max(1, ceil(count / _SAMPLED_KEYS)) for side, count in keys.items()}
    samples = []
    for source in sources:
        sample = source.frame.select(source.tile_key.alias("key"))
        sample = sample.where(F.pmod(F.xxhash64("key"), F.lit(steps[source.side])) == 0).distinct()
        samples.append(_code_keys(sample, plan, source.side, coded).withColumn("side", F.lit(source.side)))
    totals = sum_buckets(union_all(samples).withColumn("size", F.length("key") * float(plan.footprint)))
    left, right = (read_sizes(plan, totals, side, BUCKETS, step) for side, step in steps.items())
    layout = lay_out(left, right, found.cores, top=bool(plan.top))
    return Tiling(layout, coded) if is_worth_coding(layout.shuffled, plain.layout) else plain


def _count_codes(plan: Plan, n: int) -> float:
    """The condition's fan-out, or 0 if a pair could match without sharing one of its codes."""
    condition = plan.conditions[n]
    return condition.fan_out or (plan.needs_score(n) and condition.scoring_fan_out) or 0


def is_worth_coding(shuffled: float, plain: Layout) -> bool:
    return shuffled < plain.shuffled


def route_keys(keys: DataFrame, plan: Plan, side: Side, tiles: Tiling) -> DataFrame:
    """One side's (key, bucket) as (tile, is_left, key), once for each tile that needs the key.

    Unless the tiling is coded, any further columns come along.
    """
    layout, left = tiles.layout, side == "left"
    if tiles.coded is not None:
        keys = _code_keys(keys.select("key"), plan, side, tiles.coded)
    first, rows, columns = (_look_up(each, "bucket") for each in (layout.first, layout.rows, layout.columns))
    part = f"int(pmod(xxhash64(1, key), {rows if left else columns}))"
    start, step, count = (
        (f"{first} + {part} * {columns}", "1", columns) if left else (f"{first} + {part}", columns, rows)
    )
    carried = [name for name in keys.columns if name != "bucket"]
    copies = f"explode(sequence({start}, {start} + ({count} - 1) * {step}, {step})) AS tile"
    label = _look_up(label_tiles(layout.tiles), "tile")
    return keys.selectExpr(*carried, copies).selectExpr(f"{label} AS tile", f"{left} AS is_left", *carried)


def assign_buckets(codes: np.ndarray) -> np.ndarray:
    return (codes >> 32) % BUCKETS


def _look_up(values: np.ndarray, index: str) -> str:
    """In SQL, as columns take dozens of calls to the JVM. Spark folds the list into one constant."""
    if (values == values[0]).all():
        return str(values[0])
    return f"CAST(split('{','.join(map(str, values.tolist()))}', ',') AS array<int>)[{index}]"


def _code_keys(keys: DataFrame, plan: Plan, side: Side, coded: tuple[int, ...]) -> DataFrame:
    def code(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            codes = KeyTable(plan, side, batch["key"]).make_codes(coded).codes
            buckets = pa.array(assign_buckets(codes.values), pa.int32())
            yield pa.record_batch(
                [batch["key"].take(codes.rows).cast(pa.binary()), buckets], ["key", "bucket"]
            )

    return keys.mapInArrow(code, "key binary, bucket int")
