"""An upper bound on the credit that `kernels.tokens.align` gives, without reading a character.

A word's outline has its length, its first characters and a bit for each of its letters. From the bits, two
words with lengths a <= b share at most m letters, as in `kernels.sketches`. They then differ by at least b -
m edits, have a stem of at most m letters, and one abbreviates the other only if m = a. Each token gets the
most that this allows against any token of the other string, eight of which are tried at once.

A token can also join or initial a run of the other string's tokens. Each string has a Bloom filter of what
its runs spell, and a pair with a token in the other's filter gets full credit.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.floats import (
    add_up,
    count_bits_by_word,
    equal,
    fill_floats,
    higher,
    highest,
    load_floats,
    lower,
)
from fuzzyspark.kernels.jit import inline, lean_kernel
from fuzzyspark.kernels.lanes import WORDS, count_bits, fill_words, load, prefetch
from fuzzyspark.kernels.terms import mix
from fuzzyspark.kernels.tokens import ABBREVIATION, LONGEST, STEM, STEM_LETTERS, Tokens

SIZE, UNMARKED, FIRST, HEAD, WEIGHT = range(5)
FIELDS = 5
"""A token's length, its letters that have no bit, its first character, its first few, and its weight."""
VOCABULARY = 1 << 22
_AHEAD = 8


class Outlines(NamedTuple):
    """String `i` has the groups `groups[i]:groups[i + 1]`, whose `WORDS` places its tokens fill."""

    groups: np.ndarray
    counts: np.ndarray  # [string]: its tokens
    letters: np.ndarray  # [group, place], flat
    spellings: np.ndarray  # the same: its hash
    fields: np.ndarray  # [group, field, place], flat
    runs: np.ndarray  # [string, word], flat: the Bloom filter


@inline
def _spell(value: np.uint64, point: int) -> np.uint64:
    return (value + np.uint64(point) + np.uint64(1)) * np.uint64(0xD6E8FEB86659FD93)


@inline
def _locate(spelling: np.uint64) -> tuple[np.int64, np.uint64]:
    """The word of a Bloom filter, and three bits in it."""
    one, low = np.uint64(1), np.uint64(63)
    bits = (
        one << (spelling & low)
        | one << (spelling >> np.uint64(6) & low)
        | one << (spelling >> np.uint64(12) & low)
    )
    return np.int64(spelling >> np.uint64(18) & np.uint64(WORDS - 1)), bits


@lean_kernel
def draw_outlines(tokens: Tokens, weights: np.ndarray, vocabulary: np.ndarray, out: Outlines) -> None:
    """Fill in all but `out.runs`, and mark each token's hash in `vocabulary`."""
    for row in range(len(out.counts)):
        for n in range(out.counts[row]):
            token, place = tokens.offsets[row] + n, out.groups[row] * WORDS + n
            value = letters = head = np.uint64(0)
            size = tokens.stops[token] - tokens.starts[token]
            for p in range(size):
                point = tokens.points[np.uint64(tokens.starts[token] + p)]
                bit = np.uint64(1) << np.uint64(point & 31)
                value, letters = _spell(value, point), letters | bit | (letters & bit) << np.uint64(32)
                head = value if p < STEM_LETTERS else head
            value, first = mix(value), np.int64(tokens.firsts[token])
            if not tokens.letters[
                token
            ]:  # a number credits only its equal, so any outline made from it will do
                letters = value & mix(value) | np.uint64(1)
                size, first, head = count_bits(letters), -np.int64(value >> np.uint64(41)), value
            out.letters[place], out.spellings[place], vocabulary[value >> np.uint64(42)] = (
                letters,
                value,
                True,
            )
            at = place // WORDS * WORDS * FIELDS + place % WORDS
            out.fields[at + SIZE * WORDS], out.fields[at + UNMARKED * WORDS] = (
                size,
                size - count_bits(letters),
            )
            out.fields[at + FIRST * WORDS], out.fields[at + HEAD * WORDS] = first, head >> np.uint64(40)
            out.fields[at + WEIGHT * WORDS] = weights[token]


@lean_kernel
def mark_runs(tokens: Tokens, vocabulary: np.ndarray, out: np.ndarray) -> None:
    """Put into each string's Bloom filter the tokens that its runs spell, whole or by initials."""
    for row in range(len(tokens.offsets) - 1):
        end = tokens.offsets[row + 1]
        for first in range(tokens.offsets[row], end - 1):
            joined, initials, size = np.uint64(0), np.uint64(0), 0
            for token in range(np.uint64(first), np.uint64(min(end, first + LONGEST))):
                initials = _spell(initials, tokens.firsts[token])
                size += tokens.stops[token] - tokens.starts[token]
                for p in range(tokens.starts[token], tokens.stops[token] if size <= LONGEST else 0):
                    joined = _spell(joined, tokens.points[np.uint64(p)])
                for spelling in (mix(initials), mix(joined if size <= LONGEST else initials)):
                    if token > first and vocabulary[spelling >> np.uint64(42)]:
                        word, bits = _locate(spelling)
                        out[row * WORDS + word] |= bits


@inline
def _has_run(words: Outlines, row: int, parts: Outlines, other: int) -> bool:
    found = False
    for n in range(words.counts[row]):
        word, bits = _locate(words.spellings[np.uint64(words.groups[row] * WORDS + n)])
        found |= parts.runs[np.uint64(other * WORDS + word)] & bits == bits
    return found


@lean_kernel
def bound_credits(
    left: Outlines, right: Outlines, i: np.ndarray, j: np.ndarray, mine: np.ndarray, out: np.ndarray
) -> None:
    """Fill two rows with at least each side's weighted credit. `mine` is scratch for a string's tokens."""
    zero, one = fill_floats(0), fill_floats(1)
    for e in range(len(i)):
        row, other, ahead = np.uint64(i[e]), np.uint64(j[e]), np.uint64(i[min(e + _AHEAD, len(i) - 1)])
        prefetch(left.letters, left.groups[ahead] * WORDS)
        prefetch(left.spellings, left.groups[ahead] * WORDS)
        for line in range(3):
            prefetch(left.fields, left.groups[ahead] * WORDS * FIELDS + 16 * line)
        later = i[min(e + 2 * _AHEAD, len(i) - 1)]
        prefetch(left.groups, later)
        prefetch(left.counts, later)
        prefetch(left.runs, ahead * WORDS)
        if _has_run(left, row, right, j[e]) | _has_run(right, other, left, i[e]):
            out[0, e] = out[1, e] = 1
            continue
        theirs, ours = zero, 0.0
        for group in range(right.groups[other], right.groups[other + np.uint64(1)]):
            y, b = load(right.letters, group), load_floats(right.fields, group * FIELDS + SIZE)
            unmarked = load_floats(right.fields, group * FIELDS + UNMARKED)
            firsts = load_floats(right.fields, group * FIELDS + FIRST)
            heads = load_floats(right.fields, group * FIELDS + HEAD)
            best, ours = zero, 0.0
            for n in range(np.uint64(left.counts[row])):
                place = np.uint64(left.groups[row] * WORDS + n)
                at = place // np.uint64(WORDS) * np.uint64(WORDS * FIELDS) + place % np.uint64(WORDS)
                a = fill_floats(left.fields[at])
                shared = count_bits_by_word(fill_words(left.letters[place]) & y)
                shared = shared + lower(fill_floats(left.fields[at + np.uint64(UNMARKED * WORDS)]), unmarked)
                loss, kept = one - shared / higher(a, b), shared / higher(lower(a, b), one)
                stem = equal(fill_floats(left.fields[at + np.uint64(HEAD * WORDS)]), heads) * kept * kept
                short = equal(fill_floats(left.fields[at + np.uint64(FIRST * WORDS)]), firsts) * equal(
                    kept, one
                )
                credit = higher(stem * fill_floats(STEM), short * fill_floats(ABBREVIATION))
                credit = higher(credit, one - fill_floats(4) * loss * loss)
                best = higher(best, credit)
                mine[n] = max(highest(credit), mine[n] * (group > right.groups[other]))
                ours += mine[n] * left.fields[at + np.uint64(WEIGHT * WORDS)]
            theirs = theirs + best * load_floats(right.fields, group * FIELDS + WEIGHT)
        out[0, e], out[1, e] = ours, add_up(theirs)
