"""Searching conditions of which the best part or element counts.

A match owes its score to one part of each `AnyOf` and to one element of each array. With just those in their
place it is a match of plain conditions, with the same score. So the searches of all such branches between
them propose every match, some more than once. The scorer then judges them by the conditions as given.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from fuzzyspark.conditions.base import Condition, Side
from fuzzyspark.conditions.different import Different
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.blocks import Pairs
from fuzzyspark.search.candidates import Candidates, Part
from fuzzyspark.text.ranges import expand_ranges
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts

_MOST_PATTERNS = 16


class _Choice(NamedTuple):
    """What stands in for one condition in a branch."""

    condition: Condition
    node: int | None
    """Where its values come from. None if they are missing."""
    masks: Mapping[Side, np.ndarray] | None = None
    """The only rows to which it applies."""


class Branch(NamedTuple):
    candidates: Candidates
    left_rows: np.ndarray
    """The row that each of its own stands for."""
    right_rows: np.ndarray


def has_branches(plan: Plan) -> bool:
    return len(plan.nodes) > len(plan.conditions) or any(each.listed for each in plan.inputs)


class Branches:
    """Proposes pairs as `Candidates` does."""

    def __init__(self, left: KeyTable, right: KeyTable) -> None:
        self.left, self.right, self.plan = left, right, left.plan
        choices = product(*map(self._list_choices, range(len(self.plan.conditions))))
        branches = (self._build(each) for each in choices if any(choice.node is not None for choice in each))
        self._branches = [each for each in branches if len(each.left_rows) and len(each.right_rows)]

    def list_parts(
        self, left_rows: np.ndarray, right_rows: np.ndarray, floor: np.ndarray
    ) -> Iterator[tuple[Branch, Part]]:
        for each in self._branches:
            masks = left_rows[each.left_rows], right_rows[each.right_rows]
            for part in each.candidates.list_parts(*masks, floor[each.left_rows]):
                yield each, part

    def make_searches(
        self, found: tuple[Branch, Part], floor: np.ndarray, chunk: int
    ) -> list[Iterator[Pairs]]:
        branch, part = found
        own_floor = floor[branch.left_rows]

        def map_rows(search: Iterator[Pairs]) -> Iterator[Pairs]:
            for i, j in search:
                rows = branch.left_rows[i]
                yield rows, branch.right_rows[j]
                own_floor[i] = floor[rows]

        return list(map(map_rows, branch.candidates.make_searches(part, own_floor, chunk)))

    def _list_choices(self, n: int) -> list[_Choice]:
        condition, nodes = self.plan.conditions[n], self.plan.locate_parts(n)
        if not nodes:
            return [_Choice(condition, n)]
        choices = [_Choice(self.plan.nodes[each].replace(weight=condition.weight), each) for each in nodes]
        if condition.required:
            return choices
        # The pairs in which no part has both values. Any gate without values will do for them.
        absent = Different("", weight=condition.weight, missing=condition.missing)
        ours, theirs = (
            np.stack([side.prepare(each).present for each in nodes], 1) for side in (self.left, self.right)
        )
        patterns = np.unique(ours, axis=0)
        if len(patterns) > _MOST_PATTERNS:
            return [*choices, _Choice(absent, None)]
        for has in patterns:
            masks: dict[Side, np.ndarray] = {
                "left": (ours == has).all(axis=1),
                "right": ~(theirs & has).any(axis=1),
            }
            choices.append(_Choice(absent, None, masks))
        return choices

    def _build(self, choices: Sequence[_Choice]) -> Branch:
        conditions = tuple(getattr(each.condition, "element", each.condition) for each in choices)
        rarities: Mapping[Any, Rarity] = self.plan.rarities or {}
        weights = {n: rarities[each.node] for n, each in enumerate(choices) if each.node in rarities}
        plan = replace(
            self.plan,
            conditions=conditions,
            rarities=weights,
            overrides=(),
            records={},
            stored=(),
            families=(),
        )
        (left, left_rows), (right, right_rows) = (
            _derive(side, plan, choices) for side in (self.left, self.right)
        )
        return Branch(Candidates(left, right), left_rows, right_rows)


def _derive(table: KeyTable, plan: Plan, choices: Sequence[_Choice]) -> tuple[KeyTable, np.ndarray]:
    """One side of a branch, with a row for each combination of elements, and the rows they come from."""
    masks = [each.masks[table.side] for each in choices if each.masks]
    rows = np.flatnonzero(np.logical_and.reduce([np.ones(len(table), bool), *masks]))
    elements: dict[int, np.ndarray] = {}
    for n, (condition, node, _) in enumerate(choices):
        if node is not None and condition.inputs[0].listed:
            offsets, data = table.prepare(node).data
            # A row with an empty array stays, with a missing value.
            counts = np.diff(offsets)[rows]
            at, places = expand_ranges(offsets[rows], np.maximum(counts, 1))
            texts = np.append(data.texts.strings, "")[np.where(counts[at] > 0, places, -1)]
            rows, elements = rows[at], {m: each[at] for m, each in elements.items()} | {n: texts}

    def pick(n: int, node: int | None) -> list[Texts]:
        if node is None or n in elements:
            return [Texts(elements.get(n, np.full(len(rows), "", object)))]
        return [each.take(rows) for each in table.clean(node)]

    derived = table.derive(plan, rows, {n: pick(n, each.node) for n, each in enumerate(choices)})
    for n, each in enumerate(choices):
        if each.node is not None and n not in elements and np.array_equal(rows, np.arange(len(table))):
            derived.share(n, table.prepare(each.node))
    return derived, rows
