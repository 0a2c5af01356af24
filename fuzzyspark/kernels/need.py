"""What two strings must have in common to be within a limit.

Strings of lengths a and b must share `need = max(rate * size, size - slack)` characters, where the
metric's shape says what `size` is. `need` never falls as a or b grows.
"""

import numpy as np

from fuzzyspark.kernels.jit import inline, lean_kernel

EDITS = 0
"""Size is max(a, b): an insertion, deletion or substitution costs one shared character."""
SWAPS = 1
"""As EDITS, but swapping two neighbours is also one edit."""
MEAN = 2
"""Size is (a + b) / 2: only insertions and deletions."""
WINDOW = 3
"""Size is min(a, b): the shorter string against a part of the longer one that is no longer than it."""
HARMONIC = 4
"""Size is a * b / (a + b): Jaro's shares of both lengths."""

LONGEST = (1 << 20) - 1
EPSILON = 1e-9


@inline
def count_needed(shape: int, rate: float, slack: float, a: int, b: int) -> int:
    if shape <= SWAPS:
        size = float(max(a, b))
    elif shape == MEAN:
        size = (a + b) / 2
    elif shape == WINDOW:
        size = float(min(a, b))
    else:
        size = a * b / max(a + b, 1)
    by_rate = max((rate - EPSILON) * size, 1.0) if rate > 0 else 0.0
    return int(np.ceil(max(by_rate, size - slack - EPSILON)))


@inline
def count_needed_bigrams(shape: int, need: int, a: int, b: int) -> int:
    """How many of the left string's bigrams the right one has, given `need` characters in order.

    Those characters form `need - 1` bigrams, less one for each gap between them. An edit opens at most
    one gap and a swap two; otherwise each gap holds at least one unshared character.
    """
    if shape <= SWAPS:
        gaps = (max(a, b) - need) * (2 if shape == SWAPS else 1)
    elif shape == WINDOW:
        gaps = 2 * (min(a, b) - need)
    else:
        gaps = a + b - 2 * need
    return need - 1 - gaps


@inline
def bound_diagonals(shape: int, need: int, a: int, shortest: int, longest: int) -> tuple[int, int]:
    """The range of (right position - left position) in which the shared characters lie.

    Neither string can skip more than its unshared characters. Under an edit distance, reaching diagonal d
    and then the end costs |d| + |d - (b - a)| edits; a swap reaches one diagonal further for one edit.
    """
    low, high = need - a, longest - need
    if shape <= SWAPS:
        edits = max(a, longest) - need + (1 if shape == SWAPS else 0)
        low, high = max(low, -((a - shortest + edits) // 2)), min(high, (longest - a + edits) // 2)
    return low, high


@lean_kernel
def bound_lengths(
    shape: int, rate: np.ndarray, slack: np.ndarray, lengths: np.ndarray, band: np.ndarray
) -> None:
    """Fill `band` with the shortest and longest length that can match each string.

    A length b can match if need <= min(a, b). That holds on one interval around a, found by bisection.
    """
    for e in range(len(lengths)):
        a = lengths[e]
        if e > 0 and a == lengths[e - 1] and rate[e] == rate[e - 1] and slack[e] == slack[e - 1]:
            band[0, e], band[1, e] = band[0, e - 1], band[1, e - 1]
            continue
        for side in range(2):
            inside, outside = a, (LONGEST + 1 if side else -1)
            while abs(outside - inside) > 1:
                b = (inside + outside) // 2
                if count_needed(shape, rate[e], slack[e], a, b) <= min(a, b):
                    inside = b
                else:
                    outside = b
            band[side, e] = inside


@lean_kernel
def count_edits(
    shape: int, rate: np.ndarray, slack: np.ndarray, lengths: np.ndarray, b: int, edits: np.ndarray
) -> None:
    """Fill `edits` with the most that part each string from a match of length b, or -1 if it has none."""
    for e in range(len(lengths)):
        a = lengths[e]
        need = count_needed(shape, rate[e], slack[e], a, b)
        most = a + b - 2 * need if shape == MEAN else max(a, b) - need
        edits[e] = most if need <= min(a, b) else -1
