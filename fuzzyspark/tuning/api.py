"""`tune`."""

from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.conditions.base import Condition
from fuzzyspark.errors import ConfigError
from fuzzyspark.options.group import GroupOptions
from fuzzyspark.options.join import JoinOptions, MatchOptions
from fuzzyspark.options.label_sources import read_labels
from fuzzyspark.options.labels import Label
from fuzzyspark.options.rule import Rule
from fuzzyspark.spark.binding import On, RightTable, open_stage, read_join_options
from fuzzyspark.tuning.curves import compute_tuning, loosen
from fuzzyspark.tuning.group_curves import compute_group_tuning, plan_neighbours
from fuzzyspark.tuning.result import Tuning

SAMPLE, MOST_SAMPLED = 2000, 200_000


def tune(
    left: DataFrame,
    right: RightTable | On = None,
    on: On = None,
    how: str = "inner",
    *,
    labels: Any = None,
    complete: bool = False,
    sample: int = SAMPLE,
    **options: Any,
) -> Tuning:
    """What `fuzzy_join` would give at every threshold, and which one to use, from one pass over a sample.

    With one table, as in `tune(df, on)`, it is what `fuzzy_group` would give. A notebook shows the result
    as a page with a slider. `save` writes that page, and `export_review` a sheet of the doubtful pairs.

    Args:
        labels: pairs known to match or not, in any form that `overrides` takes.
        complete: whether the labels hold every true match, so that all other pairs are wrong.
        sample: how many distinct left values to match with the whole right table.
    """
    if right is None or (on is None and isinstance(right, str | Condition | Rule | list | tuple)):
        grouping = GroupOptions(
            on=on if right is None else right, **options | ({} if how == "inner" else {"how": how})
        )
        return tune_group(left, grouping, labels, complete, sample)
    table: Any = right
    return tune_join(left, table, read_join_options(table, on, how=how, **options), labels, complete, sample)


def tune_join(
    left: DataFrame, right: RightTable, options: JoinOptions, labels: Any, complete: bool, sample: int
) -> Tuning:
    known = _check_arguments(options, labels, complete, sample)
    return compute_tuning(open_stage(left, right, loosen(options)), options, sample, known, complete)


def tune_group(df: DataFrame, options: GroupOptions, labels: Any, complete: bool, sample: int) -> Tuning:
    if complete:
        raise ConfigError("complete is for joins: a grouping is judged on its labelled pairs alone")
    known = _check_arguments(options, labels, complete, sample)
    return compute_group_tuning(open_stage(df, df, plan_neighbours(options)), options, sample, known)


def _check_arguments(options: MatchOptions, labels: Any, complete: bool, sample: int) -> tuple[Label, ...]:
    if type(sample) is not int or not 1 <= sample <= MOST_SAMPLED:
        raise ConfigError(f"sample is a number of left values, from 1 to {MOST_SAMPLED:,}")
    known = read_labels(labels, options.on)
    if not known and (complete or labels is not None):
        raise ConfigError("labels holds no pair that is marked yes or no")
    return known
