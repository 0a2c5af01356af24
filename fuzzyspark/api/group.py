"""`fuzzy_group`."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import ConfigError
from fuzzyspark.spark.groups import grouped
from fuzzyspark.spark.schema import check_frame, order_problems, table_problems
from fuzzyspark.spark.sides import Source
from fuzzyspark.spec.base import SIDES, Condition
from fuzzyspark.spec.grouping import GroupOptions


def fuzzy_group(
    df: DataFrame,
    on: str | Condition | Sequence[str | Condition],
    *,
    threshold: float | None = None,
    linkage: str = "center",
    **options: Any,
) -> DataFrame:
    """Every row once, with its group of near-duplicates and the values of that group's canonical row.

    The canonical row has the most frequent value, unless `prefer` says otherwise. Groups and their ids are
    the same on every run and partitioning. The call itself does the matching.

    Args:
        df: the table. No id column is needed.
        on: a column name, a condition such as `Text("name")`, or a list of them, as for `fuzzy_join`.
        threshold: the lowest overall similarity, with the same default as in `fuzzy_join`.
        linkage: with "center", every row matches its canonical row. With "connected", any chain of matches
            makes a group.
        prefer: columns that choose the canonical row, such as `{"updated": "desc"}`.
        block: lossy blocking keys. Only pairs that share one are compared.
        similarity_col: the name of the similarity column.

    Returns:
        The table's columns, `group_id`, `is_canonical`, `canonical_<name>` for each condition, and
        `similarity` to the canonical row. With "connected", also `group_size` and `weakest_link`.

    Raises:
        FuzzySparkError: listing every mistake in the arguments, or naming input that cannot be matched.
    """
    chosen = GroupOptions(on=on, threshold=threshold, linkage=linkage, **options)
    return group(df, chosen, chosen.shown)


def group(df: DataFrame, options: GroupOptions, shown: Sequence[tuple[str, str]]) -> DataFrame:
    """`fuzzy_group`, with its options validated already. `shown` is as in `GroupOptions`."""
    check_frame(df, "df")
    plan = Plan.of(options)
    added = ["group_id", "is_canonical", *(name for name, _ in shown), options.similarity_col]
    added += ["group_size", "weakest_link"] if options.linkage == "connected" else []
    problems = table_problems(plan, df.schema, [each.column for each in options.prefer])
    problems += order_problems(df.schema, options.prefer)
    taken = {name.lower() for name in df.columns}
    for name in added:
        if name.lower() in taken:
            problems.append(
                f"the result adds a column {name!r}, and that name is taken: {_fix(name, options)}"
            )
        taken.add(name.lower())
    if problems:
        raise ConfigError(*problems)
    source = Source.of(df, "left", plan, dict.fromkeys(SIDES, df.schema))
    return grouped(source, plan, options, [column for _, column in shown]).toDF(*df.columns, *added)


def _fix(name: str, options: GroupOptions) -> str:
    if name == options.similarity_col:
        return "give similarity_col= another name"
    if name.startswith("canonical_"):
        return "give the condition another name="
    return "rename that column of the table first"
