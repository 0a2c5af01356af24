"""Handing the last run's group ids on to today's groups."""

import os
from os import PathLike

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError
from fuzzyspark.spark.frames import freeze, merge_join
from fuzzyspark.spark.ids import make_id
from fuzzyspark.state.store import State, StateFolder

_CHANGES = "previous_group_id long, group_id long, rows long, merged boolean, split boolean"


def hand_on_ids(rows: DataFrame, state: State) -> DataFrame:
    """The rows, which have a `member` identity and a `group_id` from their content, with lasting ids.

    Each group claims the id of the earlier group with which it shares most rows, and of rival claims the
    largest wins. The other groups get a hash of their content and the run's number, so no id comes back.
    """
    rows = freeze(rows, "state")
    changes = rows.sparkSession.createDataFrame([], _CHANGES)
    if state.run > 1:
        earlier = state.read("members", "member binary, group_id long").toDF("member", "previous_group_id")
        shared = merge_join(rows.select("member", "group_id"), earlier, "member", "inner")
        shared = freeze(shared.groupBy("group_id", "previous_group_id").agg(F.count("*").alias("rows")))
        kept = _pick_largest(
            _pick_largest(shared, "group_id", "previous_group_id"), "previous_group_id", "group_id"
        )
        fresh = make_id(F.xxhash64("group_id", F.lit(state.run)))

        def rename(frame: DataFrame) -> DataFrame:
            named = merge_join(
                frame, kept.selectExpr("group_id", "previous_group_id AS kept"), "group_id", "left"
            )
            return named.withColumn("group_id", F.coalesce("kept", fresh)).drop("kept")

        flags = {
            name: F.count("*").over(Window.partitionBy(end)) > 1
            for name, end in (("merged", "group_id"), ("split", "previous_group_id"))
        }
        changes = rename(shared.withColumns(flags).where("merged OR split")).select(changes.columns)
        rows = freeze(rename(rows))
    state.write("members", rows.select("member", "group_id"))
    state.write("changes", changes)
    ends = (
        F.count_distinct(F.expr(each))
        for each in ("IF(merged, group_id, NULL)", "IF(split, previous_group_id, NULL)")
    )
    counts = state.folder.read([state.next.tables["changes"]], _CHANGES).agg(*ends).collect()[0]
    state.figures |= {"merged_groups": counts[0], "split_groups": counts[1]}
    return rows


def _pick_largest(shared: DataFrame, each: str, other: str) -> DataFrame:
    place = F.row_number().over(Window.partitionBy(each).orderBy(F.desc("rows"), other))
    return shared.withColumn("place", place).where("place = 1").drop("place")


def group_changes(spark: SparkSession, state: str | PathLike[str]) -> DataFrame:
    """The merges and splits of the last run of `fuzzy_group` with this state.

    One row for each `previous_group_id` and `group_id` that share `rows`, where the new group has `merged`
    several or the previous one has been `split`. Use it before the next run, which replaces it.
    """
    folder = StateFolder(spark, os.fspath(state).removesuffix("/"))
    tables = folder.read_newest()[1].tables if folder.claim(overwrite=True) else {}
    if "changes" not in tables:
        raise ConfigError(f"there is no state of a grouping at {state}: check the path")
    return folder.read([tables["changes"]], _CHANGES)
