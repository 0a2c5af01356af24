"""The unrestricted Damerau-Levenshtein distance, 64 rows of its table to a machine word.

Hyyrö's recurrence (2003) tracks where D[i, j] = D[i - 1, j - 1], "a free diagonal". A swap makes one, and may
have a gap in either string, but gains nothing from gaps in both:

- a gap in a: a[i] = b[j - 1] and a[k] = b[j] for some k < i, where the diagonal at (k, j - 1) is not free
  and D rises by one at each step from there down to row i - 1. An addition carries that along the column.
- a gap in b: the same with the strings exchanged. The rise is along a row, so one bit a row remembers it.
"""

import numpy as np

from fuzzyspark.kernels.jit import inline, kernel

_ONE, _TOP = np.uint64(1), np.uint64(63)


@inline
def _shift(word: np.uint64, carries: np.ndarray, at: int) -> np.uint64:
    """Move every row down by one. The carry passes to the next 64 rows."""
    carry, carries[at] = np.uint64(carries[at]), word >> _TOP
    return word << _ONE | carry


@inline
def _spread(seeds: np.uint64, rises: np.uint64, carries: np.ndarray, at: int) -> np.uint64:
    """Each seed, and the rows after it down to the first one at which `rises` is not set."""
    both = seeds & rises
    total = both + rises + np.uint64(carries[at])
    carries[at] = (both | (rises & ~total)) >> _TOP
    return (total ^ rises) | seeds


@kernel
def count_damerau_edits(a: np.ndarray, b: np.ndarray, symbols: int) -> int:
    """The distance between two strings, given as numbers below `symbols`. `a` is not empty."""
    places, carries = np.zeros(symbols, np.uint64), np.zeros((len(b), 7), np.uint8)
    carries[:, 0] = 1  # the table's top row rises at each step
    distance = np.int64(len(a))
    for start in range(0, len(a), 64):
        rows = min(64, len(a) - start)
        for row in range(rows):
            places[a[start + row]] |= _ONE << np.uint64(row)
        rises = free = ~np.uint64(0)
        falls = before = open_swaps = np.uint64(0)
        for j in range(len(b)):
            equal, carry = places[b[j]], carries[j]
            swaps = _spread(_shift(~free & equal, carry, 2), rises, carry, 3) & before
            swaps |= open_swaps & _shift(equal, carry, 4)
            free = _spread(equal | swaps, rises, carry, 5) | falls
            more, less = falls | ~(free | rises), free & rises
            if start + rows == len(a):
                last = np.uint64(rows - 1)
                distance += np.int64(more >> last & _ONE) - np.int64(less >> last & _ONE)
            more = _shift(more, carry, 0)
            open_swaps = (open_swaps & more) | (_shift(~free, carry, 6) & equal)
            rises, falls, before = _shift(less, carry, 1) | ~(free | more), more & free, equal
        for row in range(rows):
            places[a[start + row]] = 0
    return int(distance)
