"""Linear bounds on a score, and the ways to combine them.

    score(i, j)  <=  constant[i]  +  the sum of the weights of left row i's features that right row j has

A weighted mean of such bounds is one again, so one scan can search all the conditions of a record at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from fuzzyspark.kernels.features import MOST_SLOTS, Features, copy_runs
from fuzzyspark.kernels.sketches import Formula, draw_bits
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.ranges import make_offsets

Ceiling = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""An upper bound on the scores of listed pairs, which costs much less than the scores do."""

_SLOTS_PER_FEATURE = 200
"""Enough that hashes seldom collide, and few enough that a strip's bitmaps stay in the processor's cache."""


class Drawing(NamedTuple):
    """For each row of one side: 64 bits for its features, their number, and its factor in the formula."""

    bits: np.ndarray
    sizes: np.ndarray
    factors: np.ndarray | float = 1

    @classmethod
    def of(cls, features: Features, factors: np.ndarray | float = 1) -> Self:
        bits = np.zeros(len(features.offsets) - 1, np.uint64)
        draw_bits(features, bits)
        return cls(bits, np.diff(features.offsets), factors)


class Sketch(NamedTuple):
    """Bounds the score by how many features two values share and have; see `kernels.sketches`.

    A value without features counts as missing, so it may only be one that is missing or scores 0.
    """

    left: Drawing
    right: Drawing
    formula: Formula
    marks: tuple[Drawing, Drawing] | None = None
    """Other features of each side. Two values with one of these in common may have any score."""

    @classmethod
    def of(cls, left: Features, right: Features, formula: Formula) -> Self:
        return cls(Drawing.of(left), Drawing.of(right), formula)


@dataclass(frozen=True)
class LinearBound:
    """It must hold for the pairs that have both values. What it says of the others is never used."""

    constant: np.ndarray
    left: Features
    weights: np.ndarray
    """One for each left feature, at least 0, in single precision."""
    right: Features
    size: int
    """Every slot is below this."""
    sketch: Sketch | None = None
    ceiling: Ceiling | None = None
    """Two more checks for the pairs that the sum lets through. The ceiling is slower, and tighter."""

    @classmethod
    def at_most_one(cls, left_rows: int, right_rows: int) -> Self:
        left, right = (flag_rows(np.zeros(rows, bool)) for rows in (left_rows, right_rows))
        return cls(np.ones(left_rows), left, np.empty(0, np.float32), right, 0)

    @classmethod
    def of_hashes(cls, left: Features, weights: np.ndarray, right: Features) -> Self:
        """The sum of the weights, for features that have well-spread 64-bit hashes in place of slots."""
        mean = max(len(side.slots) / max(len(side.offsets) - 1, 1) for side in (left, right))
        size = 1 << int(np.clip(np.log2(1 + _SLOTS_PER_FEATURE * mean), 10, 13))
        left, right = (
            side._replace(slots=side.slots.astype(np.uint16) & (size - 1)) for side in (left, right)
        )
        return cls(np.zeros(len(left.offsets) - 1), left, weights.astype(np.float32), right, size)

    @classmethod
    def of_codes(cls, left: Codes, right: Codes, left_rows: int, right_rows: int) -> Self:
        """For a score of at most 1 where two rows share a code, and of 0 elsewhere."""
        ours, theirs = left.by_row(left_rows), right.by_row(right_rows)
        features = (Features(side.offsets, side.codes.values) for side in (ours, theirs))
        bound = cls.of_hashes(next(features), np.ones(len(left.rows)), next(features))
        return replace(bound, sketch=Sketch.of(bound.left, bound.right, Formula(slope=MOST_SLOTS**2)))

    def rescale(self, slope: np.ndarray | float, intercept: np.ndarray | float = 0) -> Self:
        """The bound on `slope * score + intercept`. Each is one number, or one for each left row."""
        slopes = np.broadcast_to(np.asarray(slope, np.float32), len(self.constant))
        weights = self.weights * np.repeat(slopes, np.diff(self.left.offsets))
        return type(self)(self.constant * slope + intercept, self.left, weights, self.right, self.size)

    def raise_to(self, power: float, near: float) -> Self:
        """The bound on `score ** power`, for a power up to 1: its tangent where that is `near`."""
        return self.rescale(*find_tangent(power, near))


def find_tangent(power: float, near: float) -> tuple[float, float]:
    """The slope and intercept of a line above x ** power, for a power up to 1, that touches it at `near`."""
    return power * near ** (1 - 1 / power), (1 - power) * near


def add_bounds(bounds: Sequence[LinearBound]) -> LinearBound:
    """The bound on the sum of the scores."""
    constant, size = np.sum([each.constant for each in bounds], axis=0), sum(each.size for each in bounds)
    left, weights = gather_left(bounds, np.arange(len(constant)))
    return LinearBound(constant, left, weights, gather_right(bounds), min(size, MOST_SLOTS))


def bound_highest(bounds: Sequence[LinearBound]) -> LinearBound:
    """The bound on the highest of the scores: the highest constant, and all the features."""
    ceilings = [each.ceiling for each in bounds if each.ceiling]
    return replace(
        add_bounds(bounds),
        constant=np.max([each.constant for each in bounds], axis=0),
        ceiling=join_ceilings(ceilings) if len(ceilings) == len(bounds) else None,
    )


def lift_bound(bound: LinearBound, lift: LinearBound) -> LinearBound:
    """`bound_highest`, where `lift` has the constant 0. Its features become the marks of the sketch."""
    marks = Drawing.of(lift.left), Drawing.of(lift.right)
    return replace(bound_highest([bound, lift]), sketch=bound.sketch and bound.sketch._replace(marks=marks))


def join_ceilings(ceilings: Sequence[Ceiling]) -> Ceiling:
    return lambda i, j: reduce(np.maximum, (each(i, j) for each in ceilings))


def flag_rows(flagged: np.ndarray) -> Features:
    """Slot 0 for the rows that a mask selects, and nothing for the others."""
    return Features(make_offsets(flagged), np.zeros(np.count_nonzero(flagged), np.uint16))


def gather_left(bounds: Sequence[LinearBound], rows: np.ndarray) -> tuple[Features, np.ndarray]:
    """The features that some left rows have in all these bounds, and their weights."""
    features = _gather([each.left for each in bounds], [each.size for each in bounds], rows)
    weights, ends = np.empty(len(features.slots), np.float32), features.offsets[:-1].copy()
    for each in bounds:
        copy_runs(each.weights, each.left.offsets, rows, 0, weights, ends)
    return features, weights


def gather_right(bounds: Sequence[LinearBound]) -> Features:
    """The features that each right row has in all these bounds."""
    rows = np.arange(len(bounds[0].right.offsets) - 1)
    return _gather([each.right for each in bounds], [each.size for each in bounds], rows)


def _gather(parts: Sequence[Features], sizes: Sequence[int], rows: np.ndarray) -> Features:
    """Each part's slots come after those of the parts before it, and wrap round at `MOST_SLOTS`."""
    offsets = make_offsets(np.sum([part.offsets[rows + 1] - part.offsets[rows] for part in parts], axis=0))
    slots, ends = np.empty(offsets[-1], np.uint16), offsets[:-1].copy()
    for part, shift in zip(parts, make_offsets(np.array(sizes)).tolist(), strict=False):
        copy_runs(part.slots, part.offsets, rows, shift, slots, ends)
    return Features(offsets, slots)
