"""The recall audit: how many of the pairs that brute force finds for a sample does the join find too?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.api.join import checked
from fuzzyspark.core.brute import all_matches
from fuzzyspark.core.plan import Plan, Top
from fuzzyspark.core.table import tables
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.join_inputs import JoinInputs
from fuzzyspark.job.run import Run
from fuzzyspark.spark.keys import split_keys
from fuzzyspark.spark.matching import Matching

_DEFAULT_SIZE = 200


def audit_size(config: JoinConfig) -> int:
    """How many distinct left values to audit."""
    if config.checks.audit_rows is not None:
        return config.checks.audit_rows
    return _DEFAULT_SIZE if config.join.block or config.checks.min_recall else 0


def audit_recall(run: Run, inputs: JoinInputs, size: int) -> dict[str, Any]:
    """Counts pairs of distinct values. With `keep=k` the true pairs are each value's best k."""
    options = inputs.options.replace(keep_per=None, overrides=())
    plan, left, right = checked(inputs.left, inputs.right, options)
    k = plan.top.k if plan.top else None
    distinct = left.frame.withColumn("key", left.key).dropDuplicates(["key"])
    sample = run.keep(distinct.orderBy(F.xxhash64("key"), "key").limit(size))
    keys = [bytes(row.key) for row in sample.select("key").collect()]

    matching = Matching.of(plan, replace(left, frame=sample.drop("key")), right).weighed()
    top = Top(k, rival=False) if k else None
    plan = replace(matching.plan, top=top)
    found = replace(matching, plan=plan).pairs(ordered=True)
    right_keys = matching.right_rows.select("right_key").distinct()
    true = right_keys.mapInArrow(partial(_brute_force, plan, keys), "left_key binary, merit double")

    if k is None:
        true_pairs, pairs_found = true.count(), found.count()
    else:
        best, best_found = _best_merits(true, k), _best_merits(found, k)
        true_pairs = sum(map(len, best.values()))
        # A match that ties with a true one is as good as that one.
        pairs_found = sum(merit >= min(best[key]) for key in best for merit in best_found.get(key, []))
    recall = pairs_found / true_pairs if true_pairs else None
    return {"left_rows": len(keys), "true_pairs": true_pairs, "pairs_found": pairs_found, "recall": recall}


def _brute_force(
    plan: Plan, keys: list[bytes], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    sample, fields = pa.array(keys, pa.large_binary()), len(plan.inputs)
    for batch in batches:
        right_keys = batch.column(0).cast(pa.large_binary())
        for found in all_matches(*tables(plan, split_keys(sample, fields), split_keys(right_keys, fields))):
            if plan.top:
                places = pd.Series(found.merit).groupby(found.i).rank(method="first", ascending=False)
                found = found.take(np.flatnonzero(places <= plan.top.k))
            columns = [sample.take(found.i).cast(pa.binary()), pa.array(found.merit, pa.float64())]
            yield pa.record_batch(columns, ["left_key", "merit"])


def _best_merits(pairs: DataFrame, k: int) -> dict[bytes, list[float]]:
    best = pairs.groupBy("left_key").agg(F.slice(F.sort_array(F.collect_list("merit"), asc=False), 1, k))
    return {bytes(key): merits for key, merits in best.collect()}
