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
from fuzzyspark.search.methods import Chooser, ScanSettings
from fuzzyspark.search.patterns import find_eligible_rows, split_by_pattern
from fuzzyspark.search.records import RecordSearch
from fuzzyspark.search.vectors import VectorSearch
from fuzzyspark.text.codes import Codes

FEW_PAIRS = 2000
"""Up to this many pairs, or as many as there are rows, are all scored without a search."""
_MOST_CODES = 40


class Part(NamedTuple):
    """Left and right rows that are searched together, in their blocks."""

    compared: frozenset[int]
    """Conditions for which all these rows have values. Where probes search, no pair has any other."""
    left: Codes
    right: Codes
    pairs: int
    repeats: bool
    """Whether two rows may have several blocks in common."""
    settings: ScanSettings | None = None
    """How to scan whole records, if that is the search."""


def list_blocking_gates(plan: Plan) -> list[int]:
    """The gates that can make blocks."""
    coded = (n for n, each in enumerate(plan.conditions) if each.fan_out is not None and not each.soft)
    return [n for n in coded if n not in plan.graded]


def choose_gate_blocks(plan: Plan, compared: frozenset[int]) -> tuple[int, ...]:
    """The gates whose codes make the blocks: all that have some, until a row would be in too many."""
    chosen, codes = [], 1.0
    for n in sorted(compared.intersection(list_blocking_gates(plan))):
        fan_out = plan.conditions[n].fan_out
        if fan_out is not None and codes * (fan_out - 1) <= _MOST_CODES:
            chosen.append(n)
            codes *= fan_out - 1
    return tuple(chosen)


def _has_few_pairs(part: Part) -> bool:
    return part.pairs <= max(FEW_PAIRS, len(part.left.rows) + len(part.right.rows) if FEW_PAIRS else 0)


class Candidates:
    def __init__(self, left: KeyTable, right: KeyTable) -> None:
        self.left, self.right, self.plan = left, right, left.plan
        self._planner = Planner(left, right)
        self._chooser = Chooser(self._planner)
        self._probes: dict[int, Sequence[CharacterProbe | VectorSearch]] = {}
        self._records: dict[tuple[float, ...], RecordSearch] = {}

    def list_parts(self, left_rows: np.ndarray, right_rows: np.ndarray, floor: np.ndarray) -> Iterator[Part]:
        """Split the rows that these masks select, as the fastest search down to `floor` needs them."""
        rows = np.flatnonzero(left_rows & find_eligible_rows(self.left))
        others = np.flatnonzero(right_rows & find_eligible_rows(self.right))
        conditions, gates = range(len(self.plan.conditions)), list_blocking_gates(self.plan)
        scored = [n for n in conditions if n not in gates and self.plan.conditions[n].weight]
        lone_text = len(self.plan.graded) == 1 and set(scored) <= self.plan.graded.keys()
        if self.plan.by_distance or not scored or lone_text:
            yield from (part for part in self._split(rows, others, conditions) if part.compared)
            return
        for whole in self._split(rows, others, gates):
            few = _has_few_pairs(whole)
            settings = None if few else self._chooser.choose(whole.left, whole.right, whole.pairs, floor)
            if few or settings:
                yield whole._replace(settings=settings)
            else:
                parts = self._split(np.unique(whole.left.rows), np.unique(whole.right.rows), conditions)
                yield from (part for part in parts if part.compared)

    def _split(self, rows: np.ndarray, others: np.ndarray, among: Sequence[int]) -> Iterator[Part]:
        theirs = split_by_pattern(self.right, others, among)
        for ours, left in split_by_pattern(self.left, rows, among).items():
            for has, right in theirs.items():
                part = self._make_part(ours & has, left, right)
                if len(part.left.rows) and len(part.right.rows):
                    yield part

    def _make_part(self, compared: frozenset[int], rows: np.ndarray, others: np.ndarray) -> Part:
        blocks = choose_gate_blocks(self.plan, compared)
        left, right = self.left.make_codes(blocks).of(rows), self.right.make_codes(blocks).of(others)
        pairs = count_pairs(left, right) if blocks or self.plan.block else len(rows) * len(others)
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
        if _has_few_pairs(part):
            return [list_block_pairs(part.left, part.right)]
        if part.settings:
            nears, thrift = part.settings
            if nears not in self._records:
                self._records.clear()
                self._records[nears] = RecordSearch(self.left, self.right, nears)
            return [self._records[nears].find_pairs(part.left, part.right, floor, thrift, chunk)]
        rows = len(part.left.rows) + len(part.right.rows)
        typical = 0 if self.plan.by_distance else float(floor[part.left.rows].mean())
        drivers = self._planner.choose_drivers(part.compared, typical, rows / max(part.pairs, 1))
        if not drivers:
            return [list_block_pairs(part.left, part.right)]
        return [search for driver in drivers for search in self._make_searches(driver, part, floor, chunk)]

    def _make_searches(
        self, driver: Driver, part: Part, floor: np.ndarray, chunk: int
    ) -> Iterator[Iterator[Pairs]]:
        limits = partial(self._compute_limits, driver, floor)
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
                yield probe.find_pairs(
                    left, part.right, lambda rows: limits(rows)[0], part.pairs * searched.mean(), chunk
                )

    def _compute_limits(
        self, driver: Driver, floor: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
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
