"""A join of narrow tables with no join back: whole rows go to the tiles, which give the joined rows.

It saves most shuffles of `join_back`, and serves where a tile can decide alone: for an inner join of all
matches, or where a left row meets all its right rows in one tile.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import prod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.joining.selection import rate_confidence
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.keys import order_keys
from fuzzyspark.scoring.scorer import Matches
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.spark.blocks import Tiling, route_keys
from fuzzyspark.spark.frames import KeyedFrame, union_all
from fuzzyspark.spark.internals import is_plain_scan
from fuzzyspark.spark.layout import lay_out
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.spark.survey import hash_exact_fields
from fuzzyspark.spark.tiles import ARROW_TYPES, TileTask, cut_by_bytes, list_score_columns
from fuzzyspark.text.ranges import expand_ranges, iterate_ranges, make_offsets

MOST_BYTES = 150_000_000
"""Of one table, all of which may come to one tile."""
_MOST_COPIES = 2.5
"""Of a row, on average. Beyond that it is cheaper to copy keys."""
FEW_PAIRS = 100_000_000
"""Comparing so many costs no more than one more stage."""
_MOST_KEPT = 16
"""A tile holds up to the square of this for a left key, if right keys have many rows."""
_CELL_BYTES = 10
_FIXED = (T.NumericType, T.BooleanType, T.DateType, T.TimestampType, T.TimestampNTZType)
_VARYING = (T.StringType(), T.BinaryType())
"""With `_FIXED`, the types that come back from Arrow as they went. A collated string does not."""
_SPARK_TYPES = {
    "double": T.DoubleType(),
    "int": T.IntegerType(),
    "boolean": T.BooleanType(),
    "binary": T.BinaryType(),
}


def plan_row_tiles(stage: MatchStage, options: JoinOptions) -> Tiling | None:
    """The tiles for `join_in_tiles`, or None if it does not serve."""
    top, survey = stage.plan.top, stage.survey
    if options.how not in ("inner", "left") or options.keep == "one_to_one" or options.concat is not None:
        return None
    if (
        (top and (top.all_ties or top.per is not None or top.k > _MOST_KEPT))
        or options.bands_by == "confidence"
        or stage.plan.accepted
    ):
        return None
    if (tiling := stage.tiling).coded is not None:
        return None
    if top or options.how == "left":
        sizes = survey.sizes["left"], survey.sizes["right"]
        tiling = Tiling(lay_out(*sizes, survey.cores, top=bool(top), whole=True), None)
        if tiling.layout.columns.max() > 1:
            return None
    if tiling.layout.shuffled > _MOST_COPIES * sum(each.keys.sum() for each in survey.sizes.values()):
        return None
    return tiling if _are_narrow(stage) else None


def _are_narrow(stage: MatchStage) -> bool:
    """The survey has weighed the compared columns. Any other text is measured, if that is cheap."""
    room, queries = {}, []
    for table in (stage.left, stage.right):
        rows, sizes = stage.survey.rows[table.side], stage.survey.sizes[table.side]
        cells = len(stage.left.schema) + len(stage.right.schema)  # a row comes with nulls for the other side
        room[table.side] = MOST_BYTES - rows * (
            sizes.load.sum() / max(sizes.keys.sum(), 1) + cells * _CELL_BYTES
        )
        plain = all(isinstance(each.dataType, _FIXED) or each.dataType in _VARYING for each in table.schema)
        compared = {name for each in stage.plan.inputs for name in each.columns(table.side)}
        others = [
            f"coalesce(bigint(octet_length({name})), 0)"
            for name, each in zip(table.aliases, table.schema, strict=True)
            if each.dataType in _VARYING and each.name not in compared
        ]
        if not plain or room[table.side] < 0 or (others and not is_plain_scan(table.frame)):
            return False
        if others:
            queries.append(table.frame.selectExpr(f"'{table.side}'", f"sum({' + '.join(others)})"))
    return not queries or all((size or 0) <= room[side] for side, size in union_all(queries).collect())


def join_in_tiles(stage: MatchStage, tiling: Tiling, options: JoinOptions) -> DataFrame:
    """What `join_back` gives."""
    plan, outer = stage.weigh_for(tiling.layout), options.how == "left"

    def route(table: KeyedFrame) -> DataFrame:
        placing = table.tile_key.alias("key"), hash_exact_fields(plan, table).alias("bucket")
        return route_keys(table.frame.select(*placing, *table.aliases), plan, table.side, tiling)

    task = _RowTask(
        plan, tiling, False, options.details, np.inf, stage.left.aliases, stage.right.aliases, outer
    )
    fields = [
        T.StructField(name, each.dataType, each.nullable or (outer and table.side == "right"), each.metadata)
        for table in (stage.left, stage.right)
        for name, each in zip(table.aliases, table.schema, strict=True)
    ]
    fields += [T.StructField(name, _SPARK_TYPES[dtype]) for name, dtype in task.scores.items()]
    rows = route(stage.left).unionByName(route(stage.right), allowMissingColumns=True)
    rows = rows.repartition(tiling.layout.tiles, "tile")
    rows = rows.sortWithinPartitions(*stage.right.order_by_content()) if plan.top else rows
    rows = rows.mapInArrow(task.join_partition, T.StructType(fields))
    if prod(stage.survey.rows.values()) > FEW_PAIRS:  # or sorting the result would match twice
        rows = rows.repartition(stage.partitions, *stage.left.aliases)
    if not plan.top:
        return rows
    return rows.withColumn("confidence", F.when(F.isnotnull("rank"), rate_confidence(F.col("rival"))))


class _Rows:
    """One side's rows in a tile. Key `n` has `counts[n]` of them, which `order` lists from `starts[n]`."""

    def __init__(self, table: pa.Table, names: list[str]) -> None:
        coded = table["key"].cast(pa.large_binary()).combine_chunks().dictionary_encode()
        self.keys, self.codes = coded.dictionary, coded.indices.to_numpy()
        self.counts, self.order = np.bincount(self.codes), np.argsort(self.codes, kind="stable")
        self.starts = make_offsets(self.counts)[:-1]
        self.columns = [table[name].combine_chunks() for name in names]
        self.sizes = np.full(len(table), _CELL_BYTES * len(names))
        for each in self.columns:
            if not pa.types.is_primitive(each.type) and not pa.types.is_decimal(each.type):
                self.sizes += pc.binary_length(each).fill_null(0).to_numpy()

    def reorder(self, keys: np.ndarray) -> None:
        self.keys, self.counts, self.starts = self.keys.take(keys), self.counts[keys], self.starts[keys]

    def take(self, rows: np.ndarray) -> list[pa.Array]:
        return [each.take(rows) for each in self.columns]


@dataclass(frozen=True)
class _RowTask(TileTask):
    left_names: list[str] = field(default_factory=list)
    right_names: list[str] = field(default_factory=list)
    outer: bool = False

    @cached_property
    def columns(self) -> dict[str, str]:
        return list_score_columns(self.plan, False, self.details)

    @cached_property
    def scores(self) -> dict[str, str]:
        """The result's columns after those of the tables."""
        return self.columns | ({"rank": "int", "rival": "double"} if self.plan.top else {})

    def join_partition(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if not (held := list(batches)):
            return
        table, names = pa.Table.from_batches(held), [*self.left_names, *self.right_names, *self.scores]
        for label in pc.unique(table["tile"]).to_pylist():
            left, right = (
                _Rows(table.select(["key", *own]).filter(pc.and_(pc.equal(table["tile"], label), side)), own)
                for own, side in (
                    (self.left_names, table["is_left"]),
                    (self.right_names, pc.invert(table["is_left"])),
                )
            )
            yield from (pa.record_batch(columns, names) for columns in self._join_tile(left, right))

    def _join_tile(self, left: _Rows, right: _Rows) -> Iterator[list[pa.Array]]:
        matched = np.zeros(len(left.keys), bool)
        if len(left.keys) and len(right.keys):
            if self.plan.top:
                right.reorder(order_keys(self.plan, right.keys))
            matcher = Matcher(self.plan, left.keys, right.keys)
            for found in matcher.search():
                matched[found.i] = True
                for pairs, theirs, ranks in self._pick_right_rows(found, right):
                    i = found.i[pairs]
                    for at, ours in iterate_ranges(left.starts[i], left.counts[i]):
                        ours, others = left.order[ours], right.order[theirs[at]]
                        for piece in cut_by_bytes(left.sizes[ours] + right.sizes[others]):
                            scores = self.tabulate(matcher, found.take(pairs[at[piece]]))
                            scores += [each.take(at[piece]) for each in ranks]
                            yield [*left.take(ours[piece]), *right.take(others[piece]), *scores]
        lone = np.flatnonzero(~matched[left.codes] & self.outer)
        types = [*(each.type for each in right.columns), *map(ARROW_TYPES.get, self.scores.values())]
        for piece in cut_by_bytes(left.sizes[lone]):
            yield [*left.take(lone[piece]), *(pa.nulls(len(lone[piece]), each) for each in types)]

    def _pick_right_rows(
        self, found: Matches, right: _Rows
    ) -> Iterator[tuple[np.ndarray, np.ndarray, list[pa.Array]]]:
        """Pairs, each with a place in `right.order`, and with a `top` its rank and its rival's similarity."""
        starts, counts = right.starts[found.j], right.counts[found.j]
        if not (top := self.plan.top):
            yield from ((pairs, rows, []) for pairs, rows in iterate_ranges(starts, counts))
            return
        # A left key's leading matches come together, the best first.
        pairs, rows = expand_ranges(starts, np.minimum(counts, top.places))
        i, similarity, own = (
            np.append(found.i[pairs], -1),
            np.append(found.similarity[pairs], 0),
            np.arange(len(pairs)),
        )
        first = np.searchsorted(i[:-1], i[:-1])
        rival = np.where(
            own == first, np.where(i[own + 1] == i[own], similarity[own + 1], np.nan), similarity[first]
        )
        kept = own - first < top.k
        ranks = [pa.array((own - first + 1)[kept], pa.int32()), pa.array(rival[kept], from_pandas=True)]
        yield pairs[kept], rows[kept], ranks
