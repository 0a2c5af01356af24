"""From matching keys back to rows, under each join type. The matches are read once, so computed once."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.one_to_one import assigned
from fuzzyspark.spark.selection import concatenated, numbered, ranked
from fuzzyspark.spark.sides import merge_join
from fuzzyspark.spec.options import JoinOptions


def joined(matching: Matching, options: JoinOptions) -> DataFrame:
    """The result's rows, with the tables' columns under their aliases and the scores under plain names."""
    how, left_identity, right_identity = options.how, ["left_key"], ["right_key"]
    if options.keep == "one_to_one":
        left, right, matches = assigned(matching, options)
        left_identity.append("left_copy")
        right_identity.append("right_copy")
        if how in ("inner", "left"):
            matches = merge_join(matches, right, right_identity, "inner")
    else:
        left, right = matching.left_rows, matching.right_rows
        ranks = how not in ("semi", "anti") and (options.top is not None or options.concat is not None)
        matches = matching.pairs(ordered=ranks, details=options.details)
        if how in ("inner", "left"):
            matches, right = matching.with_partners(matches)
        if ranks:
            right = numbered(right, matching.right, options.prefer)
            right_identity.append("right_copy")
            matches = ranked(matching, matches, right, options)
            if options.concat is not None:
                matches = concatenated(matching, matches, options)
        else:
            if how in ("inner", "left"):
                matches = matches.repartition(matching.partitions, "right_key")
                matches = merge_join(matches, right, right_identity, "inner")
            matches = matches.repartition(matching.partitions, "left_key")

    if how not in ("right", "full"):
        return merge_join(left, matches, left_identity, how)
    matches = matches.drop(*matching.right.aliases, "right_bucket")
    rows = merge_join(left, matches, left_identity, "left" if how == "full" else "inner")
    return _with_all_right_rows(rows, right, right_identity, how, matching.partitions)


def _with_all_right_rows(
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
