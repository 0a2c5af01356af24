"""Metrics on the terms of a string. Each is bounded by a cosine, which is searched on rare-first prefixes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from fuzzyspark.kernels.features import Features
from fuzzyspark.kernels.sketches import Formula
from fuzzyspark.kernels.sparse import Vectors, multiply_pairs
from fuzzyspark.metrics.base import LimitMap, Metric, Probe, Scores, VectorProbe, keep_limit
from fuzzyspark.metrics.linear import Drawing, LinearBound, Sketch, find_tangent
from fuzzyspark.text.ranges import list_owners
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import WORDS, Counts, Cutter

_SKETCH_NEAR = 0.5


class UnitVectors(NamedTuple):
    """Vectors that were scaled to length 1, and the lengths that they had."""

    vectors: Vectors
    norms: np.ndarray


def scale_to_unit(terms: Counts, weights: np.ndarray) -> UnitVectors:
    """Each string's terms with these weights."""
    owners = list_owners(terms.offsets)
    norms = np.sqrt(np.bincount(owners, weights**2, minlength=len(terms.offsets) - 1))
    return UnitVectors(Vectors(terms.offsets, terms.hashes, weights / norms[owners]), norms)


def probe_cosine(left: UnitVectors, right: UnitVectors, limit: LimitMap = keep_limit) -> VectorProbe:
    return VectorProbe(left.vectors, right.vectors, limit, right_norms=right.norms)


def share_weights(left: Vectors, weights: np.ndarray, right: Vectors) -> LinearBound:
    """At least the sum of `weights` over the left terms that the right vector has."""
    return LinearBound.of_hashes(
        Features(left.offsets, left.terms), weights, Features(right.offsets, right.terms)
    )


def bound_cosine(
    left: Vectors, right: Vectors, near: float, boosts: np.ndarray | float = 1, power: float = 1
) -> LinearBound:
    """For (boost * cosine) ** power of unit vectors, with a boost for each left row and a power up to 1.

    By Cauchy-Schwarz, the squared cosine is at most the sum of the shared terms' squared left weights. With m
    shared terms, the cosine is also at most m times the highest weight of each side.
    """
    mass = share_weights(left, left.weights**2, right)
    slope, intercept = find_tangent(power, _SKETCH_NEAR)
    drawings = (
        Drawing.of(mass.left, _measure_peaks(left) * boosts),
        Drawing.of(mass.right, _measure_peaks(right)),
    )

    def ceiling(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return (multiply_vectors(left, right, i, j) * np.broadcast_to(boosts, len(mass.constant))[i]) ** power

    bound = mass.rescale(boosts**2).raise_to(power / 2, near)
    return replace(bound, sketch=Sketch(*drawings, Formula(intercept, slope, longer=0)), ceiling=ceiling)


def _measure_peaks(vectors: Vectors) -> np.ndarray:
    """Each row's highest weight, times the root of its number of terms."""
    sizes = np.diff(vectors.offsets)
    return np.maximum.reduceat(np.append(vectors.weights, 0), vectors.offsets[:-1]) * np.sqrt(sizes)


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

    def share(self, other: "Bags") -> LinearBound:
        """At least the share of this side's terms that the other has."""
        weights = self.counts.weights / self.sizes[list_owners(self.terms.offsets)]
        return share_weights(self.counts, weights, other.counts)

    def roots(self) -> UnitVectors:
        """Vectors whose cosine is at least Dice: min(x, y) <= sqrt(x * y), and sqrt(a * b) <= (a + b) / 2."""
        return scale_to_unit(self.terms, np.sqrt(self.counts.weights))


class TermMetric(Metric):
    footprint = 2.5
    levels = (0.5, 0.35)  # few, as a scan of terms costs nearly as much at a tight limit as at a loose one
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
        return [probe_cosine(left.roots(), right.roots(), lambda jaccard: 2 * jaccard / (1 + jaccard))]

    def make_linear_bound(self, left: Bags, right: Bags, near: float) -> LinearBound:
        bound = left.share(right)
        return replace(bound, sketch=Sketch.of(bound.left, bound.right, Formula()))


class PairLetters(Metric):
    """Dice on the multiset of pairs of neighbouring characters inside words."""

    name: str = "pair_letters"
    footprint = TermMetric.footprint
    levels = TermMetric.levels

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Bags:
        terms = Cutter(2).count(texts)
        return Bags(terms, terms.counts)

    def score(self, left: Bags, right: Bags, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Scores:
        return Scores(2 * left.shared(right, i, j) / (left.sizes[i] + right.sizes[j]))

    def make_probes(self, left: Bags, right: Bags) -> Sequence[Probe]:
        return [probe_cosine(left.roots(), right.roots())]

    def make_linear_bound(self, left: Bags, right: Bags, near: float) -> LinearBound:
        """With a share x of the left terms, Dice is at most 2x / (1 + x), which lies below its tangents."""
        return left.share(right).rescale((2 - near) ** 2 / 2, near**2 / 2)


class Cosine(TermMetric):
    """The cosine of the terms' counts. `Cosine(q=1)` compares counts of characters."""

    name: str = "cosine"

    def prepare(self, texts: Texts, rarity: Rarity | None) -> UnitVectors:
        terms = self.cutter.count(texts)
        return scale_to_unit(terms, terms.counts.astype(np.float64))

    def score(
        self, left: UnitVectors, right: UnitVectors, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Scores:
        return Scores(multiply_vectors(left.vectors, right.vectors, i, j))

    def make_probes(self, left: UnitVectors, right: UnitVectors) -> Sequence[Probe]:
        return [probe_cosine(left, right)]

    def make_linear_bound(self, left: UnitVectors, right: UnitVectors, near: float) -> LinearBound:
        return bound_cosine(left.vectors, right.vectors, near)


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

    def prepare(self, texts: Texts, rarity: Rarity | None) -> UnitVectors:
        assert rarity is not None
        terms = self.cutter.count(texts)
        return scale_to_unit(terms, terms.counts * rarity.idf(self.cutter, terms.hashes))
