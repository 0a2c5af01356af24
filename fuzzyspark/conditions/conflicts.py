"""Lowering the score of two texts that are alike but for words that tell two things apart."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from fuzzyspark.conditions.base import ONE_PAIR
from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.styles.base import Style, Wording
from fuzzyspark.text.word_pairs import drop_shared, find_partner

_BASE, _SLOPE = 0.59, 0.1


def cap_score(similarity: Any) -> Any:
    """Below 0.7, and in the same order as before. It is never higher, so every bound still holds."""
    return np.minimum(similarity, _BASE + _SLOPE * similarity)


class StyledTexts(NamedTuple):
    """One side's values. Each is read when a pair needs it, since keeping the words costs more than that."""

    texts: Texts
    style: Style

    def read(self, rows: np.ndarray) -> Iterator[Wording]:
        written = repeat("") if self.texts.written is None else self.texts.written.pick(rows).tolist()
        return map(self.style.read, self.texts.pick(rows).tolist(), written)


def lower_conflicting(
    left: StyledTexts,
    right: StyledTexts,
    i: np.ndarray,
    j: np.ndarray,
    similarity: np.ndarray,
    cutoff: np.ndarray,
) -> np.ndarray:
    capped = cap_score(similarity)
    pairs = np.flatnonzero((capped < similarity) & (similarity >= cutoff - EPSILON))
    found = map(left.style.find_conflict, left.read(i[pairs]), right.read(j[pairs]))
    pairs = pairs[np.fromiter(map(bool, found), bool, len(pairs))]
    similarity[pairs] = capped[pairs]
    return similarity


def describe_words(left: StyledTexts, right: StyledTexts) -> list[str]:
    """Of the first value of each side."""
    (ours,), (theirs,) = left.read(ONE_PAIR[0]), right.read(ONE_PAIR[1])
    own, others = drop_shared(ours.words, theirs.words)
    partners = {each: find_partner(each, own, others, left.style.are_alike) for each in own}
    agreed = [each for each in dict.fromkeys(ours.words) if each not in own]
    agreed += [f"{word} ~ {partner}" for word, partner in partners.items() if partner]
    return [f"words that agree: {', '.join(agreed) or 'none'}"]


def describe_conflict(left: StyledTexts, right: StyledTexts) -> list[str]:
    found = left.style.find_conflict(*left.read(ONE_PAIR[0]), *right.read(ONE_PAIR[1]))
    names = [repr(each) if each else "its absence" for each in found or ()]
    return [f"{' conflicts with '.join(names)}, which keeps the score below 0.7"] if found else []
