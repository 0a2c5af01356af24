"""Running a vector probe: by an index of the right rows' rarest terms, or by a scan if that is faster."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.kernels.sparse import Postings, Vectors, index_prefixes, search, sort_rarest_first
from fuzzyspark.metrics.base import VectorProbe
from fuzzyspark.scoring.scorer import CHUNK
from fuzzyspark.search import trials
from fuzzyspark.search.blocks import Pairs, list_block_pairs
from fuzzyspark.search.cosines import CosineSearch, Limits
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.ranges import expand_ranges, make_offsets
from fuzzyspark.text.terms import measure_longest_run

# Measured costs, in nanoseconds.
_EFFORT_NS = 7
"""Reading one posting."""
_TERM_NS = 60
"""Ranking a term of a row, and indexing it or looking it up."""
_PROPOSAL_NS = 400
"""Judging a pair."""


class VectorSearch:
    def __init__(self, probe: VectorProbe) -> None:
        self.probe, self.effort = probe, 0
        self.longest = max(measure_longest_run(probe.left.offsets), measure_longest_run(probe.right.offsets))

    @cached_property
    def numbered(self) -> tuple[Vectors, Vectors, int]:
        """Both sides with numbers from 0 for terms, and the number of terms."""
        left, right = self.probe.left, self.probe.right
        ids, terms = pd.factorize(np.concatenate([left.terms, right.terms]))
        ours, theirs = np.split(ids.astype(np.int32), [len(left.terms)])
        return left._replace(terms=ours), right._replace(terms=theirs), len(terms)

    @cached_property
    def ranked(self) -> tuple[Vectors, Vectors, int]:
        """Both sides with ranks for terms, and the number of terms. Any one order keeps the search whole."""
        left, right, terms = self.numbered
        counts = np.bincount(left.terms, minlength=terms) + np.bincount(right.terms, minlength=terms)
        ranks = np.empty(terms, np.int32)
        ranks[np.argsort(counts, kind="stable")] = np.arange(terms)
        ours, theirs = (
            sort_rarest_first(side.offsets, ranks[side.terms], side.weights, self.longest)
            for side in (left, right)
        )
        return ours, theirs, terms

    @cached_property
    def cosines(self) -> CosineSearch:
        left, right, terms = self.numbered
        assert self.probe.right_norms is not None
        return CosineSearch(left, right, self.probe.right_norms, terms)

    def find_pairs(
        self, left: Codes, right: Codes, similarity: Limits, pairs: float, chunk: int
    ) -> Iterator[Pairs]:
        """Of the blocks' `pairs`, those that may reach their left row's similarity, in chunks."""

        def limits(rows: np.ndarray) -> np.ndarray:
            lowest = similarity(rows)
            return np.where(lowest > 0, self.probe.limit(lowest), 0)

        def recheck(i: np.ndarray, j: np.ndarray, products: np.ndarray) -> np.ndarray:
            assert ceiling is not None
            return ceiling(i, j, products) >= similarity(i) - EPSILON

        first, ceiling = limits(left.rows), self.probe.ceiling
        if (first <= 0).any():
            yield from list_block_pairs(left.take(first <= 0), right)
        reachable = (first > 0) & (first <= 1 + EPSILON)
        if not reachable.any():
            return
        left = left.take(reachable)
        size = trials.Size(len(left.rows), len(right.rows), pairs * reachable.mean())
        norms = self.probe.right_norms
        thrift = None if norms is None else self.choose_thrift(left, right, norms, limits, size)
        if thrift is None:
            yield from self._look_up(left, right, first[reachable], chunk)
        else:
            yield from self.cosines.find_pairs(
                left, right, limits, recheck if ceiling else None, thrift, chunk
            )

    def choose_thrift(
        self, left: Codes, right: Codes, norms: np.ndarray, limits: Limits, size: trials.Size
    ) -> float | None:
        """How to scan these entries, or None if the index is expected to be faster."""
        if size.pairs * _EFFORT_NS < trials.TRIAL_NS:
            return None
        by_norm = right.rows[np.lexsort((norms[right.rows], right.values))]
        rows, others = trials.sample_left(left.rows), trials.sample_right(by_norm)
        trial, lowest = VectorSearch(_take(self.probe, rows, others)), limits(rows)
        blocks = Codes.same(len(rows)), Codes.same(len(others))
        proposed = sum(len(i) for i, _ in trial._look_up(*blocks, lowest, CHUNK))
        terms = len(trial.probe.right.terms) / len(others)
        searching = trial.effort * _EFFORT_NS * size.pairs / (len(rows) * len(others))
        indexing = searching + (size.left + size.right) * terms * _TERM_NS
        if indexing < trials.TRIAL_NS + trials.estimate_least_time(size, 2 * terms):
            return None
        indexing += proposed * _PROPOSAL_NS * size.pairs / (len(rows) * len(others))
        scanning = trials.try_scan(
            trial.cosines.scan,
            lambda thrift: trial.cosines.find_pairs(*blocks, lowest.take, None, thrift, CHUNK),
            size,
            _PROPOSAL_NS,
        )
        return scanning.thrift if scanning.nanoseconds < indexing else None

    def _look_up(self, left: Codes, right: Codes, limits: np.ndarray, chunk: int) -> Iterator[Pairs]:
        ours, theirs, terms = self.ranked
        index = self._index(right, float(limits.min()))
        dense, seen = np.zeros(terms), np.full(len(theirs.offsets), -1, np.int32)
        out, first = np.empty((2, chunk + len(seen)), np.int64), 0
        queries = left.rows, left.values >> 1, limits, self.probe.norms[0]
        while first < len(limits):
            first, found, effort = search(
                ours, theirs, index, *queries, first, chunk, self.longest, dense, seen, out
            )
            self.effort += effort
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


def _take(probe: VectorProbe, rows: np.ndarray, others: np.ndarray) -> VectorProbe:
    """The probe for some left and right rows alone."""

    def take(vectors: Vectors, rows: np.ndarray) -> Vectors:
        sizes = vectors.offsets[rows + 1] - vectors.offsets[rows]
        places = expand_ranges(vectors.offsets[rows], sizes)[1]
        return Vectors(make_offsets(sizes), vectors.terms[places], vectors.weights[places])

    norms = None if probe.right_norms is None else probe.right_norms[others]
    return replace(probe, left=take(probe.left, rows), right=take(probe.right, others), right_norms=norms)
