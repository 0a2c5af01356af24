"""Matching against a stored index, which has done what depends on the reference alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.core.plan import Plan
from fuzzyspark.spark import keys
from fuzzyspark.spark.layout import Sizes
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.sides import Source, shuffled_once
from fuzzyspark.spark.survey import Survey, exact_bucket, survey
from fuzzyspark.spark.tiles import TileTask
from fuzzyspark.spec.manifest import Manifest

_SMALL_BATCH = 0.05
"""As a share of the reference rows."""


@dataclass(frozen=True)
class IndexMatching(Matching):
    stored: DataFrame
    """The right rows with what `IndexParts` has prepared."""
    served: Mapping[int, int]
    """See `Manifest.serving`."""
    unique: bool
    """Whether a row that is the only one with its texts is also the only one with its key."""

    @classmethod
    def on(cls, plan: Plan, left: Source, right: Source, stored: DataFrame, manifest: Manifest) -> Matching:
        served = manifest.serving(plan.conditions)
        unique = len(set(served.values())) == len(manifest.texts)
        known = unique and len(plan.inputs) == len(plan.texts) == len(plan.conditions)
        found = _with_stored(survey(plan, [left]), manifest) if known else survey(plan, [left, right])
        return cls(plan, left, right, found, stored, served, unique)

    def keys(self, source: Source) -> DataFrame:
        """The right keys come straight from the files, each behind its normalised texts."""
        if source.side == "left" or self.tiling.coded is not None:
            return super().keys(source)
        key = keys.key([*(F.col(f"text_{n}") for n in self.served.values()), source.key])
        columns = key.alias("key"), exact_bucket(self.plan, source).alias("bucket")
        alone = (F.col("copies") == 1) & F.lit(self.unique)
        repeated = self.stored.where(~alone).select(*columns).distinct()
        return self.stored.where(alone).select(*columns).union(repeated)

    def task(self, *, ordered: bool, details: bool) -> TileTask:
        task = super().task(ordered=ordered, details=details)
        return replace(task, prepared=tuple(self.served)) if self.tiling.coded is None else task

    def with_partners(self, pairs: DataFrame) -> tuple[DataFrame, DataFrame]:
        """A small batch matches few of the stored rows, and the others need not be sorted or numbered."""
        if self.survey.rows["left"] > _SMALL_BATCH * self.survey.rows["right"]:
            return super().with_partners(pairs)
        pairs = shuffled_once(pairs, self.partitions, "right_key")
        wanted = pairs.select("right_key").distinct().hint("shuffle_hash")
        rows = self.right.frame.withColumn("right_key", self.right.key).repartition(
            self.partitions, "right_key"
        )
        return pairs, rows.join(wanted, "right_key", "semi")


def _with_stored(left: Survey, manifest: Manifest) -> Survey:
    sizes = Sizes(*np.sum([[[each.keys], [each.load]] for each in manifest.segments], axis=0))
    return replace(left, rows={**left.rows, "right": manifest.rows}, sizes={**left.sizes, "right": sizes})
