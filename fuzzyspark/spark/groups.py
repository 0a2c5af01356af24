"""Giving each row its group and its canonical row's values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from fuzzyspark.core.linkage import Edges, row_similarities, to_centers, to_lowest
from fuzzyspark.core.plan import Plan
from fuzzyspark.core.table import tables
from fuzzyspark.spark.graph import whole_components
from fuzzyspark.spark.group_edges import EDGES, as_batch, edges, in_order, self_matching
from fuzzyspark.spark.keys import split_keys
from fuzzyspark.spark.sides import Source, merge_join
from fuzzyspark.spec.grouping import GroupOptions

# Neither pass holds its edges for long, so these mostly bound a task's time.
_EDGE_BYTES = {"center": 20, "connected": 50}
_BATCH_ROWS = 100_000


def grouped(source: Source, plan: Plan, options: GroupOptions, shown: Sequence[str]) -> DataFrame:
    """The table's columns, group id, canonical flag, `shown` columns of the canonical row, and scores."""
    rows, count = in_order(source, plan, options.prefer)
    values = rows.where("copy = 1")
    matching = self_matching(plan, source, values)
    graph = whole_components(edges(matching), _EDGE_BYTES[options.linkage], matching.survey.cores)
    canonical = values.select(
        F.col("node").alias("group_id"),
        F.col("key").alias("canonical_key"),
        *(source.column(name).alias(f"shown_{n}") for n, name in enumerate(shown)),
    )
    if options.linkage == "center":
        links, extra = merge_join(_center_links(graph, count), canonical, "group_id", "inner"), []
    else:
        links = _connected_links(graph, values, canonical, matching.plan)
        extra = [F.coalesce("group_size", F.lit(1)), F.col("weakest_link")]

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


def _center_links(graph: DataFrame, rows: int) -> DataFrame:
    """Each `node` joins the most similar earlier centre, or else the earliest of those that tie."""
    linked = _linked(graph.sortWithinPartitions("a"), partial(to_centers, rows=rows))
    best = F.expr("min(struct(a = b AS own, -similarity AS lack, b, similarity)) AS best")
    return linked.groupBy("a").agg(best).selectExpr("a AS node", "best.b AS group_id", "best.similarity")


def _connected_links(graph: DataFrame, values: DataFrame, canonical: DataFrame, plan: Plan) -> DataFrame:
    links = _linked(graph, to_lowest).toDF("node", "group_id", "weakest_link")
    links = merge_join(links, values.select("node", "key", "copies"), "node", "inner")
    links = merge_join(links, canonical, "group_id", "inner")
    size = F.sum("copies").over(Window.partitionBy("group_id"))
    links = links.withColumn("group_size", size).withColumn("similarity", _similarity(plan))
    return links.drop("key", "copies")


def _linked(graph: DataFrame, link: Callable[[Iterable[Edges]], Iterator[Edges]]) -> DataFrame:
    def task(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for found in link(Edges(*(column.to_numpy() for column in batch.columns)) for batch in batches):
            yield from pa.Table.from_batches([as_batch(found)]).to_batches(_BATCH_ROWS)

    return graph.mapInArrow(task, EDGES)


def _similarity(plan: Plan) -> Column:
    def similarity(ours: pd.Series, theirs: pd.Series) -> pd.Series:
        sides = (split_keys(pa.array(keys, pa.large_binary()), len(plan.inputs)) for keys in (ours, theirs))
        return pd.Series(row_similarities(*tables(plan, next(sides), next(sides))))

    return F.pandas_udf(similarity, "double")("key", "canonical_key")  # type: ignore[call-overload]
