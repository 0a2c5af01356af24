"""A check of a whole pair of records in a few nanoseconds, from 64 bits for each value.

Each feature of a value sets one bit. A bit that only one side has stands for at least one feature that the
other side lacks, so values with a and b features share at most

    m = min(a - (bits that only the left has), b - (bits that only the right has)).
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.features import Features
from fuzzyspark.kernels.floats import (
    add_up,
    count_bits_by_word,
    fill_floats,
    higher,
    load_floats,
    lower,
    store_floats,
)
from fuzzyspark.kernels.jit import lean_kernel
from fuzzyspark.kernels.lanes import WORDS, load, prefetch

_AHEAD = 24


class Formula(NamedTuple):
    """score <= base + slope * (left factor) * (right factor) * m / (min(a, b) + longer * |a - b|)"""

    base: float = 0
    slope: float = 1
    longer: float = 1


class Sketches(NamedTuple):
    """One side's values, in groups of `WORDS` conditions. A missing value has the size 0."""

    bits: np.ndarray  # [row, group, condition]
    numbers: np.ndarray  # [row, group, size or factor, condition]
    marks: np.ndarray  # as `bits`, or with no rows; a common one lifts the bound on the score to 1


class Coefficients(NamedTuple):
    """For each condition: its share of the weight, what a missing value does, and its `Formula`."""

    share: np.ndarray
    share_if_missing: np.ndarray
    assumed: np.ndarray
    base: np.ndarray
    slope: np.ndarray
    longer: np.ndarray


@lean_kernel
def draw_bits(features: Features, out: np.ndarray) -> None:
    """Set in `out` the bits of each row."""
    for row in range(len(out)):
        for p in range(np.uint64(features.offsets[row]), np.uint64(features.offsets[row + 1])):
            # A character's next occurrence lies 27 bits on, past the first ones of the other letters.
            out[row] |= np.uint64(1) << np.uint64((features.slots[p] + (features.slots[p] >> 8) * 27) & 63)


@lean_kernel
def compare_sketches(
    left: Sketches,
    right: Sketches,
    terms: Coefficients,
    floor: np.ndarray,
    i: np.ndarray,
    j: np.ndarray,
    surpluses: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill `surpluses[pair, condition]` with at least share * (score - floor), and `totals` with sums."""
    groups, one, marked = len(terms.share) // WORDS, fill_floats(1), len(left.marks) > 0
    for e in range(len(i)):
        ahead = np.uint64(min(e + _AHEAD, len(i) - 1))
        for side, row in ((left, i[ahead]), (right, j[ahead])):
            prefetch(side.bits, row * groups * WORDS)
            prefetch(side.numbers, row * groups * WORDS * 2)
            if marked:
                prefetch(side.marks, row * groups * WORDS)
        prefetch(floor, i[ahead])
        total, limit = fill_floats(0), fill_floats(floor[np.uint64(i[e])])
        for group in range(groups):
            ours, theirs = i[e] * groups + group, j[e] * groups + group
            x, y = load(left.bits, ours), load(right.bits, theirs)
            a, b = load_floats(left.numbers, 2 * ours), load_floats(right.numbers, 2 * theirs)
            factor = load_floats(left.numbers, 2 * ours + 1) * load_floats(right.numbers, 2 * theirs + 1)
            shared, shorter = (
                lower(a - count_bits_by_word(x & ~y), b - count_bits_by_word(y & ~x)),
                lower(a, b),
            )
            present = lower(shorter, one)
            absent = one - present
            size = shorter + load_floats(terms.longer, group) * (a + b - shorter - shorter) + absent
            score = load_floats(terms.base, group) + load_floats(terms.slope, group) * factor * shared / size
            if marked:
                score = higher(score, count_bits_by_word(load(left.marks, ours) & load(right.marks, theirs)))
            scored = load_floats(terms.share, group) * (lower(score, one) - limit)
            assumed = load_floats(terms.share_if_missing, group) * (load_floats(terms.assumed, group) - limit)
            surplus = present * scored + absent * assumed
            store_floats(surpluses, e * groups + group, surplus)
            total = total + surplus
        totals[e] = add_up(total)
