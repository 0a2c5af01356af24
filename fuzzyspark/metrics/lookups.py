"""Metrics that score only the pairs that share a key, and so are searched by looking keys up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.kernels.sparse import Vectors
from fuzzyspark.kernels.terms import tally
from fuzzyspark.metrics.base import Metric, Probe, Scores, VectorProbe
from fuzzyspark.metrics.linear import LinearBound
from fuzzyspark.metrics.sets import multiply_vectors
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.ranges import expand_ranges, list_owners, make_offsets
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import measure_longest_run

_BASE = 0x9E3779B97F4A7C15
_NEIGHBOURS = 30
_LONGEST = 64
"""A longer string has no keys for its typos."""


class Keyed(NamedTuple):
    texts: Texts
    keys: Vectors
    """Each weighs 1."""


def _sum_characters(texts: Texts) -> np.ndarray:
    """Running sums of character * BASE ** (place in its string), in 64 bits."""
    places = np.arange(len(texts.points)) - np.repeat(texts.offsets[:-1], texts.lengths)
    powers = np.full(measure_longest_run(texts.offsets), _BASE, np.uint64).cumprod()
    return np.append(np.uint64(0), ((texts.points + np.uint64(1)) * powers[places]).cumsum())


def _spread(sums: np.ndarray) -> np.ndarray:
    return (sums ^ sums >> np.uint64(32)).view(np.int64)


def hash_whole(texts: Texts) -> Codes:
    filled = np.flatnonzero(texts.lengths)
    return Codes(filled, _spread(np.diff(_sum_characters(texts)[texts.offsets])[filled]))


def hash_deletions(texts: Texts) -> Codes:
    """Each string without each character. With `hash_whole`, two strings one edit apart share a code."""
    sums, owners = _sum_characters(texts), list_owners(texts.offsets)
    before, after = sums[:-1] - sums[texts.offsets[:-1]][owners], sums[texts.offsets[1:]][owners] - sums[1:]
    moved_up = after * np.uint64(pow(_BASE, -1, 1 << 64))
    return Codes(owners, _spread(before + moved_up)).take(texts.lengths[owners] <= _LONGEST)


def gather_keys(texts: Texts, *parts: Codes) -> Keyed:
    rows, hashes = map(np.concatenate, zip(*((each.rows, each.values) for each in parts), strict=True))
    offsets, hashes = (
        make_offsets(np.bincount(rows, minlength=len(texts))),
        hashes[np.argsort(rows, kind="stable")],
    )
    offsets, places, _ = tally(offsets, hashes, measure_longest_run(offsets))
    return Keyed(texts, Vectors(offsets, hashes[places], np.ones(len(places))))


def _keep_shared(keys: Vectors, others: Vectors) -> Vectors:
    """Without most of the keys that the other side lacks, which are most of all."""
    seen = np.zeros(1 << (8 * len(others.terms)).bit_length(), bool)
    seen[others.terms & len(seen) - 1] = True
    kept = seen[keys.terms & len(seen) - 1]
    return Vectors(make_offsets(kept)[keys.offsets], keys.terms[kept], keys.weights[kept])


class KeyedMetric(Metric):
    """A subclass says which keys a string has, and rates two strings that differ but share one."""

    footprint = 3

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Keyed:
        raise NotImplementedError

    def rate(self, a: str, b: str) -> float:
        return 0

    def score(self, left: Keyed, right: Keyed, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Scores:
        similarity, pairs = np.zeros(len(i)), np.flatnonzero(multiply_vectors(left.keys, right.keys, i, j))
        strings = zip(
            left.texts.strings[i[pairs]].tolist(), right.texts.strings[j[pairs]].tolist(), strict=True
        )
        similarity[pairs] = [1 if a == b else self.rate(a, b) for a, b in strings]
        return Scores(similarity)

    def make_probes(self, left: Keyed, right: Keyed) -> Sequence[Probe]:
        ours = _keep_shared(left.keys, right.keys)
        sizes = np.diff(ours.offsets)
        shares = ours._replace(weights=1 / np.repeat(sizes, sizes))
        return [
            VectorProbe(shares, _keep_shared(right.keys, ours), lambda t: np.full(len(t), EPSILON), (1, 0))
        ]

    def make_codes(self, side: Keyed, *, left: bool) -> Codes:
        return _list_keys(side)

    def make_linear_bound(self, left: Keyed, right: Keyed, near: float, *, equal: bool = True) -> LinearBound:
        """Unless `equal`, it need not hold for equal strings."""
        ours, theirs = _code_neighbours(left, right, equal) or (_list_keys(left), _list_keys(right))
        bound = LinearBound.of_codes(ours, theirs, len(left.texts), len(right.texts))

        def ceiling(i: np.ndarray, j: np.ndarray) -> np.ndarray:
            return np.minimum(multiply_vectors(left.keys, right.keys, i, j), 1)

        return replace(bound, sketch=None, ceiling=ceiling)


def _list_keys(side: Keyed) -> Codes:
    return Codes(list_owners(side.keys.offsets), side.keys.terms)


def _code_neighbours(left: Keyed, right: Keyed, equal: bool) -> tuple[Codes, Codes] | None:
    """A code for each right string, which each left string has if they share a key. None for too many.

    Similar strings share many keys, and a sum would count them all.
    """
    wholes = [Codes.from_texts(side.texts) for side in (left, right)]
    tables = []
    for side, whole in zip((left, right), wholes, strict=True):
        first = whole.take(np.unique(whole.values, return_index=True)[1])
        starts = side.keys.offsets[first.rows]
        at, places = expand_ranges(starts, side.keys.offsets[first.rows + 1] - starts)
        tables.append(pd.DataFrame({"key": side.keys.terms[places], "string": first.values[at]}))
    ours, theirs = tables
    most = _NEIGHBOURS * (len(left.texts) + len(right.texts))
    if ours.key.map(theirs.key.value_counts()).sum() > most:
        return None
    pairs = ours.merge(theirs, on="key", suffixes=("", "_right")).drop(columns="key").drop_duplicates()
    pairs = pairs[equal | (pairs.string != pairs.string_right)]
    rows = pd.DataFrame({"row": wholes[0].rows, "string": wholes[0].values})
    if rows.string.map(pairs.string.value_counts()).sum() > most:
        return None
    found = rows.merge(pairs).sort_values("row", kind="stable")
    return Codes(found.row.to_numpy(), found.string_right.to_numpy()), wholes[1]
