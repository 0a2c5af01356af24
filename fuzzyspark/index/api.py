"""`build_index` and `load_index`: a reference table that is prepared once and matched many times."""

import os
import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError
from fuzzyspark.index.folder import IndexFolder
from fuzzyspark.index.manifest import Manifest
from fuzzyspark.index.parts import IndexParts
from fuzzyspark.index.preparation import is_current, name_preparer
from fuzzyspark.options.join import MatchOptions
from fuzzyspark.options.rule import Rule
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.binding import On, StoredTable
from fuzzyspark.spark.frames import KeyedFrame
from fuzzyspark.spark.layout import Sizes
from fuzzyspark.spark.schema import alias_columns, check_frame, list_table_problems, locate_column
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.spark.survey import run_survey

_HIDDEN = "__fuzzyspark_index_"


def build_index(
    right: DataFrame,
    on: On,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> "Index":
    """Store a reference table with its normalised texts, rarity weights and conditions, and return it.

    Args:
        right: the reference table. All its columns are stored.
        on: the conditions or a rule, as for `fuzzy_join`. At least one is a `Text`.
        path: a new folder, on any file system that the driver and the executors share.
        overwrite: replace an index that is there. Readers see the old one until the new one is whole.
    """
    return build(right, MatchOptions(on=on), path, overwrite=overwrite)


def build(
    right: DataFrame,
    options: MatchOptions,
    path: str | os.PathLike[str],
    *,
    overwrite: bool,
    untyped: bool = False,
) -> "Index":
    """`build_index`, with its conditions validated already. `untyped` is as in `Manifest`."""
    check_frame(right, "right")
    on, limits = options.on, {"threshold": options.threshold, "probability": options.probability}
    manifest = Manifest(on=on, **limits, columns=right.schema.jsonValue(), untyped=untyped)
    if not manifest.texts:
        raise ConfigError("an index prepares Text conditions, and there is none: join the table itself")
    if not manifest.is_readable():
        raise ConfigError(
            "an index stores its conditions by name, so it could not load a condition or metric of your own "
            "class: list the class in its registry, or join the table itself"
        )
    named = [*right.columns, *(name for each in on for name in each.columns("right"))]
    if problems := list_table_problems(manifest.plan_texts(right.schema), right.schema, named):
        raise ConfigError(*problems)
    folder = _open_folder(right.sparkSession, path)
    number = folder.claim(overwrite=overwrite) + 1
    manifest = _store_rows(folder, manifest, alias_columns(right, "right"))
    folder.commit(number, manifest)
    return Index(folder, manifest)


def load_index(spark: SparkSession, path: str | os.PathLike[str]) -> "Index":
    """The newest state of a stored index, to pass to `fuzzy_join` as `right`.

    Raises:
        DataError: if there is no index, if it is damaged, or if its format is newer than this library.
    """
    folder = _open_folder(spark, path)
    _, manifest = folder.read_newest()
    folder.verify(manifest)
    if not is_current(manifest):
        warnings.warn(
            f"the index {folder.path} was prepared by another version of fuzzyspark or Python, so each join "
            "prepares its rows again. Refresh it to make it fast",
            stacklevel=2,
        )
    return Index(folder, manifest)


class Index(StoredTable):
    """One state of a stored reference table. Only its own methods move it on to a newer one.

    `rows` is the table, and `on` the conditions that it was built for.
    """

    def __init__(self, folder: IndexFolder, manifest: Manifest) -> None:
        self._folder = folder
        self._show(manifest)

    def _show(self, manifest: Manifest) -> None:
        self.manifest, self._parts = manifest, IndexParts(self._folder, manifest)
        parts = self._parts
        rows = parts.read_live_rows().select(*parts.aliases, *parts.prepared)
        self._hold(rows.toDF(*parts.schema.names, *(_HIDDEN + name for name in parts.prepared)))

    def _hold(self, stored: DataFrame) -> None:
        self.on, self.stored = self.manifest.on, stored
        self.rows = stored.drop(*(_HIDDEN + name for name in self._parts.prepared))

    def __repr__(self) -> str:
        return f"<Index of {self.manifest.rows:,} rows at {self._folder.path}>"

    @property
    def rule(self) -> Rule:
        """Its conditions, with the threshold and probability of any rule that it was built for."""
        return Rule(on=self.on, threshold=self.manifest.threshold, probability=self.manifest.probability)

    @property
    def columns(self) -> list[str]:
        return self.rows.columns

    @property
    def changed_rows(self) -> int:
        """How many rows were added or deleted since the build or the last `refresh`."""
        return self.manifest.changed_rows

    def update(
        self,
        rows: DataFrame | None = None,
        *,
        key: str | Sequence[str] = (),
        delete: DataFrame | None = None,
    ) -> Self:
        """Add, change and delete rows in one atomic step. Rarity weights stay frozen until `refresh`.

        Args:
            rows: rows to add, with all the table's columns.
            key: columns that identify a row. Stored rows that equal one of `rows` in them are replaced.
            delete: some of the table's columns. Stored rows that equal one of its rows are deleted.
        """
        if rows is None and (key or delete is None):
            raise ConfigError("give rows to add, rows and key to change some, or delete")
        number, manifest = self._read_newest()
        parts = IndexParts(self._folder, manifest)
        named = [key] if isinstance(key, str) else key
        keys = dict.fromkeys(
            parts.aliases[locate_column(parts.schema.names, name, "right")] for name in named
        )
        unwanted = [] if delete is None else [parts.conform(delete, "delete", whole=False)]
        added = [] if rows is None else [parts.conform(rows, "rows", whole=True)]
        if not is_current(manifest):
            manifest = _store_rows(self._folder, manifest, parts.read_live_rows())
            parts = IndexParts(self._folder, manifest)

        segments = [parts.write_segment(each) for each in added]
        unwanted += [parts.read(segments).select(*keys)] if keys else []
        deletions = [parts.write_deletions(unwanted)] if unwanted else []
        more, fewer = sum(each.rows for each in segments), sum(count for _, count in deletions)
        manifest = manifest.replace(
            segments=[*manifest.segments, *(each for each in segments if each.rows)],
            deletions=[*manifest.deletions, *(part for part, count in deletions if count)],
            rows=manifest.rows + more - fewer,
            changed_rows=manifest.changed_rows + more + fewer,
        )
        return self._commit(number + 1, manifest)

    def refresh(self) -> Self:
        """Count the rarity weights again, and merge all updates, as a build from the present rows would."""
        number, manifest = self._read_newest(fully=True)
        rows = IndexParts(self._folder, manifest).read_live_rows()
        return self._commit(number + 1, _store_rows(self._folder, manifest, rows))

    def verify(self) -> Self:
        """Read every file, and raise `DataError` unless its checksum is the one that was written."""
        self._folder.verify(self.manifest, fully=True)
        return self

    def vacuum(self) -> Self:
        """Delete the files that only older states need. Nothing else may be using the index."""
        _, manifest = self._read_newest()
        self._folder.vacuum(manifest)
        self._show(manifest)
        return self

    def _read_newest(self, *, fully: bool = False) -> tuple[int, Manifest]:
        number, manifest = self._folder.read_newest()
        self._folder.verify(manifest, fully=fully)
        return number, manifest

    def _commit(self, number: int, manifest: Manifest) -> Self:
        self._folder.commit(number, manifest)
        self._show(manifest)
        return self

    def widen(self, stored: DataFrame) -> Self:
        """A view of it whose `stored` rows have more columns, computed from the table's."""
        view = copy(self)
        view._hold(stored)
        return view

    def adapt(self, plan: Plan) -> Plan:
        if self.manifest.is_outgrown(plan):
            warnings.warn(
                f"the index {self._folder.path} was built for a preset with other word lists, so this join "
                "prepares its rows again. Build it again to make it fast",
                stacklevel=2,
            )
            return plan
        served = self.manifest.find_serving(plan)
        if not is_current(self.manifest):
            return plan
        return replace(
            plan, stored=tuple(served), rarities={n: self._parts.weights[served[n]] for n in plan.weighed}
        )

    def open_stage(self, plan: Plan, left: KeyedFrame, right: KeyedFrame) -> MatchStage:
        if not plan.stored:
            return MatchStage.of(plan, left, right)
        served, aliases = self.manifest.find_serving(plan), iter(right.aliases)
        names = (
            each.removeprefix(_HIDDEN) if _HIDDEN in each else next(aliases) for each in self.stored.columns
        )
        # `copies` counts rows with the same texts, and so bounds those with a key that has them all.
        all_texts = len(set(served.values())) == len(self.manifest.texts)
        stored = tuple(F.col(f"text_{n}") for n in served.values())
        right = replace(
            right,
            frame=self.stored.toDF(*names),
            stored=stored,
            alone=(F.col("copies") == 1) & F.lit(all_texts),
        )
        if not all_texts or not len(plan.inputs) == len(served) == len(plan.conditions) == len(plan.nodes):
            return MatchStage.of(plan, left, right)
        found = run_survey(plan, [left])
        sizes = Sizes(*np.sum([[[each.keys], [each.load]] for each in self.manifest.segments], axis=0))
        survey = replace(
            found, rows={**found.rows, "right": self.manifest.rows}, sizes={**found.sizes, "right": sizes}
        )
        return MatchStage(plan, left, right, survey)


def _open_folder(spark: SparkSession, path: str | os.PathLike[str]) -> IndexFolder:
    if (
        not hasattr(spark, "createDataFrame")
        or not isinstance(path, str | os.PathLike)
        or not os.fspath(path)
    ):
        raise ConfigError("an index is named by a SparkSession and the path of a folder")
    return IndexFolder(spark, os.fspath(path).removesuffix("/"))


def _store_rows(folder: IndexFolder, manifest: Manifest, rows: DataFrame) -> Manifest:
    """The manifest of an index that has just these rows, which it writes."""
    segment = IndexParts(folder, manifest).write_segment(rows)
    manifest = manifest.replace(
        segments=[segment],
        deletions=(),
        rows=segment.rows,
        changed_rows=0,
        prepared_by=name_preparer(manifest.texts),
    )
    return manifest.replace(weights=IndexParts(folder, manifest).write_weights())
