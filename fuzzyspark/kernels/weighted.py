"""The filter for linear bounds: one left row against a strip of 512 right rows at a time.

It finds the pairs with

    scale[right] * (sum of the weights of the left row's features that the right row has)  >=  goal[left].

The strip has a bitmap for each slot. The left row's circuit (`kernels.circuits`) adds its bitmaps in all
lanes at once, with rounded weights and the strip's largest scale, which can only raise the sum. The lanes
that pass are summed again one by one, with their own scale and the exact weights.
"""

from typing import Any, NamedTuple

import numpy as np

from fuzzyspark.kernels.circuits import EXACT_UNITS, INPUTS
from fuzzyspark.kernels.features import Features
from fuzzyspark.kernels.jit import inline, lean_kernel
from fuzzyspark.kernels.lanes import WIDTH, WORDS, fill, find_lowest_bit, has_any, load_at, store
from fuzzyspark.kernels.pairs import prefetch_run


class Circuits(NamedTuple):
    """`code` has the circuits, and `exact` each feature's weight. Other arrays run over circuits."""

    code: np.ndarray
    starts: np.ndarray
    planes: np.ndarray
    per_unit: np.ndarray
    credits: np.ndarray
    totals: np.ndarray
    low: np.ndarray
    high: np.ndarray  # the right entries in its block are low:high
    rows: np.ndarray  # its row in `features`
    features: Features
    exact: np.ndarray


class Hits(NamedTuple):
    """The circuits that some lane of a strip has passed, and a bitmap of those lanes for each."""

    circuits: np.ndarray
    lanes: np.ndarray


@lean_kernel
def mark_strip(right: Features, rows: np.ndarray, blank: int, table: np.ndarray) -> None:
    """In the bitmap of each slot, set the lanes of the rows that have it."""
    for slot in range(blank):
        store(table, slot, fill(0))
    for lane in range(len(rows)):
        bit = np.uint64(1) << np.uint64(lane & 63)
        for p in range(np.uint64(right.offsets[rows[lane]]), np.uint64(right.offsets[rows[lane] + 1])):
            table[np.uint64(right.slots[p] * WORDS + (lane >> 6))] |= bit


@inline
def _add_four(ones: Any, twos: Any, table: np.ndarray, code: np.ndarray, at: np.uint64) -> Any:
    """Add four bitmaps to two digits: the new digits, and their carry.

    These are three full adders. Each carry is held as its difference from the sum's digit, which saves a gate
    and lets half of the bitmaps be read only once.
    """
    a, c = load_at(table, code[at]), load_at(table, code[at + np.uint64(2)])
    first, second = a ^ load_at(table, code[at + np.uint64(1)]), c ^ load_at(table, code[at + np.uint64(3)])
    between = ones ^ first
    early = first | (a ^ ones)
    either = early ^ (~second & (c ^ between))
    new_twos = twos ^ either
    return between ^ second, new_twos, new_twos ^ (either | (early ^ between ^ twos))


@inline
def _run_circuit(code: np.ndarray, start: int, planes: int, need: int, blank: int, table: np.ndarray) -> Any:
    """The lanes whose counts add up to `need`, which is from 1 to 2 ** planes.

    The counter starts so high that `need` overflows it. Only the two digits that are being added to are kept.
    """
    preload, at, carry = (1 << planes) - need, np.uint64(start), blank + 1
    ones, twos = fill(preload), fill(preload >> 1)
    for plane in range(planes):
        steps = code[at]
        at += np.uint64(1)
        for _ in range(steps):
            ones, twos, fours = _add_four(ones, twos, table, code, at)
            store(table, carry, fours)
            at += np.uint64(INPUTS)
            carry += 1
        ones, twos = twos, fill(preload >> (plane + 2))
    for p in range(code[at]):
        ones = ones | load_at(table, code[at + np.uint64(1 + p)])
    return ones


@lean_kernel
def run_circuits(
    left: Circuits,
    goals: np.ndarray,
    scale: float,
    first: int,
    last: int,
    blank: int,
    table: np.ndarray,
    hits: Hits,
) -> int:
    """Run circuits `first` to `last`, on a strip with this largest scale. Returns the number of hits."""
    count, inverse = 0, 1 / scale
    for position in range(first, last):
        e = np.uint64(position)
        need, planes, lanes = (
            np.ceil(goals[e] * inverse * left.per_unit[e] - left.credits[e]),
            left.planes[e],
            fill(1),
        )
        if goals[e] * inverse > left.totals[e]:
            continue
        if need > 0:
            lanes = _run_circuit(left.code, left.starts[e], planes, min(int(need), 1 << planes), blank, table)
        store(hits.lanes, count, lanes)
        hits.circuits[np.uint64(count)] = position
        count += has_any(lanes)
    return count


@lean_kernel
def list_lanes(
    left: Circuits, hits: Hits, first: int, last: int, strip: int, out: np.ndarray
) -> tuple[int, int]:
    """Write to `out` the (circuit, lane) pairs of hits `first` to `last` that are in one block.

    Stops early when `out` is nearly full. Returns the next hit, and the number of pairs.
    """
    found = 0
    for hit in range(first, last):
        if found + WIDTH > out.shape[1]:
            return hit, found
        circuit, words = hits.circuits[np.uint64(hit)], np.uint64(0)
        low, high = left.low[np.uint64(circuit)] - strip, left.high[np.uint64(circuit)] - strip
        for word in range(WORDS):
            words |= np.uint64(hits.lanes[np.uint64(hit * WORDS + word)] != 0) << np.uint64(word)
        while words:  # one loop for words and bits, so that only its end is mispredicted
            word = find_lowest_bit(words)
            at = np.uint64(hit * WORDS + word)
            bits = hits.lanes[at]
            lane = word * 64 + find_lowest_bit(bits)
            hits.lanes[at] = bits = bits & (bits - np.uint64(1))
            words &= words - np.uint64(bits == 0)
            out[0, np.uint64(found)], out[1, np.uint64(found)] = circuit, lane
            found += (low <= lane) & (lane < high)
    return last, found


@lean_kernel
def sum_lanes(
    left: Circuits, rows: np.ndarray, lanes: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    """For each listed row of `left.features` and lane, at least the share of the row's weight in both."""
    offsets, slots = left.features
    for e in range(len(rows)):
        prefetch_run(offsets, slots, rows, e)
        prefetch_run(offsets, left.exact, rows, e)
        row, total = np.uint64(rows[e]), 0
        word, bit = np.uint64(lanes[e] >> 6), np.uint64(lanes[e] & 63)
        for p in range(np.uint64(offsets[row]), np.uint64(offsets[row + np.uint64(1)])):
            shared = table[np.uint64(slots[p]) * np.uint64(WORDS) + word] >> bit & np.uint64(1)
            total += np.int64(shared) * left.exact[p]
        out[e] = total / EXACT_UNITS
