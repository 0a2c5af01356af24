"""All the matching of one tile, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

from fuzzyspark.core.blocks import Pairs
from fuzzyspark.core.candidates import Candidates, Part
from fuzzyspark.core.compare import CHUNK, Matches, compare
from fuzzyspark.core.overrides import undecided
from fuzzyspark.core.table import Table
from fuzzyspark.core.top import TopSearch, lowest_merit

Admit = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Which of some pairs of rows this tile is to judge at all."""

MOST_HELD = 4_000_000
"""The most numbers held about one batch of left rows. A batch that needs more is split."""

Result = TypeVar("Result")


def match(left: Table, right: Table, admit: Sequence[Admit] = ()) -> Iterator[Matches]:
    """Every matching pair once, or with a `top` in the plan each left row's leading ones, in chunks."""
    if not len(left) or not len(right):
        return
    plan, candidates = left.plan, Candidates(left, right)
    if plan.block:
        admit = [*admit, lambda i, j: left.codes(()).lowest_shared(right.codes(()), i, j)[0]]
    if plan.overrides:
        admit = [*admit, undecided(left, right)]

    def judge(pairs: Pairs, floor: np.ndarray | None = None) -> Iterator[Matches]:
        for start in range(0, len(pairs[0]), CHUNK):
            i, j = (rows[start : start + CHUNK] for rows in pairs)
            for admitted in admit:
                kept = np.flatnonzero(admitted(i, j))
                i, j = i[kept], j[kept]
            yield compare(left, right, i, j, floor)

    if plan.top:
        search = TopSearch(candidates, judge, MOST_HELD // (6 + 2 * len(plan.conditions)))
        yield from chain.from_iterable(_in_batches(np.arange(len(left)), search.best))
    else:
        for pairs in _distinct_candidates(candidates):
            yield from judge(pairs)


def _distinct_candidates(candidates: Candidates) -> Iterator[Pairs]:
    left, right = len(candidates.left), len(candidates.right)
    floor = np.full(left, lowest_merit(candidates.plan))
    for part in candidates.parts(np.ones(left, bool), np.ones(right, bool)):
        searches = candidates.searches(part, floor, CHUNK)
        if len(searches) == 1 and not part.repeats:
            yield from searches[0]
            continue

        def attempt(rows: np.ndarray, part: Part = part) -> Pairs | None:
            first, last = np.searchsorted(part.left.rows, [rows[0], rows[-1] + 1])
            batch = part._replace(left=part.left.take(slice(first, last)))
            found = chain.from_iterable(candidates.searches(batch, floor, CHUNK))
            return _distinct(found, right, MOST_HELD if len(rows) > 1 else np.inf)

        yield from _in_batches(_unique([part.left.rows]), attempt)


def _distinct(chunks: Iterable[Pairs], right: int, most: float) -> Pairs | None:
    """Each pair once, or None if there are more than `most`."""
    held, size = [np.empty(0, np.int64)], 0
    for i, j in chunks:
        held.append(i * right + j)
        size += len(i)
        if size > 2 * most:
            held = [_unique(held)]
            size = len(held[0])
            if size > most:
                return None
    return np.divmod(_unique(held), right)


def _unique(arrays: list[np.ndarray]) -> np.ndarray:
    values = np.concatenate(arrays)
    values.sort()
    return values[np.diff(values, prepend=-1) > 0]


def _in_batches(rows: np.ndarray, attempt: Callable[[np.ndarray], Result | None]) -> Iterator[Result]:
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
