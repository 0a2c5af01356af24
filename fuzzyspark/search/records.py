"""One search for all the weighted conditions of a record, by the sum of their linear bounds.

With shares w of the weight and scores s, the mean reaches a floor T where sum(w * (s - T)) >= 0. A missing
value has its assumed score. One that is skipped adds nothing to that sum, and so counts as the score T. So a
missing left value is a constant, and a missing right value one more feature.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.metrics.linear import LinearBound, flag_rows, gather_left, gather_right
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.search.blocks import Pairs, rechunk
from fuzzyspark.search.screen import Screen
from fuzzyspark.search.weighted import ANY_SHARED, ScanQueries, WeightedScan
from fuzzyspark.text.codes import Codes

_SKETCHED_FEATURES = 24
"""Values with more features than this fill up their sketches."""
_SCREENED = 1 << 13
"""Pairs screened at a time."""


class RecordSearch:
    def __init__(self, left: KeyTable, right: KeyTable, nears: Sequence[float]) -> None:
        """Each condition's bound is to be tight near its score in `nears`."""
        self.left, self.right = left, right
        self.conditions = {n: each for n, each in enumerate(left.plan.conditions) if each.weight}
        total = sum(each.weight for each in self.conditions.values())
        self.shares = {n: each.weight / total for n, each in self.conditions.items()}
        bounds = {
            n: each.make_linear_bound(left.prepare(n), right.prepare(n), nears[n])
            for n, each in self.conditions.items()
        }
        self.screen = Screen(left, right, bounds, self.shares)
        self.needs_sums = not all(map(_is_sketched, bounds.values()))
        self.gaps = {
            n: self._flag_gaps(n)
            for n, each in self.conditions.items()
            if not each.required and not right.present[n].all()
        }
        self.bounds = {n: bounds.pop(n).rescale(share) for n, share in self.shares.items()}
        self.parts = [*self.bounds.values(), *self.gaps.values()]
        sizes = np.sum([np.diff(each.left.offsets) for each in self.parts], axis=0)
        self.scan = WeightedScan(sizes, gather_right(self.parts))

    def find_pairs(
        self, left: Codes, right: Codes, floor: np.ndarray, thrift: float, chunk: int
    ) -> Iterator[Pairs]:
        """The pairs whose mean may reach their left row's `floor`, which may rise meanwhile."""
        proposed = self.propose(left, right, floor, thrift)
        return rechunk((self.screen.apply_ceilings(floor, *pairs) for pairs in proposed), chunk)

    def propose(self, left: Codes, right: Codes, floor: np.ndarray, thrift: float) -> Iterator[Pairs]:
        """As `find_pairs`, but before the check by ceilings."""
        return self.scan.find_pairs(partial(self._ask, floor), left, right, thrift, _SCREENED)

    def _flag_gaps(self, n: int) -> LinearBound:
        """The feature "has no value" of the right rows. `_ask` fills in its weights."""
        left, right = flag_rows(np.ones(len(self.left), bool)), flag_rows(~self.right.present[n])
        return LinearBound(np.zeros(len(self.left)), left, np.zeros(len(self.left), np.float32), right, 1)

    def _ask(self, floor: np.ndarray, rows: np.ndarray) -> ScanQueries:
        """Skipped values count as the floor F that holds now.

        For a higher floor T, the sum must then reach F + (T - F) * (the share of the weight that is not
        skipped), and `certain` is at most that share.
        """
        first, (constant, certain) = floor[rows], np.zeros((2, len(rows)))
        for n, condition in self.conditions.items():
            present = self.left.present[n, rows]
            assumed = self.shares[n] * (first if condition.assumed is None else condition.assumed)
            own = np.where(present, self.bounds[n].constant[rows], assumed)
            constant += own
            certain += self.shares[n] * ((condition.missing != "skip") | (present & (n not in self.gaps)))
            if n in self.gaps:
                self.gaps[n].weights[rows] = np.maximum(assumed - own, 0)
        # Scores that are all 0 reach no floor above 0, however they are rounded.
        least = np.where((constant == 0) & (first > 0), ANY_SHARED, -np.inf)

        def goals() -> np.ndarray:
            return np.maximum(first + (floor[rows] - first) * certain - constant - EPSILON, least)

        check = partial(self.screen.check_sketches, floor)
        return ScanQueries(*gather_left(self.parts, rows), goals, check, self.needs_sums)


def _is_sketched(bound: LinearBound) -> bool:
    """Whether the exact sum would say little that its sketch does not."""
    if not (sketch := bound.sketch):
        return not bound.size
    return not sketch.marks and sketch.left.sizes.mean() <= _SKETCHED_FEATURES
