"""Splitting strings into words at spaces and punctuation, except where a sign is part of a word."""

from enum import IntEnum

import numpy as np

from fuzzyspark.kernels.jit import inline, lean_kernel


class Kind(IntEnum):
    """The part that a character plays in a value. Those up to `SYMBOL` make up words."""

    LETTER = 1
    DIGIT = 2
    SYMBOL = 3
    PUNCTUATION = 4
    OPENER = 5  # Punctuation after which a number can begin.
    SPACE = 6


_LETTER, _DIGIT, _SYMBOL, _PUNCTUATION, _OPENER, _SPACE = map(int, Kind)
_BLANK, _PLUS, _SHARP, _MINUS, _DOT, _LESS, _MORE = map(ord, " +#-.<>")


@inline
def _read(values: np.ndarray, p: int, start: int, stop: int, outside: int) -> int:
    return values[np.uint64(p)] if start <= p < stop else outside


@inline
def _is_decimal_point(points: np.ndarray, kinds: np.ndarray, p: int, start: int, stop: int) -> bool:
    """Whether it is a dot before a digit, and after a digit or where a number can begin."""
    if _read(points, p, start, stop, 0) != _DOT or _read(kinds, p + 1, start, stop, _SPACE) != _DIGIT:
        return False
    before = _read(kinds, p - 1, start, stop, _SPACE)
    signed = (
        _read(points, p - 1, start, stop, 0) == _MINUS and _read(kinds, p - 2, start, stop, _SPACE) >= _OPENER
    )
    return before == _DIGIT or before >= _OPENER or signed


@inline
def _is_part_of_word(points: np.ndarray, kinds: np.ndarray, p: int, start: int, stop: int) -> bool:
    """For the signs of C++, A+, C#, -5, <5, 3.5 and .5, but not those of A-5, #5 or 1.2.2020."""
    sign, following = points[p], _read(points, p + 1, start, stop, 0)
    before, after = _read(kinds, p - 1, start, stop, _SPACE), _read(kinds, p + 1, start, stop, _SPACE)
    if sign == _PLUS:
        return following == _PLUS or _read(points, p - 1, start, stop, 0) == _PLUS or before <= _DIGIT < after
    if sign == _SHARP:
        return before == _LETTER and _read(kinds, p - 2, start, stop, _SPACE) > _DIGIT and after != _DIGIT
    if sign in (_LESS, _MORE) or (sign == _MINUS and before >= _OPENER):
        return after == _DIGIT or (following == _DOT and _read(kinds, p + 2, start, stop, _SPACE) == _DIGIT)
    alone = _is_decimal_point(points, kinds, p, start, stop)
    for step in (-1, 1):  # several dots in one run of digits make a date or a phone number
        q = p + step
        while alone and _read(kinds, q, start, stop, _SPACE) == _DIGIT:
            q += step
        alone = alone and not _is_decimal_point(points, kinds, q, start, stop)
    return alone


@lean_kernel
def split_words(
    points: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    punctuation: bool,
    out: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Write each string's words with single spaces: string `n` goes to `out[ends[n]:ends[n + 1]]`."""
    at, lowest_gap = 0, _PUNCTUATION if punctuation else _SPACE
    for row in range(len(offsets) - 1):
        start, stop, in_word = offsets[row], offsets[row + 1], False
        for p in range(start, stop):
            kind = kinds[np.uint64(p)]
            kept = kind < lowest_gap
            if np.uint8(kind - lowest_gap) < _SPACE - lowest_gap:
                kept = _is_part_of_word(points, kinds, p, start, stop)
            out[np.uint64(at)] = points[np.uint64(p)] if kept else _BLANK
            at, in_word = at + (kept | in_word), kept
        at -= at > ends[row] and not in_word
        ends[row + 1] = at
