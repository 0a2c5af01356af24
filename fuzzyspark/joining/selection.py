"""Ranking each left key's matches across tiles, and keeping the best."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from fuzzyspark.options.join import JoinOptions
from fuzzyspark.options.preferences import Preference
from fuzzyspark.scoring.plan import PER
from fuzzyspark.scoring.ranking import compute_confidence, list_sort_keys
from fuzzyspark.spark.frames import KeyedFrame, merge_join
from fuzzyspark.spark.schema import cast_to_text
from fuzzyspark.spark.stage import MatchStage


def number_copies(rows: DataFrame, source: KeyedFrame, prefer: tuple[Preference, ...] = ()) -> DataFrame:
    """Adds `left_copy` or `right_copy`: 1, 2, ... among the rows that share a key, the preferred first.

    With the key it identifies a row, in the same way on every run: rows that tie are alike in every column.
    """
    order = Window.partitionBy(source.key_name).orderBy(
        *source.order_by_preference(prefer), *source.order_by_content()
    )
    return rows.withColumn(f"{source.side}_copy", F.row_number().over(order))


def order_matches(right: KeyedFrame, prefer: tuple[Preference, ...]) -> list[Column]:
    """The order of matches, down to the right key."""
    return list_sort_keys(F.desc, F.asc, right.order_by_preference(prefer))


def rate_confidence(rival: Column) -> Column:
    """The confidence of a match whose best rival has this similarity, or null for none."""

    def clip(value: Column, low: float, high: float) -> Column:
        return F.greatest(F.lit(float(low)), F.least(F.lit(float(high)), value))

    return F.round(compute_confidence(F.col("similarity"), F.coalesce(rival, F.lit(-1.0)), clip), 12)


def rank_matches(
    stage: MatchStage, pairs: DataFrame, right_rows: DataFrame, options: JoinOptions
) -> DataFrame:
    """The pairs with their numbered right rows, `rank` and `confidence`, down to the rank that is kept."""
    top, right = stage.plan.top, stage.right
    if top and options.ties != "all":
        right_rows = right_rows.where(F.col("right_copy") <= top.places)
    matches = merge_join(pairs.repartition(stage.partitions, "right_key"), right_rows, "right_key", "inner")
    matches = matches.repartition(stage.partitions, "left_key")

    rivals = Window.partitionBy("left_key", *([right.fields[PER]] if options.keep_per is not None else []))
    order = rivals.orderBy(*order_matches(right, options.prefer), "right_copy")
    place = F.row_number().over(order)
    rival = F.when(place == 1, F.lead("similarity").over(order)).otherwise(F.first("similarity").over(order))
    rank = F.rank().over(rivals.orderBy(F.desc("merit"))) if options.ties == "all" else place
    matches = matches.withColumns({"rank": rank, "confidence": rate_confidence(rival)})
    return matches.where(F.col("rank") <= top.k) if top else matches


def drop_doubtful(matches: DataFrame, options: JoinOptions) -> DataFrame:
    """Without the matches that are below the lowest band of confidence, so that their rows are unmatched."""
    if not options.bands or options.bands_by != "confidence":
        return matches
    return matches.where(F.col("confidence") >= min(options.bands.values()))


def concatenate_matches(stage: MatchStage, matches: DataFrame, options: JoinOptions) -> DataFrame:
    """One row for each left key: the right values joined, best first, and the best match's scores."""
    right = stage.right
    order = Window.partitionBy("left_key").orderBy(*order_matches(right, options.prefer), "right_copy")
    matches = matches.withColumn("place", F.row_number().over(order))
    joined = []
    for name, field in zip(right.aliases, right.schema, strict=True):
        text = cast_to_text(F.col(name), field.dataType)
        values = F.sort_array(F.collect_list(F.struct("place", text.alias("value"))))
        joined.append(F.array_join(values["value"], options.concat or "", "").alias(name))
    others = [name for name in matches.columns if name not in ("left_key", *right.aliases)]
    return matches.groupBy("left_key").agg(*joined, *(F.min_by(name, "place").alias(name) for name in others))
