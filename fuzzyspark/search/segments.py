"""Looking up a character probe's pairs by their segments, at each length where that beats the scan."""

from collections.abc import Callable, Generator, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from fuzzyspark.kernels.lanes import WIDTH, WORDS
from fuzzyspark.kernels.need import MEAN, SWAPS, bound_lengths, count_edits
from fuzzyspark.kernels.segments import (
    Lookups,
    SegmentIndex,
    fill_index,
    keep_close,
    list_candidates,
    list_lookups,
)
from fuzzyspark.kernels.strips import SYMBOLS, Symbols, gather_symbols
from fuzzyspark.metrics.base import CharacterProbe
from fuzzyspark.search.blocks import Pairs, count_pairs, rechunk
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.ranges import make_offsets
from fuzzyspark.text.strings import Texts

Rates = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""The rate and the slack of `kernels.need`, for each of some left rows."""

# Measured costs, in nanoseconds.
SCAN_NS = 12
"""A left string against one strip."""
_MISSES_NS = 50
"""For each pair that the scan finds, the near misses that it has to check."""
_GATHER_NS = 12
"""Each character of a right string, to get it and its share of the left ones ready for the scan."""
_INDEX_NS = 30
_LOOKUP_NS = 12
_VISIT_NS = 0.3
_CHECK_NS = 1.5
"""Each character of a candidate."""
_SCORE_NS = 200
"""Scoring a pair, which the scan may avoid by tightening its limits as it goes."""
_LENGTH_NS = 3e5
"""Trying one length."""
_LEAST_NS = 2e7
"""A scan that takes less than this is not worth more kernels."""
_BATCH, _SAMPLE = 1 << 14, 256


def look_up_segments(
    probe: CharacterProbe, left: Codes, right: Codes, rates: Rates, chunk: int, *, tightening: bool
) -> Generator[Pairs, None, Codes]:
    """The pairs of some right entries that may be within their limits. Returns the others, for the scan."""
    if probe.shape > MEAN or not probe.ordered or probe.prefix:
        return right
    if len(left.rows) * len(right.rows) * SCAN_NS / WIDTH < _LEAST_NS:
        return right
    search = _Search(probe, left, right, rates, _SCORE_NS if tightening else -_MISSES_NS)
    yield from rechunk(search.find_pairs(chunk), chunk)
    return search.right.entries.take(search.undone)


class _Side:
    """Entries from the shortest string up."""

    def __init__(self, forms: tuple[Texts, ...], entries: Codes) -> None:
        lengths = forms[0].lengths[entries.rows]
        order = np.argsort(lengths.astype(np.min_scalar_type(lengths.max(initial=0))), kind="stable")
        self.forms, self.entries, self.lengths = forms, entries.take(order), lengths[order]

    @cached_property
    def strings(self) -> Symbols:
        offsets = make_offsets(self.lengths)
        symbols = np.zeros((len(self.forms), offsets[-1] + 8), np.uint8)
        for texts, out in zip(self.forms, symbols, strict=True):
            gather_symbols(texts.points, texts.offsets, self.entries.rows, out)
        return Symbols(offsets, symbols, self.entries.values)


class _Search:
    def __init__(
        self, probe: CharacterProbe, left: Codes, right: Codes, rates: Rates, pair_ns: float
    ) -> None:
        """`pair_ns` is what each pair found costs beyond what it would in the scan."""
        self.pair_ns = pair_ns
        self.shape, self.forms = probe.shape, len(probe.left)
        self.left, self.right = _Side(probe.left, left), _Side(probe.right, right)
        self.share = count_pairs(left, right) / len(left.rows) / len(right.rows)
        """Of all pairs, those that are in one block."""
        self.rate, self.slack = rates(self.left.entries.rows)
        self.edits = np.empty(len(left.rows), np.int64)
        self.undone, self.partners = np.ones(len(right.rows), bool), np.full(len(right.rows), -1)
        longest = int(max(self.left.lengths[-1], self.right.lengths[-1]))
        self.sets, self.carries = np.empty((2, longest + 1), np.uint64), np.zeros(longest + 1, np.uint8)
        self.pattern = np.zeros((longest // 64 + 1, SYMBOLS), np.uint64)

    def find_pairs(self, chunk: int) -> Iterator[Pairs]:
        firsts = np.flatnonzero(np.diff(self.right.lengths, prepend=-1, append=-1))
        lengths = self.right.lengths[firsts[:-1]]
        band = np.empty((2, len(lengths)), np.int64)
        loosest = (np.full(len(lengths), each) for each in (self.rate.min(), self.slack.max()))
        bound_lengths(self.shape, *loosest, lengths, band)
        lows, highs = (
            np.searchsorted(self.left.lengths, band[0]),
            np.searchsorted(self.left.lengths, band[1], "right"),
        )
        for (first, last), b, low, high in zip(pairwise(firsts), lengths, lows, highs, strict=True):
            budget = (last - first) * ((high - low) * self.share * SCAN_NS / WIDTH + b * _GATHER_NS)
            if low < high and budget > _LENGTH_NS + high - low:
                yield from self._try_length(range(first, last), slice(low, high), budget, chunk)

    def _try_length(self, theirs: range, ours: slice, budget: float, chunk: int) -> Iterator[Pairs]:
        """Look up these right strings of one length, unless that takes more nanoseconds than `budget`."""
        b = int(self.right.lengths[theirs.start])
        count_edits(
            self.shape, self.rate[ours], self.slack[ours], self.left.lengths[ours], b, self.edits[ours]
        )
        strings = ours.start + np.flatnonzero(self.edits[ours] >= 0)
        most, gap = int(self.edits[ours].max()), int(self.shape == SWAPS)
        if most < 0:
            self.undone[theirs.start : theirs.stop] = False
            return
        sample = strings[:: len(strings) // _SAMPLE + 1]
        k, longer = self.edits[sample], self.left.lengths[sample] - b
        lookups = len(strings) * np.mean((k * k - longer * longer) // 2 + k + 1)
        budget -= self.forms * (lookups * _LOOKUP_NS + len(theirs) * (most + 1) * _INDEX_NS)
        if budget < 0 or b <= most * (1 + gap):
            return
        index = self._build_index(theirs, b, most, gap)
        pairs = np.empty((2, max(chunk, len(index.owners))), np.int64)
        if not self._is_affordable(index, sample, budget * len(sample) / len(strings), pairs):
            return
        self.undone[theirs.start : theirs.stop], self.partners[theirs.start : theirs.stop] = False, -1
        for found, count in self._list_lookups(index, strings):
            for _, kept in self._check_candidates(index, found, count, pairs):
                yield self.left.entries.rows[pairs[0, :kept]], self.right.entries.rows[pairs[1, :kept]]

    def _build_index(self, theirs: range, b: int, most: int, gap: int) -> SegmentIndex:
        bounds = (b + gap) * np.arange(most + 2) // (most + 1)
        size = len(theirs) * (most + 1) * self.forms
        index = SegmentIndex(
            b,
            np.stack([bounds[:-1], bounds[1:] - gap]),
            np.zeros(size + 1, np.int32),
            np.zeros(size + WORDS, np.uint64),
            np.empty(size, np.uint32),
        )
        fill_index(self.right.strings, theirs.start, theirs.stop, self.sets, _allocate_lookups(size), index)
        return index

    def _list_lookups(self, index: SegmentIndex, strings: np.ndarray) -> Iterator[tuple[Lookups, int]]:
        segments = index.cuts.shape[1]
        each = self.forms * (segments * segments + 1) // 2 + self.forms
        step = _BATCH // each + 1
        found = _allocate_lookups(step * each)
        for start in range(0, len(strings), step):
            batch = strings[start : start + step]
            yield found, list_lookups(self.left.strings, batch, self.edits[batch], index, self.sets, found)

    def _check_candidates(
        self, index: SegmentIndex, found: Lookups, count: int, pairs: np.ndarray
    ) -> Iterator[tuple[int, int]]:
        """Fill `pairs` again and again. Gives how many candidates there were, and how many it kept."""
        sides, scratch = (self.left.strings, self.right.strings), (self.partners, self.pattern, self.carries)
        position = 0
        while position < count:
            position, size = list_candidates(found, position, count, index, pairs)
            yield size, keep_close(*sides, self.shape, self.edits, index, *scratch, pairs, size)

    def _is_affordable(
        self, index: SegmentIndex, sample: np.ndarray, budget: float, pairs: np.ndarray
    ) -> bool:
        for found, count in self._list_lookups(index, sample):
            buckets = found.buckets[:count]
            budget -= _VISIT_NS * (index.starts[buckets + 1] - index.starts[buckets]).sum()
            for size, kept in self._check_candidates(index, found, count, pairs):
                budget -= _CHECK_NS * index.length * (size - kept) + self.pair_ns * kept
                if budget < 0:
                    return False
        return True


def _allocate_lookups(size: int) -> Lookups:
    return Lookups(np.empty(size, np.int64), np.empty(size, np.uint32), *np.empty((3, size), np.uint64))
