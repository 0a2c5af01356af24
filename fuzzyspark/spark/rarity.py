"""Counting terms over all the distinct right values, for rarity weights."""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.conditions.base import BETWEEN_ELEMENTS, Condition
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.frames import KeyedFrame, union_all
from fuzzyspark.text.rarity import MAX_TERMS, Rarity, count_terms
from fuzzyspark.text.strings import Texts

_HELD_TERMS = 2_000_000


def count_rarities(plan: Plan, right: KeyedFrame, partitions: int) -> dict[int, Rarity]:
    """The weights for each condition that needs them. Only bounded counts reach the driver."""
    queries = [
        _list_common_terms(each, right, partitions).withColumn("condition", F.lit(n))
        for n, each in plan.weighed.items()
    ]
    rarities = {}
    for total, pairs, n in sorted(union_all(queries).collect(), key=itemgetter(2)) if queries else ():
        terms = np.array(pairs.split(), np.int64).reshape(-1, 2)
        rarities[n] = Rarity(total or 0, terms[:, 0].copy(), terms[:, 1].copy())
    return rarities


def _list_common_terms(text: Condition, right: KeyedFrame, partitions: int) -> DataFrame:
    """One row: the number of values, and "term count term count ..."."""
    values = right.frame.select(right.fields[text.inputs[0]].alias("value"))
    if text.inputs[0].listed:
        elements = F.split(F.col("value").cast("string"), rf"\Q{BETWEEN_ELEMENTS}\E")
        values = values.select(F.explode(elements).alias("value")).select(F.col("value").cast("binary"))
    values = values.repartition(partitions, "value").distinct()
    partial_counts = values.mapInArrow(partial(_count, text), "term long, count long")
    counts = partial_counts.groupBy("term").agg(F.sum("count").alias("count"))
    # The row with no term counts the values, and so sorts first.
    common = counts.where("count > 1 OR term IS NULL").orderBy(F.desc("count"), "term").limit(MAX_TERMS + 1)
    listed = F.concat_ws(" ", F.collect_list(F.when(F.isnotnull("term"), F.concat_ws(" ", "term", "count"))))
    return common.agg(F.max("count"), listed)


def _count(text: Condition, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held: list[pa.Table] = []

    def totals() -> list[pa.RecordBatch]:
        summed = pa.concat_tables(held).group_by("term", use_threads=False).aggregate([("count", "sum")])
        held.clear()
        return summed.select(["term", "count_sum"]).rename_columns(["term", "count"]).to_batches()

    for batch in batches:
        texts = text.clean(Texts.of_bytes(batch.column(0)))
        terms, counts = count_terms(texts, text.weighed_terms)
        held.append(pa.table({"term": terms, "count": counts}))
        held.append(
            pa.table({"term": pa.nulls(1, pa.int64()), "count": [int(np.count_nonzero(texts.lengths))]})
        )
        if sum(map(len, held)) > _HELD_TERMS:
            yield from totals()
    if held:
        yield from totals()
