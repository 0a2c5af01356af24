"""Patterns of missing values: the conditions for which a row has a value."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fuzzyspark.scoring.key_table import KeyTable


def find_eligible_rows(table: KeyTable) -> np.ndarray:
    """A mask of the rows that have every value that a match requires."""
    return np.logical_and.reduce(table.present[[each.required for each in table.plan.conditions]])


def number_patterns(present: np.ndarray) -> np.ndarray:
    """A number from 0 for each column of `present`, which is equal for equal columns."""
    numbers = np.zeros(present.shape[1], np.int64)
    for byte in np.packbits(present[~present.all(axis=1)], axis=0):
        numbers = pd.factorize(numbers << 8 | byte)[0]
    return numbers


def split_by_pattern(
    table: KeyTable, rows: np.ndarray, among: Sequence[int]
) -> dict[frozenset[int], np.ndarray]:
    """The rows, in their order, for each set of the conditions `among` that some have values for."""
    if not len(rows):
        return {}
    numbers = number_patterns(table.present[list(among)][:, rows])
    groups = np.split(rows[np.argsort(numbers, kind="stable")], np.cumsum(np.bincount(numbers))[:-1])
    return {frozenset(n for n in among if table.present[n, group[0]]): group for group in groups}
