"""Metrics that count edits. rapidfuzz gives the distance; the similarity is its normalised form."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from rapidfuzz import distance as rapidfuzz

from fuzzyspark.kernels.need import EDITS, MEAN, SWAPS
from fuzzyspark.metrics.base import CharacterProbe, Metric, Probe, Scores, score_pairs
from fuzzyspark.metrics.linear import LinearBound
from fuzzyspark.metrics.overlap import bound_edits, bound_indel
from fuzzyspark.text.strings import Texts


class EditMetric(Metric):
    has_distance = True
    scorer: ClassVar[Any]
    shape: ClassVar[int] = EDITS

    def score(self, left: Texts, right: Texts, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Scores:
        return self.score_within(left, right, i, j, cutoff, None)

    def score_within(
        self, left: Texts, right: Texts, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray, edits: int | None
    ) -> Scores:
        distance = score_pairs(self.scorer.distance, left, right, i, j, edits)
        a, b = left.lengths[i], right.lengths[j]
        return Scores(1 - distance / (a + b if self.shape == MEAN else np.maximum(a, b)), distance)

    def make_probes(self, left: Texts, right: Texts) -> Sequence[Probe]:
        return [CharacterProbe(self.shape, (left,), (right,))]

    def make_linear_bound(self, left: Texts, right: Texts, near: float) -> LinearBound:
        if self.shape == MEAN:
            return bound_indel((left,), (right,), near)
        return bound_edits(left, right, near, swaps=self.shape == SWAPS)


class Levenshtein(EditMetric):
    name: str = "levenshtein"
    scorer: ClassVar[Any] = rapidfuzz.Levenshtein


class NeedlemanWunsch(Levenshtein):
    """With Hop's costs (match 0, mismatch 1, gap 1) the best alignment costs the Levenshtein distance."""

    name: str = "needleman_wunsch"


class Hamming(EditMetric):
    """Positions that differ. Each position that only the longer string has is one of them."""

    name: str = "hamming"
    scorer: ClassVar[Any] = rapidfuzz.Hamming


class DamerauLevenshtein(EditMetric):
    name: str = "damerau_levenshtein"
    scorer: ClassVar[Any] = rapidfuzz.DamerauLevenshtein
    shape = SWAPS


class Osa(EditMetric):
    name: str = "osa"
    scorer: ClassVar[Any] = rapidfuzz.OSA
    shape = SWAPS


class Indel(EditMetric):
    name: str = "indel"
    scorer: ClassVar[Any] = rapidfuzz.Indel
    shape = MEAN
