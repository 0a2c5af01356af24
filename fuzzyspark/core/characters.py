"""Running a character probe: sort both sides by block and length, and scan the right one strip by strip."""

from collections.abc import Callable, Iterator

import numpy as np

from fuzzyspark.core.blocks import Pairs
from fuzzyspark.kernels.lanes import WIDTH
from fuzzyspark.kernels.need import EPSILON, HARMONIC, LONGEST, MEAN, length_band
from fuzzyspark.kernels.scan import Queries, scan_strip, scratch
from fuzzyspark.kernels.strips import SYMBOLS, Strings, gather
from fuzzyspark.metrics.base import CharacterProbe
from fuzzyspark.text.codes import Codes, combined
from fuzzyspark.text.texts import Texts, offsets_of

Limits = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""The lowest similarity and the most edits that are still of use to each of some left rows."""


def character_pairs(
    probe: CharacterProbe, left: Codes, right: Codes, limits: Limits, chunk: int, *, tightening: bool
) -> Iterator[Pairs]:
    """The pairs that may be within their limits, about `chunk` at a time.

    With `tightening`, the limits are read again after each chunk.
    """
    left = left.take(_rate_and_slack(probe, limits, left.rows)[0] <= _highest_rate(probe))
    left, left_keys = _sorted(probe.left[0], left, probe.prefix)
    right, right_keys = _sorted(probe.right[0], right, probe.prefix)
    if not len(left.rows) or not len(right.rows):
        return
    rate, slack = _rate_and_slack(probe, limits, left.rows)
    band = np.empty((2, len(rate)), np.int64)
    length_band(probe.shape, rate, slack, left_keys & LONGEST, band)
    low = np.searchsorted(right_keys, left_keys & ~LONGEST | band[0], "left")
    high = np.searchsorted(right_keys, left_keys & ~LONGEST | band[1], "right")

    strips = np.arange(0, len(right_keys), WIDTH)
    firsts = np.searchsorted(np.maximum.accumulate(high), strips, "right")
    lasts = np.searchsorted(np.minimum.accumulate(low[::-1])[::-1], strips + WIDTH, "left")
    ours, theirs = _strings(probe.left, left.rows), _strings(probe.right, right.rows)
    work = scratch(len(probe.left), int(max((left_keys & LONGEST).max(), (right_keys & LONGEST).max())))
    out, found = np.empty((2, chunk + WIDTH), np.int64), 0
    # In a mixed order of lengths, a row meets a good match early and tightens its limit.
    for strip in np.random.default_rng(0).permutation(len(strips)).tolist():
        first, last = int(firsts[strip]), int(lasts[strip])
        while first < last:
            queries = Queries(rate, slack, low, high)
            first, found = scan_strip(
                ours,
                theirs,
                queries,
                probe.shape,
                probe.ordered,
                strip * WIDTH,
                first,
                last,
                work,
                out,
                found,
            )
            if first < last:
                yield left.rows[out[0, :found]], right.rows[out[1, :found]]
                found = 0
                if tightening:
                    rate, slack = _rate_and_slack(probe, limits, left.rows)
    yield left.rows[out[0, :found]], right.rows[out[1, :found]]


def _highest_rate(probe: CharacterProbe) -> float:
    """The rate at which a string still finds itself."""
    return (2 if probe.shape == HARMONIC else 1) + EPSILON


def _rate_and_slack(probe: CharacterProbe, limits: Limits, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    similarity, edits = limits(rows)
    return np.where(similarity > 0, probe.limit(similarity), 0), edits / (2 if probe.shape == MEAN else 1)


def _sorted(texts: Texts, entries: Codes, prefix: int) -> tuple[Codes, np.ndarray]:
    """The entries by block and then length, with their sort keys. Blocks whose keys collide only merge."""
    if prefix:
        entries = entries.take(texts.lengths[entries.rows] >= prefix)
        starts = np.zeros_like(entries.rows)
        heads = Codes.of_slices(texts, entries.rows, starts, starts + prefix)
        entries = Codes(entries.rows, combined(entries.values, heads.values))
    keys = entries.values & ~LONGEST | texts.lengths[entries.rows]
    order = np.argsort(keys)
    return entries.take(order), keys[order]


def _strings(forms: tuple[Texts, ...], rows: np.ndarray) -> Strings:
    offsets = offsets_of(forms[0].lengths[rows])
    size = offsets[-1]
    strings = Strings(
        offsets, np.empty((len(forms), size), np.uint8), np.empty((1 + len(forms), size), np.uint16)
    )
    for form, texts in enumerate(forms):
        gather(texts.points, texts.offsets[rows], form, np.zeros(SYMBOLS, np.int64), strings)
    return strings
