"""Strings as the scan reads them, and the bitmaps of one strip of them.

Characters are folded into 256 symbols, and features into a fixed number of slots. Folding can only make
two strings look more alike, so no bound that counts what they share can lose a pair to it.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.jit import inline, lean_kernel
from fuzzyspark.kernels.lanes import WORDS, fill, prefetch, store
from fuzzyspark.kernels.pairs import prefetch_run

SYMBOLS = 256
REPEATS = 8
"""A character's feature is (symbol, occurrence number). Later occurrences share the last slot."""
CHARACTER_SLOTS = SYMBOLS * REPEATS
BIGRAM_SLOTS = 2048


class Strings(NamedTuple):
    """Strings laid end to end. Each form spells them with the same characters, in another order."""

    offsets: np.ndarray
    symbols: np.ndarray  # [form, character]
    slots: np.ndarray  # [0] holds each character's feature, [1 + form] the bigram that starts there


class Symbols(NamedTuple):
    """Strings laid end to end without their features, and with eight spare bytes after the last."""

    offsets: np.ndarray
    symbols: np.ndarray  # [form, character]
    blocks: np.ndarray


@inline
def _fold_point(point: int) -> int:
    return point if point < 128 else 128 | (point + (point >> 7) * 29) & 127


@lean_kernel
def gather_symbols(points: np.ndarray, offsets: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Write the symbols of some rows' strings, end to end."""
    at = np.uint64(0)
    for e in range(len(rows)):
        prefetch_run(offsets, points, rows, e)
        for p in range(offsets[rows[e]], offsets[rows[e] + 1]):
            out[at], at = _fold_point(np.int64(points[np.uint64(p)])), at + np.uint64(1)


@inline
def count_occurrence(seen: np.ndarray, symbol: int, string: int) -> int:
    """How often this string has had the symbol before. Strings must come in rising order."""
    # `seen` counts from string * REPEATS, so what earlier strings left in it reads as none.
    repeat = min(max(seen[np.uint64(symbol)] - string * REPEATS, 0), REPEATS - 1)
    seen[np.uint64(symbol)] = string * REPEATS + repeat + 1
    return repeat


@lean_kernel
def gather(points: np.ndarray, starts: np.ndarray, form: int, seen: np.ndarray, out: Strings) -> None:
    """Write one form of the strings at `starts` into `out`. `seen` is zeroed scratch, one for each symbol."""
    symbols, characters, bigrams = out.symbols[form], out.slots[0], out.slots[1 + form]
    first_bigram = CHARACTER_SLOTS + form * BIGRAM_SLOTS
    for e in range(len(starts)):
        prefetch(points, starts[min(e + 8, len(starts) - 1)])
        start, following = out.offsets[e], np.int64(0)
        for p in range(out.offsets[e + 1] - start - 1, -1, -1):
            symbol, at = _fold_point(np.int64(points[np.uint64(starts[e] + p)])), np.uint64(start + p)
            symbols[at], characters[at] = symbol, count_occurrence(seen, symbol, e) * SYMBOLS + symbol
            bigrams[at], following = first_bigram + ((symbol * 67 + following) & (BIGRAM_SLOTS - 1)), symbol


@inline
def mark_absent(right: Strings, start: int, stop: int, layer: int, table: np.ndarray) -> None:
    """For each slot of a layer of `slots`, set the bits of the strip's strings that lack it."""
    first = CHARACTER_SLOTS + (layer - 1) * BIGRAM_SLOTS if layer else 0
    for slot in range(first, first + (BIGRAM_SLOTS if layer else CHARACTER_SLOTS)):
        store(table, slot, fill(1))
    for lane in range(stop - start):
        others = ~(np.uint64(1) << np.uint64(lane & 63))
        for p in range(right.offsets[start + lane], right.offsets[start + lane + 1] - (1 if layer else 0)):
            table[right.slots[layer, p] * WORDS + (lane >> 6)] &= others


@inline
def mark_places(
    right: Strings, start: int, stop: int, form: int, stride: int, places: np.ndarray, base: int
) -> None:
    """In row `base + symbol * stride + position`, set the bits of the strings that have it there."""
    for row in range(base, base + SYMBOLS * stride):
        store(places, row, fill(0))
    for lane in range(stop - start):
        first = right.offsets[start + lane]
        for position in range(right.offsets[start + lane + 1] - first):
            row = base + right.symbols[form, first + position] * stride + position
            places[row * WORDS + (lane >> 6)] |= np.uint64(1) << np.uint64(lane & 63)
