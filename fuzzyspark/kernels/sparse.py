"""Dot products of sparse vectors: exact ones for listed pairs, and the search for large ones.

The search orders every vector's terms rarest first. All that two vectors share lies at or after their
first common term, so the mass that each has left from there on bounds their product. A term is therefore
indexed, or looked up, only while enough mass is left: the rare-first prefix.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.jit import inline, kernel, lean_kernel
from fuzzyspark.kernels.lanes import count_bits
from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.kernels.pairs import prefetch_run
from fuzzyspark.kernels.terms import sort_order

_DIGITS = 4


class Vectors(NamedTuple):
    """Sparse vectors laid end to end. Each has its distinct terms from the lowest up, weights >= 0."""

    offsets: np.ndarray
    terms: np.ndarray
    weights: np.ndarray


class Postings(NamedTuple):
    """For each slot, the right rows with a prefix term in it, those with the most mass left first."""

    starts: np.ndarray
    rows: np.ndarray
    rests: np.ndarray
    signatures: np.ndarray  # [posting, 2]: one of 128 bits for each term from this one on


@lean_kernel
def multiply_pairs(
    left: Vectors, right: Vectors, i: np.ndarray, j: np.ndarray, overlap: bool, out: np.ndarray
) -> None:
    """For each pair, the sum over shared terms of the weights' product, or with `overlap` of the lower."""
    for e in range(len(i)):
        prefetch_run(left.offsets, left.terms, i, e)
        prefetch_run(left.offsets, left.weights, i, e)
        prefetch_run(right.offsets, right.terms, j, e)
        prefetch_run(right.offsets, right.weights, j, e)
        p, q, total = np.uint64(left.offsets[i[e]]), np.uint64(right.offsets[j[e]]), 0.0
        p_end, q_end = np.uint64(left.offsets[i[e] + 1]), np.uint64(right.offsets[j[e] + 1])
        while p < p_end and q < q_end:
            a, b, x, y = left.terms[p], right.terms[q], left.weights[p], right.weights[q]
            total += (min(x, y) if overlap else x * y) * (a == b)
            p += np.uint64(a <= b)
            q += np.uint64(b <= a)
        out[e] = total


@kernel
def sort_rarest_first(offsets: np.ndarray, ranks: np.ndarray, weights: np.ndarray, longest: int) -> Vectors:
    """The same vectors with ranks for terms, and so sorted by them."""
    out = Vectors(offsets, np.empty_like(ranks), np.empty_like(weights))
    order = np.empty(2 * longest, np.int64)
    for row in range(len(offsets) - 1):
        start = offsets[row]
        sort_order(ranks[start : offsets[row + 1]], order)
        for p in range(offsets[row + 1] - start):
            out.terms[start + p], out.weights[start + p] = ranks[start + order[p]], weights[start + order[p]]
    return out


@inline
def _weigh(weight: float, norm: int) -> float:
    """What a term adds to the mass: its square (norm 2), itself (1), or nothing (0, the maximum norm)."""
    return weight * weight if norm == 2 else weight * norm


@inline
def _sum_suffixes(vectors: Vectors, row: int, norm: int, rests: np.ndarray, signatures: np.ndarray) -> int:
    """Fill in the mass and the signature of each suffix of a vector. Returns its number of terms."""
    start = vectors.offsets[row]
    size = vectors.offsets[row + 1] - start
    rest, low, high = 0.0 if norm else 1.0, np.uint64(0), np.uint64(0)
    for p in range(size - 1, -1, -1):
        rest += _weigh(vectors.weights[start + p], norm)
        term = np.uint64(vectors.terms[start + p])
        upper = (term >> np.uint64(6)) & np.uint64(1)
        low |= (upper ^ np.uint64(1)) << (term & np.uint64(63))
        high |= upper << (term & np.uint64(63))
        rests[p], signatures[p, 0], signatures[p, 1] = rest, low, high
    return size


@inline
def _slice_masses(vectors: Vectors, start: int, size: int, norm: int, digits: np.ndarray) -> float:
    """For each suffix, a signature for each binary digit of its terms' masses. Returns their unit.

    Masses are rounded down, and terms that share a bit count for no more than their sum. So the bits that
    a right signature lacks add up to no more than the mass that the right vector really lacks.
    """
    heaviest = 1e-300
    for p in range(start, start + size):
        heaviest = max(heaviest, _weigh(vectors.weights[p], norm))
    unit = heaviest / ((1 << _DIGITS) - 0.5)
    for digit in range(_DIGITS):
        digits[size, digit, 0] = digits[size, digit, 1] = 0
    for p in range(size - 1, -1, -1):
        term, units = vectors.terms[start + p], int(_weigh(vectors.weights[start + p], norm) / unit)
        for digit in range(_DIGITS):
            digits[p, digit, 0], digits[p, digit, 1] = digits[p + 1, digit, 0], digits[p + 1, digit, 1]
            digits[p, digit, (term >> 6) & 1] |= np.uint64((units >> digit) & 1) << np.uint64(term & 63)
    return unit


@inline
def _compute_goal(limit: float, norm: int) -> float:
    """The product of two masses that a dot product of `limit` needs, by Hölder's inequality."""
    return (limit * limit if norm == 2 else limit) - 1e-6


@kernel
def index_prefixes(
    right: Vectors, rows: np.ndarray, blocks: np.ndarray, norm: int, limit: float, slots: int, longest: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The postings for searches down to `limit`, unsorted: sort keys, rows, masses left and signatures."""
    rests, signatures = np.empty(longest), np.empty((longest, 2), np.uint64)
    capacity = 0
    for row in rows:
        capacity += right.offsets[row + 1] - right.offsets[row]
    keys, owners = np.empty(capacity, np.int64), np.empty(capacity, np.int32)
    masses, marks = np.empty(capacity, np.float32), np.empty((capacity, 2), np.uint64)
    count = 0
    for e in range(len(rows)):
        for p in range(_sum_suffixes(right, rows[e], norm, rests, signatures)):
            if rests[p] < _compute_goal(limit, norm):
                break
            slot = (right.terms[right.offsets[rows[e]] + p] + blocks[e]) & (slots - 1)
            steps = min(int(rests[p] * 65534) + 1, 65535)  # rounded up, so the sorted mass is still a bound
            keys[count], owners[count], masses[count] = slot << 16 | (65535 - steps), rows[e], steps / 65534
            marks[count, 0], marks[count, 1] = signatures[p, 0], signatures[p, 1]
            count += 1
    return keys[:count], owners[:count], masses[:count], marks[:count]


@kernel
def search(
    left: Vectors,
    right: Vectors,
    index: Postings,
    rows: np.ndarray,
    blocks: np.ndarray,
    limits: np.ndarray,
    norm: int,
    first: int,
    enough: int,
    longest: int,
    dense: np.ndarray,
    seen: np.ndarray,
    out: np.ndarray,
) -> tuple[int, int, int]:
    """Write to `out` the (left, right) rows whose product may reach the left entry's limit.

    Starts at entry `first` and stops after `enough` pairs. Returns the next entry, the pairs written,
    and its effort: the postings that it read, and a like cost for each product that it computed.
    `dense` is zeroed scratch with a place for each term, and `seen` has -1 for each right row at first.
    """
    rests, signatures = np.empty(longest), np.empty((longest, 2), np.uint64)
    digits = np.empty((longest + 1, _DIGITS, 2), np.uint64)
    found = effort = 0
    for e in range(first, len(rows)):
        if found >= enough:
            return e, found, effort
        start, goal = left.offsets[rows[e]], _compute_goal(limits[e], norm)
        size = _sum_suffixes(left, rows[e], norm, rests, signatures)
        unit = _slice_masses(left, start, size, norm, digits)
        for p in range(start, start + size):
            dense[left.terms[p]] = left.weights[p]
        for p in range(size):
            rest, masses = rests[p], digits[p]
            if rest < goal:
                break
            slot = (left.terms[start + p] + blocks[e]) & (len(index.starts) - 2)
            for at in range(np.uint64(index.starts[slot]), np.uint64(index.starts[slot + 1])):
                if rest * index.rests[at] < goal:
                    break
                effort += 1
                low, high, missing = ~index.signatures[at, 0], ~index.signatures[at, 1], 0
                for digit in range(_DIGITS):
                    missing += (
                        count_bits(masses[digit, 0] & low) + count_bits(masses[digit, 1] & high)
                    ) << digit
                if (rest - missing * unit) * index.rests[at] < goal or seen[index.rows[at]] == e:
                    continue
                other, total = index.rows[at], 0.0
                seen[other] = e
                effort += 16 + (right.offsets[other + 1] - right.offsets[other]) // 2
                for q in range(np.uint64(right.offsets[other]), np.uint64(right.offsets[other + 1])):
                    total += dense[np.uint32(right.terms[q])] * right.weights[q]
                if total >= limits[e] - EPSILON:
                    out[0, found], out[1, found] = rows[e], other
                    found += 1
        for p in range(start, start + size):
            dense[left.terms[p]] = 0.0
    return len(rows), found, effort
