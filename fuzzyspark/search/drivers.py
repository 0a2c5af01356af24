"""Choosing the graded conditions that drive the search.

`invert_mean` gives, for any set of them, a limit that one of the set must reach in every match. So searching
each of the set at that limit loses nothing. The cheapest set is picked from how a sample of pairs scores.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.scorer import invert_mean

_SAMPLE = 20_000
_SCAN_COST = 1e-4
"""Passing over a pair at a limit of 0.8, relative to scoring it. Each `_LOOSENESS` lower doubles it."""
_ROW_COST = 2
"""Getting a row ready for a search, relative to scoring a pair."""
_LOOSENESS = 0.05
"""A filter lets through about the pairs that score within this of its limit."""


class Driver(NamedTuple):
    """Searches one condition down to `slope * floor + intercept`, for an overall similarity of `floor`."""

    condition: int
    slope: float
    intercept: float


class Planner:
    def __init__(self, left: KeyTable, right: KeyTable) -> None:
        self.left, self.right, self.plan = left, right, left.plan
        self._samples: dict[int, np.ndarray] = {}

    def choose_drivers(self, compared: frozenset[int], floor: float, rows_per_pair: float) -> list[Driver]:
        """The cheapest complete search among rows that have these conditions' values. Empty for all pairs."""
        texts = [n for n in self.plan.graded if n in compared]
        choices = [self._cover(compared, [n]) for n in texts]
        if len(texts) > 1:
            ranked = sorted(
                (n for n in texts if self.plan.graded[n].weight), key=lambda n: self._estimate_share(n, floor)
            )
            choices += [self._cover(compared, ranked[:size]) for size in range(2, len(ranked) + 1)]
            choices.sort(
                key=lambda drivers: sum(self._estimate_cost(each, floor, rows_per_pair) for each in drivers)
            )
        return choices[0] if choices else []

    def estimate(self, compared: frozenset[int], floor: float, rows_per_pair: float) -> float:
        """What `drivers`' search costs for each pair, relative to scoring it."""
        drivers = self.choose_drivers(compared, floor, rows_per_pair)
        return sum(self._estimate_cost(each, floor, rows_per_pair) for each in drivers) if drivers else 1

    def _cover(self, compared: frozenset[int], chosen: list[int]) -> list[Driver]:
        return [Driver(n, *invert_mean(self.plan, compared, chosen)) for n in chosen]

    def _estimate_cost(self, driver: Driver, floor: float, rows_per_pair: float) -> float:
        limit = driver.slope * floor + driver.intercept
        if limit > 1:
            return 0
        text = self.plan.graded[driver.condition]
        slack = 0 if np.isfinite(text.most_edits) else max(0.8 - max(limit, text.lowest_similarity), 0)
        scan = _SCAN_COST * 2 ** min(slack / _LOOSENESS, 8)
        return self._estimate_share(driver.condition, limit) + scan + _ROW_COST * rows_per_pair

    def _estimate_share(self, n: int, limit: float) -> float:
        """About what share of all pairs a condition's search proposes."""
        if n not in self._samples:
            ours, theirs = self.left.prepare(n), self.right.prepare(n)
            size = min(_SAMPLE, len(self.left) * len(self.right) // 50 + 1)
            random = np.random.default_rng(0)
            i, j = (random.choice(np.flatnonzero(side.present), size) for side in (ours, theirs))
            outcome = self.plan.conditions[n].compare(ours.data, theirs.data, i, j, np.zeros(size))
            self._samples[n] = np.sort(np.where(outcome.holds, outcome.score, -np.inf))
        sample = self._samples[n]
        return 1 - np.searchsorted(sample, limit - _LOOSENESS) / len(sample)
