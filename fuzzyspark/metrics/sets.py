"""Metrics on the terms of a string. Each is bounded by a cosine, which is searched on rare-first prefixes."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from fuzzyspark.kernels.sparse import Vectors, multiply_pairs
from fuzzyspark.metrics.base import Metric, Probe, Scores, VectorProbe
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts, list_owners
from fuzzyspark.text.terms import WORDS, Counts, Cutter


def scale_to_unit(terms: Counts, weights: np.ndarray) -> Vectors:
    """Each string's terms with these weights, scaled to length 1."""
    owners = list_owners(terms.offsets)
    return Vectors(terms.offsets, terms.hashes, weights / np.sqrt(np.bincount(owners, weights**2))[owners])


def multiply_vectors(
    left: Vectors, right: Vectors, i: np.ndarray, j: np.ndarray, *, overlap: bool = False
) -> np.ndarray:
    out = np.empty(len(i))
    multiply_pairs(left, right, i, j, overlap, out)
    return out


class Bags:
    """Each string's terms as a multiset, with its size."""

    def __init__(self, terms: Counts, counts: np.ndarray) -> None:
        self.terms = terms
        self.counts = Vectors(terms.offsets, terms.hashes, counts.astype(np.float64))
        self.sizes = np.bincount(list_owners(terms.offsets), counts, minlength=len(terms.offsets) - 1)

    def shared(self, other: "Bags", i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return multiply_vectors(self.counts, other.counts, i, j, overlap=True)

    def roots(self) -> Vectors:
        """Vectors whose cosine is at least Dice: min(x, y) <= sqrt(x * y), and sqrt(a * b) <= (a + b) / 2."""
        return scale_to_unit(self.terms, np.sqrt(self.counts.weights))


class TermMetric(Metric):
    footprint = 2.5
    q: int = Field(2, ge=1, le=16)
    """Characters in a term."""
    words: bool = False
    """Use whole words for terms."""

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if self.words and self.q != type(self).model_fields["q"].default:
            raise ValueError("give q= for q-grams or words=True for words, not both")
        return self

    @property
    def cutter(self) -> Cutter:
        return WORDS if self.words else Cutter(self.q, by_word=False)


class Jaccard(TermMetric):
    """Shared distinct terms over all distinct terms. `Jaccard(q=1)` compares sets of characters."""

    name: str = "jaccard"

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Bags:
        terms = self.cutter.count(texts)
        return Bags(terms, np.ones_like(terms.counts))

    def score(self, left: Bags, right: Bags, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Scores:
        shared = left.shared(right, i, j)
        return Scores(shared / (left.sizes[i] + right.sizes[j] - shared))

    def make_probes(self, left: Bags, right: Bags) -> Sequence[Probe]:
        return [VectorProbe(left.roots(), right.roots(), lambda jaccard: 2 * jaccard / (1 + jaccard))]


class PairLetters(Metric):
    """Dice on the multiset of pairs of neighbouring characters inside words."""

    name: str = "pair_letters"
    footprint = TermMetric.footprint

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Bags:
        terms = Cutter(2).count(texts)
        return Bags(terms, terms.counts)

    def score(self, left: Bags, right: Bags, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Scores:
        return Scores(2 * left.shared(right, i, j) / (left.sizes[i] + right.sizes[j]))

    def make_probes(self, left: Bags, right: Bags) -> Sequence[Probe]:
        return [VectorProbe(left.roots(), right.roots())]


class Cosine(TermMetric):
    """The cosine of the terms' counts. `Cosine(q=1)` compares counts of characters."""

    name: str = "cosine"

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Vectors:
        terms = self.cutter.count(texts)
        return scale_to_unit(terms, terms.counts.astype(np.float64))

    def score(
        self, left: Vectors, right: Vectors, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Scores:
        return Scores(multiply_vectors(left, right, i, j))

    def make_probes(self, left: Vectors, right: Vectors) -> Sequence[Probe]:
        return [VectorProbe(left, right)]


class TfIdf(Cosine):
    """The cosine of counts times rarity, on the q-grams of each word with a space on either side."""

    name: str = "tfidf"
    q: int = Field(3, ge=1, le=16)

    @property
    def cutter(self) -> Cutter:
        return WORDS if self.words else Cutter(self.q, padded=True)

    @property
    def weighed_terms(self) -> tuple[Cutter, ...]:
        return (self.cutter,)

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Vectors:
        assert rarity is not None
        terms = self.cutter.count(texts)
        return scale_to_unit(terms, terms.counts * rarity.idf(self.cutter, terms.hashes))
