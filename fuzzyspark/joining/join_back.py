"""From matching keys back to rows, under each join type. The matches are read once, so computed once."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.joining.one_to_one import assign_one_to_one
from fuzzyspark.joining.selection import concatenate_matches, drop_doubtful, number_copies, rank_matches
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.spark.frames import merge_join
from fuzzyspark.spark.stage import MatchStage


def join_back(stage: MatchStage, options: JoinOptions) -> DataFrame:
    """The result's rows, with the tables' columns under their aliases and the scores under plain names."""
    how, left_identity, right_identity = options.how, ["left_key"], ["right_key"]
    if options.keep == "one_to_one":
        left, right, matches = assign_one_to_one(stage, options)
        matches = drop_doubtful(matches, options)
        left_identity.append("left_copy")
        right_identity.append("right_copy")
        if how in ("inner", "left"):
            matches = merge_join(matches, right, right_identity, "inner")
    else:
        left, right = stage.left_rows, stage.right_rows
        ranks = how not in ("semi", "anti") and (options.top is not None or options.concat is not None)
        matches = stage.find_pairs(ordered=ranks, details=options.details)
        if how in ("inner", "left"):
            matches, right = stage.find_partners(matches)
        if ranks:
            right = number_copies(right, stage.right, options.prefer)
            right_identity.append("right_copy")
            matches = drop_doubtful(rank_matches(stage, matches, right, options), options)
            if options.concat is not None:
                matches = concatenate_matches(stage, matches, options)
        else:
            if how in ("inner", "left"):
                matches = matches.repartition(stage.partitions, "right_key")
                matches = merge_join(matches, right, right_identity, "inner")
            matches = matches.repartition(stage.partitions, "left_key")

    if how not in ("right", "full"):
        return merge_join(left, matches, left_identity, how)
    matches = matches.drop(*stage.right.aliases, "right_bucket")
    rows = merge_join(left, matches, left_identity, "left" if how == "full" else "inner")
    return _add_lone_right_rows(rows, right, right_identity, how, stage.partitions)


def _add_lone_right_rows(
    rows: DataFrame, right: DataFrame, identity: list[str], how: str, partitions: int
) -> DataFrame:
    """Left rows with no partner are spread by their own key, where a null would put them all in one task."""
    spread = F.coalesce("right_key", F.concat(F.lit(b"\xff"), "left_key"))
    rows = rows.withColumn("right_key", spread).withColumnsRenamed(
        {name: f"wanted_{name}" for name in identity}
    )
    partners = F.col("similarity").isNotNull()
    for name in identity:
        partners &= F.col(f"wanted_{name}") == F.col(name)
    return merge_join(rows.repartition(partitions, "wanted_right_key"), right, partners, how)
