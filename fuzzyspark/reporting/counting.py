"""From the matches of a sample to numbers of rows. `estimate` and `tune` count in the same way."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.plan import PER, Top
from fuzzyspark.scoring.ranking import list_sort_keys, read_sort_fields
from fuzzyspark.scoring.scorer import Matches, score_matches
from fuzzyspark.search.matcher import Matcher


class PairCounter:
    """Counts the pairs that are scored for each left row, and admits them all."""

    def __init__(self, rows: int) -> None:
        self.pairs = np.zeros(rows)

    def __call__(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        np.add.at(self.pairs, i, 1.0)
        return np.ones(len(i), bool)


def tabulate_matches(matcher: Matcher, chunks: Iterable[Matches], rows: np.ndarray) -> pd.DataFrame:
    """Matches with their sort fields, the right key's number of `rows`, and its `group` under `keep_per`."""
    left, right, none = matcher.left, matcher.right, np.empty(0, np.int64)
    found = Matches.concat(list(chunks) or [score_matches(left, right, none, none)])
    columns = {"i": found.i, "j": found.j, "similarity": found.similarity, "rows": rows[found.j]}
    columns |= read_sort_fields(left, right, found)
    if right.keys is not None:  # other chunks have other rows, so only the key itself orders them all
        columns["right_key"] = right.keys.take(found.j).to_numpy(zero_copy_only=False)
    groups = right.fields[PER].strings[found.j] if PER in right.fields else [""] * len(found.j)
    return pd.DataFrame(columns | {"group": pd.Series(groups, dtype=object)})


def merge_matches(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tabulated matches from several chunks of right keys, each left key's best first."""
    keys = {"i": True} | dict(list_sort_keys(lambda name: (name, False), lambda name: (name, True)))
    return pd.concat(parts).sort_values(list(keys), ascending=list(keys.values()), ignore_index=True)


def count_kept_rows(pairs: pd.DataFrame, top: Top, *, all_ties: bool = False) -> pd.Series:
    """How many of each pair's right rows are among its left row's best. The pairs come best first."""
    before = pairs.groupby(["i", "group"]).rows.cumsum() - pairs.rows
    if all_ties:
        return pairs.rows * (before.groupby([pairs.i, pairs.group, pairs.merit]).transform("min") < top.k)
    return np.clip(top.k - before, 0, pairs.rows)


def count_output_rows(
    options: JoinOptions, matches: Any, matched: Any, left_rows: int, lone_right: float = 0
) -> Any:
    """The rows of the result, from its pairs, its left rows with a partner, and its right rows with none."""
    how = options.how
    paired = 0 if how == "anti" else matched if how == "semi" or options.concat is not None else matches
    lone_left = left_rows - matched if how in ("left", "full", "anti") else 0
    return paired + lone_left + (lone_right if how in ("right", "full") else 0)
