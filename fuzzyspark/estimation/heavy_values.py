"""Choosing the left keys that an estimate looks at.

A few left values can make most of the matches, and a plain sample would miss them. So a sample of the right
keys is first matched with every left key. That tells roughly how many matches each has, and the left sample
is drawn by that size. A poor guess costs precision, but adds no bias.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fuzzyspark.conditions.base import Side
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.spark.sampling import CountedKeys, Sample, count_chunks, map_over_keys, sample_by_rows
from fuzzyspark.spark.stage import MatchStage


class _Size(NamedTuple):
    """A share of one side's keys, or more if they then still make few pairs with the other side."""

    share: float
    cheap_pairs: float
    most: int


_RIGHT, _FIRST, _LARGER = _Size(0.01, 2e7, 20_000), _Size(0.025, 2e7, 20_000), _Size(0.09, 6e9, 60_000)
_MOST_COLLECTED = 2_000_000
"""Every chunk reports on the whole sample, so the driver bounds their product."""
_MOST_MATCHES = 400_000
"""Where nearly all pairs match, samples shrink to about this many matches for each chunk."""
_FEWEST_KEYS = 24
_PILOT = 50


class Drawn(NamedTuple):
    sample: Sample
    larger: Callable[[float], Sample]
    """Gives a sample that starts with the same keys, for when the first proves too small.

    It exceeds its share only up to the number of keys that it is told are cheap.
    """
    matched_right: float | None
    """About how many right rows have a partner, if that was looked at."""


class _Guesses(NamedTuple):
    """From one chunk of left keys."""

    keys: CountedKeys
    """Those that may be drawn."""
    partner_rows: np.ndarray
    partner_keys: np.ndarray
    matches: float
    key_pairs: float
    right_found: np.ndarray
    """For as much of the right sample as was used, whether it has a partner here."""


def draw_sample(stage: MatchStage, *, count_right: bool) -> Drawn:
    plan, sides = stage.plan, stage.survey.sizes
    count, more = _size_sample(stage, "left", _FIRST), _size_sample(stage, "left", _LARGER)
    small = sides["left"].keys.sum() * sides["right"].keys.sum() < _MOST_MATCHES

    def size_larger(cheap: float) -> int:
        return int(np.clip(max(cheap, _LARGER.share * sides["left"].keys.sum()), count, more))

    if plan.top or (small and not count_right):
        by_rows = partial(sample_by_rows, stage, stage.left)
        return Drawn(by_rows(count), lambda cheap: by_rows(size_larger(cheap)), None)
    right = sample_by_rows(stage, stage.right, _size_sample(stage, "right", _RIGHT))
    parts = map_over_keys(stage, stage.left, partial(_guess_partners, plan, right, more))
    keys = CountedKeys.concat([each.keys for each in parts])
    partner_rows = np.concatenate([each.partner_rows for each in parts])
    partner_keys = np.concatenate([each.partner_keys for each in parts])
    # No key counts for less than the mean, so that rows without a partner are drawn as well.
    mean = sum(each.matches for each in parts) / stage.survey.rows["left"] or 1
    sizes = keys.rows * np.maximum(partner_rows, mean)

    key_pairs, least = sum(each.key_pairs for each in parts), _MOST_MATCHES * len(parts)
    budget = np.clip(_FIRST.share * key_pairs, least, 4 * least)
    affordable = np.searchsorted(np.cumsum(partner_keys[np.argsort(-sizes / keys.uniform)]), budget)
    larger = Sample.of(keys, sizes, min(more, max(int(affordable), _FEWEST_KEYS)))

    used = min(len(each.right_found) for each in parts)
    found = np.any([each.right_found[:used] for each in parts], axis=0)
    matched_right = right.take_first(used).scale_to_rows(stage.survey.rows["right"]) @ found
    return Drawn(larger.take_first(count), lambda cheap: larger.take_first(size_larger(cheap)), matched_right)


def _size_sample(stage: MatchStage, side: Side, size: _Size) -> int:
    other = stage.right if side == "left" else stage.left
    ours, theirs = (stage.survey.sizes[each].keys.sum() for each in (side, other.side))
    wanted = max(size.share * ours, size.cheap_pairs / stage.plan.footprint / max(theirs, 1))
    return int(max(min(wanted, size.most, _MOST_COLLECTED / count_chunks(stage, other)), 200))


def _guess_partners(plan: Plan, right: Sample, count: int, left: CountedKeys) -> _Guesses:
    size, pilot = len(left.rows), left.keys.take(np.argsort(left.uniform)[:_PILOT])
    expected = sum(len(each.i) for each in Matcher(plan, pilot, right.keys.keys).match()) * size / len(pilot)
    right = right.take_first(max(int(len(right.sizes) * _MOST_MATCHES / max(expected, 1)), _FEWEST_KEYS))

    weights, stands_for = right.weights, right.stands_for
    (partner_rows, partner_keys), found = np.zeros((2, size)), np.zeros(len(weights), bool)
    for each in Matcher(plan, left.keys, right.keys.keys).match():
        np.add.at(partner_rows, each.i, weights[each.j])
        np.add.at(partner_keys, each.i, stands_for[each.j])
        found[each.j] = True
    # Whatever the mean turns out to be, the keys to draw lead by one of these two priorities.
    priorities = (left.rows / left.uniform, left.rows * partner_rows / left.uniform)
    leading = np.unique([np.argsort(-each, kind="stable")[: count + 1] for each in priorities])
    totals = left.rows @ partner_rows, partner_keys.sum()
    return _Guesses(left.take(leading), partner_rows[leading], partner_keys[leading], *totals, found)
