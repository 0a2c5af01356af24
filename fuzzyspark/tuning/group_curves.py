"""What `tune` reports of a grouping. Each sampled row is grouped with its nearest neighbours alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyspark.errors import DataError
from fuzzyspark.options.group import GroupOptions
from fuzzyspark.options.join import DEFAULT_THRESHOLD, JoinOptions
from fuzzyspark.options.labels import Label
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.scoring.scorer import CHUNK
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.spark.sampling import sample_by_rows
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.tuning.accuracy import (
    compare_metrics,
    describe_labels,
    judge_labels,
    label_pairs,
    sample_labels,
)
from fuzzyspark.tuning.curves import loosen
from fuzzyspark.tuning.examples import list_examples
from fuzzyspark.tuning.logistic import fit_probability
from fuzzyspark.tuning.neighbourhoods import CLEAR_DEPTH, Neighbourhoods, find_valley, list_members
from fuzzyspark.tuning.result import Tuning
from fuzzyspark.tuning.threshold import (
    LOW_LIMIT,
    THRESHOLDS,
    Judged,
    Suggestion,
    suggest_by_curve,
    suggest_by_rule,
)
from fuzzyspark.tuning.top_matches import find_top_matches

_NEIGHBOURS = 20


def plan_neighbours(options: GroupOptions) -> JoinOptions:
    """The join of the table with itself that finds them."""
    return loosen(JoinOptions(on=options.on, block=options.block, keep=_NEIGHBOURS))


def compute_group_tuning(
    stage: MatchStage, options: GroupOptions, size: int, labels: Sequence[Label]
) -> Tuning:
    """`stage` is planned by `plan_neighbours`."""
    if not (rows := stage.survey.rows["left"]):
        raise DataError("the table has no rows, so there is nothing to tune")
    stage, labels = stage.weigh(), stage.plan.respell(labels)
    sample = sample_by_rows(stage, stage.left, size)
    found = find_top_matches(stage, sample, (), count_all=False)
    pairs, heights, copies = _link_neighbours(stage.plan, sample.keys.keys, found.pairs, options.linkage)
    # At each threshold, the size of each sampled row's group.
    sizes = 1 + (sample.keys.rows - 1) * (copies >= THRESHOLDS[:, None])
    for at, threshold in enumerate(THRESHOLDS):
        sizes[at] += np.bincount(pairs.i, pairs.rows * (pairs.height >= threshold), len(copies))
    weights = sample.scale_to_rows(rows)
    columns = {
        "match_rate": (sizes > 1) @ weights / rows,
        "groups": np.round(1 / sizes @ weights).astype(np.int64),
    }
    curve = pd.DataFrame(columns, index=pd.Index(THRESHOLDS, name="threshold"))
    judged, metrics, note = judge_labels(stage.plan, used := sample_labels(labels)), None, ""
    if labels:
        figures, metrics = compare_metrics(
            stage, label_pairs(found, sample, labels, used, closed=False, complete=False), None
        )
        curve, note = (
            curve.join(figures),
            f"{describe_labels(labels)} Each pair is judged apart from its group.",
        )
    suggestion = suggest_by_rule(options, judged) or _suggest(options, pairs, heights, judged)
    values, pairs = list_examples(stage.plan, sample, found, pairs)
    values["height"] = np.where(sample.keys.rows > 1, copies, -1)
    curve = curve[THRESHOLDS >= LOW_LIMIT]
    return Tuning(*suggestion, curve, metrics, note, options, values, pairs, rows, rows, not sample.cut)


def _link_neighbours(
    plan: Plan, sample: pa.Array, pairs: pd.DataFrame, linkage: str
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The pairs of different keys with their `height`, all the heights, and each key's score with itself."""
    others = pa.array(pairs.right_key, pa.large_binary())
    keys = pc.unique(pa.concat_arrays([sample, others]))
    pairs = pairs.assign(j=pc.index_in(others, keys).to_numpy().astype(np.int64))
    pairs = pairs[pairs.i != pairs.j].groupby("i").head(_NEIGHBOURS)
    near = Neighbourhoods(
        list_members(len(sample), pairs.i.to_numpy(), pairs.j.to_numpy(), range(_NEIGHBOURS + 1))
    )
    matcher, own = Matcher(plan, keys, keys), np.arange(len(sample))
    i, j = np.append(own, near.i), np.append(own, near.j)
    scores = np.concatenate(
        [
            matcher.measure(i[at : at + CHUNK], j[at : at + CHUNK]).apply_limits(plan)
            for at in range(0, len(i), CHUNK)
        ]
    )
    heights = near.link(scores[len(own) :], linkage)
    return pairs.assign(height=heights[near.filled]), heights, scores[: len(own)]


def _suggest(options: GroupOptions, pairs: pd.DataFrame, heights: np.ndarray, judged: Judged) -> Suggestion:
    valley = find_valley(heights)
    if valley.depth < CLEAR_DEPTH:
        default = max(options.lowest_similarity or DEFAULT_THRESHOLD, LOW_LIMIT)
        start = Suggestion(
            default, "No gap parts duplicates from chance, so the scores point to no threshold."
        )
    else:
        start = Suggestion(
            valley.height, "Duplicates merge above it and unrelated rows below, and few in between."
        )
    curve = fit_probability(pairs.similarity.to_numpy(), (pairs.height >= start.threshold).to_numpy())
    return suggest_by_curve(start, curve, judged)
