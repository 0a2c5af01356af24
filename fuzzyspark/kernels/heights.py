"""A dot product as a sum of the weights of shared features.

A right weight is height / norm, where a term has few heights, such as its count times its rarity. So

    dot product  =  (1 / right norm) * sum over the shared terms of (left weight * right height).

A term has a ladder of up to three rungs: its lowest height, twice that, and its highest. Each is a feature. A
right row has the rungs up to the first that is not below its height, and a rung weighs the left weight times
its rise. The rises that a row has add up to at least its height, so the sum is at least the dot product.
"""

from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.features import Features
from fuzzyspark.kernels.jit import lean_kernel
from fuzzyspark.kernels.sparse import Vectors

TOLERANCE = 1 + 1e-9
"""Heights this close are one. The scan's own margin is far wider."""


class Ladders(NamedTuple):
    """Term `t` has the rungs `offsets[t]:offsets[t + 1]`, whose numbers are also their slots."""

    offsets: np.ndarray
    heights: np.ndarray
    rises: np.ndarray


@lean_kernel
def measure_heights(right: Vectors, norms: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> None:
    """Lower and raise each term's `lowest` and `highest` to the heights that it has."""
    for row in range(len(norms)):
        for p in range(np.uint64(right.offsets[row]), np.uint64(right.offsets[row + 1])):
            term, height = np.uint64(right.terms[p]), right.weights[p] * norms[row]
            lowest[term], highest[term] = min(lowest[term], height), max(highest[term], height)


@lean_kernel
def climb_ladders(
    vectors: Vectors,
    rows: np.ndarray,
    norms: np.ndarray,
    ladders: Ladders,
    out: Features,
    weights: np.ndarray,
    rungs: np.ndarray,
) -> None:
    """Write the rungs that some rows have, and their weights. An infinite norm reaches every rung.

    Each row takes at most its number in `rungs` of a ladder, which is then lowered to the most that it took.
    """
    count = out.offsets[0] = 0
    for e in range(len(rows)):
        most = 0
        for p in range(np.uint64(vectors.offsets[rows[e]]), np.uint64(vectors.offsets[rows[e] + 1])):
            term, weight, before = np.uint64(vectors.terms[p]), vectors.weights[p], count
            first, end = ladders.offsets[term], ladders.offsets[term + np.uint64(1)]
            for rung in range(np.uint64(first), np.uint64(min(end, first + rungs[e]))):
                out.slots[count], weights[count] = rung, weight * ladders.rises[rung]
                count += 1
                if ladders.heights[rung] * TOLERANCE >= weight * norms[e]:
                    break
            most = max(most, count - before)
        out.offsets[e + 1], rungs[e] = count, most
