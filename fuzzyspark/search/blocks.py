"""Pairs of rows by their blocks alone."""

from collections.abc import Iterator

import numpy as np

from fuzzyspark.scoring.scorer import CHUNK
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.strings import iterate_ranges

Pairs = tuple[np.ndarray, np.ndarray]
"""Left rows and right rows."""


def _find_partners(left: Codes, right: Codes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The right rows block by block, and for each left entry where its block starts and its size."""
    ordered = right.take(np.argsort(right.values, kind="stable"))
    starts = np.searchsorted(ordered.values, left.values, "left")
    return ordered.rows, starts, np.searchsorted(ordered.values, left.values, "right") - starts


def count_pairs(left: Codes, right: Codes) -> int:
    """About how many pairs the blocks hold, from at most a few thousand left entries."""
    step = len(left.rows) // 4096 + 1
    return int(_find_partners(left.take(slice(None, None, step)), right)[2].sum()) * step


def list_block_pairs(left: Codes, right: Codes, first: int | None = None) -> Iterator[Pairs]:
    """Every pair of every block, or of its `first` right rows."""
    rows, starts, counts = _find_partners(left, right)
    counts = counts if first is None else np.minimum(counts, first)
    for entries, places in iterate_ranges(starts, counts, CHUNK):
        yield left.rows[entries], rows[places]
