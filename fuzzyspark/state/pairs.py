"""Today's matching pairs of keys, from the last run's and from matching only the keys that are new.

A pair's score depends on its two keys and the rarity weights alone. So with frozen weights

    pairs = (the last run's, where both keys remain) + (new left x all right) + (other left x new right)

Where only the best are kept, a left key that has lost one of its stored partners counts as new.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from fuzzyspark.conditions.base import SIDES
from fuzzyspark.scoring.plan import PER, Plan
from fuzzyspark.scoring.ranking import list_sort_keys
from fuzzyspark.spark.frames import KeyedFrame, freeze, merge_join, union_all
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.state.store import State

MOST_DRIFT = 0.2
"""The weights are counted again once this share of the right keys that they were counted on has changed."""


class PairSource(NamedTuple):
    """How a join or a grouping finds its pairs."""

    find: Callable[[MatchStage], DataFrame]
    ends: tuple[str, str]
    """The columns by which a pair names its two keys."""
    name_key: Callable[[KeyedFrame], Column]
    """Their value for a row."""
    identify: Callable[[KeyedFrame], Column]
    """What stands for a row's key from one run to the next."""
    settings: object
    """Whatever else decides the pairs or their columns."""


def update_pairs(stage: MatchStage, source: PairSource, state: State) -> tuple[MatchStage, DataFrame]:
    """The stage, with its weights and with copies of its tables, and all its pairs. Writes the next state."""
    counts_weights = bool(stage.plan.weighed) and stage.plan.rarities is None
    reusing = state.adopt_rule(stage.plan, source.settings)
    alone = stage.left.frame is stage.right.frame
    right = _mark_new(stage.right, source, state.read("right", "id binary") if reusing else None)
    keys, new_right = _count_keys(right)
    drift = state.last.drift + new_right + state.last.right_keys - (keys - new_right)
    if reusing and counts_weights and drift > MOST_DRIFT * state.last.weighed_keys:
        reusing, state.figures["full_run"] = False, "the rarity weights were counted again"
    counted = {"drift": drift, "weighed_keys": state.last.weighed_keys} if reusing else {"weighed_keys": keys}
    state.next = state.next.replace(right_keys=keys, **counted)
    stage = replace(stage, right=right)
    stage = _freeze_weights(stage, state, reusing) if counts_weights else stage.weigh()
    known = _list_settled(stage, state) if reusing and not alone else None
    left = replace(right, side="left") if alone else _mark_new(stage.left, source, known)
    stage = replace(stage, left=left)
    new_left = new_right if alone else _count_keys(left)[1]
    state.figures |= {"new_left_keys": new_left, "new_right_keys": new_right} if reusing else {}
    handles = [
        side.frame.select(
            source.name_key(side).alias(end), F.col("state_id").alias(f"{side.side}_id"), "is_new"
        ).distinct()
        for side, end in zip((left, right), source.ends, strict=True)
    ]
    pairs = _find_new(stage, source, new_left, new_right) if reusing else source.find(stage)
    for end, own in zip(source.ends, handles, strict=True):
        pairs = merge_join(pairs, own.drop("is_new"), end, "inner")
    if reusing:
        kept = state.read("pairs", pairs.drop(*source.ends).schema)
        for side, own in zip(SIDES, handles, strict=True):
            kept = merge_join(kept, own.where("NOT is_new").drop("is_new"), f"{side}_id", "inner")
        pairs = pairs.unionByName(kept)
    pairs = freeze(_keep_leading(pairs, stage.plan))
    state.write("pairs", pairs.drop(*source.ends))
    for table in [right] if alone else [left, right]:
        state.write(table.side, table.frame.selectExpr("state_id AS id").distinct())
    return stage, pairs.drop("left_id", "right_id")


def _mark_new(table: KeyedFrame, source: PairSource, known: DataFrame | None) -> KeyedFrame:
    """A copy of the rows, with `state_id`, and `is_new` unless that is among the `known`."""
    rows = table.frame.withColumn("state_id", source.identify(table))
    if known is None:
        return replace(table, frame=freeze(rows.withColumn("is_new", F.lit(True)), "state"))
    rows = merge_join(rows, known.selectExpr("id AS state_id", "false AS is_new"), "state_id", "left")
    return replace(table, frame=freeze(rows.withColumn("is_new", F.isnull("is_new")), "state"))


def _count_keys(table: KeyedFrame) -> tuple[int, int]:
    """All, and the new ones."""
    keys = table.frame.select("state_id", "is_new").distinct()
    every, new = keys.agg(F.count("*"), F.count_if("is_new")).collect()[0]
    return every, new


def _freeze_weights(stage: MatchStage, state: State, reusing: bool) -> MatchStage:
    if not reusing:
        stage = stage.weigh()
        state.put("weights", state.folder.write_weights(stage.plan.rarities or {}))
        return stage
    state.put("weights", part := state.last.tables["weights"])
    return replace(stage, plan=replace(stage.plan, rarities=state.folder.read_weights([part])))


def _list_settled(stage: MatchStage, state: State) -> DataFrame:
    """The left keys whose stored pairs are all that the remaining right keys can give them."""
    known = state.read("left", "id binary")
    if not stage.plan.top:
        return known
    remaining = stage.right.frame.selectExpr("state_id AS right_id")
    lost = merge_join(state.read("pairs", "left_id binary, right_id binary"), remaining, "right_id", "anti")
    return merge_join(known, lost.selectExpr("left_id AS id"), "id", "anti")


def _find_new(stage: MatchStage, source: PairSource, new_left: int, new_right: int) -> DataFrame:
    def match(ours: str, theirs: str) -> DataFrame:
        left, right = (
            replace(side, frame=side.frame.where(rows))
            for side, rows in ((stage.left, ours), (stage.right, theirs))
        )
        return source.find(MatchStage.of(stage.plan, left, right))

    wanted = [("is_new", "true")] * bool(new_left) + [("NOT is_new", "is_new")] * bool(new_right)
    return union_all(match(*each) for each in wanted) if wanted else source.find(stage).limit(0)


def _keep_leading(pairs: DataFrame, plan: Plan) -> DataFrame:
    """Without the pairs that newer ones have displaced, which would otherwise pile up."""
    if not (top := plan.top):
        return pairs
    rivals = Window.partitionBy("left_key", *[PER] * (top.per is not None))
    if top.all_ties:
        place = F.rank().over(rivals.orderBy(F.desc("merit")))
    else:
        place = F.row_number().over(rivals.orderBy(*list_sort_keys(F.desc, F.asc)))
    return pairs.withColumn("place", place).where(F.col("place") <= top.places).drop("place")
