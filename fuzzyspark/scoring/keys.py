"""A row's key: its compared values as one binary string. Each field but the last has its length in front.

`spark.encoding` makes keys, and Python hands them back untouched. So no value depends on surviving a trip
through pandas, and no collation merges two spellings.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyspark.scoring.plan import Plan
from fuzzyspark.text.strings import Texts


def order_keys(plan: Plan, keys: pa.LargeBinaryArray) -> np.ndarray:
    """The order in which right keys win ties: that of their bytes, after any stored values, as in Spark."""
    return pc.sort_indices(split_fields(keys, len(plan.stored) + 1)[-1]).to_numpy()


def split_fields(keys: pa.LargeBinaryArray, fields: int) -> list[pa.LargeBinaryArray]:
    if fields == 1 or not len(keys):
        return [keys] * fields
    _, offsets, data = keys.buffers()
    ends = np.frombuffer(offsets, np.int64)[keys.offset : keys.offset + len(keys) + 1]
    edges = [ends[:-1]]
    for _ in range(fields - 1):
        sizes = np.frombuffer(data, np.uint8)[edges[-1][:, None] + np.arange(4)].view(">u4").ravel()
        edges += [edges[-1] + 4, edges[-1] + 4 + sizes]
    cuts = np.append(np.stack(edges, axis=1), ends[-1])
    pieces = pa.Array.from_buffers(pa.large_binary(), len(cuts) - 1, [None, pa.py_buffer(cuts), data])
    places = [*range(1, len(edges), 2), len(edges) - 1]
    return [pieces.take(np.arange(place, len(pieces), len(edges))) for place in places]


def join_fields(fields: Sequence[np.ndarray]) -> pa.LargeBinaryArray:
    """The keys that have these columns of strings."""
    rows = zip(*(Texts(each).to_bytes().to_pylist() for each in fields), strict=True)
    keys = [b"".join(len(each).to_bytes(4) + each for each in row[:-1]) + row[-1] for row in rows]
    return pa.array(keys, pa.large_binary())
