"""Lowering the score of two texts that are alike but for words that tell two things apart."""

from typing import Any

import numpy as np

from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.styles.base import Style, Wording
from fuzzyspark.text.word_pairs import pair_words

_BASE, _SLOPE = 0.49, 0.2


def cap_score(similarity: Any) -> Any:
    """Below 0.7, and in the same order as before. It is never higher, so every bound still holds."""
    return np.minimum(similarity, _BASE + _SLOPE * similarity)


class LazyWordings:
    """One side's values, each read when a pair first needs it."""

    def __init__(self, texts: Texts, style: Style) -> None:
        self._texts, self.style = texts, style
        self._read: list[Wording | None] = [None] * len(texts)

    def __getitem__(self, row: int) -> Wording:
        if (found := self._read[row]) is None:
            written = "" if self._texts.written is None else self._texts.written[row]
            found = self._read[row] = self.style.read(self._texts.strings[row], written)
        return found


def lower_conflicting(
    left: LazyWordings,
    right: LazyWordings,
    i: np.ndarray,
    j: np.ndarray,
    similarity: np.ndarray,
    cutoff: np.ndarray,
) -> np.ndarray:
    capped, find = cap_score(similarity), left.style.find_conflict
    pairs = np.flatnonzero((capped < similarity) & (similarity >= cutoff - EPSILON))
    rows = zip(i[pairs].tolist(), j[pairs].tolist(), strict=True)
    pairs = pairs[np.fromiter((find(left[a], right[b]) is not None for a, b in rows), bool, len(pairs))]
    similarity[pairs] = capped[pairs]
    return similarity


def describe_words(left: LazyWordings, right: LazyWordings) -> list[str]:
    """Of the first value of each side."""
    ours, theirs = left[0], right[0]
    alike = pair_words(ours.words, theirs.words, left.style.are_alike).alike
    agreed = [
        *dict.fromkeys(each for each in ours.words if each in theirs.words),
        *(f"{a} ~ {b}" for a, b in alike),
    ]
    return [f"words that agree: {', '.join(agreed) or 'none'}"]


def describe_conflict(left: LazyWordings, right: LazyWordings) -> list[str]:
    found = left.style.find_conflict(left[0], right[0])
    names = [repr(each) if each else "its absence" for each in found or ()]
    return [f"{' conflicts with '.join(names)}, which keeps the score below 0.7"] if found else []
