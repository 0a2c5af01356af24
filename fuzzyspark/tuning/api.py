"""`tune`."""

from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.errors import ConfigError
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.options.labels import read_labels
from fuzzyspark.spark.binding import On, RightTable, open_stage, read_join_options
from fuzzyspark.tuning.curves import compute_tuning, loosen
from fuzzyspark.tuning.result import Tuning

SAMPLE, MOST_SAMPLED = 2000, 200_000


def tune(
    left: DataFrame,
    right: RightTable,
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
    return tune_join(left, right, read_join_options(right, on, how=how, **options), labels, complete, sample)


def tune_join(
    left: DataFrame, right: RightTable, options: JoinOptions, labels: Any, complete: bool, sample: int
) -> Tuning:
    if type(sample) is not int or not 1 <= sample <= MOST_SAMPLED:
        raise ConfigError(f"sample is a number of left values, from 1 to {MOST_SAMPLED:,}")
    known = read_labels(labels, options.on)
    if not known and (complete or labels is not None):
        raise ConfigError("labels holds no pair that is marked yes or no")
    return compute_tuning(open_stage(left, right, loosen(options)), options, sample, known, complete)
