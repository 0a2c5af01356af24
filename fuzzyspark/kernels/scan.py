"""The filter for character metrics: one left string against a strip of 512 right strings at a time.

A pair within its limit shares `need` characters, so at most `a - need` of the left string's features are
absent from the right one. If the metric keeps order, the pair also shares enough bigrams and a subsequence
of `need` characters. Each test drops only lanes that fail one of these; the later ones run when enough
lanes are left to pay for them.
"""

from typing import Any, NamedTuple

import numpy as np

from fuzzyspark.kernels.counting import DIGITS, select_at_most
from fuzzyspark.kernels.jit import inline, lean_kernel
from fuzzyspark.kernels.lanes import (
    WIDTH,
    WORDS,
    allocate_bitmaps,
    count_bits,
    fill,
    find_lowest_bit,
    has_any,
    load,
    store,
)
from fuzzyspark.kernels.need import EDITS, HARMONIC, bound_diagonals, count_needed, count_needed_bigrams
from fuzzyspark.kernels.strips import (
    BIGRAM_SLOTS,
    CHARACTER_SLOTS,
    SYMBOLS,
    Strings,
    mark_absent,
    mark_places,
)
from fuzzyspark.kernels.subsequence import (
    bound_shared,
    count_nearby_matches,
    mark_unmatched,
    set_pattern,
)

MAX_PLACES = 255
"""Strips with a longer string than this get no bitmaps of positions."""


class Queries(NamedTuple):
    """For each left string: its limit, and the range of right strings in its block and length band."""

    rate: np.ndarray
    slack: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Scratch(NamedTuple):
    absent: np.ndarray
    places: np.ndarray
    built: np.ndarray  # [0] bigrams, [1] places: the strip that each form's bitmaps were last made for
    below: np.ndarray  # row n has its lowest n lanes set
    digits: np.ndarray
    unmatched: np.ndarray
    positions: np.ndarray
    alive: np.ndarray
    pattern: np.ndarray
    carries: np.ndarray


def allocate_scratch(forms: int, longest: int) -> Scratch:
    below = allocate_bitmaps(WIDTH + 1)
    below[:] = np.packbits(np.tri(WIDTH + 1, WIDTH, -1, dtype=bool), bitorder="little").view("<u8")
    return Scratch(
        absent=allocate_bitmaps(CHARACTER_SLOTS + forms * BIGRAM_SLOTS),
        places=allocate_bitmaps(forms * SYMBOLS * MAX_PLACES),
        built=np.full((2, forms), -1),
        below=below,
        digits=allocate_bitmaps(DIGITS),
        unmatched=allocate_bitmaps(MAX_PLACES),
        positions=np.arange(MAX_PLACES, dtype=np.uint16),
        alive=allocate_bitmaps(1),
        pattern=np.zeros((longest // 64 + 1, SYMBOLS), np.uint64),
        carries=np.zeros(longest + 1, np.uint8),
    )


@inline
def _count(lanes: Any, work: Scratch) -> int:
    """The number of lanes set. Leaves their words in `work.alive`."""
    store(work.alive, 0, lanes)
    total = 0
    for word in range(WORDS):
        total += count_bits(work.alive[word])
    return total


@lean_kernel
def scan_strip(
    left: Strings,
    right: Strings,
    queries: Queries,
    shape: int,
    ordered: bool,
    strip: int,
    first: int,
    last: int,
    work: Scratch,
    out: np.ndarray,
    found: int,
) -> tuple[int, int]:
    """Append to `out[:, found:]` the (left, right) positions that may match, for left `first` to `last`.

    Stops early when `out` is nearly full. Returns the next left position and the new `found`.
    """
    end = min(strip + WIDTH, len(right.offsets) - 1)
    mark_absent(right, strip, end, 0, work.absent)
    stride = 1
    for r in range(strip, end):
        stride = max(stride, (right.offsets[r + 1] - right.offsets[r]) | 1)
    characters = left.slots[0]

    for position in range(first, last):
        e = np.uint64(position)
        low, high = max(queries.low[e], strip), min(queries.high[e], end)
        if low >= high:
            continue
        start = left.offsets[e]
        a = left.offsets[e + np.uint64(1)] - start
        shortest = right.offsets[np.uint64(low + 1)] - right.offsets[np.uint64(low)]
        longest = right.offsets[np.uint64(high)] - right.offsets[np.uint64(high - 1)]
        need = count_needed(shape, queries.rate[e], queries.slack[e], a, shortest)
        if need > min(a, longest):
            continue
        alive = select_at_most(a - need, work.absent, characters, start, start + a, work.digits)
        if high - low < WIDTH:
            alive = alive & load(work.below, high - strip) & ~load(work.below, low - strip)
        if not has_any(alive):
            continue
        if found + WIDTH > out.shape[1]:
            return position, found

        if need and (ordered or shape == HARMONIC):
            band = bound_diagonals(shape, need, a, shortest, longest)
            bigrams = count_needed_bigrams(shape, need, a, longest) if ordered else 0
            # Rough costs in cycles, of the subsequence for one pair and for the strip.
            pair_cost = 40 + 3 * longest * ((a + 63) >> 6)
            strip_cost = 2 * a * (band[1] - band[0] + 3) + 6 * longest
            if stride > MAX_PLACES or not ordered:
                strip_cost = 1 << 60
            passed = fill(0)
            for form in range(left.symbols.shape[0]):
                lanes = alive & ~passed
                symbols = left.symbols[form]
                count = _count(lanes, work)
                if 4 * bigrams > a and min(count * pair_cost, strip_cost) > 20 * a:
                    if work.built[0, form] != strip:
                        mark_absent(right, strip, end, 1 + form, work.absent)
                        work.built[0, form] = strip
                    slots = left.slots[1 + form]
                    lanes = lanes & select_at_most(
                        a - 1 - bigrams, work.absent, slots, start, start + a - 1, work.digits
                    )
                    count = _count(lanes, work)
                if count * pair_cost > strip_cost:
                    base = form * SYMBOLS * MAX_PLACES
                    if work.built[1, form] != strip:
                        mark_places(right, strip, end, form, stride, work.places, base)
                        work.built[1, form] = strip
                    mark_unmatched(
                        symbols, start, a, longest, band, work.places, base, stride, work.unmatched
                    )
                    lanes = lanes & select_at_most(
                        longest - need, work.unmatched, work.positions, 0, longest, work.digits
                    )
                    count = 0 if shortest == longest and shape != EDITS else _count(lanes, work)
                if count:
                    set_pattern(symbols, start, a, work.pattern, 1)
                    _drop_short_pairs(a, queries.rate[e], queries.slack[e], shape, right, form, strip, work)
                    set_pattern(symbols, start, a, work.pattern, 0)
                    lanes = load(work.alive, 0)
                passed = passed | lanes
            if not has_any(passed):
                continue
            alive = passed

        store(work.alive, 0, alive)
        for word in range(WORDS):
            bits = work.alive[word]
            while bits:
                out[0, found], out[1, found] = position, strip + word * 64 + find_lowest_bit(bits)
                found += 1
                bits &= bits - np.uint64(1)
    return last, found


@inline
def _drop_short_pairs(
    a: int, rate: float, slack: float, shape: int, right: Strings, form: int, strip: int, work: Scratch
) -> None:
    """Clear in `work.alive` the lanes that have too little in common with the pattern, pair by pair."""
    symbols = right.symbols[form]
    words = np.uint64(0)
    for word in range(WORDS):
        words |= np.uint64(work.alive[word] != 0) << np.uint64(word)
    while words:
        word = find_lowest_bit(words)
        words &= words - np.uint64(1)
        bits = work.alive[word]
        while bits:
            bit = find_lowest_bit(bits)
            bits &= bits - np.uint64(1)
            start, stop = right.offsets[strip + word * 64 + bit], right.offsets[strip + word * 64 + bit + 1]
            if shape == HARMONIC:
                length = count_nearby_matches(work.pattern, a, symbols, start, stop)
            else:
                length = bound_shared(shape, work.pattern, a, symbols, start, stop, work.carries)
            work.alive[word] ^= np.uint64(
                length < count_needed(shape, rate, slack, a, stop - start)
            ) << np.uint64(bit)
