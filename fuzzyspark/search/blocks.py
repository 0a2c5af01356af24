"""Pairs of rows by their blocks alone."""

from collections.abc import Iterable, Iterator

import numpy as np

from fuzzyspark.kernels.lanes import WIDTH
from fuzzyspark.scoring.scorer import CHUNK
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.ranges import iterate_ranges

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


def rechunk(chunks: Iterable[Pairs], size: int) -> Iterator[Pairs]:
    """The same pairs, at least `size` at a time but for the last ones."""
    held, count = [], 0
    for pairs in chunks:
        held.append(pairs)
        count += len(pairs[0])
        if count >= size:
            yield _join(held)
            held, count = [], 0
    if count:
        yield _join(held)


def _join(chunks: list[Pairs]) -> Pairs:
    i, j = map(np.concatenate, zip(*chunks, strict=True))
    return i, j


def visit_strips(low: np.ndarray, high: np.ndarray, entries: int) -> Iterator[tuple[int, int, int]]:
    """The start of each strip of right entries, and the span of left entries whose `low:high` may reach it.

    Strips come in a mixed order, so that a row meets a good match early and tightens its limit.
    """
    strips = np.random.default_rng(0).permutation(np.arange(0, entries, WIDTH))
    firsts = np.searchsorted(np.maximum.accumulate(high), strips, "right")
    lasts = np.searchsorted(np.minimum.accumulate(low[::-1])[::-1], strips + WIDTH, "left")
    reached = firsts < lasts
    return zip(strips[reached].tolist(), firsts[reached].tolist(), lasts[reached].tolist(), strict=True)
