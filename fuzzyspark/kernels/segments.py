"""The partition filter of Pass-Join: strings within k edits have one of k + 1 segments in common.

Cut the right string into more than k segments, and take the first segment n such that at most n edits fall in
or before it. Exactly n then fall before it, none in it, and at most k - n after it. So the left string holds
that segment at most n places from the same position, the two heads before it are within n edits, and the two
tails within k - n. Where a swap is one edit, a character lies between any two segments, so that no swap
touches both.

A head or a tail is kept as a set of 32 classes of symbols. Each class that only one of two sets has takes an
edit, other than those that make up for a difference in length. Hashes that collide only add candidates.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.jit import inline, lean_kernel
from fuzzyspark.kernels.lanes import WORDS, find_lowest_bit, load_word, prefetch, select_close_sets
from fuzzyspark.kernels.need import MEAN
from fuzzyspark.kernels.strips import Symbols
from fuzzyspark.kernels.subsequence import bound_shared, set_pattern

_MIX = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


class SegmentIndex(NamedTuple):
    """The segments of right strings of one length, bucket by bucket."""

    length: int
    cuts: np.ndarray  # [0] where each segment starts, [1] where it stops
    starts: np.ndarray  # of each bucket, and last the end
    sets: np.ndarray  # the head's in the low half, the tail's in the high half
    owners: np.ndarray


class Lookups(NamedTuple):
    """Parts of left strings. The last three fields have a half for the head and one for the tail."""

    owners: np.ndarray  # string * forms + form
    buckets: np.ndarray
    sets: np.ndarray
    only_left: np.ndarray  # the most classes that the right string may lack
    only_right: np.ndarray


@inline
def _find_bucket(symbols: np.ndarray, start: int, width: int, seed: int, index: SegmentIndex) -> np.uint64:
    value = np.uint64(seed) * _MIX
    for at in range(0, width, 8):
        word = load_word(symbols, start + at) << np.uint64(8 * max(at + 8 - width, 0))
        value = (value ^ word ^ word >> _HALF) * _MIX
    return ((value >> _HALF) * np.uint64(len(index.starts) - 1)) >> _HALF


@inline
def _collect_sets(symbols: np.ndarray, start: int, length: int, sets: np.ndarray) -> None:
    """`sets[0, p]` for the first p symbols, and `sets[1, p]`, in its high half, for those from p on."""
    head = tail = sets[0, 0] = sets[1, np.uint64(length)] = np.uint64(0)
    for p in range(length):
        q = length - 1 - p
        head |= np.uint64(1) << np.uint64(symbols[np.uint64(start + p)] & 31)
        tail |= np.uint64(1) << np.uint64(symbols[np.uint64(start + q)] & 31 | 32)
        sets[0, np.uint64(p + 1)], sets[1, np.uint64(q)] = head, tail


@lean_kernel
def fill_index(
    right: Symbols, first: int, last: int, scratch: np.ndarray, held: Lookups, index: SegmentIndex
) -> None:
    """Index the right strings from `first` to `last`. `index.starts` is zeroed, and `held` is scratch."""
    at, segments = np.uint64(0), index.cuts.shape[1]
    for r in range(first, last):
        for form in range(len(right.symbols)):
            symbols, start = right.symbols[form], right.offsets[r]
            _collect_sets(symbols, start, index.length, scratch)
            for n in range(segments):
                low, high = index.cuts[0, n], index.cuts[1, n]
                bucket = _find_bucket(
                    symbols, start + low, high - low, right.blocks[r] + form * segments + n, index
                )
                held.owners[at], held.buckets[at], held.sets[at] = (
                    r,
                    bucket,
                    scratch[0, low] | scratch[1, high],
                )
                index.starts[bucket] += 1
                at += np.uint64(1)
    for bucket in range(1, len(index.starts)):
        index.starts[bucket] += index.starts[bucket - 1]
    for e in range(at):
        index.starts[held.buckets[e]] -= 1
        place = index.starts[held.buckets[e]]
        index.sets[place], index.owners[place] = held.sets[e], held.owners[e]


@lean_kernel
def list_lookups(
    left: Symbols,
    strings: np.ndarray,
    edits: np.ndarray,
    index: SegmentIndex,
    scratch: np.ndarray,
    out: Lookups,
) -> int:
    """Where to look for the partners of some left strings, each within its edits. Returns how many places."""
    at, segments, forms = 0, index.cuts.shape[1], len(left.symbols)
    for e in range(len(strings)):
        string, k = np.uint64(strings[e]), edits[e]
        start = left.offsets[string]
        a = left.offsets[string + np.uint64(1)] - start
        longer = a - index.length
        for form in range(forms):
            symbols = left.symbols[form]
            _collect_sets(symbols, start, a, scratch)
            for n in range(k + 1):
                low, high, seed = (
                    index.cuts[0, n],
                    index.cuts[1, n],
                    left.blocks[string] + form * segments + n,
                )
                for shift in range(max(-n, longer - (k - n), -low), min(n, longer + k - n, a - high) + 1):
                    rest = longer - shift
                    u = np.uint64(at)
                    out.owners[u] = strings[e] * forms + form
                    out.buckets[u] = _find_bucket(symbols, start + low + shift, high - low, seed, index)
                    out.sets[u] = scratch[0, np.uint64(low + shift)] | scratch[1, np.uint64(high + shift)]
                    out.only_left[u] = n + min(shift, 0) | (k - n + min(rest, 0)) << 32
                    out.only_right[u] = n - max(shift, 0) | (k - n - max(rest, 0)) << 32
                    at += 1
    return at


@lean_kernel
def list_candidates(
    lookups: Lookups, first: int, last: int, index: SegmentIndex, out: np.ndarray
) -> tuple[int, int]:
    """Write (owner, place in the index) for the segments whose sets are close enough to a lookup's.

    Stops early when `out` may be too small. Returns the next lookup, and the number of candidates.
    """
    found = 0
    for position in range(first, last):
        prefetch(index.starts, lookups.buckets[np.uint64(min(position + 24, last - 1))])
        prefetch(index.sets, index.starts[lookups.buckets[np.uint64(min(position + 12, last - 1))]])
        e = np.uint64(position)
        low, high = index.starts[lookups.buckets[e]], index.starts[lookups.buckets[e] + 1]
        if found + high - low > out.shape[1]:
            return position, found
        while True:  # once for an empty bucket too, which spares the processor a wrong guess
            close = select_close_sets(
                index.sets, low, lookups.sets[e], lookups.only_left[e], lookups.only_right[e]
            )
            close &= (np.uint64(1) << np.uint64(2 * min(high - low, WORDS))) - np.uint64(1)
            while close:
                out[0, np.uint64(found)] = lookups.owners[e]
                out[1, np.uint64(found)] = low + (find_lowest_bit(close) >> 1)
                found += 1
                close &= close - np.uint64(1)
            if (low := low + WORDS) >= high:
                break
    return last, found


@lean_kernel
def keep_close(
    left: Symbols,
    right: Symbols,
    shape: int,
    edits: np.ndarray,
    index: SegmentIndex,
    partners: np.ndarray,
    pattern: np.ndarray,
    carries: np.ndarray,
    pairs: np.ndarray,
    count: int,
) -> int:
    """Turn candidates into the (left, right) strings that may be within the left one's edits, each pair once.

    `partners` has each right string's latest left string. Returns the number of pairs.
    """
    for e in range(count):
        pairs[1, e] = index.owners[np.uint64(pairs[1, e])]
    e, found, b = 0, 0, index.length
    while e < count:
        owner = pairs[0, e]
        string, form = divmod(owner, len(left.symbols))
        start, theirs = left.offsets[string], right.symbols[form]
        a, k = left.offsets[string + 1] - start, edits[string]
        need = (a + b - k) // 2 if shape == MEAN else max(a, b) - k
        set_pattern(left.symbols[form], start, a, pattern, 1)
        while e < count and pairs[0, np.uint64(e)] == owner:
            r = np.uint64(pairs[1, np.uint64(e)])
            close = (
                bound_shared(shape, pattern, a, theirs, right.offsets[r], right.offsets[r] + b, carries)
                >= need
            )
            pairs[0, np.uint64(found)], pairs[1, np.uint64(found)] = string, r
            found += close & (partners[r] != string)
            partners[r] = string if close else partners[r]
            e += 1
        set_pattern(left.symbols[form], start, a, pattern, 0)
    return found
