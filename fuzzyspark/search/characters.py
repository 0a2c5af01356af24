"""Running a character probe: sort both sides by block and length, and scan the right one strip by strip."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from fuzzyspark.kernels.lanes import WIDTH
from fuzzyspark.kernels.need import EPSILON, HARMONIC, LONGEST, MEAN, bound_lengths
from fuzzyspark.kernels.scan import Queries, allocate_scratch, scan_strip
from fuzzyspark.kernels.strips import SYMBOLS, Strings, gather
from fuzzyspark.metrics.base import CharacterProbe
from fuzzyspark.search.blocks import Pairs, visit_strips
from fuzzyspark.search.segments import look_up_segments
from fuzzyspark.text.codes import Codes, combine_codes
from fuzzyspark.text.ranges import make_offsets
from fuzzyspark.text.strings import Texts

Limits = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""The lowest similarity and the most edits that are still of use to each of some left rows."""


def scan_characters(
    probe: CharacterProbe, left: Codes, right: Codes, limits: Limits, chunk: int, *, tightening: bool
) -> Iterator[Pairs]:
    """The pairs that may be within their limits, about `chunk` at a time.

    With `tightening`, the limits are read again after each chunk.
    """
    left = left.take(_read_limits(probe, limits, left.rows)[0] <= _find_highest_rate(probe))
    right = yield from look_up_segments(
        probe, left, right, partial(_read_limits, probe, limits), chunk, tightening=tightening
    )
    left = _keep_reaching(probe, left, right, limits)
    left, left_keys = _sort_entries(probe.left[0], left, probe.prefix)
    right, right_keys = _sort_entries(probe.right[0], right, probe.prefix)
    if not len(left.rows) or not len(right.rows):
        return
    rate, slack = _read_limits(probe, limits, left.rows)
    band = np.empty((2, len(rate)), np.int64)
    bound_lengths(probe.shape, rate, slack, left_keys & LONGEST, band)
    low = np.searchsorted(right_keys, left_keys & ~LONGEST | band[0], "left")
    high = np.searchsorted(right_keys, left_keys & ~LONGEST | band[1], "right")

    ours, theirs = _gather_strings(probe.left, left.rows), _gather_strings(probe.right, right.rows)
    work = allocate_scratch(
        len(probe.left), int(max((left_keys & LONGEST).max(), (right_keys & LONGEST).max()))
    )
    out, found = np.empty((2, chunk + WIDTH), np.int64), 0
    for strip, first, last in visit_strips(low, high, len(right_keys)):
        while first < last:
            queries = Queries(rate, slack, low, high)
            first, found = scan_strip(
                ours, theirs, queries, probe.shape, probe.ordered, strip, first, last, work, out, found
            )
            if first < last:
                yield left.rows[out[0, :found]], right.rows[out[1, :found]]
                found = 0
                if tightening:
                    rate, slack = _read_limits(probe, limits, left.rows)
    yield left.rows[out[0, :found]], right.rows[out[1, :found]]


def _keep_reaching(probe: CharacterProbe, left: Codes, right: Codes, limits: Limits) -> Codes:
    """The left entries that have a right one in the band of lengths of the loosest limit."""
    if not len(left.rows):
        return left
    lengths, (rate, slack) = probe.left[0].lengths[left.rows], _read_limits(probe, limits, left.rows)
    ours, theirs = (
        np.flatnonzero(np.bincount(each)) for each in (lengths, probe.right[0].lengths[right.rows])
    )
    band, reaches = np.empty((2, len(ours)), np.int64), np.zeros(ours[-1] + 1, bool)
    bound_lengths(probe.shape, np.full(len(ours), rate.min()), np.full(len(ours), slack.max()), ours, band)
    reaches[ours] = np.searchsorted(theirs, band[0], "left") < np.searchsorted(theirs, band[1], "right")
    return left.take(reaches[lengths])


def _find_highest_rate(probe: CharacterProbe) -> float:
    """The rate at which a string still finds itself."""
    return (2 if probe.shape == HARMONIC else 1) + EPSILON


def _read_limits(probe: CharacterProbe, limits: Limits, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    similarity, edits = limits(rows)
    return np.where(similarity > 0, probe.limit(similarity), 0), edits / (2 if probe.shape == MEAN else 1)


def _sort_entries(texts: Texts, entries: Codes, prefix: int) -> tuple[Codes, np.ndarray]:
    """The entries by block and then length, with their sort keys. Blocks whose keys collide only merge."""
    if prefix:
        entries = entries.take(texts.lengths[entries.rows] >= prefix)
        starts = np.zeros_like(entries.rows)
        heads = Codes.from_slices(texts, entries.rows, starts, starts + prefix)
        entries = Codes(entries.rows, combine_codes(entries.values, heads.values))
    keys = entries.values & ~LONGEST | texts.lengths[entries.rows]
    order = np.argsort(keys)
    return entries.take(order), keys[order]


def _gather_strings(forms: tuple[Texts, ...], rows: np.ndarray) -> Strings:
    offsets = make_offsets(forms[0].lengths[rows])
    size = offsets[-1]
    strings = Strings(
        offsets, np.empty((len(forms), size), np.uint8), np.empty((1 + len(forms), size), np.uint16)
    )
    for form, texts in enumerate(forms):
        gather(texts.points, texts.offsets[rows], form, np.zeros(SYMBOLS, np.int64), strings)
    return strings
