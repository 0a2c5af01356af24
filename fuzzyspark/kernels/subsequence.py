"""The longest common subsequence, which bounds every metric that keeps characters in order.

Both forms run the same recurrence, V = (V + (V & M)) | (V & ~M), whose zero bits count the subsequence:
one along the bits of a word, for a single pair, and one across lanes, for a whole strip.
"""

import numpy as np

from fuzzyspark.kernels.jit import inline
from fuzzyspark.kernels.lanes import count_bits, fill, load, store
from fuzzyspark.kernels.need import EDITS

_ONES = np.uint64(0xFFFFFFFFFFFFFFFF)


@inline
def set_pattern(symbols: np.ndarray, start: int, a: int, pattern: np.ndarray, on: int) -> None:
    """Set in `pattern[word, symbol]` the positions of each symbol, or clear them again if `on` is 0."""
    for p in range(a):
        word, symbol = np.uint64(p >> 6), symbols[np.uint64(start + p)]
        pattern[word, symbol] = (pattern[word, symbol] | np.uint64(1) << np.uint64(p & 63)) * np.uint64(on)


@inline
def measure_subsequence(
    pattern: np.ndarray, a: int, symbols: np.ndarray, start: int, stop: int, carries: np.ndarray
) -> int:
    """The subsequence's length for the pattern and `symbols[start:stop]`."""
    if a <= 64:
        v = _ONES
        for p in range(start, stop):
            matched = v & pattern[0, symbols[np.uint64(p)]]
            v = (v + matched) | (v - matched)
        return count_bits(~v)
    length = 0
    for word in range((a + 63) >> 6):
        v = _ONES
        for p in range(start, stop):
            matched = v & pattern[word, symbols[np.uint64(p)]]
            total = v + matched + np.uint64(carries[np.uint64(p - start)] if word else 0)
            carries[np.uint64(p - start)] = (matched | (v & ~total)) >> np.uint64(63)
            v = total | (v - matched)
        length += count_bits(~v)
    return length


@inline
def bound_shared(
    shape: int, pattern: np.ndarray, a: int, symbols: np.ndarray, start: int, stop: int, carries: np.ndarray
) -> int:
    """At least what `kernels.need` counts as shared by the pattern and `symbols[start:stop]`.

    Under EDITS that is the longer length less the distance, which Myers' algorithm gives in one word.
    """
    if shape != EDITS or a > 64:
        return measure_subsequence(pattern, a, symbols, start, stop, carries)
    one, rises, falls = np.uint64(1), _ONES, np.uint64(0)
    for p in range(start, stop):
        equal = pattern[0, symbols[np.uint64(p)]]
        same = (((equal & rises) + rises) ^ rises) | equal | falls
        gains, losses = (falls | ~(same | rises)) << one | one, (same & rises) << one
        rises, falls = losses | ~(same | gains), same & gains
    within = _ONES >> np.uint64(64 - a)
    return max(a - (stop - start), 0) - count_bits(rises & within) + count_bits(falls & within)


@inline
def count_nearby_matches(pattern: np.ndarray, a: int, symbols: np.ndarray, start: int, stop: int) -> int:
    """At least the number of characters that can be paired off within Jaro's window, in any order.

    The windows slide one way, so giving each character the first free partner pairs off the most.
    """
    reach = max(max(a, stop - start) // 2 - 1, 0)
    if a > 64 or reach > 62:
        return a
    taken, window = np.uint64(0), (np.uint64(2) << np.uint64(reach)) - np.uint64(1)
    for p in range(start, stop):
        free = pattern[0, symbols[np.uint64(p)]] & window & ~taken
        taken |= free & (~free + np.uint64(1))
        window = window << np.uint64(1) | np.uint64(p - start < reach)
    return count_bits(taken)


@inline
def mark_unmatched(
    symbols: np.ndarray,
    start: int,
    a: int,
    b: int,
    band: tuple[int, int],
    places: np.ndarray,
    base: int,
    stride: int,
    unmatched: np.ndarray,
) -> None:
    """Leave in `b` rows of `unmatched`, for each lane, as many zeros as its subsequence is long.

    Only matches on the diagonals in `band` count. Cells outside it would change nothing without a match.
    """
    for q in range(b):
        store(unmatched, q, fill(1))
    for p in range(a):
        row = base + symbols[np.uint64(start + p)] * stride
        carry = fill(0)
        for q in range(max(0, p + band[0]), min(b, p + band[1] + 1)):
            v, match = load(unmatched, q), load(places, row + q)
            store(unmatched, q, (v & ~match) | carry)
            carry = v & (match | carry)
