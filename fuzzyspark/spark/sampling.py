"""Priority samples of a table's keys, and one pass of Python over all of its keys.

In priority sampling (Duffield, Lund and Thorup, 2007) a key's priority is size / u, with u uniform in (0, 1],
here from the key's hash, so the same on every run. The keys of highest priority are the sample. With t the
highest priority left out, a key is drawn with probability min(1, size / t), and weighing it by the inverse
gives the unbiased Horvitz-Thompson estimate of any sum.
"""

import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import ceil
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.scoring.keys import order_keys
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.frames import KeyedFrame
from fuzzyspark.spark.layout import TILE_LOAD
from fuzzyspark.spark.stage import MatchStage

FEW_CHUNKS = 8
_PIECE_BYTES = 1 << 14

Result = TypeVar("Result")


class CountedKeys(NamedTuple):
    """Distinct keys, how many rows have each, and its uniform draw."""

    keys: pa.LargeBinaryArray
    rows: np.ndarray
    uniform: np.ndarray

    def take(self, chosen: np.ndarray) -> "CountedKeys":
        return CountedKeys(self.keys.take(chosen), self.rows[chosen], self.uniform[chosen])

    @classmethod
    def concat(cls, parts: Sequence["CountedKeys"]) -> "CountedKeys":
        keys, rows, uniform = zip(*parts, strict=True)
        return cls(pa.concat_arrays(keys), np.concatenate(rows), np.concatenate(uniform))


class Sample(NamedTuple):
    """Keys from the highest priority down."""

    keys: CountedKeys
    sizes: np.ndarray
    cut: float = 0
    """The highest priority that was left out."""

    @classmethod
    def of(cls, keys: CountedKeys, sizes: np.ndarray, count: int) -> "Sample":
        order = np.argsort(-sizes / keys.uniform, kind="stable")[: count + 1]
        return cls(keys.take(order), sizes[order]).take_first(count)

    def take_first(self, count: int) -> "Sample":
        """A smaller sample."""
        if count >= len(self.sizes):
            return self
        cut = self.sizes[count] / self.keys.uniform[count]
        return Sample(self.keys.take(np.arange(count)), self.sizes[:count], cut)

    @property
    def stands_for(self) -> np.ndarray:
        """How many of the table's keys each stands for."""
        return np.maximum(self.cut / self.sizes, 1)

    @property
    def weights(self) -> np.ndarray:
        """How many of the table's rows each stands for."""
        return self.stands_for * self.keys.rows

    def scale_to_rows(self, rows: int) -> np.ndarray:
        """The same, with the keys that were drawn by chance scaled so that all add up to the table's rows."""
        weights, chance = self.weights, self.stands_for > 1
        if chance.any():
            weights[chance] *= max(rows - weights[~chance].sum(), 0) / weights[chance].sum()
        return weights


def count_chunks(stage: MatchStage, source: KeyedFrame) -> int:
    """Into how many pieces a table's keys are cut, so that each fits a worker as a tile's side would."""
    cores, load = stage.survey.cores, stage.survey.sizes[source.side].load.sum()
    return cores * max(1, ceil(load / TILE_LOAD / cores))


def _count_keys(stage: MatchStage, source: KeyedFrame) -> DataFrame:
    """A key's draw is the same whether it comes from a table or from its index."""
    uniform = (F.shiftrightunsigned(F.xxhash64(F.lit(source.side), source.key), 11) + 1) / 2.0**53
    keys = source.frame.select(source.tile_key.alias("key"), uniform.alias("uniform"))
    return (
        keys.repartition(count_chunks(stage, source), "key")
        .groupBy("key")
        .agg(F.count("*").alias("rows"), F.min("uniform").alias("uniform"))
    )


def sample_by_rows(stage: MatchStage, source: KeyedFrame, count: int) -> Sample:
    """A sample in which a key's size is its number of rows."""
    found = (
        _count_keys(stage, source).orderBy(F.expr("rows / uniform").desc(), "key").limit(count + 1).collect()
    )
    keys = pa.array([bytes(row[0]) for row in found], pa.large_binary())
    rows, uniform = (np.array([row[at] for row in found], float) for at in (1, 2))
    return Sample.of(CountedKeys(keys, rows, uniform), rows, count)


def map_over_keys(
    stage: MatchStage,
    source: KeyedFrame,
    work: Callable[[CountedKeys], Result],
    merge: Callable[[list[Result]], Result] | None = None,
) -> list[Result]:
    """What `work` gives for each chunk of a table's keys. Right keys come in the order that settles ties.

    If there are many, a task first makes one of them by `merge`, so that the driver never holds them all.
    """
    plan = stage.plan if source.side == "right" else replace(stage.plan, stored=())
    results = _count_keys(stage, source).mapInArrow(partial(_run_chunk, plan, work), "result binary")
    if merge and count_chunks(stage, source) > FEW_CHUNKS:
        results = results.mapInArrow(_cut_results, "chunk long, start long, piece binary")
        results = results.repartition(1).sortWithinPartitions("chunk", "start")
        results = results.mapInArrow(partial(_merge_results, merge), "result binary")
    return [pickle.loads(row.result) for row in results.collect()]


def _cut_results(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """In pieces, since Spark fills a batch by counting rows."""
    for result in (each for batch in batches for each in batch[0].to_pylist()):
        starts, chunk = range(0, len(result), _PIECE_BYTES), uuid.uuid4().int >> 65
        pieces = pa.array([result[start : start + _PIECE_BYTES] for start in starts], pa.binary())
        yield pa.record_batch(
            [pa.array([chunk] * len(starts)), pa.array(starts), pieces], ["chunk", "start", "piece"]
        )


def _merge_results(
    merge: Callable[[list[Result]], Result], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    pieces = (
        row for batch in batches for row in zip(batch[0].to_pylist(), batch[2].to_pylist(), strict=True)
    )
    held: list[Result] = []
    for _, own in groupby(pieces, itemgetter(0)):
        held = [merge([*held, pickle.loads(b"".join(piece for _, piece in own))])]
    yield pa.record_batch([pa.array(list(map(pickle.dumps, held)), pa.binary())], ["result"])


def _run_chunk(
    plan: Plan, work: Callable[[CountedKeys], Result], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    parts = [
        CountedKeys(batch[0].cast(pa.large_binary()), batch[1].to_numpy().astype(float), batch[2].to_numpy())
        for batch in batches
        if len(batch)
    ]
    if parts:
        keys = CountedKeys.concat(parts)
        parts.clear()
        result = work(keys.take(order_keys(plan, keys.keys)))
        yield pa.record_batch([pa.array([pickle.dumps(result)], pa.binary())], ["result"])
