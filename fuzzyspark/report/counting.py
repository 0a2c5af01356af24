"""From the matches of a sample to numbers of rows. `estimate` and `tune` count in the same way."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fuzzyspark.core.compare import Matches
from fuzzyspark.core.overrides import accepted
from fuzzyspark.core.plan import Plan, Top
from fuzzyspark.core.table import Table
from fuzzyspark.core.tile import Admit, match
from fuzzyspark.spec.options import JoinOptions


def found_in(left: Table, right: Table, admit: Sequence[Admit] = ()) -> Iterator[Matches]:
    """The matches that the join would find between these keys."""
    return chain(match(left, right, admit), accepted(left, right))


class Judged:
    """Counts the pairs that are scored for each left row, and admits them all."""

    def __init__(self, rows: int) -> None:
        self.pairs = np.zeros(rows)

    def __call__(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        np.add.at(self.pairs, i, 1.0)
        return np.ones(len(i), bool)


def listed(chunks: Sequence[Matches], plan: Plan, right: Table, rows: np.ndarray) -> pd.DataFrame:
    """Matches as a frame, with the right key's number of `rows`, and its `group` under `keep_per`."""
    i, j, similarity, merit = (
        np.concatenate([np.empty(0, dtype), *(getattr(each, name) for each in chunks)])
        for name, dtype in (("i", int), ("j", int), ("similarity", float), ("merit", float))
    )
    groups = right.columns[-1].strings[j] if plan.top and plan.top.per is not None else [""] * len(j)
    columns = {"i": i, "j": j, "similarity": similarity, "merit": merit, "rows": rows[j]}
    return pd.DataFrame(columns | {"group": pd.Series(groups, dtype=object)})


def kept_rows(pairs: pd.DataFrame, top: Top, *, all_ties: bool = False) -> pd.Series:
    """How many of each listed pair's right rows are among its left row's best."""
    pairs = pairs.sort_values("merit", ascending=False, kind="stable")
    before = pairs.groupby(["i", "group"]).rows.cumsum() - pairs.rows
    if all_ties:
        return pairs.rows * (before.groupby([pairs.i, pairs.group, pairs.merit]).transform("min") < top.k)
    return np.clip(top.k - before, 0, pairs.rows)


def output_rows(
    options: JoinOptions, matches: Any, matched: Any, left_rows: int, lone_right: float = 0
) -> Any:
    """The rows of the result, from its pairs, its left rows with a partner, and its right rows with none."""
    how = options.how
    paired = 0 if how == "anti" else matched if how == "semi" or options.concat is not None else matches
    lone_left = left_rows - matched if how in ("left", "full", "anti") else 0
    return paired + lone_left + (lone_right if how in ("right", "full") else 0)
