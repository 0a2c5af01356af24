"""Sorting the words of strings that are laid end to end."""

import numpy as np

from fuzzyspark.kernels.jit import inline, lean_kernel

SPACE, DIGIT = 1, 2
"""Kinds of character; any other is 0."""


@inline
def _is_before(points: np.ndarray, a: int, a_end: int, b: int, b_end: int) -> bool:
    while a < a_end and b < b_end and points[np.uint64(a)] == points[np.uint64(b)]:
        a, b = a + 1, b + 1
    return b < b_end and (a == a_end or points[np.uint64(a)] < points[np.uint64(b)])


@lean_kernel
def sort_words(
    points: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    words: np.ndarray,
    out: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Write each string's words in order, with single spaces. Words with a digit keep their order.

    String `n` goes to `out[ends[n]:ends[n + 1]]`. `words` is scratch for four numbers a word.
    """
    starts, stops, numbered, order = words[0], words[1], words[2], words[3]
    at = 0
    for row in range(len(offsets) - 1):
        count, p, stop = 0, offsets[row], offsets[row + 1]
        while p < stop:
            start, seen = p, 0
            while p < stop and kinds[np.uint64(p)] != SPACE:
                seen, p = seen | kinds[np.uint64(p)], p + 1
            if p > start:
                starts[count], stops[count], numbered[count], order[count] = start, p, seen, count
                count += 1
            p += 1
        gap = count
        while gap > 1:  # Shell's sort, which for a few words is an insertion sort
            gap = gap // 3 + 1 if gap > 6 else 1
            for place in range(gap, count):
                word = order[place]
                while place >= gap:
                    other = order[place - gap]
                    if not _is_before(points, starts[word], stops[word], starts[other], stops[other]):
                        break
                    order[place], place = other, place - gap
                order[place] = word
        number = 0
        for place in range(count):
            word = order[place]
            if numbered[word]:
                while not numbered[number]:
                    number += 1
                word, number = number, number + 1
            if place:
                out[np.uint64(at)], at = 32, at + 1
            for p in range(starts[word], stops[word]):
                out[np.uint64(at)], at = points[np.uint64(p)], at + 1
        ends[row + 1] = at


@lean_kernel
def find_different(
    points: np.ndarray, offsets: np.ndarray, others: np.ndarray, ends: np.ndarray, out: np.ndarray
) -> None:
    """Whether each string differs from the one in the same row of another column."""
    for row in range(len(out)):
        a, b, length = offsets[row], ends[row], offsets[row + 1] - offsets[row]
        differs = length != ends[row + 1] - b
        for p in range(0 if differs else length):
            differs |= points[np.uint64(a + p)] != others[np.uint64(b + p)]
        out[row] = differs
