"""Judging every pair, with no search: what an audit compares a run with."""

from collections.abc import Iterator

import numpy as np

from fuzzyspark.core.blocks import block_pairs
from fuzzyspark.core.compare import Matches, compare
from fuzzyspark.core.table import Table
from fuzzyspark.text.codes import Codes


def all_matches(left: Table, right: Table) -> Iterator[Matches]:
    """Every pair that meets the conditions, whatever `block` and `keep` say, in chunks."""
    for i, j in block_pairs(Codes.same(np.arange(len(left))), Codes.same(np.arange(len(right)))):
        yield compare(left, right, i, j)
