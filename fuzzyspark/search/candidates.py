"""Proposing pairs: every pair that can match, and few others."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fuzzyspark.metrics.base import CharacterProbe
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.blocks import Pairs, count_pairs, list_block_pairs
from fuzzyspark.search.characters import scan_characters
from fuzzyspark.search.drivers import Driver, Planner
from fuzzyspark.search.vectors import VectorSearch
from fuzzyspark.text.codes import Codes

PAIR_NS = 0.008
"""The measured cost of passing over a pair in the scan, in nanoseconds."""
ENTRY_NS = 300
"""The measured cost of sorting a row into one more block."""
FEW_PAIRS = 2000
"""Up to this many pairs, or as many as there are rows, are all scored without a search."""
_MOST_CODES = 40


class Part(NamedTuple):
    """Left and right rows that have values for the same conditions, in their blocks."""

    compared: frozenset[int]
    left: Codes
    right: Codes
    pairs: int
    repeats: bool
    """Whether two rows may have several blocks in common."""


def choose_gate_blocks(plan: Plan, compared: frozenset[int]) -> tuple[int, ...]:
    """The gates whose codes make the blocks: all that have some, until a row would be in too many."""
    chosen, codes = [], 1.0
    for n in sorted(compared - plan.graded.keys()):
        fan_out = plan.conditions[n].fan_out
        if fan_out is not None and not plan.conditions[n].soft and codes * (fan_out - 1) <= _MOST_CODES:
            chosen.append(n)
            codes *= fan_out - 1
    return tuple(chosen)


def choose_segments(plan: Plan, compared: frozenset[int]) -> tuple[int, float] | None:
    """The condition with the smallest edit distance, if its segments can make blocks, and its fan-out."""
    options = [(n, text.fan_out) for n, text in plan.graded.items() if n in compared and text.fan_out]
    return min(options, key=lambda option: option[1], default=None)


class Candidates:
    def __init__(self, left: KeyTable, right: KeyTable) -> None:
        self.left, self.right, self.plan = left, right, left.plan
        self._planner = Planner(left, right)
        self._probes: dict[int, Sequence[CharacterProbe | VectorSearch]] = {}

    def parts(self, left_rows: np.ndarray, right_rows: np.ndarray) -> Iterator[Part]:
        """Split the rows that these masks select by which values they lack."""
        theirs = [(has, rows[right_rows[rows]]) for has, rows in self.right.patterns.items()]
        for ours, rows in self.left.patterns.items():
            rows = rows[left_rows[rows]]
            for has, others in theirs:
                if len(rows) and len(others) and ours & has:
                    part = self._part(ours & has, rows, others)
                    if len(part.left.rows) and len(part.right.rows):
                        yield part

    def _part(self, compared: frozenset[int], rows: np.ndarray, others: np.ndarray) -> Part:
        blocks = choose_gate_blocks(self.plan, compared)
        left, right = self.left.make_codes(blocks).of(rows), self.right.make_codes(blocks).of(others)
        pairs = count_pairs(left, right) if blocks or self.plan.block else len(rows) * len(others)
        segments = choose_segments(self.plan, compared)
        if segments and pairs * PAIR_NS > (len(left.rows) + len(right.rows)) * segments[1] / 2 * ENTRY_NS:
            blocks += (segments[0],)
            left, right = self.left.make_codes(blocks).of(rows), self.right.make_codes(blocks).of(others)
        return Part(
            compared,
            left,
            right,
            pairs,
            repeats=bool((np.diff(left.rows) == 0).any() or (np.diff(right.rows) == 0).any()),
        )

    def make_searches(self, part: Part, floor: np.ndarray, chunk: int) -> list[Iterator[Pairs]]:
        """Streams of pairs that between them hold each match whose merit reaches its left row's `floor`.

        `floor` may be raised while they are read.
        """
        rows = len(part.left.rows) + len(part.right.rows)
        if part.pairs <= max(FEW_PAIRS, rows if FEW_PAIRS else 0):
            return [list_block_pairs(part.left, part.right)]
        typical = 0 if self.plan.by_distance else float(floor[part.left.rows].mean())
        drivers = self._planner.drivers(part.compared, typical, rows / max(part.pairs, 1))
        if not drivers:
            return [list_block_pairs(part.left, part.right)]
        return [search for driver in drivers for search in self._make_searches(driver, part, floor, chunk)]

    def _make_searches(
        self, driver: Driver, part: Part, floor: np.ndarray, chunk: int
    ) -> Iterator[Iterator[Pairs]]:
        limits = partial(self._limits, driver, floor)
        similarity, edits = limits(part.left.rows)
        unlimited = (similarity <= 0) & np.isinf(edits)
        if unlimited.any():
            yield list_block_pairs(part.left.take(unlimited), part.right)
        searched = ~unlimited & (similarity <= 1 + 1e-9)
        if not searched.any():
            return
        left = part.left.take(searched)
        for probe in self.make_probes(driver.condition):
            if isinstance(probe, CharacterProbe):
                yield scan_characters(probe, left, part.right, limits, chunk, tightening=bool(self.plan.top))
            else:
                yield probe.pairs(left, part.right, similarity[searched], chunk)

    def _limits(self, driver: Driver, floor: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        text = self.plan.graded[driver.condition]
        if self.plan.by_distance:
            return np.full(len(rows), float(text.lowest_similarity)), np.minimum(
                -floor[rows], text.most_edits
            )
        similarity = np.maximum(driver.slope * floor[rows] + driver.intercept, text.lowest_similarity)
        return similarity, np.full(len(rows), text.most_edits)

    def make_probes(self, n: int) -> Sequence[CharacterProbe | VectorSearch]:
        if n not in self._probes:
            sides = (table.prepare(n).data for table in (self.left, self.right))
            probes = self.plan.graded[n].make_probes(*sides)
            self._probes[n] = [
                each if isinstance(each, CharacterProbe) else VectorSearch(each) for each in probes
            ]
        return self._probes[n]
