"""How rare each term is among the distinct reference values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import Cutter

MAX_TERMS = 1_000_000
"""Terms beyond this many of the commonest count as seen once, which bounds the table at any data size."""


@dataclass(frozen=True, eq=False)
class Rarity:
    """For each term, the number of values that have it. A term that is not listed counts as seen once."""

    values: int
    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, texts: Texts, cutters: Sequence[Cutter]) -> "Rarity":
        """Count in memory. `texts` has one normalised string for each distinct reference value."""
        keys, counts = count_terms(texts, cutters)
        kept = np.lexsort((keys, -counts))[: min(MAX_TERMS, np.count_nonzero(counts > 1))]
        return cls(int(np.count_nonzero(texts.lengths)), keys[kept], counts[kept])

    def count(self, cutter: Cutter, hashes: np.ndarray) -> np.ndarray:
        return np.append(self.counts, 1)[self._locate_terms(cutter, hashes)]

    def idf(self, cutter: Cutter, hashes: np.ndarray) -> np.ndarray:
        """1 + ln((1 + values) / (1 + count)) for each term."""
        table = 1 + np.log((1 + max(self.values, 1)) / (1 + np.append(self.counts, 1)))
        return table[self._locate_terms(cutter, hashes)]

    def _locate_terms(self, cutter: Cutter, hashes: np.ndarray) -> np.ndarray:
        return self._index.get_indexer(_tag_hashes(cutter, hashes))

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.keys)


def count_terms(texts: Texts, cutters: Sequence[Cutter]) -> tuple[np.ndarray, np.ndarray]:
    """The key of every term, and how many of the strings have it."""
    places, keys = pd.factorize(
        np.concatenate([_tag_hashes(each, each.count(texts).hashes) for each in cutters])
    )
    return keys, np.bincount(places, minlength=len(keys))


def _tag_hashes(cutter: Cutter, hashes: np.ndarray) -> np.ndarray:
    """Keeps the word "inc" apart from the 3-gram "inc"."""
    return hashes ^ (cutter.q * 4 + cutter.by_word * 2 + cutter.padded)
