"""Each task gathers one tile's keys, and streams back the pairs of keys that match."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from fuzzyspark.conditions.base import SIDES
from fuzzyspark.scoring.keys import order_keys
from fuzzyspark.scoring.plan import PER, Plan
from fuzzyspark.scoring.ranking import read_sort_fields
from fuzzyspark.scoring.scorer import Matches
from fuzzyspark.search.matcher import Admit, Matcher
from fuzzyspark.spark.blocks import Tiling, assign_buckets
from fuzzyspark.spark.frames import freeze
from fuzzyspark.spark.layout import label_tiles
from fuzzyspark.spark.overrides import ACCEPTED_TILE
from fuzzyspark.text.ranges import make_offsets

ROOM = 500_000
"""Beyond this many matches a tile is crowded, and it is worth looking for the ones that decide."""
_KEYS_PER_ROOM = 15_000
_BATCH_BYTES = 16 << 20
ARROW_TYPES = {"double": pa.float64(), "int": pa.int32(), "boolean": pa.bool_(), "binary": pa.binary()}


def list_score_columns(plan: Plan, ordered: bool, details: bool) -> dict[str, str]:
    """The type of each column of a `TileTask`'s result, after the two keys."""
    types = {"similarity": "double"}
    if ordered:
        types |= {"merit": "double", "weight": "double", "closeness": "double", "identical": "boolean"}
    if ordered and PER in plan.name_fields("right"):
        types[PER] = "binary"
    for n, condition in enumerate(plan.conditions):
        if details or (condition.reports and len(plan.conditions) > 1):
            types[f"score_{n}"] = "double"
        if n in plan.counted:
            types[f"distance_{n}"] = "int"
        if details:
            types[f"compared_{n}"] = "boolean"
        if details and condition.normalizer:
            types |= {f"{side}_text_{n}": "binary" for side in SIDES}
    return types


@dataclass(frozen=True)
class TileTask:
    plan: Plan
    tiling: Tiling
    ordered: bool = False
    """Whether to add the fields that order matches."""
    details: bool = False
    """Whether to add what each condition compared."""
    room: float = np.inf
    """With more matches than this, or for a large tile a multiple, it stops with a row of nulls."""

    def run(self, routed_keys: DataFrame) -> DataFrame:
        schema = ", ".join(f"{name} {dtype}" for name, dtype in self.columns.items())
        return routed_keys.repartition(self.tiling.layout.tiles, "tile").mapInArrow(
            self._match_partition, schema
        )

    @cached_property
    def columns(self) -> dict[str, str]:
        keys = {"left_key": "binary", "right_key": "binary"}
        return keys | list_score_columns(self.plan, self.ordered, self.details)

    def describe(self, matcher: Matcher, found: Matches) -> dict[str, Any]:
        """The values of `columns`, and perhaps of others."""
        left, right = matcher.left, matcher.right
        values: dict[str, Any] = read_sort_fields(left, right, found) if self.ordered else {}
        if "left_key" in self.columns:
            values |= {"left_key": left.keys.take(found.i), "right_key": right.keys.take(found.j)}
        if PER in self.columns:
            values[PER] = right.fields[PER].take(found.j).to_bytes()
        values |= {f"score_{n}": row for n, row in enumerate(found.scores)} | {"similarity": found.similarity}
        values |= {f"distance_{n}": row for n, row in zip(self.plan.counted, found.distances, strict=True)}
        for n in range(len(self.plan.conditions) if self.details else 0):
            values[f"compared_{n}"] = left.find_compared(right, n, found.i, found.j)
            for table, rows in (
                ((left, found.i), (right, found.j)) if f"left_text_{n}" in self.columns else ()
            ):
                values[f"{table.side}_text_{n}"] = table.clean(n)[0].take(rows).to_bytes()
        return values

    def admit(self, matcher: Matcher, label: int) -> list[Admit]:
        """Two keys with several codes in common meet in several tiles. Their lowest code's tile has them."""
        if (coded := self.tiling.coded) is None:
            return []
        tile = label_tiles(self.tiling.layout.tiles).tolist().index(label)

        def owns(i: np.ndarray, j: np.ndarray) -> np.ndarray:
            shared, lowest = matcher.left.make_codes(coded).find_lowest_shared(
                matcher.right.make_codes(coded), i, j
            )
            return shared & self.tiling.layout.owns(tile, assign_buckets(lowest))

        return [owns]

    def _match_partition(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """A partition is one tile, unless this Spark hashes otherwise than `label_tiles` expects."""
        gathered: dict[int, tuple[list[pa.Array], list[pa.Array]]] = defaultdict(lambda: ([], []))
        for batch in batches:
            labels, is_left = batch["tile"].to_numpy(), batch["is_left"].to_numpy(zero_copy_only=False)
            keys = batch["key"].cast(pa.large_binary())
            for label in pc.unique(batch["tile"]).to_pylist():
                for held, side in zip(gathered[label], (is_left, ~is_left), strict=True):
                    held.append(keys.filter(pa.array(side & (labels == label))))
        while gathered:
            label, sides = gathered.popitem()
            left, right = map(_gather_distinct, sides)
            if len(left) and len(right):
                right = right.take(order_keys(self.plan, right)) if self.plan.top else right
                room = self.room * (1 + len(left) / _KEYS_PER_ROOM)
                for batch in self._match_tile(Matcher(self.plan, left, right), label):
                    yield batch
                    if (room := room - len(batch)) < 0:
                        yield pa.record_batch([pa.nulls(1, each.type) for each in batch], batch.schema.names)
                        return

    def _match_tile(self, matcher: Matcher, label: int) -> Iterator[pa.RecordBatch]:
        left_sizes, right_sizes = (
            pc.binary_length(each.keys).to_numpy() for each in (matcher.left, matcher.right)
        )
        for chunk in (
            matcher.accept() if label == ACCEPTED_TILE else matcher.search(self.admit(matcher, label))
        ):
            for piece in cut_by_bytes(left_sizes[chunk.i] + right_sizes[chunk.j]):
                yield pa.record_batch(self.tabulate(matcher, chunk.take(piece)), list(self.columns))

    def tabulate(self, matcher: Matcher, found: Matches) -> list[pa.Array]:
        values = self.describe(matcher, found)
        return [
            pa.array(values[name], from_pandas=True).cast(ARROW_TYPES[dtype])
            for name, dtype in self.columns.items()
        ]


def cut_by_bytes(sizes: np.ndarray) -> Iterator[slice]:
    """Rows of these sizes, a batch at a time."""
    cuts = np.flatnonzero(np.diff(make_offsets(sizes + 64)[:-1] // _BATCH_BYTES, prepend=-1))
    return starmap(slice, pairwise([*cuts, len(sizes)]))


def copy_unless_crowded(find: Callable[[float], DataFrame]) -> DataFrame | None:
    """What a task finds that has the usual `room`, frozen. None if that was not enough."""
    pairs = freeze(find(ROOM))
    return None if pairs.where("similarity IS NULL").count() else pairs


def _gather_distinct(pieces: list[pa.Array]) -> pa.Array:
    keys = pa.concat_arrays(pieces)
    pieces.clear()
    return pc.unique(keys)
