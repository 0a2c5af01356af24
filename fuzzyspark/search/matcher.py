"""The one way to match two sets of keys, in bounded memory. Every feature goes through it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from fuzzyspark.scoring.key_table import Keys, KeyTable
from fuzzyspark.scoring.overrides import admit_undecided, list_accepted
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.scoring.scorer import CHUNK, Matches, Measures, measure_pairs, score_matches
from fuzzyspark.search.blocks import Pairs, list_block_pairs
from fuzzyspark.search.branches import Branches, has_branches
from fuzzyspark.search.candidates import Candidates, Part
from fuzzyspark.search.top import TopSearch
from fuzzyspark.text.codes import Codes

Admit = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Which of some pairs of rows this tile is to judge at all."""

MOST_HELD = 4_000_000
"""The most numbers held about one batch of left rows. A batch that needs more is split."""

Result = TypeVar("Result")


class Matcher:
    """Left and right keys, prepared for a plan. Each method gives its matches in chunks."""

    def __init__(self, plan: Plan, left: Keys, right: Keys | KeyTable) -> None:
        """If the plan has no rarity weights, they are counted from `right`. A table is used as it is."""
        self.right = right if isinstance(right, KeyTable) else KeyTable(plan, "right", right)
        if plan.rarities is None:
            plan = self.right.plan = replace(plan, rarities=self.right.count_rarities())
        self.plan, self.left = plan, KeyTable(plan, "left", left)

    def match(self, admit: Sequence[Admit] = ()) -> Iterator[Matches]:
        """All that the join would find between these keys."""
        return chain(self.search(admit), self.accept())

    def accept(self) -> Iterator[Matches]:
        return list_accepted(self.left, self.right)

    def search(self, admit: Sequence[Admit] = ()) -> Iterator[Matches]:
        """Each match with no override once, or with a `top` in the plan each left row's leading ones."""
        left, right, plan = self.left, self.right, self.plan
        if not len(left) or not len(right):
            return
        if plan.block:
            admit = [
                *admit,
                lambda i, j: left.make_codes(()).find_lowest_shared(right.make_codes(()), i, j)[0],
            ]
        if plan.overrides:
            admit = [*admit, admit_undecided(left, right)]
        candidates = Branches(left, right) if has_branches(plan) else Candidates(left, right)
        score = partial(self.score, admit=admit)
        if plan.top:
            search = TopSearch(candidates, score, MOST_HELD // (6 + 2 * len(plan.conditions)))
            yield from chain.from_iterable(_run_in_batches(np.arange(len(left)), search.find_best))
        else:
            pairs = (
                _merge_branches(candidates)
                if isinstance(candidates, Branches)
                else _propose_pairs(candidates)
            )
            yield from chain.from_iterable(map(score, pairs))

    def scan_all_pairs(self) -> Iterator[Matches]:
        """Brute force: every pair that meets the conditions, whatever `block`, `keep` and overrides say."""
        pairs = list_block_pairs(Codes.same(len(self.left)), Codes.same(len(self.right)))
        return chain.from_iterable(map(self.score, pairs))

    def score(
        self, pairs: Pairs, floor: np.ndarray | None = None, admit: Sequence[Admit] = ()
    ) -> Iterator[Matches]:
        """The matches among some pairs."""
        for start in range(0, len(pairs[0]), CHUNK):
            i, j = (rows[start : start + CHUNK] for rows in pairs)
            for admitted in admit:
                kept = np.flatnonzero(admitted(i, j))
                i, j = i[kept], j[kept]
            yield score_matches(self.left, self.right, i, j, floor)

    def measure(self, i: np.ndarray, j: np.ndarray) -> Measures:
        return measure_pairs(self.left, self.right, i, j)


def _propose_pairs(candidates: Candidates) -> Iterator[Pairs]:
    left, right = len(candidates.left), len(candidates.right)
    floor = np.full(left, candidates.plan.lowest_merit)
    for part in candidates.list_parts(np.ones(left, bool), np.ones(right, bool), floor):
        searches = candidates.make_searches(part, floor, CHUNK)
        if len(searches) == 1 and not part.repeats:
            yield from searches[0]
            continue

        def attempt(rows: np.ndarray, part: Part = part) -> Pairs | None:
            first, last = np.searchsorted(part.left.rows, [rows[0], rows[-1] + 1])
            batch = part._replace(left=part.left.take(slice(first, last)))
            found = chain.from_iterable(candidates.make_searches(batch, floor, CHUNK))
            return _drop_repeats(found, right, MOST_HELD if len(rows) > 1 else np.inf)

        yield from _run_in_batches(_sort_unique([part.left.rows]), attempt)


def _merge_branches(branches: Branches) -> Iterator[Pairs]:
    left, right = np.arange(len(branches.left)), np.ones(len(branches.right), bool)
    floor = np.full(len(left), branches.plan.lowest_merit)

    def attempt(rows: np.ndarray) -> Pairs | None:
        parts = branches.list_parts((rows[0] <= left) & (left <= rows[-1]), right, floor)
        found = (
            pairs for part in parts for each in branches.make_searches(part, floor, CHUNK) for pairs in each
        )
        return _drop_repeats(found, len(right), MOST_HELD if len(rows) > 1 else np.inf)

    return _run_in_batches(left, attempt)


def _drop_repeats(chunks: Iterable[Pairs], right: int, most: float) -> Pairs | None:
    """Each pair once, or None if there are more than `most`."""
    held, size = [np.empty(0, np.int64)], 0
    for i, j in chunks:
        held.append(i * right + j)
        size += len(i)
        if size > 2 * most:
            held = [_sort_unique(held)]
            size = len(held[0])
            if size > most:
                return None
    return np.divmod(_sort_unique(held), right)


def _sort_unique(arrays: list[np.ndarray]) -> np.ndarray:
    values = np.concatenate(arrays)
    values.sort()
    return values[np.diff(values, prepend=-1) > 0]


def _run_in_batches(rows: np.ndarray, attempt: Callable[[np.ndarray], Result | None]) -> Iterator[Result]:
    """The results for all rows, in batches as large as `attempt` accepts. It must accept a single row."""
    size, streak = len(rows), 0
    while len(rows):
        result = attempt(rows[:size])
        if result is None:
            size, streak = max(1, min(size, len(rows)) // 3), 0
        else:
            yield result
            rows, streak = rows[size:], streak + 1
            if streak % 8 == 0:
                size *= 2
