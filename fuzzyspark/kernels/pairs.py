"""Small loops over listed pairs of rows."""

import numpy as np

from fuzzyspark.kernels.jit import inline, lean_kernel
from fuzzyspark.kernels.lanes import prefetch


@inline
def prefetch_run(offsets: np.ndarray, values: np.ndarray, rows: np.ndarray, e: int) -> None:
    """In a loop over `rows`, fetch the values of one that is soon to come, and the offset of a later one."""
    prefetch(offsets, rows[np.uint64(min(e + 12, len(rows) - 1))])
    row = np.uint64(rows[np.uint64(min(e + 6, len(rows) - 1))])
    start, last = offsets[row], offsets[row + np.uint64(1)] - 1
    prefetch(values, start)
    prefetch(values, (start + last) >> 1)
    prefetch(values, last)


@lean_kernel
def keep_highest(
    i: np.ndarray, j: np.ndarray, merit: np.ndarray, best: np.ndarray, owners: np.ndarray
) -> None:
    """Merge pairs into `best[i]`, each left row's highest merits from the top down. A pair counts once."""
    places = best.shape[1]
    for e in range(len(i)):
        row = i[e]
        if merit[e] <= best[row, places - 1]:
            continue
        place, known = 0, False
        while best[row, place] >= merit[e]:
            known |= owners[row, place] == j[e]
            place += 1
        if known:
            continue
        for lower in range(places - 1, place, -1):
            best[row, lower], owners[row, lower] = best[row, lower - 1], owners[row, lower - 1]
        best[row, place], owners[row, place] = merit[e], j[e]


@lean_kernel
def find_lowest_shared(
    left_offsets: np.ndarray,
    left_codes: np.ndarray,
    right_offsets: np.ndarray,
    right_codes: np.ndarray,
    i: np.ndarray,
    j: np.ndarray,
    shared: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """For each pair, whether its rows share a code, and the lowest that they share."""
    for e in range(len(i)):
        for p in range(left_offsets[i[e]], left_offsets[i[e] + 1]):
            for q in range(right_offsets[j[e]], right_offsets[j[e] + 1]):
                if left_codes[p] == right_codes[q] and (not shared[e] or left_codes[p] < lowest[e]):
                    shared[e], lowest[e] = True, left_codes[p]
