"""The sampled values and pairs, as the page and the sheet show them."""

from functools import partial

import numpy as np
import pandas as pd

from fuzzyspark.options.labels import list_compared
from fuzzyspark.reporting.phrases import describe_block_key, describe_condition, format_fields
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.sampling import Sample
from fuzzyspark.tuning.accuracy import match_values
from fuzzyspark.tuning.threshold import LOW_LIMIT
from fuzzyspark.tuning.top_matches import TopMatches


def list_examples(
    plan: Plan, sample: Sample, found: TopMatches, pairs: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `values` and `pairs` of `Findings`, from some of the pairs that were found."""
    show = partial(format_fields, plan, list_compared(plan.conditions))
    causes = _list_causes(plan, KeyTable(plan, "left", sample.keys.keys).present, found.reachable)
    values = pd.DataFrame({"left": list(map(show, found.lefts)), "rows": sample.keys.rows, "cause": causes})
    pairs = pairs.drop_duplicates(["i", "right"])
    matcher, i, j = match_values(plan, pairs)
    pairs = pairs.assign(
        scores=pd.Series(list(matcher.measure(i, j).scores.T), pairs.index, object),
        right=pd.Series(list(map(show, pairs.right)), pairs.index, object),
    )
    return values, pairs[["i", "right", "similarity", "merit", "height", "scores"]]


def _list_causes(plan: Plan, present: np.ndarray, reachable: np.ndarray) -> list[str]:
    """For each sampled value, what is to blame should it have no candidate."""
    limits = [
        describe_condition(each)
        for each in plan.conditions
        if not each.soft and (each.limits or not each.graded)
    ]
    limits += [f"the blocking key {describe_block_key(each)}" for each in plan.block]
    general = f"no row that meets {' and '.join(limits)}" if limits else "no row"
    causes = np.full(present.shape[1], f"{general} reaches {LOW_LIMIT:g}", object)
    for n, each in reversed(list(enumerate(plan.conditions))):
        causes[~reachable[n]] = f"no row meets {describe_condition(each)}"
    causes[~present.any(axis=0)] = "all its values are missing"
    for n in sorted(plan.required, reverse=True):
        causes[~present[n]] = f"{plan.conditions[n].name} is missing"
    return causes.tolist()
