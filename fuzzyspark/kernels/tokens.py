"""Tokens (numbers, and words without digits), and how well those of two strings account for each other."""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.jit import inline, kernel, lean_kernel
from fuzzyspark.kernels.lanes import count_bits
from fuzzyspark.kernels.terms import hash_range, is_space

LONGEST = 32
"""A longer run of characters is cut into tokens of this size, which bounds the cost of comparing two."""

ACRONYM = 0.8
STEM = 0.75
ABBREVIATION = 0.5
STEM_LETTERS = 3


class Tokens(NamedTuple):
    """The tokens of string `i` are `offsets[i]:offsets[i + 1]` of the arrays that follow `points`."""

    offsets: np.ndarray
    points: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    hashes: np.ndarray
    letters: np.ndarray  # one of 64 bits for each character; 0 for a number
    firsts: np.ndarray  # the first character


@inline
def _is_digit(point: int) -> bool:
    return 48 <= point <= 57


@kernel
def tokenize(points: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Cut at white space and where digits start or end: offsets, starts, stops, hashes and letters."""
    ends, starts = np.empty(len(offsets), np.int64), np.empty(len(points), np.int64)
    stops, hashes = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    letters = np.empty(len(points), np.uint64)
    count = ends[0] = 0
    for row in range(len(offsets) - 1):
        start = offsets[row]
        while start < offsets[row + 1]:
            stop, limit = start, min(offsets[row + 1], start + LONGEST)
            number, bits = _is_digit(points[start]), np.uint64(0)
            while stop < limit and not is_space(points[stop]) and _is_digit(points[stop]) == number:
                bits |= np.uint64(not number) << np.uint64(points[stop] & 63)
                stop += 1
            if stop > start:
                starts[count], stops[count], letters[count] = start, stop, bits
                hashes[count] = hash_range(points, start, stop, start, stop)
                count += 1
            start = max(stop, start + 1)
        ends[row + 1] = count
    return ends, starts[:count], stops[:count], hashes[:count], letters[:count]


@inline
def _count_edits(a: np.ndarray, b: np.ndarray) -> int:
    """The optimal string alignment distance, one column of its table to a machine word (Hyyrö, 2003)."""
    up, distance = np.int64(-1), np.int64(len(a))
    down = diagonal = before = np.int64(0)
    for point in b:
        equal = np.int64(0)
        for p in range(len(a)):
            equal |= np.int64(a[p] == point) << p
        diagonal = (((equal & up) + up) ^ up) | equal | down | ((~diagonal & equal) << 1 & before)
        more, less = down | ~(diagonal | up), diagonal & up
        distance += (more >> (len(a) - 1) & 1) - (less >> (len(a) - 1) & 1)
        more = more << 1 | 1
        up, down, before = less << 1 | ~(diagonal | more), more & diagonal, equal
    return int(distance)


@inline
def _credit_shortening(short: np.ndarray, long: np.ndarray) -> float:
    """The credit for a common stem or an abbreviation, for two words with the same first letter."""
    stem = kept = 0
    while stem < len(short) and short[stem] == long[stem]:
        stem += 1
    for point in long:
        kept += kept < len(short) and short[kept] == point
    credit = STEM * (stem / len(short)) ** 2 if stem >= STEM_LETTERS else 0.0
    return max(credit, ABBREVIATION) if kept == len(short) else credit


@inline
def _credit_likeness(left: Tokens, p: int, right: Tokens, q: int) -> float:
    """The credit that two different words give each other."""
    first, second = (
        left.points[left.starts[p] : left.stops[p]],
        right.points[right.starts[q] : right.stops[q]],
    )
    x, y, a, b = left.letters[p], right.letters[q], len(first), len(second)
    credit, longer = 0.0, max(a, b)
    if left.firsts[p] == right.firsts[q]:
        credit = _credit_shortening(first, second) if a <= b else _credit_shortening(second, first)
    # Each letter that one word lacks takes an edit, and so does each character by which it is longer.
    if 2 * max(count_bits(x & ~y) + max(b - a, 0), count_bits(y & ~x) + max(a - b, 0)) < longer:
        credit = max(credit, 1 - (2 * _count_edits(first, second) / longer) ** 2)
    return credit


@inline
def _count_joined(word: np.ndarray, parts: Tokens, first: int, end: int) -> int:
    """How many tokens from `first` on spell the word, or 0."""
    at = 0
    for token in range(first, end):
        for point in parts.points[parts.starts[token] : parts.stops[token]]:
            if at == len(word) or word[at] != point:
                return 0
            at += 1
        if at == len(word):
            return token - first + 1
    return 0


@inline
def _credit_runs(
    whole: Tokens, row: int, mine: np.ndarray, parts: Tokens, other: int, theirs: np.ndarray, offset: int
) -> None:
    """Credit token `offset` of a string, and each run of the other's tokens that it joins or initials."""
    token, base, end = whole.offsets[row] + offset, parts.offsets[other], parts.offsets[other + 1]
    for first in range(base, end - 1):
        if parts.firsts[first] != whole.firsts[token]:
            continue
        word = whole.points[whole.starts[token] : whole.stops[token]]
        joined = _count_joined(word, parts, first, end)
        initials = len(word) if whole.letters[token] and 2 <= len(word) <= end - first else 0
        for p in range(initials):
            if parts.firsts[first + p] != word[p] or theirs[first - base + p] > 1:
                initials = 0
        for p in range(max(joined, initials)):
            credit, q = 1.0 if p < joined else ACRONYM, first - base + p
            mine[offset], theirs[q] = max(mine[offset], credit), max(theirs[q], credit)


@inline
def _credit_equals(
    left: Tokens, row: int, mine: np.ndarray, right: Tokens, other: int, theirs: np.ndarray
) -> bool:
    """Give 2 to the tokens that both strings have, and 0 to the rest. Returns whether their order differs."""
    a = left.hashes[left.offsets[row] : left.offsets[row + 1]]
    b = right.hashes[right.offsets[other] : right.offsets[other + 1]]
    for q in range(len(b)):
        theirs[q] = 0.0
    for p in range(len(a)):
        mine[p] = 0.0
        for q in range(len(b)):
            if a[p] == b[q]:
                mine[p] = theirs[q] = 2.0
    p = q = 0
    while True:
        while p < len(a) and not mine[p]:
            p += 1
        while q < len(b) and not theirs[q]:
            q += 1
        if p == len(a) or q == len(b) or a[p] != b[q]:
            return p < len(a) or q < len(b)
        p, q = p + 1, q + 1


@inline
def _sum_credits(
    tokens: Tokens, weights: np.ndarray, row: int, credits: np.ndarray
) -> tuple[float, int, int]:
    """The weighted credit of a string's tokens, and how many of its numbers were and were not found."""
    share, found, lost = 0.0, 0, 0
    for token in range(tokens.offsets[row], tokens.offsets[row + 1]):
        credit = min(credits[token - tokens.offsets[row]], 1.0)
        share += weights[token] * credit
        found += tokens.letters[token] == 0 and credit == 1
        lost += tokens.letters[token] == 0 and credit < 1
    return share, found, lost


@lean_kernel
def align(
    left: Tokens,
    left_weights: np.ndarray,
    right: Tokens,
    right_weights: np.ndarray,
    i: np.ndarray,
    j: np.ndarray,
    mine: np.ndarray,
    theirs: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill four rows: each side's weighted credit, the share of conflicting numbers, 1 for another order.

    `mine` and `theirs` are scratch, with a place for each token of the longest string.
    """
    for e in range(len(i)):
        row, other = i[e], j[e]
        a, b = left.offsets[row], right.offsets[other]
        m, n = left.offsets[row + 1] - a, right.offsets[other + 1] - b
        out[3, e] = _credit_equals(left, row, mine, right, other, theirs)
        for q in range(n):
            if theirs[q] <= 1:
                _credit_runs(right, other, theirs, left, row, mine, q)
        for p in range(m):
            if mine[p] > 1:
                continue
            _credit_runs(left, row, mine, right, other, theirs, p)
            for q in range(n if left.letters[a + p] else 0):
                if theirs[q] <= 1 and right.letters[b + q]:
                    credit = _credit_likeness(left, a + p, right, b + q)
                    mine[p], theirs[q] = max(mine[p], credit), max(theirs[q], credit)
        out[0, e], left_found, left_lost = _sum_credits(left, left_weights, row, mine)
        out[1, e], right_found, right_lost = _sum_credits(right, right_weights, other, theirs)
        conflicts = min(left_lost, right_lost)
        out[2, e] = conflicts / (conflicts + (left_found + right_found) / 2) if conflicts else 0.0
