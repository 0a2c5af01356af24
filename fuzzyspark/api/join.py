"""`fuzzy_join`."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.api.index import Index
from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import ConfigError
from fuzzyspark.report.estimating import guarded
from fuzzyspark.spark.join_back import joined
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.output import output_columns, shaped
from fuzzyspark.spark.schema import check_frame, column_problems, family, order_problems, type_of
from fuzzyspark.spark.sides import Source
from fuzzyspark.spec.base import SIDES, Condition, Side
from fuzzyspark.spec.options import JoinOptions


def fuzzy_join(
    left: DataFrame,
    right: DataFrame | Index,
    on: str | Condition | Sequence[str | Condition] | None = None,
    how: str = "inner",
    *,
    threshold: float | None = None,
    keep: str | int = "all",
    **options: Any,
) -> DataFrame:
    """One row for each pair of a left and a right row that match, exactly as comparing all pairs would give.

    With `keep`, only the best pairs. Ties fall by weight compared, closeness of gates, `prefer`, identical
    text, and last the right row's content, so the same rows come out on every run. The call itself runs a
    small query to size the work; the matching runs when the result is used, or with "one_to_one" at once.

    Args:
        left, right: the two tables. Duplicate rows stay duplicates, and no id column is needed. `right`
            may be a stored index, whose conditions are then the default for `on`.
        on: a column name, a condition such as `Text("name")`, or a list of them. All must hold.
        how: inner, left, right, full, semi or anti.
        threshold: the lowest overall similarity, from 0 to 1. By default 0.8, or the lowest of `bands`, or
            none if every `Text` has a limit of its own.
        keep: "all", "best", a number of best matches for each left row, or "one_to_one".
        keep_per: a right column; the best are kept for each of its values.
        prefer: right columns that settle ties, such as `{"population": "desc"}`.
        ties: "all" keeps every match that ties on score with one that is kept.
        block: lossy blocking keys. Only pairs that share one are compared.
        bands: names for ranges of similarity, such as `{"matched": 0.9, "partial": 0.6}`; adds `verdict`.
        concat: a separator; gives one row for each left row, with its matches' values joined, best first.
        details: add a `details` column that shows how each condition judged the pair.
        similarity_col: the name of the similarity column.
        suffix: added to a right column's name if the left table has it too.
        max_matches: stop before the work if more matches than this are expected.
        overrides: pairs that a person has accepted or rejected: the path of a marked review sheet, a data
            frame, or a list of `(left value, right value, True or False)`.

    Returns:
        The left columns, the right columns, `similarity` (null with no partner), and any further scores.

    Raises:
        FuzzySparkError: listing every mistake in the arguments, or naming input that cannot be matched.
    """
    return join(left, right, join_options(right, on, how=how, threshold=threshold, keep=keep, **options))


def join_options(right: DataFrame | Index, on: Any, **options: Any) -> JoinOptions:
    """The validated options. A stored index's conditions are the default for `on`."""
    return JoinOptions(on=right.on if on is None and isinstance(right, Index) else on, **options)


def join(left: DataFrame, right: DataFrame | Index, options: JoinOptions) -> DataFrame:
    """`fuzzy_join`, with its options validated already."""
    matching_of = right.matching if isinstance(right, Index) else Matching.of
    plan, ours, theirs = checked(left, right, options)
    if options.keep != "one_to_one":  # which copies both tables anyway
        ours, theirs = ours.pin(), theirs if isinstance(right, Index) else theirs.pin()
    matching = guarded(matching_of(plan, ours, theirs), options)
    return shaped(joined(matching, options), matching.left, matching.right, options)


def checked(left: DataFrame, right: DataFrame | Index, options: JoinOptions) -> tuple[Plan, Source, Source]:
    """The plan and both tables, once the options are known to fit them."""
    plan = Plan.of(options)
    if isinstance(right, Index):
        plan, right = right.weighed(plan), right.rows
    check_frame(left, "left")
    check_frame(right, "right")
    schemas: dict[Side, Any] = {"left": left.schema, "right": right.schema}
    extra = [each.column for each in options.prefer] + (
        [] if options.keep_per is None else [options.keep_per]
    )
    problems = column_problems(plan, schemas, extra) + order_problems(right.schema, options.prefer)
    try:
        output_columns(left.columns, right.columns, options)
    except ConfigError as error:
        problems += error.problems
    if problems:
        raise ConfigError(*problems)
    families = [
        {family(type_of(schemas[side], getattr(each, side), side)) for side in SIDES} for each in plan.inputs
    ]
    plan = plan.bind([next(iter(each & {"number", "time"}), "text") for each in families])
    return plan, Source.of(left, "left", plan, schemas), Source.of(right, "right", plan, schemas)
