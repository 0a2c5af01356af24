"""Runs of values that are laid end to end, and ranges of integers."""

from collections.abc import Iterator

import numpy as np


def make_offsets(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts when runs of these lengths are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def list_owners(offsets: np.ndarray) -> np.ndarray:
    """For each element of runs laid end to end, the run that it belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def expand_ranges(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every integer of the ranges `starts[n]:starts[n] + counts[n]`: first the n of each, then itself."""
    offsets = make_offsets(counts)
    owners = list_owners(offsets)
    return owners, np.arange(offsets[-1]) + (starts - offsets[:-1])[owners]


def iterate_ranges(
    starts: np.ndarray, counts: np.ndarray, chunk: int = 1 << 17
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`expand_ranges`, about `chunk` integers at a time."""
    before, first = make_offsets(counts), 0
    while before[first] < before[-1]:
        end = max(first + 1, int(np.searchsorted(before, before[first] + chunk, "right")) - 1)
        owners, values = expand_ranges(starts[first:end], counts[first:end])
        yield owners + first, values
        first = end
