"""The terms of strings, as 64-bit hashes: q-grams or words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels import terms as kernels
from fuzzyspark.text.strings import Texts


class Terms(NamedTuple):
    """The terms of string `i` are `offsets[i]:offsets[i + 1]` of the other arrays."""

    offsets: np.ndarray
    hashes: np.ndarray
    lengths: np.ndarray


class Counts(NamedTuple):
    """Like `Terms`, but each string has each term once, from the lowest hash up, with its count."""

    offsets: np.ndarray
    hashes: np.ndarray
    lengths: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True)
class Cutter:
    """One way to cut strings into terms. A string too short to give any is its own single term."""

    q: int = 0
    """Characters in a term, or 0 for whole pieces."""
    by_word: bool = True
    """Whether the pieces are the words or the whole string."""
    padded: bool = False
    """Whether a space is put on each side of a piece first, to mark its start and end."""

    def cut(self, texts: Texts) -> Terms:
        """Each string's terms in reading order."""
        return Terms(*kernels.cut(texts.points, texts.offsets, self.q, self.by_word, int(self.padded)))

    def count(self, texts: Texts) -> Counts:
        terms = self.cut(texts)
        offsets, positions, counts = kernels.tally(
            terms.offsets, terms.hashes, measure_longest_run(terms.offsets)
        )
        return Counts(offsets, terms.hashes[positions], terms.lengths[positions], counts)


WORDS = Cutter()


def measure_longest_run(offsets: np.ndarray) -> int:
    return int(np.diff(offsets).max(initial=0))
