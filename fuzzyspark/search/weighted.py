"""Running the weighted scan: make circuits for a batch of left rows, and pass it over every right strip."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.circuits import INPUTS, PLANES, Rounding, round_weights, write_circuits
from fuzzyspark.kernels.features import MOST_SLOTS, Features
from fuzzyspark.kernels.lanes import WIDTH, allocate_bitmaps
from fuzzyspark.kernels.weighted import Circuits, Hits, list_lanes, mark_strip, run_circuits, sum_lanes
from fuzzyspark.search.blocks import Pairs, rechunk, visit_strips
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.ranges import make_offsets

BATCH_FEATURES = 1_500_000
"""The left features in one batch: few enough for the processor's cache, enough to pay for the strips."""
ANY_SHARED = 1e-30
"""A goal that one shared feature reaches."""
_LISTED = 1 << 14
"""Pairs checked at a time."""
_COUNTED_ROWS = 20_000
"""The features of about this many right rows tell how common each is."""

Recheck = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Which of some pairs of rows may be of use, given their scaled sums, which have reached their goals."""


class ScanQueries(NamedTuple):
    """A batch of left rows."""

    features: Features
    weights: np.ndarray
    goals: Callable[[], np.ndarray]
    """The sum that each row needs. It is asked again after each chunk of pairs, and may have risen."""
    check: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    """Which of some pairs of rows may be of use, if that is known sooner than their exact sums."""
    needs_sums: bool = True
    """Whether the exact sums are still worth their cost after `check`."""
    recheck: Recheck | None = None


Ask = Callable[[np.ndarray], ScanQueries]
"""The queries for some left rows."""


@dataclass
class Work:
    """What a scan has done, from which its time is estimated."""

    circuits: int = 0
    steps: int = 0
    listed: int = 0
    summed: int = 0


class WeightedScan:
    """Finds the pairs whose shared weight, times the right row's scale, reaches the left row's goal."""

    def __init__(self, left_sizes: np.ndarray, right: Features, scales: np.ndarray | None = None) -> None:
        """`left_sizes` has about the number of features of each left row."""
        self.left_sizes, self.right = left_sizes, right
        rows = len(right.offsets) - 1
        self.scales = np.ones(rows) if scales is None else scales
        self.blank = int(right.slots.max(initial=0)) + 1
        counted = right.slots[:: rows // _COUNTED_ROWS | 1]
        per_row = len(right.slots) / max(len(counted) * rows, 1)
        self.frequencies = np.minimum(np.bincount(counted, minlength=MOST_SLOTS) * per_row, 1)
        self.work = Work()

    def find_pairs(self, ask: Ask, left: Codes, right: Codes, thrift: float, chunk: int) -> Iterator[Pairs]:
        """The pairs in a common block that may reach their goals, about `chunk` at a time."""
        left = left.take(np.argsort(left.values, kind="stable"))
        # Rows with many features pass most often, and pairs that pass cost less when they come together.
        sizes = self.right.offsets[right.rows + 1] - self.right.offsets[right.rows]
        right = right.take(np.lexsort((sizes, self.scales[right.rows], right.values)))
        numbers = make_offsets(self.left_sizes[left.rows] + PLANES)[:-1] // BATCH_FEATURES
        for start, stop in pairwise(np.flatnonzero(np.diff(numbers, prepend=-1, append=-1))):
            entries = left.take(slice(start, stop))
            batch = _Batch(self, ask(entries.rows), entries, right, thrift)
            for pairs in rechunk(batch.scan_strips(), chunk):
                yield pairs
                batch.read_goals()


class _Batch:
    """Some left entries, by block and then by the shape of their circuits, whose loops are then foreseen."""

    def __init__(
        self, scan: WeightedScan, queries: ScanQueries, left: Codes, right: Codes, thrift: float
    ) -> None:
        self.scan, self.queries, self.right_rows = scan, queries, right.rows
        # A slot that no right row has is the blank bitmap.
        features = queries.features._replace(
            slots=np.minimum(queries.features.slots, min(scan.blank, MOST_SLOTS - 1))
        )
        rounding = self._round(features, thrift)
        planes, inputs = rounding.planes, rounding.inputs
        steps = -(-inputs // INPUTS) * (np.arange(PLANES + 1) < planes[:, None])
        shapes = np.minimum(steps[:, :8], 127) @ (128 ** np.arange(8)) * 32 + planes
        order, steps = np.lexsort((shapes, left.values)), steps.sum(axis=1)
        starts = make_offsets((planes + 1 + INPUTS * steps + inputs[np.arange(len(planes)), planes])[order])
        code = np.empty(starts[-1], np.uint32)
        write_circuits(features, rounding, order, scan.blank, np.empty(PLANES + 1, np.int64), code)
        low, high = (np.searchsorted(right.values, left.values, side) for side in ("left", "right"))
        by_circuit = planes[order], 1 / rounding.units[order], rounding.credits[order], rounding.totals[order]
        self.circuits = Circuits(code, starts, *by_circuit, low, high, order, features, rounding.exact)
        self.rows, self.steps_before = left.rows[order], make_offsets(steps[order])
        self.table = allocate_bitmaps(scan.blank + 1 + int(steps.max()))
        self.read_goals()

    def read_goals(self) -> None:
        self.goals = self.queries.goals()[self.circuits.rows]

    def scan_strips(self) -> Iterator[Pairs]:
        scan, circuits, work = self.scan, self.circuits, self.scan.work
        hits = Hits(np.empty(len(self.rows), np.int64), allocate_bitmaps(len(self.rows)))
        listed = np.empty((2, _LISTED + WIDTH), np.int64)
        for strip, first, last in visit_strips(circuits.low, circuits.high, len(self.right_rows)):
            others = self.right_rows[strip : strip + WIDTH]
            scales = scan.scales[others]
            mark_strip(scan.right, others, scan.blank, self.table)
            count = run_circuits(
                circuits, self.goals, scales.max(), first, last, scan.blank, self.table, hits
            )
            work.circuits += last - first
            work.steps += self.steps_before[last] - self.steps_before[first]
            hit = 0
            while hit < count:
                hit, found = list_lanes(circuits, hits, hit, count, strip, listed)
                yield self._check(listed[0, :found], listed[1, :found], others, scales)

    def _check(self, ours: np.ndarray, lanes: np.ndarray, others: np.ndarray, scales: np.ndarray) -> Pairs:
        """The pairs of rows that are left of some circuits and lanes of the strip."""
        queries, work, i, j = self.queries, self.scan.work, self.rows[ours], others[lanes]
        work.listed += len(i)
        if queries.check:
            kept = np.flatnonzero(queries.check(i, j))
            ours, lanes, i, j = ours[kept], lanes[kept], i[kept], j[kept]
        if not queries.needs_sums:
            return i, j
        work.summed += len(i)
        sums = np.empty(len(i))
        sum_lanes(self.circuits, self.circuits.rows[ours], lanes, self.table, sums)
        sums *= self.circuits.totals[ours] * scales[lanes]
        kept = np.flatnonzero(sums >= self.goals[ours])
        if queries.recheck:
            kept = kept[queries.recheck(i[kept], j[kept], sums[kept])]
        return i[kept], j[kept]

    def _round(self, features: Features, thrift: float) -> Rounding:
        rows, scales = (
            len(features.offsets) - 1,
            self.scan.scales[self.right_rows[:: len(self.right_rows) // 999 + 1]],
        )
        counts, exact = np.empty((2, len(features.slots)), np.int32)
        totals, units, credits = np.empty((3, rows))
        planes, inputs = np.empty(rows, np.uint8), np.zeros((rows, PLANES + 1), np.int32)
        out = Rounding(counts, exact, totals, units, credits, planes, inputs)
        low, typical = np.quantile(scales, [0.02, 0.5])
        goals = self.queries.goals() / typical
        round_weights(
            features, self.queries.weights, self.scan.frequencies, goals, typical / low, thrift, out
        )
        return out
