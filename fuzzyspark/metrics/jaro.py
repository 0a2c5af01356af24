"""Jaro and Jaro-Winkler, as rapidfuzz defines them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from rapidfuzz import distance as rapidfuzz

from fuzzyspark.kernels.need import EPSILON, HARMONIC
from fuzzyspark.kernels.sketches import Formula
from fuzzyspark.metrics.base import CharacterProbe, LimitMap, Metric, Probe, Scores, score_pairs
from fuzzyspark.metrics.linear import LinearBound, add_bounds
from fuzzyspark.metrics.overlap import share_characters, share_shortfall, sketch_characters
from fuzzyspark.text.codes import Codes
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

    def make_linear_bound(self, left: Texts, right: Texts, near: float) -> LinearBound:
        """Jaro is at most (m / a + m / b + 1) / 3, and m / b at most m / a + max(a - b, 0) / a.

        Winkler adds a tenth of what is lacking for each character of the prefix, but only above 0.7.
        """
        longest = self.prefixes[-1][1]
        parts = [
            share_characters(left, right).rescale(2 / 3, 1 / 3),
            share_shortfall(left, right).rescale(1 / 3),
        ]
        if longest:
            heads = (
                Codes.union([Codes.from_texts(side, n + 1) for n in range(longest)]) for side in (left, right)
            )
            parts.append(
                LinearBound.of_codes(next(heads), next(heads), len(left), len(right)).rescale(0.1 * 0.3)
            )
        rest = 1 - 0.1 * longest
        formula = Formula(base=1 - rest * 2 / 3, slope=rest * 2 / 3, longer=0)
        return replace(add_bounds(parts), sketch=sketch_characters(left, right, formula))


class JaroWinkler(Jaro):
    name: str = "jaro_winkler"
    scorer: ClassVar[Any] = rapidfuzz.JaroWinkler
    prefixes = ((0, 0), (1, 2), (3, 4))


def _map_to_rate(prefix: int) -> LimitMap:
    """With m shared characters, Jaro is at most (m / a + m / b + 1) / 3. Any score above 0 needs one."""
    bonus = 0.1 * prefix
    return lambda similarity: np.maximum(3 * (similarity - bonus) / (1 - bonus) - 1, EPSILON)
