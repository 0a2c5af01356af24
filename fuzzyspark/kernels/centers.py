"""The greedy pass of centre linkage."""

import numpy as np

from fuzzyspark.kernels.jit import lean_kernel


@lean_kernel
def mark_members(a: np.ndarray, b: np.ndarray, members: np.ndarray, kept: np.ndarray) -> None:
    """Keep each `a`'s first edge whose `b` is a centre, and set the bit of that `a` in `members`.

    Edges come in the order of `a`, and `b` is never above `a`. So all that decides on `b` has been seen.
    """
    for e in range(len(a)):
        kept[e] = not (members[b[e] >> 3] >> (b[e] & 7) | members[a[e] >> 3] >> (a[e] & 7)) & 1
        if kept[e] and a[e] != b[e]:
            members[a[e] >> 3] |= 1 << (a[e] & 7)
