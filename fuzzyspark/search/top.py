"""Each left row's best matches in a tile.

Tight limits are searched first. A row is settled once the matches that it needs lie above the limit
searched; the others go on to a looser one, which each match found on the way tightens again.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.kernels.pairs import keep_highest
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.overrides import count_most_decided
from fuzzyspark.scoring.plan import Top
from fuzzyspark.scoring.ranking import WINDOW, keep_leading
from fuzzyspark.scoring.scorer import CHUNK, Matches
from fuzzyspark.search.blocks import Pairs, list_block_pairs
from fuzzyspark.search.branches import Branches
from fuzzyspark.search.candidates import Candidates

Judge = Callable[[Pairs, np.ndarray], Iterator[Matches]]
"""The matches among some pairs, given each left row's floor."""

ABOVE_ZERO = 1e-12
_EDITS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
_FEW_GROUPS = 32
"""Up to this many values of `keep_per` are each searched with limits of their own."""


class Leaders:
    """The best merits found so far for some left rows, and the floor below which a match is of no use."""

    def __init__(self, left: KeyTable, top: Top, rows: np.ndarray, right: int) -> None:
        self.plan, self.top, self.rows = left.plan, top, rows
        self.places = np.zeros(len(left), np.int64)
        self.places[rows] = np.arange(len(rows))
        self.best = np.full((len(rows), min(top.places, right + 1)), -np.inf)
        self.owners = np.zeros(self.best.shape, np.int32)
        self.floor = np.maximum(np.full(len(left), left.plan.lowest_merit), left.floors)

    def add(self, found: Matches) -> None:
        places = self.places[found.i]
        keep_highest(places, found.j, found.merit, self.best, self.owners)
        floor = self.best[places, -1]
        if self.top.k == 1 and not self.plan.by_distance:
            floor = np.maximum(floor, self.best[places, 0] - WINDOW - EPSILON)
        self.floor[found.i] = np.maximum(self.floor[found.i], floor)


class TopSearch:
    def __init__(self, candidates: Candidates | Branches, judge: Judge, most: int) -> None:
        self.candidates, self.judge, self.most = candidates, judge, most
        self.left, self.right, self.plan = candidates.left, candidates.right, candidates.plan
        assert self.plan.top is not None
        self.top = self.plan.top

    def find_best(self, rows: np.ndarray) -> list[Matches] | None:
        """The leading matches of these left rows, or None if they would need too much memory at once."""
        groups = int(self.right.groups.max()) + 1
        if len(rows) > 1 and len(rows) * min(self.top.places, len(self.right)) > self.most:
            return None
        kept: list[Matches] = []
        size = 0
        for right_rows in (
            (self.right.groups == n for n in range(groups))
            if groups <= _FEW_GROUPS
            else [self.right.groups >= 0]
        ):
            for found in self._search(rows, right_rows, tighten=groups <= _FEW_GROUPS):
                kept.append(found)
                size += len(found.i)
                if size > 2 * self.most:
                    kept = [self._keep_leading(kept)]
                    size = len(kept[0].i)
                    if size > self.most and len(rows) > 1:
                        return None
        return [self._keep_leading(kept)] if kept else []

    def _search(self, rows: np.ndarray, right_rows: np.ndarray, *, tighten: bool) -> Iterator[Matches]:
        leaders = Leaders(self.left, self.top, rows, len(self.right))
        unsettled = np.zeros(len(self.left), bool)
        unsettled[rows] = True
        for level in self._list_levels() if tighten else [self.plan.lowest_merit]:
            limit = np.maximum(leaders.floor, level)
            chunk = min(CHUNK, int(unsettled.sum()) // 2 + 1024)
            parts: Iterable[Any] = self.candidates.list_parts(unsettled, right_rows, limit)
            for part in parts:
                if level == 0 and tighten and self._do_zeros_tie():
                    first = self.top.places + count_most_decided(self.left, self.right)
                    searches = [list_block_pairs(part.left, part.right, first)]
                else:
                    searches = self.candidates.make_searches(part, limit, chunk)
                for search in searches:
                    for pairs in search:
                        for found in self.judge(pairs, leaders.floor):
                            if tighten:
                                leaders.add(found)
                                limit[found.i] = np.maximum(limit[found.i], leaders.floor[found.i])
                            yield found.take(np.flatnonzero(found.merit >= leaders.floor[found.i]))
            unsettled &= leaders.floor < level
            if not unsettled.any():
                return

    def _list_levels(self) -> list[float]:
        """Given floors are as tight as a search of these few right keys would make them."""
        plan = self.plan
        if plan.by_distance:
            most = 0 if plan.floored else sum(text.most_edits for text in plan.graded.values())
            return [*(-float(edits) for edits in _EDITS if 2 * edits <= most), -np.inf]
        own = min((text.lowest_similarity for text in plan.graded.values()), default=1)
        lowest = max(plan.threshold, own)
        levels = () if plan.floored else max((each.search_levels for each in plan.nodes), key=len)
        return [*(level for level in (*levels, ABOVE_ZERO) if level > 1.2 * lowest), plan.lowest_merit]

    def _do_zeros_tie(self) -> bool:
        """Whether all pairs of a block that score 0 match and tie, so that its first rows win.

        It is asked only after every score above 0 has been searched.
        """
        plan = self.plan
        if len(plan.graded) != 1 or plan.block or self.top.all_ties or ABOVE_ZERO not in self._list_levels():
            return False
        (text,) = plan.graded.values()
        gates = [each for each in plan.conditions if each is not text]
        plain = all(each.bound_decides and each.required for each in plan.conditions)
        return plain and text.weight > 0 and not any(each.weight or each.soft for each in gates)

    def _keep_leading(self, chunks: list[Matches]) -> Matches:
        return keep_leading(self.left, self.right, Matches.concat(chunks), self.top.places, self.top.all_ties)
