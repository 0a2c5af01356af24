"""Pairs that a person has decided on. The search leaves all of them out, and the accepted ones are added."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fuzzyspark.core.compare import Matches
from fuzzyspark.core.table import Table
from fuzzyspark.spec.base import Outcome
from fuzzyspark.spec.labels import Identity, Label, compared, text_column

ACCEPTED_MERIT = 2.0
"""Above every similarity, and so above every match that was not decided."""


def identities(table: Table, rows: np.ndarray) -> list[Identity]:
    columns = [table.column(each).strings[rows] for each in compared(table.plan.conditions)]
    return list(map(table.plan.identify, zip(*columns, strict=True)))


def _pairs(labels: Sequence[Label], left: Table, right: Table) -> tuple[np.ndarray, np.ndarray]:
    """The rows of these pairs. Keys that differ only in a column that is not compared share a decision."""
    ours, theirs = (_rows(table, {getattr(each, table.side) for each in labels}) for table in (left, right))
    pairs = [(i, j) for each in labels for i in ours[each.left] for j in theirs[each.right]]
    i, j = np.array(pairs, np.int64).reshape(-1, 2).T
    return i.copy(), j.copy()


def _rows(table: Table, wanted: set[Identity]) -> dict[Identity, list[int]]:
    at, column = text_column(table.plan.conditions)
    texts = {each[at] for each in wanted}
    rows = np.flatnonzero(
        np.fromiter(map(texts.__contains__, table.column(column).strings), bool, len(table))
    )
    found: dict[Identity, list[int]] = {each: [] for each in wanted}
    for row, identity in zip(rows.tolist(), identities(table, rows), strict=True):
        found.get(identity, []).append(row)
    return found


def undecided(left: Table, right: Table) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Tells which pairs of rows have no override."""
    i, j = _pairs(left.plan.overrides, left, right)
    decided = np.append(np.sort(i * len(right) + j), len(left) * len(right))

    def admitted(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        pairs = i * len(right) + j
        return decided[np.searchsorted(decided, pairs)] != pairs

    return admitted


def most_decided(labels: Sequence[Label]) -> int:
    """The most overrides that one left value has."""
    return max(Counter(each.left for each in labels).values(), default=0)


def accepted(left: Table, right: Table) -> Iterator[Matches]:
    """The accepted pairs, with similarity 1. Each condition's own score is what it measures."""
    plan = left.plan
    if not plan.accepted:
        return
    i, j = _pairs(plan.accepted, left, right)
    if not len(i):
        return
    found = [outcome(left, right, n, i, j) for n in range(len(plan.conditions))]
    distances = np.array([found[n].distance for n in plan.counted]).reshape(-1, len(i))
    ones, zeros = np.ones(len(i)), np.zeros(len(i))
    scores = np.stack([each.score for each in found])
    yield Matches(i, j, ones, ones * ACCEPTED_MERIT, zeros, zeros, scores, distances)


def outcome(left: Table, right: Table, n: int, i: np.ndarray, j: np.ndarray) -> Outcome:
    """One condition's verdict, with its true score however low, and NaN where a value is missing."""
    condition, ours, theirs = left.plan.conditions[n], left.values(n), right.values(n)
    both = np.flatnonzero(ours.present[i] & theirs.present[j])
    holds, (score, distance) = np.zeros(len(i), bool), np.full((2, len(i)), np.nan)
    if len(both):
        data = ours.data, theirs.data, i[both], j[both], np.zeros(len(both))
        found = condition.compare(*data)
        holds[both] = found.holds
        if n in left.plan.texts:
            found = left.plan.texts[n].replace(threshold=None).compare(*data)
        score[both] = found.score if n in left.plan.texts else np.where(found.holds, found.score, 0)
        distance[both] = np.nan if found.distance is None else found.distance
    return Outcome(holds, score, distance)
