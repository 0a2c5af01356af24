"""Checking listed pairs of records by their conditions' sketches and ceilings, before they are scored.

With shares w of the weight, scores s and a floor T, a pair matches only if the sum of the surpluses w * (s -
T) is at least 0. A skipped value has no surplus. Each check puts an upper bound in the place of s.
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from fuzzyspark.kernels.lanes import WORDS, allocate_bitmaps
from fuzzyspark.kernels.sketches import Coefficients, Formula, Sketches, compare_sketches
from fuzzyspark.metrics.linear import LinearBound, Sketch, flag_rows
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.search.blocks import Pairs

_MARGIN = 1e-5
"""Covers the rounding errors of single precision."""


class Screen:
    def __init__(
        self, left: KeyTable, right: KeyTable, bounds: Mapping[int, LinearBound], shares: Mapping[int, float]
    ) -> None:
        """`bounds` and `shares` have each weighted condition, by its position."""
        self.left, self.right, self.shares = left, right, shares
        self.ceilings = [
            (place, n, each.ceiling) for place, (n, each) in enumerate(bounds.items()) if each.ceiling
        ]
        sketches = [each.sketch or self._bound_by_one(n) for n, each in bounds.items()]
        self.sides = _lay_out(sketches, 0), _lay_out(sketches, 1)
        terms = np.zeros((len(Coefficients._fields), -(-len(bounds) // WORDS) * WORDS), np.float32)
        for place, (n, sketch) in enumerate(zip(bounds, sketches, strict=True)):
            assumed = left.plan.conditions[n].assumed
            terms[:, place] = shares[n], 0 if assumed is None else shares[n], assumed or 0, *sketch.formula
        self.terms = Coefficients(*terms)

    def check_sketches(self, floor: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Which of the pairs may reach their left row's floor."""
        return self._compare_sketches(floor, i, j)[1] >= -_MARGIN

    def apply_ceilings(self, floor: np.ndarray, i: np.ndarray, j: np.ndarray) -> Pairs:
        """The pairs that still may, as one condition's sketch after another gives way to its ceiling."""
        surpluses, totals = self._compare_sketches(floor, i, j)
        pairs, typical = np.arange(len(i)), surpluses[:256].sum(axis=0)
        for place, n, ceiling in sorted(self.ceilings, key=lambda each: -typical[each[0]]):
            both = self.left.present[n, i] & self.right.present[n, j]
            drop = surpluses[pairs, place] - self.shares[n] * (ceiling(i, j) - floor[i])
            totals = totals - np.where(both, np.maximum(drop, 0), 0)
            kept = np.flatnonzero(totals >= -_MARGIN)
            i, j, pairs, totals = i[kept], j[kept], pairs[kept], totals[kept]
        return i, j

    def _compare_sketches(
        self, floor: np.ndarray, i: np.ndarray, j: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        surpluses, totals = (
            np.empty((len(i), len(self.terms.share)), np.float32),
            np.empty(len(i), np.float32),
        )
        compare_sketches(*self.sides, self.terms, floor, i, j, surpluses, totals)
        return surpluses, totals

    def _bound_by_one(self, n: int) -> Sketch:
        return Sketch.of(flag_rows(self.left.present[n]), flag_rows(self.right.present[n]), Formula())


def _lay_out(sketches: list[Sketch], side: Literal[0, 1]) -> Sketches:
    rows, groups = len(sketches[0][side].bits), -(-len(sketches) // WORDS)
    marked = rows if any(each.marks for each in sketches) else 0
    bits, marks = (allocate_bitmaps(size * groups).reshape(size, groups, WORDS) for size in (rows, marked))
    numbers = allocate_bitmaps(rows * groups).view(np.float32).reshape(rows, groups, 2, WORDS)
    for n, sketch in enumerate(sketches):
        group, place = divmod(n, WORDS)
        bits[:, group, place], numbers[:, group, 0, place], numbers[:, group, 1, place] = sketch[side]
        if sketch.marks:
            marks[:, group, place] = sketch.marks[side].bits
    return Sketches(bits, numbers, marks)
