"""The one pass of `tune`: the leading matches of a sample of left keys, at a low limit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzyspark.core.overrides import identities
from fuzzyspark.core.plan import Plan, Top
from fuzzyspark.core.table import Columns, Table
from fuzzyspark.report.counting import Judged, found_in, listed
from fuzzyspark.report.threshold import LOW_LIMIT, THRESHOLDS, at_least
from fuzzyspark.spark.keys import split_keys
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.overrides import labelled_keys
from fuzzyspark.spark.sampling import Keys, Sample, over_keys
from fuzzyspark.spec.labels import Identity, Label

PLACES = 4
"""The matches listed for each sampled key, unless `keep` needs more."""
SHORTLIST = 20
"""The matches listed for each labelled key, among which every metric then picks."""
_MOST_JUDGED = 400_000
_GROWTH = 8
"""About how many times more pairs a limit that is 0.1 lower lets through."""


class Leaders(NamedTuple):
    lefts: list[Identity]
    pairs: pd.DataFrame
    """As `counting.listed` gives them, best first, with the `left` and `right` values."""
    labelled: pd.DataFrame
    """The same for the labelled left keys."""
    all_pairs: np.ndarray
    """For each of `THRESHOLDS`, about how many pairs of rows reach it. Only where all are kept."""


def leaders(matching: Matching, sample: Sample, labels: Sequence[Label], *, count_all: bool) -> Leaders:
    plan, fields = matching.plan, len(matching.plan.inputs)
    found = labelled_keys(matching.left.frame, matching.left, plan, labels).collect() if labels else []
    keys = sample.keys.keys, pa.array(sorted(bytes(row.key) for row in found), pa.large_binary())
    work = partial(_search, plan, keys, sample.weights if count_all else None)
    parts = over_keys(matching, matching.right, work)
    lefts = [identities(Table(plan, "left", split_keys(each, fields)), np.arange(len(each))) for each in keys]
    pairs, labelled = (best_first([part[n] for part in parts], lefts[n]) for n in (0, 1))
    return Leaders(lefts[0], pairs, labelled, np.sum([part[2] for part in parts], axis=0))


def best_first(parts: Sequence[pd.DataFrame], lefts: Sequence[Identity]) -> pd.DataFrame:
    pairs = pd.concat(parts, ignore_index=True).drop(columns="j")
    pairs = pairs.sort_values(["i", "merit", "right"], ascending=[True, False, True], ignore_index=True)
    return pairs.assign(left=pd.Series([lefts[i] for i in pairs.i], dtype=object))


def leading(plan: Plan, places: int, left: Columns, right: Table, rows: np.ndarray) -> pd.DataFrame:
    top = plan.top or Top(1)
    plan = replace(plan, top=replace(top, k=max(places, top.k + 1)))
    chunks = list(found_in(Table(plan, "left", left), right)) if len(left[0]) else []
    pairs = listed(chunks, plan, right, rows)
    return pairs.assign(right=pd.Series(identities(right, pairs.j.to_numpy()), dtype=object))


def _search(
    plan: Plan, keys: Sequence[pa.Array], weights: np.ndarray | None, chunk: Keys
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    sampled, labelled = (split_keys(each, len(plan.inputs)) for each in keys)
    right = Table(plan, "right", chunk.columns(plan.right_fields))
    return (
        leading(plan, PLACES, sampled, right, chunk.rows),
        leading(plan, SHORTLIST, labelled, right, chunk.rows),
        np.zeros(len(THRESHOLDS)) if weights is None else _all_pairs(plan, sampled, weights, right, chunk),
    )


def _all_pairs(plan: Plan, left: Columns, weights: np.ndarray, right: Table, chunk: Keys) -> np.ndarray:
    """Counts one band of scores after another, against ever fewer right keys as the pairs multiply."""
    counts, cut, above, rows = np.zeros(len(THRESHOLDS)), 1.0, np.inf, chunk.rows
    for limit in THRESHOLDS[THRESHOLDS >= LOW_LIMIT][-11::-10]:
        judged = Judged(len(weights))
        for found in found_in(Table(replace(plan, threshold=limit, top=None), "left", left), right, [judged]):
            found = found.take(np.flatnonzero(found.similarity < above))
            counts += at_least(found.similarity, weights[found.i] * rows[found.j])
        above, coming = limit, min(judged.pairs.sum() * _GROWTH, len(weights) * len(right))
        if coming > _MOST_JUDGED:
            cut *= coming / _MOST_JUDGED
            chunk = chunk.take(np.flatnonzero(chunk.rows / chunk.luck >= cut))
            right, rows = Table(plan, "right", chunk.columns(len(plan.inputs))), np.maximum(chunk.rows, cut)
    return counts
