"""Cutting strings into terms (q-grams or words), each a 64-bit hash, and counting them."""

import numpy as np

from fuzzyspark.kernels.jit import inline, kernel, lean_kernel

_SPACE = 32


@inline
def mix(value: np.uint64) -> np.uint64:
    """Spread a value over all 64 bits. No two values give the same result."""
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return value ^ (value >> np.uint64(32))


@inline
def hash_range(points: np.ndarray, start: int, stop: int, first: int, last: int) -> np.int64:
    """The hash of `points[start:stop]`, reading a space wherever it lies outside `first:last`."""
    value = np.uint64(stop - start)
    for p in range(start, stop):
        point = np.uint64(points[np.uint64(p)]) if first <= p < last else np.uint64(_SPACE)
        value = (value ^ (value >> np.uint64(31)) ^ (point << np.uint64(20))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(mix(value))


@lean_kernel
def hash_slices(points: np.ndarray, starts: np.ndarray, stops: np.ndarray, out: np.ndarray) -> None:
    for e in range(len(starts)):
        out[e] = hash_range(points, starts[e], stops[e], starts[e], stops[e])


@lean_kernel
def combine_hashes(first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
    for e in range(len(first)):
        out[e] = mix(mix(np.uint64(first[e]) + np.uint64(1)) + np.uint64(second[e]))


@inline
def is_space(point: int) -> bool:
    """White space as `str.split` knows it."""
    if point < 0x85:
        return 9 <= point <= 13 or 28 <= point <= 32
    if 0x2000 <= point <= 0x200A:
        return True
    return point in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@kernel
def cut(
    points: np.ndarray, offsets: np.ndarray, q: int, by_word: bool, pad: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each string's terms in reading order: offsets, hashes and lengths.

    The pieces are words or the whole string, with `pad` spaces on each side. A term is each run of `q`
    characters of a piece, or the piece itself if `q` is 0. A padded piece shorter than `q` is one term,
    and so is a whole string that gave none.
    """
    rows = len(offsets) - 1
    capacity = len(points) + rows + (len(points) + rows) * (pad if q < 3 else 0)
    ends, hashes, lengths = (
        np.empty(rows + 1, np.int64),
        np.empty(capacity, np.int64),
        np.empty(capacity, np.int32),
    )
    count = ends[0] = 0
    for row in range(rows):
        first, end = offsets[row], offsets[row + 1]
        while first < end:
            last = first if by_word else end
            while last < end and not is_space(points[last]):
                last += 1
            size = last - first + 2 * pad
            width = size if q == 0 or (pad and size < q) else q
            for start in range(first - pad, last + pad - width + 1 if last > first else first - pad):
                hashes[count], lengths[count] = hash_range(points, start, start + width, first, last), width
                count += 1
            first = last + 1
        first = offsets[row]
        if count == ends[row] and first < end:
            hashes[count], lengths[count] = hash_range(points, first, end, first, end), end - first
            count += 1
        ends[row + 1] = count
    return ends, hashes[:count], lengths[:count]


@inline
def sort_order(keys: np.ndarray, order: np.ndarray) -> None:
    """Fill `order` with the positions of `keys` from the lowest key up."""
    n = len(keys)
    if n <= 192:  # counting smaller keys has no branch to mispredict, and vectorises
        for p in range(n):
            key, place = keys[p], 0
            for other in range(n):
                place += keys[np.uint64(other)] < key
            order[p] = place
        for p in range(n):
            order[n + p] = -1
        for p in range(n):
            place = n + order[p]
            while order[place] >= 0:
                place += 1
            order[place] = p
        for p in range(n):
            order[p] = order[n + p]
        return
    for p in range(n):
        order[p] = p
    gap = n
    while gap > 1:
        gap = max(1, gap * 4 // 9)
        for p in range(gap, n):
            moved, place = order[p], p
            while place >= gap and keys[order[place - gap]] > keys[moved]:
                order[place] = order[place - gap]
                place -= gap
            order[place] = moved


@kernel
def tally(offsets: np.ndarray, hashes: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's distinct terms from the lowest hash up: offsets, a position of each, and their counts."""
    ends, order = np.empty(len(offsets), np.int64), np.empty(2 * longest, np.int64)
    positions, counts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    count = ends[0] = 0
    for row in range(len(offsets) - 1):
        keys = hashes[offsets[row] : offsets[row + 1]]
        sort_order(keys, order)
        for p in range(len(keys)):
            if p > 0 and keys[order[p]] == keys[order[p - 1]]:
                counts[count - 1] += 1
            else:
                positions[count], counts[count] = offsets[row] + order[p], 1
                count += 1
        ends[row + 1] = count
    return ends, positions[:count], counts[:count]
