"""Jaro and Jaro-Winkler, as rapidfuzz defines them."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from rapidfuzz import distance as rapidfuzz

from fuzzyspark.kernels.need import EPSILON, HARMONIC
from fuzzyspark.metrics.base import CharacterProbe, LimitMap, Metric, Probe, Scores, score_pairs
from fuzzyspark.text.strings import Texts


class Jaro(Metric):
    name: str = "jaro"
    scorer: ClassVar[Any] = rapidfuzz.Jaro
    prefixes: ClassVar[tuple[tuple[int, int], ...]] = ((0, 0),)
    """One probe for each range of lengths that the rewarded common prefix can have."""

    def score(self, left: Texts, right: Texts, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Scores:
        return Scores(score_pairs(self.scorer.similarity, left, right, i, j))

    def make_probes(self, left: Texts, right: Texts) -> Sequence[Probe]:
        return [
            CharacterProbe(HARMONIC, (left,), (right,), _map_to_rate(longest), ordered=False, prefix=shortest)
            for shortest, longest in self.prefixes
        ]


class JaroWinkler(Jaro):
    name: str = "jaro_winkler"
    scorer: ClassVar[Any] = rapidfuzz.JaroWinkler
    prefixes = ((0, 0), (1, 2), (3, 4))


def _map_to_rate(prefix: int) -> LimitMap:
    """With m shared characters, Jaro is at most (m / a + m / b + 1) / 3. Any score above 0 needs one."""
    bonus = 0.1 * prefix
    return lambda similarity: np.maximum(3 * (similarity - bonus) / (1 - bonus) - 1, EPSILON)
