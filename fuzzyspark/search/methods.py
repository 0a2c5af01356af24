"""Choosing between one scan for whole records, and probes of single conditions."""

from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.search import trials
from fuzzyspark.search.drivers import Planner
from fuzzyspark.search.patterns import find_eligible_rows, number_patterns
from fuzzyspark.search.records import RecordSearch
from fuzzyspark.text.codes import Codes

NEARS = (0.4, 0.6, 0.8)
"""The scores near which the conditions' bounds may be asked to be tight."""

# Measured costs, in nanoseconds.
_SCORE_NS = 200
"""Judging a pair, for each condition."""
_SCREEN_NS = 70
"""Its ceiling, for each condition."""
_PART_NS = 4e5
"""Starting a search for one combination of missing values."""
_ENTRY_NS = 100
"""Putting a row into such a search."""
_PATTERN_SAMPLE = 16
_WORTH_REFINING = 100
"""A scan that takes this many times as long as its trials gets more, for one condition at a time."""


class ScanSettings(NamedTuple):
    """How to run a `RecordSearch`."""

    nears: tuple[float, ...]
    """One for each condition."""
    thrift: float


class Chooser:
    def __init__(self, planner: Planner) -> None:
        self.planner, self.left, self.right = planner, planner.left, planner.right
        self.conditions = len(planner.plan.conditions)

    def choose(self, left: Codes, right: Codes, pairs: int, floor: np.ndarray) -> ScanSettings | None:
        """How to scan these entries' records, or None if probes are expected to be faster."""
        size = trials.Size(len(left.rows), len(right.rows), pairs)
        probing = self._estimate_probes(left.rows, right.rows, size, floor)
        if probing < trials.TRIAL_NS + trials.estimate_least_time(size, 4 * self.conditions):
            return None
        rows = trials.sample_left(left.rows)
        sample = self.left.take(rows)
        estimate = cache(partial(self._estimate_scan, sample, floor[rows], size))
        nears = min(((near,) * self.conditions for near in NEARS), key=estimate)
        for n, condition in enumerate(self.planner.plan.conditions):
            if condition.weight and estimate(nears).nanoseconds > _WORTH_REFINING * trials.TRIAL_NS:
                nears = min((nears, *((*nears[:n], near, *nears[n + 1 :]) for near in NEARS)), key=estimate)
        scanning = estimate(nears)
        return ScanSettings(nears, scanning.thrift) if scanning.nanoseconds < probing else None

    @cached_property
    def _right_sample(self) -> KeyTable:
        return self.right.take(trials.sample_right(np.flatnonzero(find_eligible_rows(self.right))))

    def _estimate_scan(
        self, left: KeyTable, floor: np.ndarray, size: trials.Size, nears: tuple[float, ...]
    ) -> trials.ScanCost:
        search = RecordSearch(left, self._right_sample, nears)
        blocks = Codes.same(len(left)), Codes.same(len(self._right_sample))
        return trials.try_scan(
            search.scan,
            lambda thrift: search.propose(*blocks, floor, thrift),
            size,
            _SCREEN_NS * self.conditions,
        )

    def _estimate_probes(
        self, rows: np.ndarray, others: np.ndarray, size: trials.Size, floor: np.ndarray
    ) -> float:
        """Probes search each combination of a left and a right pattern of missing values by itself."""
        ours = int(number_patterns(self.left.present[:, rows]).max()) + 1
        theirs = int(number_patterns(self.right.present[:, others]).max()) + 1
        random, typical = np.random.default_rng(0), float(floor[rows].mean())
        i, j = random.choice(rows, _PATTERN_SAMPLE), random.choice(others, _PATTERN_SAMPLE)
        both = (self.left.present[:, i] & self.right.present[:, j]).T
        patterns, counts = np.unique(both, axis=0, return_counts=True)
        rows_per_pair = (size.left * theirs + size.right * ours) / max(size.pairs, 1)
        costs = [
            self.planner.estimate(frozenset(np.flatnonzero(each).tolist()), typical, rows_per_pair)
            for each in patterns
        ]
        splitting = ours * theirs * _PART_NS + rows_per_pair * size.pairs * _ENTRY_NS
        return splitting + size.pairs * np.average(costs, weights=counts) * _SCORE_NS * self.conditions
