"""Lossless codes that send keys within a small edit distance to the same tile.

`kernels.segments` says why two such strings have a segment in common. Here a right string's segments have a
width that many lengths share, and the last one is its end, so that a left string has few codes.
"""

import numpy as np

from fuzzyspark.text.codes import Codes, combine_codes
from fuzzyspark.text.strings import Texts

MAX_DISTANCE = 3
_WIDTHS = (0, 1, 2, 4, 8)
"""Few widths, so that a left string seldom has to try more than one."""


def code_segments(texts: Texts, distance: int, *, left: bool) -> Codes:
    """Codes of which any two strings within `distance` edits share at least one."""
    lengths, reach = texts.lengths, distance if left else 0
    narrowest, widest = _choose_width(lengths - reach, distance), _choose_width(lengths + reach, distance)
    parts = []
    for width in _WIDTHS:
        rows = np.flatnonzero((narrowest <= width) & (width <= widest) & (lengths >= max(width, 1)))
        places = [(distance, lengths[rows] - width)]
        for segment in range(distance if width else 0):
            shifts = range(-segment, segment + 1) if left else [0]
            places += [(segment, np.full(len(rows), segment * (width + 1) + shift)) for shift in shifts]
        for segment, starts in places:
            fits = starts + width <= lengths[rows]
            codes = Codes.from_slices(texts, rows[fits], starts[fits], starts[fits] + width)
            parts.append(Codes(codes.rows, combine_codes(codes.values, segment)))
    entries = Codes(*map(np.concatenate, zip(*parts, strict=True)))
    return entries.take(np.argsort(entries.rows, kind="stable"))


def count_segment_codes(distance: int) -> float:
    """About how many codes a left and a right row have between them."""
    return 1.4 * (distance * distance + 1) + distance + 1


def _choose_width(lengths: np.ndarray, distance: int) -> np.ndarray:
    room = np.clip((lengths - distance) // (distance + 1), 0, _WIDTHS[-1])
    return np.array([max(width for width in _WIDTHS if width <= n) for n in range(_WIDTHS[-1] + 1)])[room]
