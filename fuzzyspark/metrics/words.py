"""rapidfuzz's ratios that forgive the order of words, extra words or extra text."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from rapidfuzz import fuzz

from fuzzyspark.kernels.need import EPSILON, MEAN, WINDOW
from fuzzyspark.kernels.sorting import DIGIT, SPACE, find_different, sort_words
from fuzzyspark.kernels.sparse import Vectors
from fuzzyspark.metrics.base import (
    CharacterProbe,
    LimitMap,
    Metric,
    Probe,
    Scores,
    VectorProbe,
    keep_limit,
    score_pairs,
)
from fuzzyspark.metrics.linear import LinearBound, bound_highest, lift_bound
from fuzzyspark.metrics.overlap import bound_indel
from fuzzyspark.metrics.sets import share_weights
from fuzzyspark.text.batch_rules import CharacterTable
from fuzzyspark.text.ranges import list_owners
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import WORDS

_KINDS = CharacterTable(lambda char: SPACE if char.isspace() else DIGIT * char.isdecimal(), np.uint8)


class Wordings:
    """One side's strings in each arrangement that these metrics compare, made when first needed."""

    def __init__(self, written: Texts, *, keep_numbers: bool = False) -> None:
        """With `keep_numbers`, the sorted places of words with a digit are filled in their written order."""
        self.written, self._kinds = written, SPACE | DIGIT * keep_numbers

    @cached_property
    def sorted(self) -> Texts:
        points, offsets = self.written.points, self.written.offsets
        words = np.empty((4, self.written.lengths.max(initial=0) // 2 + 1), np.int64)
        out, ends = np.empty_like(points), np.zeros_like(offsets)
        sort_words(points, _KINDS[points] & self._kinds, offsets, words, out, ends)
        return Texts.of_points(out[: ends[-1]], ends)

    @cached_property
    def distinct(self) -> Texts:
        return Texts([" ".join(sorted(set(text.split()))) for text in self.written.strings.tolist()])

    @cached_property
    def reordered(self) -> np.ndarray:
        differ = np.empty(len(self.written), bool)
        find_different(
            self.written.points, self.written.offsets, self.sorted.points, self.sorted.offsets, differ
        )
        return differ

    @property
    def single_spaced(self) -> bool:
        """Whether sorting the words kept every character: no tab became a space, and no space was lost."""
        written, spaces = self.written.points, np.count_nonzero(self.sorted.points == ord(" "))
        return len(written) == len(self.sorted.points) and np.count_nonzero(written == ord(" ")) == spaces

    @cached_property
    def shares(self) -> Vectors:
        """The share of the distinct words' length that each one has, counting a space with each."""
        words = WORDS.count(self.written)
        owners, sizes = list_owners(words.offsets), words.lengths + 1.0
        return Vectors(words.offsets, words.hashes, sizes / np.bincount(owners, sizes)[owners])

    @property
    def members(self) -> Vectors:
        return self.shares._replace(weights=np.ones_like(self.shares.weights))


class WordMetric(Metric):
    footprint = 1.5
    scorer: ClassVar[Any]

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Wordings:
        return Wordings(texts)

    def score(
        self, left: Wordings, right: Wordings, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Scores:
        return Scores(score_pairs(type(self).scorer, left.written, right.written, i, j) / 100)


class TokenSort(WordMetric):
    """`indel` of the sorted words. They are sorted once for each string, not once for each pair."""

    name: str = "token_sort"

    def score(
        self, left: Wordings, right: Wordings, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Scores:
        return Scores(score_pairs(fuzz.ratio, left.sorted, right.sorted, i, j) / 100)

    def make_probes(self, left: Wordings, right: Wordings) -> Sequence[Probe]:
        return [CharacterProbe(MEAN, (left.sorted,), (right.sorted,))]

    def make_linear_bound(self, left: Wordings, right: Wordings, near: float) -> LinearBound:
        return bound_indel((left.sorted,), (right.sorted,), near)


class AnyOrder(TokenSort):
    """The higher of `indel` on the words as written and as sorted. Numbers keep their order."""

    name: str = "any_order"

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Wordings:
        return Wordings(texts, keep_numbers=True)

    def score(
        self, left: Wordings, right: Wordings, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Scores:
        similarity = score_pairs(fuzz.ratio, left.written, right.written, i, j) / 100
        moved = np.flatnonzero(left.reordered[i] | right.reordered[j])
        by_words = super().score(left, right, i[moved], j[moved], cutoff[moved]).similarity
        similarity[moved] = np.maximum(similarity[moved], by_words)
        return Scores(similarity)

    def make_probes(self, left: Wordings, right: Wordings) -> Sequence[Probe]:
        if all(side.single_spaced for side in (left, right)):
            return [CharacterProbe(MEAN, (left.written, left.sorted), (right.written, right.sorted))]
        return [CharacterProbe(MEAN, (left.written,), (right.written,)), *super().make_probes(left, right)]

    def make_linear_bound(self, left: Wordings, right: Wordings, near: float) -> LinearBound:
        if all(side.single_spaced for side in (left, right)):
            return bound_indel((left.written, left.sorted), (right.written, right.sorted), near)
        as_written = bound_indel((left.written,), (right.written,), near)
        return bound_highest([as_written, super().make_linear_bound(left, right, near)])


class TokenSet(WordMetric):
    name: str = "token_set"
    scorer = fuzz.token_set_ratio
    footprint = 2.5

    def make_probes(self, left: Wordings, right: Wordings) -> Sequence[Probe]:
        return _probe_token_set(left, right, 1)

    def make_linear_bound(self, left: Wordings, right: Wordings, near: float) -> LinearBound:
        """Without a shared word, the score is `indel` of the distinct words."""
        shared_words = share_weights(left.members, left.members.weights, right.members)
        return lift_bound(bound_indel((left.distinct,), (right.distinct,), near), shared_words)


class Partial(WordMetric):
    name: str = "partial"
    scorer = fuzz.partial_ratio

    def make_probes(self, left: Wordings, right: Wordings) -> Sequence[Probe]:
        return [CharacterProbe(WINDOW, (left.written,), (right.written,), _map_to_part(1))]


class WRatio(WordMetric):
    """The highest of several scaled ratios, so its probes are theirs together."""

    name: str = "wratio"
    scorer = fuzz.WRatio
    footprint = 3.5
    default_threshold = 0.9

    def make_probes(self, left: Wordings, right: Wordings) -> Sequence[Probe]:
        words, part = 0.95, 0.9
        return [
            CharacterProbe(MEAN, (left.written,), (right.written,), keep_limit),
            CharacterProbe(MEAN, (left.sorted,), (right.sorted,), _scale_limit(words)),
            *_probe_token_set(left, right, words),
            CharacterProbe(WINDOW, (left.written,), (right.written,), _map_to_part(part)),
            CharacterProbe(WINDOW, (left.sorted,), (right.sorted,), _map_to_part(words * part)),
            CharacterProbe(WINDOW, (left.distinct,), (right.distinct,), _map_to_part(words * part)),
            VectorProbe(  # one shared word scores words * part
                left.shares,
                right.members,
                lambda t: np.where(t <= words * part + EPSILON, EPSILON, 2.0),
                (1, 0),
            ),
        ]


def _probe_token_set(left: Wordings, right: Wordings, scale: float) -> list[Probe]:
    """The score is `indel` of the distinct words in some order, or of one side against the shared words."""
    return [
        CharacterProbe(MEAN, (left.distinct,), (right.distinct,), _scale_limit(scale), ordered=False),
        VectorProbe(left.shares, right.members, _map_to_part(scale), (1, 0)),
        VectorProbe(left.members, right.shares, _map_to_part(scale), (0, 1)),
    ]


def _scale_limit(scale: float) -> LimitMap:
    return lambda similarity: similarity / scale


def _map_to_part(scale: float) -> LimitMap:
    """A string of length a has `indel` t with a text of c shared characters only if c >= a * t / (2 - t)."""
    return lambda similarity: similarity / (2 * scale - similarity)
