"""Running a vector probe: rank terms by rarity, index the right prefixes, look up the left ones."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.kernels.sparse import Postings, Vectors, index_prefixes, search, sort_rarest_first
from fuzzyspark.metrics.base import VectorProbe
from fuzzyspark.search.blocks import Pairs, list_block_pairs
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.strings import make_offsets
from fuzzyspark.text.terms import measure_longest_run


class VectorSearch:
    def __init__(self, probe: VectorProbe) -> None:
        self.probe = probe
        self.longest = max(measure_longest_run(probe.left.offsets), measure_longest_run(probe.right.offsets))

    @cached_property
    def ranked(self) -> tuple[Vectors, Vectors, int]:
        """Both sides with ranks for terms, and the number of terms. Any one order keeps the search whole."""
        left, right = self.probe.left, self.probe.right
        ids, terms = pd.factorize(np.concatenate([left.terms, right.terms]))
        ranks = np.empty(len(terms), np.int32)
        ranks[np.argsort(np.bincount(ids), kind="stable")] = np.arange(len(terms))
        ours, theirs = np.split(ranks[ids], [len(left.terms)])
        return (
            sort_rarest_first(left.offsets, ours, left.weights, self.longest),
            sort_rarest_first(right.offsets, theirs, right.weights, self.longest),
            len(terms),
        )

    def pairs(self, left: Codes, right: Codes, similarity: np.ndarray, chunk: int) -> Iterator[Pairs]:
        """The pairs that may reach their left entry's similarity, about `chunk` at a time."""
        limits = np.where(similarity > 0, self.probe.limit(similarity), 0)
        if (limits <= 0).any():
            yield from list_block_pairs(left.take(limits <= 0), right)
        reachable = (limits > 0) & (limits <= 1 + EPSILON)
        if not reachable.any():
            return
        left, limits = left.take(reachable), limits[reachable]
        ours, theirs, terms = self.ranked
        index = self._index(right, float(limits.min()))
        dense, seen = np.zeros(terms), np.full(len(theirs.offsets), -1, np.int32)
        out, first = np.empty((2, chunk + len(seen)), np.int64), 0
        blocks, norm = left.values >> 1, self.probe.norms[0]
        while first < len(limits):
            first, found = search(
                ours,
                theirs,
                index,
                left.rows,
                blocks,
                limits,
                norm,
                first,
                chunk,
                self.longest,
                dense,
                seen,
                out,
            )
            yield out[0, :found].copy(), out[1, :found].copy()

    def _index(self, right: Codes, limit: float) -> Postings:
        """A slot is a term's rank plus its block's code. Slots that collide only add candidates."""
        _, theirs, terms = self.ranked
        blocked = (right.values != right.values[0]).any()
        slots = 1 << (terms + 8 * len(right.rows) * int(blocked)).bit_length()
        keys, *fields = index_prefixes(
            theirs, right.rows, right.values >> 1, self.probe.norms[1], limit, slots, self.longest
        )
        order = np.argsort(keys)
        return Postings(
            make_offsets(np.bincount(keys >> 16, minlength=slots)),
            *(each.take(order, axis=0) for each in fields),
        )
