"""Choosing the left keys that an estimate looks at.

A few left values can make most of the matches, and a plain sample would miss them. So a sample of the right
keys is first matched with every left key. That tells roughly how many matches each has, and the left sample
is drawn by that size. A poor guess costs precision, but adds no bias.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from fuzzyspark.core.plan import Plan
from fuzzyspark.core.table import tables
from fuzzyspark.report.counting import found_in
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.sampling import Keys, Sample, chunks, over_keys, sample_by_rows
from fuzzyspark.spec.base import Side

_SHARES = {"left": 0.04, "right": 0.02}
_CHEAP_PAIRS = 1e8
"""A sample grows beyond its share until it makes this many pairs with the other table."""
_MOST_KEYS = 20_000
_MOST_COLLECTED = 2_000_000
"""Every chunk reports on the whole sample, so the driver bounds their product."""
_MOST_MATCHES = 1_000_000
"""Where nearly all pairs match, samples shrink to about this many matches for each chunk."""
_FEWEST_KEYS = 24
_PILOT = 50


class Drawn(NamedTuple):
    sample: Sample
    matched_right: float | None
    """About how many right rows have a partner, if that was looked at."""


class _Guesses(NamedTuple):
    """From one chunk of left keys."""

    keys: Keys
    """Those that may be drawn."""
    partner_rows: np.ndarray
    partner_keys: np.ndarray
    matches: float
    key_pairs: float
    right_found: np.ndarray
    """For as much of the right sample as was used, whether it has a partner here."""


def draw(matching: Matching, *, count_right: bool) -> Drawn:
    plan, count = matching.plan, _size(matching, "left")
    small = (
        matching.survey.sizes["left"].keys.sum() * matching.survey.sizes["right"].keys.sum() < _MOST_MATCHES
    )
    if plan.top or (small and not count_right):
        return Drawn(sample_by_rows(matching, matching.left, count), None)
    right = sample_by_rows(matching, matching.right, _size(matching, "right"))
    parts = over_keys(matching, matching.left, partial(_guess, plan, right, count))
    keys = Keys.joined([each.keys for each in parts])
    partner_rows = np.concatenate([each.partner_rows for each in parts])
    partner_keys = np.concatenate([each.partner_keys for each in parts])
    # No key counts for less than the mean, so that rows without a partner are drawn as well.
    mean = sum(each.matches for each in parts) / matching.survey.rows["left"] or 1
    sizes = keys.rows * np.maximum(partner_rows, mean)

    key_pairs = sum(each.key_pairs for each in parts)
    budget = (
        _MOST_MATCHES * len(parts) * np.clip(_SHARES["left"] * key_pairs / _MOST_MATCHES / len(parts), 1, 4)
    )
    affordable = np.searchsorted(np.cumsum(partner_keys[np.argsort(-sizes / keys.luck)]), budget)
    sample = Sample.of(keys, sizes, min(count, max(int(affordable), _FEWEST_KEYS)))

    used = min(len(each.right_found) for each in parts)
    found = np.any([each.right_found[:used] for each in parts], axis=0)
    return Drawn(sample, right.first(used).row_weights(matching.survey.rows["right"]) @ found)


def _size(matching: Matching, side: Side) -> int:
    other = matching.right if side == "left" else matching.left
    ours, theirs = (matching.survey.sizes[each].keys.sum() for each in (side, other.side))
    most = min(_MOST_KEYS, _MOST_COLLECTED / chunks(matching, other))
    return int(max(min(max(_SHARES[side] * ours, _CHEAP_PAIRS / max(theirs, 1)), most), 200))


def _guess(plan: Plan, right: Sample, count: int, left: Keys) -> _Guesses:
    fields, size = len(plan.inputs), len(left.rows)
    pilot = tables(plan, left.take(np.arange(min(_PILOT, size))).columns(fields), right.keys.columns(fields))
    expected = sum(len(each.i) for each in found_in(*pilot)) * size / len(pilot[0])
    right = right.first(max(int(len(right.sizes) * _MOST_MATCHES / max(expected, 1)), _FEWEST_KEYS))

    weights, stands_for = right.weights, right.stands_for
    (partner_rows, partner_keys), found = np.zeros((2, size)), np.zeros(len(weights), bool)
    for each in found_in(*tables(plan, left.columns(fields), right.keys.columns(fields))):
        np.add.at(partner_rows, each.i, weights[each.j])
        np.add.at(partner_keys, each.i, stands_for[each.j])
        found[each.j] = True
    # Whatever the mean turns out to be, the keys to draw lead by one of these two priorities.
    priorities = (left.rows / left.luck, left.rows * partner_rows / left.luck)
    leading = np.unique([np.argsort(-each, kind="stable")[: count + 1] for each in priorities])
    totals = left.rows @ partner_rows, partner_keys.sum()
    return _Guesses(left.take(leading), partner_rows[leading], partner_keys[leading], *totals, found)
