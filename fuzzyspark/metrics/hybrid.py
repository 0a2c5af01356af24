"""`hybrid`: tokens matched softly and weighed by rarity, blended with `tfidf`. See docs/accuracy.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.kernels.tokens import Tokens, align, tokenize
from fuzzyspark.metrics.base import Metric, Probe, Scores
from fuzzyspark.metrics.credits import CreditBound
from fuzzyspark.metrics.linear import LinearBound
from fuzzyspark.metrics.sets import TfIdf, UnitVectors, bound_cosine, multiply_vectors, probe_cosine
from fuzzyspark.text.codes import combine_codes
from fuzzyspark.text.ranges import list_owners, make_offsets
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import Cutter, Terms, measure_longest_run

LEFT_SHARE = 0.6
"""A word that the reference value lacks says more against a match than a word that it adds."""
NUMBER_COST = 0.45
ORDER_COST = 0.02
CAP_POWER = 0.75
"""The score is at most the boosted cosine to this power. The higher it is, the faster the search."""
BOOST = 4
"""One typo spoils most 3-grams of a short string, so the cosine is boosted by this over the left length."""


def _tokenize(texts: Texts) -> Tokens:
    offsets, *columns = tokenize(texts.points, texts.offsets)
    starts, stops, hashes, letters = (
        column.copy() for column in columns
    )  # the kernel's arrays have spare room
    return Tokens(offsets, texts.points, starts, stops, hashes, letters, texts.points[starts])


def _find_followed(offsets: np.ndarray) -> np.ndarray:
    """The tokens that are not the last of their string."""
    owners = list_owners(offsets)
    return np.flatnonzero(owners[1:] == owners[:-1])


@dataclass(frozen=True)
class _TokenCutter(Cutter):
    """Tokens, or with `q=2` pairs of neighbouring tokens."""

    def cut(self, texts: Texts) -> Terms:
        return self.make_terms(_tokenize(texts))

    def make_terms(self, tokens: Tokens) -> Terms:
        lengths = tokens.stops - tokens.starts
        if self.q == 0:
            return Terms(tokens.offsets, tokens.hashes, lengths)
        first = _find_followed(tokens.offsets)
        return Terms(
            make_offsets(np.maximum(np.diff(tokens.offsets) - 1, 0)),
            combine_codes(tokens.hashes[first], tokens.hashes[first + 1]),
            lengths[first] + lengths[first + 1],
        )


_TOKENS, _PHRASES = _TokenCutter(), _TokenCutter(2)
_GRAMS = TfIdf(q=3)


def _weigh_tokens(tokens: Tokens, rarity: Rarity) -> np.ndarray:
    """Each token's share of its string. Words that the reference keeps together count about as one."""
    first, counts = _find_followed(tokens.offsets), rarity.count(_PHRASES, _PHRASES.make_terms(tokens).hashes)
    repeats = np.where(counts > 1, counts, 0)
    in_phrases = np.zeros(len(tokens.hashes))
    in_phrases[first] += repeats
    in_phrases[first + 1] += repeats
    weights = rarity.idf(_TOKENS, tokens.hashes) ** 2 / (
        1 + in_phrases / rarity.count(_TOKENS, tokens.hashes)
    )
    owners = list_owners(tokens.offsets)
    return weights / np.bincount(owners, weights)[owners]


class Prepared(NamedTuple):
    grams: UnitVectors
    tokens: Tokens
    weights: np.ndarray
    boosts: np.ndarray
    most_tokens: int


def _align_words(left: Prepared, right: Prepared, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each pair: how well the words agree, the share of conflicting numbers, 1 for another order."""
    found, scratch = np.empty((4, len(i))), (np.empty(left.most_tokens), np.empty(right.most_tokens))
    align(left.tokens, left.weights, right.tokens, right.weights, i, j, *scratch, found)
    return _weigh_credits(found), found[2], found[3]


def _weigh_credits(credits: np.ndarray) -> np.ndarray:
    return LEFT_SHARE * credits[0] + (1 - LEFT_SHARE) * credits[1]


def _blend(words: np.ndarray, cosine: np.ndarray) -> np.ndarray:
    """It rises with each of them, from 0 to 1."""
    return words + (cosine - words) * (0.6 - 0.4 * words)


class Hybrid(Metric):
    """Rare words weigh most; typos and word order cost little; conflicting numbers cost much."""

    name: str = "hybrid"
    footprint = 3.5
    levels = TfIdf.levels

    @property
    def weighed_terms(self) -> tuple[Cutter, ...]:
        return (*_GRAMS.weighed_terms, _TOKENS, _PHRASES)

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Prepared:
        assert rarity is not None
        tokens = _tokenize(texts)
        boosts = 1 + BOOST / np.maximum(texts.lengths, BOOST)
        return Prepared(
            _GRAMS.prepare(texts, rarity),
            tokens,
            _weigh_tokens(tokens, rarity),
            boosts,
            measure_longest_run(tokens.offsets),
        )

    def score(
        self, left: Prepared, right: Prepared, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Scores:
        cosine = multiply_vectors(left.grams.vectors, right.grams.vectors, i, j)
        similarity = (cosine * left.boosts[i]) ** CAP_POWER
        pairs = np.flatnonzero((similarity >= cutoff - EPSILON) & (similarity > 0))
        words, conflict, reordered = _align_words(left, right, i[pairs], j[pairs])
        costs = (1 - NUMBER_COST * conflict) * (1 - ORDER_COST * reordered)
        similarity[pairs] = np.minimum(similarity[pairs], _blend(words, cosine[pairs])) * costs
        return Scores(similarity)

    def make_probes(self, left: Prepared, right: Prepared) -> Sequence[Probe]:
        """The boosted cosine caps the score. It is scaled so that no vector is longer than 1."""
        most, (grams, _) = left.boosts.max(initial=1), left.grams
        boosted = grams._replace(
            weights=grams.weights * np.repeat(left.boosts / most, np.diff(grams.offsets))
        )
        ours = left.grams._replace(vectors=boosted)
        probe = probe_cosine(ours, right.grams, lambda t: np.maximum(t, 0) ** (1 / CAP_POWER) / most)
        credits = CreditBound((left.tokens, left.weights), (right.tokens, right.weights))

        def ceiling(i: np.ndarray, j: np.ndarray, products: np.ndarray) -> np.ndarray:
            return _blend(_weigh_credits(credits(i, j)), np.minimum(products * most / left.boosts[i], 1))

        return [replace(probe, ceiling=ceiling)]

    def make_linear_bound(self, left: Prepared, right: Prepared, near: float) -> LinearBound:
        return bound_cosine(left.grams.vectors, right.grams.vectors, near, left.boosts, CAP_POWER)
