"""Pairs that a person has decided on. The search leaves all of them out, and the accepted ones are added."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fuzzyspark.options.labels import Identity, Label, find_text_column, list_compared
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.scorer import Matches, measure_pairs

ACCEPTED_MERIT = 2.0
"""Above every similarity, and so above every match that was not decided."""


def identify_rows(table: KeyTable, rows: np.ndarray) -> list[Identity]:
    columns = [table.fields[each].strings[rows] for each in list_compared(table.plan.conditions)]
    return list(map(table.plan.identify, zip(*columns, strict=True)))


def _locate_pairs(labels: Sequence[Label], left: KeyTable, right: KeyTable) -> tuple[np.ndarray, np.ndarray]:
    """The rows of these pairs. Keys that differ only in a column that is not compared share a decision."""
    ours, theirs = (
        _locate_rows(table, {getattr(each, table.side) for each in labels}) for table in (left, right)
    )
    pairs = [(i, j) for each in labels for i in ours[each.left] for j in theirs[each.right]]
    i, j = np.array(pairs, np.int64).reshape(-1, 2).T
    return i.copy(), j.copy()


def _locate_rows(table: KeyTable, wanted: set[Identity]) -> dict[Identity, list[int]]:
    at, column = find_text_column(table.plan.conditions)
    texts = {each[at] for each in wanted}
    rows = np.flatnonzero(
        np.fromiter(map(texts.__contains__, table.fields[column].strings), bool, len(table))
    )
    found: dict[Identity, list[int]] = {each: [] for each in wanted}
    for row, identity in zip(rows.tolist(), identify_rows(table, rows), strict=True):
        found.get(identity, []).append(row)
    return found


def admit_undecided(left: KeyTable, right: KeyTable) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Tells which pairs of rows have no override."""
    i, j = _locate_pairs(left.plan.overrides, left, right)
    decided = np.append(np.sort(i * len(right) + j), len(left) * len(right))

    def admitted(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        pairs = i * len(right) + j
        return decided[np.searchsorted(decided, pairs)] != pairs

    return admitted


def count_most_decided(labels: Sequence[Label]) -> int:
    """The most overrides that one left value has."""
    return max(Counter(each.left for each in labels).values(), default=0)


def list_accepted(left: KeyTable, right: KeyTable) -> Iterator[Matches]:
    """The accepted pairs, with similarity 1. Each condition's own score is what it measures."""
    if left.plan.accepted and len((pairs := _locate_pairs(left.plan.accepted, left, right))[0]):
        found, ones = measure_pairs(left, right, *pairs), np.ones(len(pairs[0]))
        distances = found.distances[list(left.plan.counted)]
        yield Matches(*pairs, ones, ones * ACCEPTED_MERIT, ones * 0, ones * 0, found.scores, distances)
