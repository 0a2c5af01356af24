"""Running a vector probe as a weighted scan, which beats the index of prefixes at loose limits."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from fuzzyspark.kernels.features import Features
from fuzzyspark.kernels.heights import TOLERANCE, Ladders, climb_ladders, measure_heights
from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.kernels.sparse import Vectors
from fuzzyspark.search.blocks import Pairs
from fuzzyspark.search.weighted import ANY_SHARED, Recheck, ScanQueries, WeightedScan
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.ranges import make_offsets

RUNGS = 3
OWN_SCAN = 16_000
"""This many right rows that need fewer rungs pay for shorter circuits, in a scan of their own."""

Limits = Callable[[np.ndarray], np.ndarray]
"""The lowest value that is still of use to each of some left rows."""


class CosineSearch:
    def __init__(self, left: Vectors, right: Vectors, right_norms: np.ndarray, terms: int) -> None:
        """The vectors' terms are numbers below `terms`."""
        self.left, self.ladders = left, _make_ladders(right, right_norms, terms)
        features, _, self.rungs = self._climb(right, np.arange(len(right_norms)), right_norms, RUNGS)
        scales = np.divide(1, right_norms, out=np.zeros(len(right_norms)), where=right_norms > 0)
        self.scan = WeightedScan(2 * np.diff(left.offsets), features, scales)

    def find_pairs(
        self, left: Codes, right: Codes, limits: Limits, recheck: Recheck | None, thrift: float, chunk: int
    ) -> Iterator[Pairs]:
        """The pairs whose dot product may reach its left row's limit, which is above 0 and may rise."""

        def ask(rungs: int, rows: np.ndarray) -> ScanQueries:
            features, weights, _ = self._climb(self.left, rows, np.full(len(rows), np.inf), rungs)
            return ScanQueries(
                features, weights, lambda: np.maximum(limits(rows) - EPSILON, ANY_SHARED), recheck=recheck
            )

        for rungs in range(1, RUNGS + 1):
            reached = self.rungs[right.rows] <= rungs
            if len(reached) and (reached.all() or np.count_nonzero(reached) >= OWN_SCAN):
                yield from self.scan.find_pairs(partial(ask, rungs), left, right.take(reached), thrift, chunk)
                right = right.take(~reached)

    def _climb(
        self, vectors: Vectors, rows: np.ndarray, norms: np.ndarray, most: int
    ) -> tuple[Features, np.ndarray, np.ndarray]:
        """Some rows' features up to the `most` rungs, their weights, and the highest rung of each row."""
        room = most * int((vectors.offsets[rows + 1] - vectors.offsets[rows]).sum())
        offsets, rungs = np.empty(len(rows) + 1, np.int64), np.full(len(rows), most)
        slots, weights = np.empty(room, np.uint16), np.empty(room, np.float32)
        climb_ladders(vectors, rows, norms, self.ladders, Features(offsets, slots), weights, rungs)
        return Features(offsets, slots[: offsets[-1]]), weights[: offsets[-1]], rungs


def _make_ladders(right: Vectors, norms: np.ndarray, terms: int) -> Ladders:
    lowest, highest = np.full(terms, np.inf), np.zeros(terms)
    measure_heights(right, norms, lowest, highest)
    lowest = np.minimum(lowest, highest)
    heights = np.stack([np.zeros(terms), lowest, np.minimum(2 * lowest, highest), highest], axis=1)
    needed = heights[:, :-1] * TOLERANCE < highest[:, None]
    return Ladders(make_offsets(needed.sum(axis=1)), heights[:, 1:][needed], np.diff(heights)[needed])
