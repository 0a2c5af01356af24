"""Counting terms over all the distinct right values, for rarity weights."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.core.plan import Plan
from fuzzyspark.spark.keys import decoded
from fuzzyspark.spark.sides import Source
from fuzzyspark.spec.conditions import Text
from fuzzyspark.text.rarity import MAX_TERMS, Rarity, count_terms
from fuzzyspark.text.texts import Texts

_HELD_TERMS = 2_000_000


def rarities(plan: Plan, right: Source, partitions: int) -> tuple[Rarity | None, ...]:
    """For each condition, its rarity weights if it needs any. Only bounded counts reach the driver."""
    found: list[Rarity | None] = [None] * len(plan.conditions)
    for n in plan.weighed_terms:
        text = plan.texts[n]
        values = right.frame.select(right.fields[plan.inputs.index(text.inputs[0])].alias("value"))
        found[n] = rarity_of(text, values.repartition(partitions, "value").distinct())
    return tuple(found)


def rarity_of(text: Text, values: DataFrame) -> Rarity:
    """From one binary column of distinct values, as they were written."""
    partial_counts = values.mapInArrow(partial(_count, text), "term long, count long")
    counts = partial_counts.groupBy("term").agg(F.sum("count").alias("count"))
    # The row with no term counts the values, and so sorts first.
    common = counts.where("count > 1 OR term IS NULL").orderBy(F.desc("count"), "term").limit(MAX_TERMS + 1)
    listed = F.concat_ws(" ", F.collect_list(F.when(F.isnotnull("term"), F.concat_ws(" ", "term", "count"))))
    ((total, pairs),) = common.agg(F.max("count"), listed).collect()
    terms = np.array(pairs.split(), np.int64).reshape(-1, 2)
    return Rarity(total or 0, terms[:, 0].copy(), terms[:, 1].copy())


def _count(text: Text, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held: list[pa.Table] = []

    def totals() -> list[pa.RecordBatch]:
        summed = pa.concat_tables(held).group_by("term", use_threads=False).aggregate([("count", "sum")])
        held.clear()
        return summed.select(["term", "count_sum"]).rename_columns(["term", "count"]).to_batches()

    for batch in batches:
        texts = text.clean(Texts(decoded(batch.column(0).cast(pa.large_binary()))))
        terms, counts = count_terms(texts, text.metric.weighed_terms)
        held.append(pa.table({"term": terms, "count": counts}))
        held.append(
            pa.table({"term": pa.nulls(1, pa.int64()), "count": [int(np.count_nonzero(texts.lengths))]})
        )
        if sum(map(len, held)) > _HELD_TERMS:
            yield from totals()
    if held:
        yield from totals()
