"""Priority samples of a table's keys, and one pass of Python over all of its keys.

A key's priority is its size divided by a number in 0..1 from its hash. The keys of highest priority are a
sample that holds every large key for certain and the others by chance, the same on every run.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.spark.keys import split_keys
from fuzzyspark.spark.layout import TILE_LOAD
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.sides import Source

Result = TypeVar("Result")


class Keys(NamedTuple):
    """Distinct keys, how many rows have each, and its number in 0..1."""

    keys: pa.LargeBinaryArray
    rows: np.ndarray
    luck: np.ndarray

    def take(self, chosen: np.ndarray) -> "Keys":
        return Keys(self.keys.take(chosen), self.rows[chosen], self.luck[chosen])

    def columns(self, fields: int) -> list[np.ndarray]:
        return split_keys(self.keys, fields)

    @classmethod
    def joined(cls, parts: Sequence["Keys"]) -> "Keys":
        keys, rows, luck = zip(*parts, strict=True)
        return cls(pa.concat_arrays(keys), np.concatenate(rows), np.concatenate(luck))


class Sample(NamedTuple):
    """Keys from the highest priority down."""

    keys: Keys
    sizes: np.ndarray
    cut: float = 0
    """The highest priority that was left out."""

    @classmethod
    def of(cls, keys: Keys, sizes: np.ndarray, count: int) -> "Sample":
        order = np.argsort(-sizes / keys.luck, kind="stable")[: count + 1]
        return cls(keys.take(order), sizes[order]).first(count)

    def first(self, count: int) -> "Sample":
        """A smaller sample."""
        if count >= len(self.sizes):
            return self
        cut = self.sizes[count] / self.keys.luck[count]
        return Sample(self.keys.take(np.arange(count)), self.sizes[:count], cut)

    @property
    def stands_for(self) -> np.ndarray:
        """How many of the table's keys each stands for."""
        return np.maximum(self.cut / self.sizes, 1)

    @property
    def weights(self) -> np.ndarray:
        """How many of the table's rows each stands for."""
        return self.stands_for * self.keys.rows

    def row_weights(self, rows: int) -> np.ndarray:
        """The same, with the keys that were drawn by chance scaled so that all add up to the table's rows."""
        weights, chance = self.weights, self.stands_for > 1
        if chance.any():
            weights[chance] *= max(rows - weights[~chance].sum(), 0) / weights[chance].sum()
        return weights


def chunks(matching: Matching, source: Source) -> int:
    """Into how many pieces a table's keys are cut, so that each fits a worker as a tile's side would."""
    cores, load = matching.survey.cores, matching.survey.sizes[source.side].load.sum()
    return cores * max(1, ceil(load / TILE_LOAD / cores))


def _counted(matching: Matching, source: Source) -> DataFrame:
    keys = source.frame.select(source.key.alias("key")).repartition(chunks(matching, source), "key")
    luck = F.expr(f"(shiftrightunsigned(xxhash64('{source.side}', key), 11) + 1) / pow(2, 53)")
    return keys.groupBy("key").agg(F.count("*").alias("rows")).withColumn("luck", luck)


def sample_by_rows(matching: Matching, source: Source, count: int) -> Sample:
    """A sample in which a key's size is its number of rows."""
    found = _counted(matching, source).orderBy(F.expr("rows / luck").desc(), "key").limit(count + 1).collect()
    keys = pa.array([bytes(row[0]) for row in found], pa.large_binary())
    rows, luck = (np.array([row[at] for row in found], float) for at in (1, 2))
    return Sample.of(Keys(keys, rows, luck), rows, count)


def over_keys(matching: Matching, source: Source, work: Callable[[Keys], Result]) -> list[Result]:
    """What `work` gives for each chunk of a table's keys."""
    results = _counted(matching, source).mapInArrow(partial(_chunk, work), "result binary")
    return [pickle.loads(row.result) for row in results.collect()]


def _chunk(work: Callable[[Keys], Result], batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    parts = [
        Keys(batch[0].cast(pa.large_binary()), batch[1].to_numpy().astype(float), batch[2].to_numpy())
        for batch in batches
        if len(batch)
    ]
    if parts:
        keys = Keys.joined(parts)
        parts.clear()
        result = work(keys.take(np.argsort(keys.luck)))
        yield pa.record_batch([pa.array([pickle.dumps(result)], pa.binary())], ["result"])
