"""Strings as the scan reads them, and the bitmaps of one strip of them.

Characters are folded into 256 symbols, and features into a fixed number of slots. Folding can only make
two strings look more alike, so no bound that counts what they share can lose a pair to it.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.jit import inline, lean_kernel
from fuzzyspark.kernels.lanes import WORDS, fill, store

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


@lean_kernel
def gather(
    points: np.ndarray, offsets: np.ndarray, rows: np.ndarray, form: int, seen: np.ndarray, out: Strings
) -> None:
    """Write one form of the listed rows into `out`. `seen` is zeroed scratch, one for each symbol."""
    for e in range(len(rows)):
        source, start, stop = offsets[rows[e]], out.offsets[e], out.offsets[e + 1]
        for p in range(start, stop):
            point = np.int64(points[source + p - start])
            out.symbols[form, p] = point if point < 128 else 128 + (point + (point >> 7) * 29) % 128
        for p in range(start, stop - 1):
            pair = np.int64(out.symbols[form, p]) * 67 + out.symbols[form, p + 1]
            out.slots[1 + form, p] = CHARACTER_SLOTS + form * BIGRAM_SLOTS + pair % BIGRAM_SLOTS
        if form == 0:
            for p in range(start, stop):
                symbol = out.symbols[0, p]
                out.slots[0, p] = seen[symbol] * SYMBOLS + symbol
                seen[symbol] = min(seen[symbol] + 1, REPEATS - 1)
            for p in range(start, stop):
                seen[out.symbols[0, p]] = 0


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
