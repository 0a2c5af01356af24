"""From two tables to the pairs of their keys that match: the part that join, group and estimate share."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import ceil

from pyspark.sql import DataFrame

from fuzzyspark.core.plan import Plan
from fuzzyspark.spark.blocks import Tiling, routed, tiling
from fuzzyspark.spark.layout import TILE_LOAD
from fuzzyspark.spark.overrides import routed_accepted
from fuzzyspark.spark.rarity import rarities
from fuzzyspark.spark.sides import Source
from fuzzyspark.spark.survey import Survey, exact_bucket, survey
from fuzzyspark.spark.tiles import TileTask

_ROWS_PER_PARTITION = 1_000_000


@dataclass(frozen=True)
class Matching:
    plan: Plan
    left: Source
    right: Source
    survey: Survey

    @classmethod
    def of(cls, plan: Plan, left: Source, right: Source) -> "Matching":
        """Runs the survey."""
        return cls(plan, left, right, survey(plan, [left, right]))

    @cached_property
    def partitions(self) -> int:
        """Of every shuffle by key. They all agree, so that each table is shuffled once."""
        cores, rows = self.survey.cores, max(self.survey.rows.values())
        return cores * max(1, ceil(rows / _ROWS_PER_PARTITION / cores))

    @cached_property
    def tiling(self) -> Tiling:
        return tiling(self.plan, [self.left, self.right], self.survey)

    @cached_property
    def left_rows(self) -> DataFrame:
        """The left table's columns under their aliases, and `left_key`."""
        return self.left.read_once(self.partitions, left_bucket=exact_bucket(self.plan, self.left))

    @cached_property
    def right_rows(self) -> DataFrame:
        return self.right.read_once(self.partitions, right_bucket=exact_bucket(self.plan, self.right))

    def pairs(self, *, ordered: bool = False, details: bool = False) -> DataFrame:
        """Each matching pair of keys once; `TileTask` describes the columns."""
        sides = []
        for source, rows in ((self.left, self.left_rows), (self.right, self.right_rows)):
            sides.append(routed(self.keys(source), self.plan, source, self.tiling))
            if self.plan.accepted:
                sides.append(routed_accepted(rows, source, self.plan))
        return self.task(ordered=ordered, details=details).run(reduce(lambda a, b: a.union(b), sides))

    def with_partners(self, pairs: DataFrame) -> tuple[DataFrame, DataFrame]:
        """The pairs, and right rows among which are all of theirs."""
        return pairs, self.right_rows

    def keys(self, source: Source) -> DataFrame:
        """One side's (key, bucket). Tiles drop repeats too, which is cheaper if all the rows fit in one."""
        rows = self.left_rows if source.side == "left" else self.right_rows
        keys = rows.select(source.key_name, f"{source.side}_bucket").toDF("key", "bucket")
        sizes = self.survey.sizes[source.side]
        few = sizes.keys.sum() >= self.survey.rows[source.side] and sizes.load.sum() <= TILE_LOAD
        return keys if few else keys.distinct()

    def task(self, *, ordered: bool, details: bool) -> TileTask:
        return TileTask(self._weighed_plan(), self.tiling, ordered, details)

    def weighed(self) -> "Matching":
        """With its rarity weights counted over the whole right table."""
        if self.plan.rarities is not None:
            return self
        counted = rarities(self.plan, self.right, self.partitions)
        return replace(self, plan=replace(self.plan, rarities=counted))

    def _weighed_plan(self) -> Plan:
        """A tile that gets every right key counts terms itself. Otherwise they are counted beforehand."""
        layout = self.tiling.layout
        whole = len(layout.first) == 1 and layout.columns[0] == 1 and not self.plan.accepted
        return self.plan if whole else self.weighed().plan
