"""Turning a left row's weighted features into a circuit of carry-save adders.

Each weight w becomes a count c of the row's unit u, with at most two bits set, as each bit costs an adder.
For any set of shared features,

    sum of w  <=  u * (sum of c)  +  credit,    where credit = sum of max(w - u * c, 0) over all features.

So a weight may be rounded either way, or left out, and no pair is lost: the choice only trades adders for
pairs that pass in vain.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.features import Features
from fuzzyspark.kernels.jit import inline, lean_kernel
from fuzzyspark.kernels.lanes import WORDS, find_highest_bit, find_lowest_bit

PLANES = 16
"""The most binary digits of a circuit's counter."""
INPUTS = 4
"""The bitmaps that one step of a circuit adds."""
EXACT_UNITS = 1 << 30
"""A row's total weight, in the units of its exact weights."""
_MARGIN = 1 + 1e-5
"""Covers the rounding errors of weights in single precision."""
_RESOLUTION = 6
"""The most units in a row's mean weight."""
_UNITS = 8
"""The units that are tried for a row, spread over one doubling."""
_MOST_RUNS = 24
"""With more runs of equal weights than this, every unit is about as good."""
_HEADROOM = 1.25
"""A counter can tell goals up to this many times the first one, as goals may rise, and further for a goal so
low that most pairs would reach it."""


class Rounding(NamedTuple):
    """`counts` and `exact` have a place for each feature, and the others for each row."""

    counts: np.ndarray
    exact: np.ndarray
    totals: np.ndarray
    units: np.ndarray
    credits: np.ndarray
    planes: np.ndarray
    inputs: np.ndarray  # [row, plane]: its bitmaps and carries. Each in plane `planes` reaches any goal.


@inline
def _floor_power(value: int) -> int:
    """The highest power of two in a value, or 0."""
    return value & 1 << find_highest_bit(np.uint64(value | 1))


@inline
def _round(weight: float, shared: float, price: float, spare: float) -> tuple[int, float]:
    """The best count for a weight in units, at most `spare` below it, and its cost.

    Rounding up loosens the bound where the feature is `shared`, a probability, and rounding down where it
    is not. Each bit of the count costs `price`.
    """
    high = _floor_power(int(weight))
    low = _floor_power(int(weight) - high)
    best, lowest = 0, np.inf
    for count, bits in (
        (max(2 * high, 1), 1),
        (high + max(2 * low, 1), 2),
        (high + low, 2),
        (high, 1),
        (0, 0),
    ):
        excess = count - weight
        cost = bits * price + max(shared * excess, (shared - 1) * excess)
        cost = cost if -excess <= spare else np.inf
        best, lowest = count if cost < lowest else best, min(cost, lowest)
    return best, lowest


@inline
def _choose_unit(
    weights: np.ndarray, start: int, stop: int, finest: float, shared: float, price: float
) -> float:
    """The unit, from `finest` to twice that, in which the row's weights are cheapest to round."""
    best, lowest, unit = finest, np.inf, finest
    for _ in range(_UNITS):
        cost, own, before, runs = 0.0, 0.0, -1.0, 0
        for p in range(start, stop):
            if weights[p] != before:
                before, runs = weights[p], runs + 1
                own = _round(before * _MARGIN / unit, shared, price / unit, np.inf)[1] * unit
                if runs > _MOST_RUNS:
                    return finest * 1.5
            cost += own
        if cost < lowest:
            best, lowest = unit, cost
        unit *= 2 ** (1 / _UNITS)
    return best


@lean_kernel
def round_weights(
    left: Features,
    weights: np.ndarray,
    frequencies: np.ndarray,
    goals: np.ndarray,
    spread: float,
    thrift: float,
    out: Rounding,
) -> None:
    """Choose each row's unit and counts, and size its circuit. `out.inputs` starts as zeros.

    `frequencies` has the share of right rows in each slot. A row's goal is typical, and may be `spread` times
    as high in some strips. `thrift` is the looseness that is worth one adder, in mean weights.
    """
    for row in range(len(goals)):
        start, stop = np.uint64(left.offsets[row]), np.uint64(left.offsets[row + 1])
        total, expected = 1e-30, 0.0
        for p in range(start, stop):
            total += weights[p] * _MARGIN
            expected += weights[p] * frequencies[left.slots[p]]
        # A pair near the goal shares this much of the weight that a random pair does not.
        tilt = min(max((goals[row] - expected) / (total - expected), 0.05), 0.95)
        mean = total / max(float(stop - start), 1.0)
        finest, shared = (
            max(mean / _RESOLUTION, total / 2 ** (PLANES - 1)),
            tilt + (1 - tilt) * expected / total,
        )
        unit = _choose_unit(weights, start, stop, finest, shared, thrift * mean)
        spare, price, credit = max(goals[row] - expected, 0.0) / 2 / unit, thrift * mean / unit, 0.0
        for p in range(start, stop):
            frequency, weight = frequencies[left.slots[p]], weights[p] * (_MARGIN / unit)
            out.counts[p] = _round(
                weight, frequency + (1 - frequency) * tilt, price, max(spare - credit, 0.0)
            )[0]
            out.exact[p] = np.ceil(weights[p] * (_MARGIN * EXACT_UNITS / total))
            credit += max(weight - out.counts[p], 0.0)
        planes, highest = 0, max(goals[row] * spread * _HEADROOM, expected * 1.6, total / 8)
        while planes < PLANES and 1 << planes < min(highest, total) / unit - credit:
            planes += 1
        out.totals[row], out.units[row], out.credits[row], out.planes[row] = total, unit, credit, planes
        for p in range(start, stop):
            count = out.counts[p] = min(out.counts[p], 1 << planes)
            for bits in (count, count & (count - 1)):
                out.inputs[row, find_lowest_bit(np.uint64(bits | 1 << planes))] += bits > 0
        for plane in range(planes):
            out.inputs[row, min(plane + 2, planes)] += (out.inputs[row, plane] + INPUTS - 1) // INPUTS


@lean_kernel
def write_circuits(
    left: Features, rounding: Rounding, order: np.ndarray, blank: int, ends: np.ndarray, out: np.ndarray
) -> None:
    """Write the circuits of the rows in `order` end to end. `ends` is scratch, one for each plane.

    Each plane is its number of steps and then their inputs, as places in the strip's table of words. Bitmap
    `blank` is empty and fills up steps. Step n leaves its carry in bitmap `blank + 1 + n`, an input two
    planes higher. Last come the number of inputs that reach any goal, and those.
    """
    at = 0
    for row in order:
        planes, carry = rounding.planes[row], blank + 1
        for plane in range(planes + 1):
            size = rounding.inputs[row, plane]
            out[at] = (size + INPUTS - 1) // INPUTS if plane < planes else size
            ends[plane] = at + 1
            at += 1 + (INPUTS * out[at] if plane < planes else size)
            for p in range(ends[plane] + size, at):
                out[p] = blank * WORDS
        for p in range(left.offsets[row], left.offsets[row + 1]):
            bits = np.int64(rounding.counts[p])
            while bits:
                plane = find_lowest_bit(np.uint64(bits))
                out[ends[plane]] = left.slots[p] * WORDS
                ends[plane] += 1
                bits &= bits - 1
        for plane in range(planes):
            higher = min(plane + 2, planes)
            for _ in range((rounding.inputs[row, plane] + INPUTS - 1) // INPUTS):
                out[ends[higher]] = carry * WORDS
                ends[higher] += 1
                carry += 1
