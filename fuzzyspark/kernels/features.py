"""The features of rows, as a linear bound counts them. Each is a slot: a number below 2 ** 16.

Features that fall into one slot can only make two rows share more, so no bound loses a pair to that.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.jit import lean_kernel
from fuzzyspark.kernels.pairs import prefetch_run
from fuzzyspark.kernels.strips import SYMBOLS, count_occurrence
from fuzzyspark.kernels.subsequence import measure_subsequence, set_pattern

MOST_SLOTS = 1 << 16
PADDED_BIGRAM_SLOTS = 1 << 12
_SPACE = 32


class Features(NamedTuple):
    """Row `i` has `slots[offsets[i]:offsets[i + 1]]`. A slot may repeat."""

    offsets: np.ndarray
    slots: np.ndarray


@lean_kernel
def copy_runs(
    source: np.ndarray, offsets: np.ndarray, rows: np.ndarray, shift: int, out: np.ndarray, ends: np.ndarray
) -> None:
    """Append each listed row's run of `source`, plus `shift`, to `out` at its place in `ends`."""
    for e in range(len(rows)):
        start, size = offsets[rows[e]], offsets[rows[e] + 1] - offsets[rows[e]]
        for p in range(size):
            out[np.uint64(ends[e] + p)] = source[np.uint64(start + p)] + shift
        ends[e] += size


@lean_kernel
def mark_characters(symbols: np.ndarray, offsets: np.ndarray, seen: np.ndarray, out: np.ndarray) -> None:
    """A slot for each (symbol, occurrence number). `seen` is zeroed scratch, one for each symbol."""
    for row in range(len(offsets) - 1):
        for p in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            out[p] = count_occurrence(seen, symbols[p], row) * SYMBOLS + symbols[p]


@lean_kernel
def mark_bigrams(symbols: np.ndarray, offsets: np.ndarray, unordered: bool, out: np.ndarray) -> None:
    """A slot for each bigram of each string that is not empty, with a space on either side of the string."""
    count = 0
    for row in range(len(offsets) - 1):
        start, stop, before = offsets[row], offsets[row + 1], np.int64(_SPACE)
        for p in range(start, stop + (stop > start)):
            symbol = np.int64(symbols[np.uint64(p)] if p < stop else _SPACE)
            first, second = (symbol, before) if unordered and symbol < before else (before, symbol)
            out[np.uint64(count)] = (first * 91 + second) & (PADDED_BIGRAM_SLOTS - 1)
            count, before = count + 1, symbol


@lean_kernel
def share_subsequences(
    left: Features,
    right: Features,
    longer: float,
    i: np.ndarray,
    j: np.ndarray,
    pattern: np.ndarray,
    carries: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each pair of strings of symbols, (longest common subsequence) / (min(a, b) + longer * |a - b|)."""
    for e in range(len(i)):
        prefetch_run(left.offsets, left.slots, i, e)
        prefetch_run(right.offsets, right.slots, j, e)
        start, first, stop = left.offsets[i[e]], right.offsets[j[e]], right.offsets[j[e] + 1]
        a, b = left.offsets[i[e] + 1] - start, stop - first
        if e == 0 or i[e] != i[e - 1]:
            set_pattern(left.slots, start, a, pattern, 1)
        out[e] = measure_subsequence(pattern, a, right.slots, first, stop, carries) / max(
            min(a, b) + longer * abs(a - b), 1
        )
        if e + 1 == len(i) or i[e] != i[e + 1]:
            set_pattern(left.slots, start, a, pattern, 0)
