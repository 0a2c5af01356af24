"""The one pass of `tune`: the leading matches of a sample of left keys, at a low limit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzyspark.options.labels import Identity, Label
from fuzzyspark.reporting.counting import PairCounter, merge_matches, tabulate_matches
from fuzzyspark.scoring.key_table import Keys, KeyTable
from fuzzyspark.scoring.overrides import identify_rows
from fuzzyspark.scoring.plan import Plan, Top
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.spark.overrides import find_labelled_keys
from fuzzyspark.spark.sampling import CountedKeys, Sample, map_over_keys
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.tuning.threshold import LOW_LIMIT, THRESHOLDS, sum_at_least

PLACES = 4
"""The matches listed for each sampled key, unless `keep` needs more."""
SHORTLIST = 20
"""The matches listed for each labelled key, among which every metric then picks."""
_MOST_JUDGED = 400_000
_GROWTH = 8
"""About how many times more pairs a limit that is 0.1 lower lets through."""


class TopMatches(NamedTuple):
    lefts: list[Identity]
    pairs: pd.DataFrame
    """As `tabulate_matches` gives them, best first, with the `left` and `right` values."""
    labelled: pd.DataFrame
    """The same for the labelled left keys."""
    all_pairs: np.ndarray
    """For each of `THRESHOLDS`, about how many pairs of rows reach it. Only where all are kept."""
    reachable: np.ndarray
    """[condition, sampled key]: false if it is certain that no right key meets the condition."""


def find_top_matches(
    stage: MatchStage, sample: Sample, labels: Sequence[Label], *, count_all: bool
) -> TopMatches:
    plan = stage.plan
    found = find_labelled_keys(stage.left.frame, stage.left, plan, labels).collect() if labels else []
    keys = sample.keys.keys, pa.array(sorted(bytes(row.key) for row in found), pa.large_binary())
    work = partial(_search, plan, keys, sample.weights if count_all else None)
    parts = map_over_keys(stage, stage.right, work)
    lefts = [identify_rows(KeyTable(plan, "left", each), np.arange(len(each))) for each in keys]
    pairs, labelled = (name_left_values([part[n] for part in parts], lefts[n]) for n in (0, 1))
    return TopMatches(
        lefts[0],
        pairs,
        labelled,
        np.sum([part[2] for part in parts], axis=0),
        np.any([part[3] for part in parts], axis=0),
    )


def name_left_values(parts: Sequence[pd.DataFrame], lefts: Sequence[Identity]) -> pd.DataFrame:
    pairs = merge_matches(parts).drop(columns="j")
    return pairs.assign(left=pd.Series([lefts[i] for i in pairs.i], dtype=object))


def list_top_matches(plan: Plan, places: int, left: Keys, right: KeyTable, rows: np.ndarray) -> pd.DataFrame:
    top = plan.top or Top(1)
    plan = replace(plan, top=replace(top, k=max(places, top.k + 1)))
    matcher = Matcher(plan, left, right)
    pairs = tabulate_matches(matcher, matcher.match(), rows)
    return pairs.assign(right=pd.Series(identify_rows(right, pairs.j.to_numpy()), dtype=object))


def _search(
    plan: Plan, keys: Sequence[pa.Array], weights: np.ndarray | None, chunk: CountedKeys
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray, np.ndarray]:
    (sampled, labelled), right = keys, KeyTable(plan, "right", chunk.keys)
    leading = list_top_matches(plan, PLACES, sampled, right, chunk.rows)
    shortlisted = list_top_matches(plan, SHORTLIST, labelled, right, chunk.rows)
    counts = (
        np.zeros(len(THRESHOLDS))
        if weights is None
        else _count_all_pairs(plan, sampled, weights, right, chunk)
    )
    return leading, shortlisted, counts, _find_reachable(KeyTable(plan, "left", sampled), right)


def _find_reachable(left: KeyTable, right: KeyTable) -> np.ndarray:
    reachable = np.ones((len(left.plan.conditions), len(left)), bool)
    for n, each in enumerate(left.plan.conditions):
        if each.required and not each.soft and each.fan_out is not None:
            ours, theirs = (each.make_codes(table.prepare(n), table.side) for table in (left, right))
            reachable[n] = np.bincount(ours.rows, np.isin(ours.values, theirs.values), len(left)) > 0
    return reachable


def _count_all_pairs(
    plan: Plan, left: Keys, weights: np.ndarray, right: KeyTable, chunk: CountedKeys
) -> np.ndarray:
    """Counts one band of scores after another, against ever fewer right keys as the pairs multiply."""
    counts, cut, above, rows = np.zeros(len(THRESHOLDS)), 1.0, np.inf, chunk.rows
    for limit in THRESHOLDS[THRESHOLDS >= LOW_LIMIT][-11::-10]:
        judged = PairCounter(len(weights))
        for found in Matcher(replace(plan, threshold=limit, top=None), left, right).match([judged]):
            found = found.take(np.flatnonzero(found.similarity < above))
            counts += sum_at_least(found.similarity, weights[found.i] * rows[found.j])
        above, coming = limit, min(judged.pairs.sum() * _GROWTH, len(weights) * len(right))
        if coming > _MOST_JUDGED:
            cut *= coming / _MOST_JUDGED
            chunk = chunk.take(np.flatnonzero(chunk.rows / chunk.uniform >= cut))
            right, rows = KeyTable(plan, "right", chunk.keys), np.maximum(chunk.rows, cut)
    return counts
