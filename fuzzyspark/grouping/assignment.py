"""Giving each row its group and its canonical row's values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from fuzzyspark.grouping.average_tasks import link_by_average
from fuzzyspark.grouping.edges import find_edges, order_rows, plan_self_match
from fuzzyspark.grouping.linkage import Edges, link_to_centers, link_to_lowest
from fuzzyspark.options.group import GroupOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.spark.frames import KeyedFrame, merge_join
from fuzzyspark.spark.graph import partition_by_component

# Neither pass holds its edges for long, so these mostly bound a task's time.
_EDGE_BYTES = {"center": 20, "connected": 50}
_BATCH_ROWS = 100_000


def assign_groups(source: KeyedFrame, plan: Plan, options: GroupOptions, shown: Sequence[str]) -> DataFrame:
    """The table's columns, group id, canonical flag, `shown` columns of the canonical row, and scores."""
    rows, count = order_rows(source, plan, options.prefer)
    values = rows.where("copy = 1")
    stage = plan_self_match(plan, source, values)
    edges, cores = find_edges(stage), stage.survey.cores
    canonical = values.select(
        F.col("node").alias("group_id"),
        F.col("key").alias("canonical_key"),
        *(source.column(name).alias(f"shown_{n}") for n, name in enumerate(shown)),
    )
    extra = []
    if options.linkage == "connected":
        graph = partition_by_component(edges, _EDGE_BYTES["connected"], cores)
        links = _link_components(graph, values, canonical, replace(stage.plan, carried=()))
        extra = [F.coalesce("group_size", F.lit(1)), F.col("weakest_link")]
    elif options.linkage == "average":
        links = merge_join(link_by_average(stage, edges, values), canonical, "group_id", "inner")
    else:
        graph = partition_by_component(edges, _EDGE_BYTES["center"], cores)
        links = merge_join(_link_centers(graph, count), canonical, "group_id", "inner")
    rows = merge_join(rows, links, "node", "left")
    group_id = F.coalesce("group_id", "row")
    own = group_id == F.col("row")
    return rows.select(
        *source.aliases,
        group_id,
        own,
        *(F.when(own, source.column(name)).otherwise(F.col(f"shown_{n}")) for n, name in enumerate(shown)),
        F.when(own, 1.0).otherwise(F.col("similarity")),
        *extra,
    )


def _link_centers(graph: DataFrame, rows: int) -> DataFrame:
    """Each `node` joins the most similar earlier centre, or else the earliest of those that tie."""
    ordered = graph.sortWithinPartitions("a", F.expr("a = b"), F.desc("similarity"), "b")
    return _link_in_tasks(ordered, partial(link_to_centers, rows=rows)).toDF("node", "group_id", "similarity")


def _link_components(graph: DataFrame, values: DataFrame, canonical: DataFrame, plan: Plan) -> DataFrame:
    links = _link_in_tasks(graph, link_to_lowest).toDF("node", "group_id", "weakest_link")
    links = merge_join(links, values.select("node", "key", "copies"), "node", "inner")
    links = merge_join(links, canonical, "group_id", "inner")
    size = F.sum("copies").over(Window.partitionBy("group_id"))
    links = links.withColumn("group_size", size).withColumn("similarity", _score_members(plan))
    return links.drop("key", "copies")


def _link_in_tasks(graph: DataFrame, link: Callable[[Iterable[Edges]], Iterator[Edges]]) -> DataFrame:
    def link_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for found in link(Edges(*(column.to_numpy() for column in batch.columns)) for batch in batches):
            yield from pa.table(found._asdict()).to_batches(_BATCH_ROWS)

    return graph.mapInArrow(link_batches, graph.schema)


def _score_members(plan: Plan) -> Column:
    def measure_similarity(ours: pd.Series, theirs: pd.Series) -> pd.Series:
        matcher = Matcher(plan, pa.array(ours, pa.binary()), pa.array(theirs, pa.binary()))
        rows = np.arange(len(ours))
        return pd.Series(matcher.measure(rows, rows).similarity)

    return F.pandas_udf(measure_similarity, "double")("key", "canonical_key")  # type: ignore[call-overload]
