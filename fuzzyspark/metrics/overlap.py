"""Linear bounds on character metrics, from the characters or the bigrams that two strings share.

The left string has length a and the right one b. They share m characters, and the right one lacks k of the
a + 1 bigrams that the left one has with a space on either side. Bigrams are seldom shared by chance, but say
nothing about low scores; so they serve where the bound has to be tight `near` a high score.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fuzzyspark.kernels.features import (
    PADDED_BIGRAM_SLOTS,
    Features,
    mark_bigrams,
    mark_characters,
    share_subsequences,
)
from fuzzyspark.kernels.sketches import Formula
from fuzzyspark.kernels.strips import CHARACTER_SLOTS, SYMBOLS
from fuzzyspark.metrics.linear import Ceiling, LinearBound, Sketch, add_bounds, join_ceilings
from fuzzyspark.text.ranges import expand_ranges, make_offsets
from fuzzyspark.text.strings import Texts


def bound_edits(left: Texts, right: Texts, near: float, *, swaps: bool) -> LinearBound:
    """For 1 - edits / max(a, b), which is at most m / a, and at most 1 - k / (2a + 1).

    An insertion spoils one bigram, and any other edit two; a swap too, if bigrams count in either order.
    With n insertions and x other edits, k <= 2x + n and max(a, b) <= a + n, so the loss is at least
    (x + n) / (a + n). As k <= a + 1, that is at least k / (2a + 1).

    Each edit, a swap too, leaves at most one character of the longer string out of a common subsequence.
    """
    a = left.lengths
    if near <= 1 / 2:
        bound = share_characters(left, right)
    else:
        bound = _count_bigrams(left, right, unordered=swaps).rescale(1 / (2 * a + 1), a / (2 * a + 1))
    return _add_checks(bound, (left,), (right,), Formula(longer=1))


def bound_indel(left: Sequence[Texts], right: Sequence[Texts], near: float) -> LinearBound:
    """For 2 * (common subsequence) / (a + b) in the best of some forms, which have the same words and spaces.

    That is at most m / a + max(a - b, 0) / 2a. Also, a deletion spoils two bigrams and an insertion one, so a
    score s >= 2 / 3 has k <= 4a (1 - s) / (2 - s), or s <= 2 - 4a / (4a - k). That is concave in k, and so
    lies below its tangent at s = `near`.
    """
    ours, theirs = left[0], right[0]
    if near <= 2 / 3:
        bound = add_bounds([share_characters(ours, theirs), share_shortfall(ours, theirs).rescale(1 / 2)])
    else:
        a = np.maximum(ours.lengths, 1)
        slope = (2 - near) ** 2 / (4 * a)
        constant = near + (2 - near) * (1 - near) - slope * (a + 1)
        bound = _count_bigrams(ours, theirs, unordered=False).rescale(slope, np.maximum(constant, 2 / 3))
    return _add_checks(bound, left, right, Formula(longer=1 / 2))


def share_characters(left: Texts, right: Texts) -> LinearBound:
    """At least m / a."""
    counted = _count(_mark_characters(left), _mark_characters(right), CHARACTER_SLOTS)
    return counted.rescale(1 / np.maximum(left.lengths, 1))


def sketch_characters(left: Texts, right: Texts, formula: Formula) -> Sketch:
    return Sketch.of(_mark_characters(left), _mark_characters(right), formula)


def share_shortfall(left: Texts, right: Texts) -> LinearBound:
    """At least max(a - b, 0) / a. Feature n says that b < edges[n + 1], and is worth that step up to a."""
    edges = [1]
    while edges[-1] < left.lengths.max(initial=0):
        edges.append(edges[-1] + 1 + edges[-1] // 4)
    steps, a, b = np.array(edges), left.lengths, right.lengths
    below = np.searchsorted(steps, a, "left")
    rows, ours = expand_ranges(np.zeros_like(below), below)
    weights = (np.minimum(steps[ours + 1], a[rows]) - steps[ours]) / a[rows]
    first = np.where(b > 0, np.searchsorted(steps, b, "right") - 1, len(steps) - 1)
    theirs = expand_ranges(first, len(steps) - 1 - first)[1]
    return LinearBound(
        np.zeros(len(left)),
        Features(make_offsets(below), ours.astype(np.uint16)),
        weights.astype(np.float32),
        Features(make_offsets(len(steps) - 1 - first), theirs.astype(np.uint16)),
        len(steps),
    )


def _add_checks(
    bound: LinearBound, left: Sequence[Texts], right: Sequence[Texts], formula: Formula
) -> LinearBound:
    """For a score of at most the formula's value for the longest common subsequence in any form."""
    ceilings = [_make_subsequence_ceiling(*form, formula.longer) for form in zip(left, right, strict=True)]
    return replace(
        bound, sketch=sketch_characters(left[0], right[0], formula), ceiling=join_ceilings(ceilings)
    )


def _make_subsequence_ceiling(left: Texts, right: Texts, longer: float) -> Ceiling:
    ours, theirs = Features(left.offsets, _fold(left)), Features(right.offsets, _fold(right))
    pattern = np.zeros((left.lengths.max(initial=0) // 64 + 1, SYMBOLS), np.uint64)
    carries = np.zeros(right.lengths.max(initial=0), np.uint8)

    def ceiling(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        shares = np.empty(len(i))
        share_subsequences(ours, theirs, float(longer), i, j, pattern, carries, shares)
        return shares

    return ceiling


def _mark_characters(texts: Texts) -> Features:
    slots = np.empty(len(texts.points), np.uint16)
    mark_characters(_fold(texts), texts.offsets, np.zeros(SYMBOLS, np.int64), slots)
    return Features(texts.offsets, slots)


def _count_bigrams(left: Texts, right: Texts, *, unordered: bool) -> LinearBound:
    """At least a + 1 - k."""

    def mark(texts: Texts) -> Features:
        offsets = make_offsets(texts.lengths + (texts.lengths > 0))
        slots = np.empty(offsets[-1], np.uint16)
        mark_bigrams(_fold(texts), texts.offsets, unordered, slots)
        return Features(offsets, slots)

    return _count(mark(left), mark(right), PADDED_BIGRAM_SLOTS)


def _count(left: Features, right: Features, size: int) -> LinearBound:
    return LinearBound(
        np.zeros(len(left.offsets) - 1), left, np.ones(len(left.slots), np.float32), right, size
    )


def _fold(texts: Texts) -> np.ndarray:
    """A symbol for each character. Folding can only make two strings look more alike."""
    return texts.points.astype(np.uint8)
