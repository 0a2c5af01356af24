"""The matching stage: each task gathers one tile's keys, and streams back the pairs of keys that match."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from fuzzyspark.core.compare import Matches
from fuzzyspark.core.overrides import accepted
from fuzzyspark.core.plan import Plan
from fuzzyspark.core.table import Table, tables
from fuzzyspark.core.tile import Admit, match
from fuzzyspark.core.top import identical
from fuzzyspark.spark.blocks import Tiling, bucket_of
from fuzzyspark.spark.keys import binary_fields, decoded, encoded, split_keys
from fuzzyspark.spark.layout import labels
from fuzzyspark.spark.overrides import ACCEPTED_TILE
from fuzzyspark.text.texts import Texts, offsets_of

_BATCH_BYTES = 16 << 20
_ARROW_TYPES = {"double": pa.float64(), "int": pa.int32(), "boolean": pa.bool_(), "binary": pa.binary()}

Getter = Callable[[Table, Table, Matches], np.ndarray | pa.Array]


@dataclass(frozen=True)
class TileTask:
    """Gives `left_key`, `right_key` and the columns of `outputs` for each match."""

    plan: Plan
    tiling: Tiling
    ordered: bool = False
    """Whether to add what settles ties: `merit`, `weight`, `closeness` and `identical`."""
    details: bool = False
    """Whether to add each `Text` condition's normalised values."""
    prepared: tuple[int, ...] = ()
    """The conditions whose normalised values come in front of each right key, which may then repeat."""

    def run(self, routed_keys: DataFrame) -> DataFrame:
        tiles = routed_keys.repartition(self.tiling.layout.tiles, "tile")
        return tiles.mapInArrow(self._partition, self.schema)

    @property
    def schema(self) -> str:
        columns = [f"{name} {dtype}" for name, (dtype, _) in self.outputs().items()]
        return ", ".join(["left_key binary", "right_key binary", *columns])

    def outputs(self) -> dict[str, tuple[str, Getter]]:
        plan = self.plan
        columns: dict[str, tuple[str, Getter]] = {
            "similarity": ("double", lambda _, __, found: found.similarity)
        }
        if self.ordered:
            for name in ("merit", "weight", "closeness"):
                columns[name] = "double", lambda _, __, found, name=name: getattr(found, name)  # type: ignore[misc]
            columns["identical"] = (
                "boolean",
                lambda left, right, found: identical(left, right, found.i, found.j),
            )
        for n, condition in enumerate(plan.conditions):
            if self.details or (condition.reports and len(plan.conditions) > 1):
                columns[f"score_{n}"] = "double", _row("scores", n)
            if n in plan.counted:
                columns[f"distance_{n}"] = "int", _row("distances", plan.counted.index(n))
            if self.details:
                columns[f"compared_{n}"] = "boolean", _compared(n)
            if self.details and condition.normalizer:
                columns[f"left_text_{n}"] = "binary", _cleaned(n, left=True)
                columns[f"right_text_{n}"] = "binary", _cleaned(n, left=False)
        return columns

    def _partition(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """A partition is one tile, unless this Spark hashes otherwise than `labels` expects."""
        gathered: dict[int, tuple[list[pa.Array], list[pa.Array]]] = defaultdict(lambda: ([], []))
        for batch in batches:
            names, is_left = (
                batch.column("tile").to_numpy(),
                batch.column("is_left").to_numpy(zero_copy_only=False),
            )
            keys = batch.column("key").cast(pa.large_binary())
            for label in pc.unique(batch.column("tile")).to_pylist():
                for held, side in zip(gathered[label], (is_left, ~is_left), strict=True):
                    held.append(keys.filter(pa.array(side & (names == label))))
        while gathered:
            label, sides = gathered.popitem()
            left_keys, right_keys = (self._keys(side) for side in sides)
            if len(left_keys) and len(right_keys):
                yield from self._tile(label, left_keys, right_keys)

    def _keys(self, pieces: list[pa.Array]) -> pa.Array:
        keys = pa.concat_arrays(pieces)
        pieces.clear()
        return pc.unique(keys)

    def _tile(self, label: int, left_keys: pa.Array, right_keys: pa.Array) -> Iterator[pa.RecordBatch]:
        plan, fields = self.plan, len(self.plan.inputs)
        prepared = () if label == ACCEPTED_TILE else self.prepared
        parts = binary_fields(right_keys, len(prepared) + 1)
        if plan.top:  # the last tie goes to the lowest key, here as in Spark
            order = pc.sort_indices(parts[-1])
            parts = [each.take(order) for each in parts]
        right_keys = parts.pop()
        cleaned = {n: Texts(decoded(each)) for n, each in zip(prepared, parts, strict=True)}
        left, right = tables(
            plan, split_keys(left_keys, fields), split_keys(right_keys, plan.right_fields), cleaned
        )
        left_sizes, right_sizes = (pc.binary_length(keys).to_numpy() for keys in (left_keys, right_keys))
        outputs = self.outputs()
        for chunk in self._matches(label, left, right):
            for found in _bounded(chunk, left_sizes[chunk.i] + right_sizes[chunk.j] + 64):
                keys = [left_keys.take(found.i).cast(pa.binary()), right_keys.take(found.j).cast(pa.binary())]
                columns = [
                    pa.array(get(left, right, found), from_pandas=True).cast(_ARROW_TYPES[dtype])
                    for dtype, get in outputs.values()
                ]
                yield pa.record_batch([*keys, *columns], ["left_key", "right_key", *outputs])

    def _matches(self, label: int, left: Table, right: Table) -> Iterator[Matches]:
        if label == ACCEPTED_TILE:
            return accepted(left, right)
        return match(left, right, self._admit(label, left, right))

    def _admit(self, label: int, left: Table, right: Table) -> list[Admit]:
        """Two keys with several codes in common meet in several tiles. Their lowest code's tile has them."""
        coded = self.tiling.coded
        if coded is None:
            return []
        tile = labels(self.tiling.layout.tiles).tolist().index(label)

        def owned(i: np.ndarray, j: np.ndarray) -> np.ndarray:
            shared, lowest = left.codes(coded).lowest_shared(right.codes(coded), i, j)
            return shared & self.tiling.layout.owns(tile, bucket_of(lowest))

        return [owned]


def _bounded(found: Matches, sizes: np.ndarray) -> Iterator[Matches]:
    cuts = np.flatnonzero(np.diff(offsets_of(sizes)[:-1] // _BATCH_BYTES, prepend=-1))
    for start, stop in zip(cuts, [*cuts[1:], len(sizes)], strict=False):
        yield found.take(slice(start, stop))


def _row(array: str, row: int) -> Getter:
    return lambda _, __, found: getattr(found, array)[row]


def _compared(n: int) -> Getter:
    return lambda left, right, found: left.values(n).present[found.i] & right.values(n).present[found.j]


def _cleaned(n: int, *, left: bool) -> Getter:
    def get(ours: Table, theirs: Table, found: Matches) -> pa.Array:
        table, rows = (ours, found.i) if left else (theirs, found.j)
        return encoded(table.cleaned(n)[0].strings[rows])

    return get
