"""`estimate`, `tune` and `explain_pair`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from fuzzyspark.api.index import Index
from fuzzyspark.api.join import checked, join_options
from fuzzyspark.errors import ConfigError
from fuzzyspark.report.estimate import Estimate
from fuzzyspark.report.estimating import estimated
from fuzzyspark.report.explain import Explanation, explained
from fuzzyspark.report.tuned import Tuning
from fuzzyspark.report.tuning import loosened, tuned
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spec.base import Condition
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.labels import labels_from
from fuzzyspark.spec.options import JoinOptions

On = str | Condition | Sequence[str | Condition] | None
SAMPLE, MOST_SAMPLED = 2000, 200_000


def estimate(
    left: DataFrame, right: DataFrame | Index, on: On = None, how: str = "inner", **options: Any
) -> Estimate:
    """How many matches and rows `fuzzy_join` would give with these arguments, and roughly in what time.

    A sample of the left values is matched with the whole right table. Values with many rows or many
    matches are all in it. Print the result to see the plan and the heaviest values and blocks too.
    """
    return estimate_join(left, right, join_options(right, on, how=how, **options))


def estimate_join(left: DataFrame, right: DataFrame | Index, options: JoinOptions) -> Estimate:
    return estimated(Matching.of(*checked(left, right, options)), options)


def tune(
    left: DataFrame,
    right: DataFrame | Index,
    on: On = None,
    how: str = "inner",
    *,
    labels: Any = None,
    complete: bool = False,
    sample: int = SAMPLE,
    **options: Any,
) -> Tuning:
    """What `fuzzy_join` would give at every threshold, and which one to use, from one pass over a sample.

    A notebook shows the result as a page with a slider. `save` writes that page, and `export_review` a
    sheet of the doubtful pairs.

    Args:
        labels: pairs known to match or not, in any form that `overrides` takes.
        complete: whether the labels hold every true match, so that all other pairs are wrong.
        sample: how many distinct left values to match with the whole right table.
    """
    return tune_join(left, right, join_options(right, on, how=how, **options), labels, complete, sample)


def tune_join(
    left: DataFrame, right: DataFrame | Index, options: JoinOptions, labels: Any, complete: bool, sample: int
) -> Tuning:
    if type(sample) is not int or not 1 <= sample <= MOST_SAMPLED:
        raise ConfigError(f"sample is a number of left values, from 1 to {MOST_SAMPLED:,}")
    known = labels_from(labels, options.on)
    if not known and (complete or labels is not None):
        raise ConfigError("labels holds no pair that is marked yes or no")
    return tuned(Matching.of(*checked(left, right, loosened(options))), options, sample, known, complete)


def explain_pair(
    left: Any, right: Any, on: On = None, *, reference: Any = None, **options: Any
) -> Explanation:
    """Why two values do or do not match, step by step. Starts no Spark.

    Args:
        left, right: two values; with several columns, two dicts by column name, or two rows.
        on: as for `fuzzy_join`. Without it, the options of one `Text`, such as `metric`, may be given here.
        reference: the right table's values, by which `tfidf` and `hybrid` weigh words: a list, or with
            several columns a dict of lists or a pandas frame.
        options: `fuzzy_join`'s, such as `threshold`, `block` and `overrides`.
    """
    if on is None:
        own = [name for name in Text.model_fields if name in options and name != "threshold"]
        on = Text("value", **{name: options.pop(name) for name in own})
    join = JoinOptions(on=on, **options)
    if hasattr(reference, "sparkSession") or isinstance(reference, str):
        raise ConfigError(
            "reference is a list of the right table's values, or a pandas frame: see toPandas()"
        )
    if reference is not None and not isinstance(reference, Mapping | pd.DataFrame):
        values = tuple(reference)
        reference = dict.fromkeys((each.right for each in join.on), values)
    return explained(left, right, join, {} if reference is None else dict(reference))
