"""`build_index` and `load_index`: a reference table that is prepared once and matched many times."""

import os
import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

from pyspark.sql import DataFrame, SparkSession

from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import ConfigError
from fuzzyspark.spark.index_folder import IndexFolder
from fuzzyspark.spark.index_matching import IndexMatching
from fuzzyspark.spark.index_parts import IndexParts
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.schema import check_frame, position, renamed, table_problems
from fuzzyspark.spark.sides import Source
from fuzzyspark.spec.base import Condition
from fuzzyspark.spec.manifest import Manifest, preparer
from fuzzyspark.spec.options import MatchOptions

_HIDDEN = "__fuzzyspark_index_"


def build_index(
    right: DataFrame,
    on: str | Condition | Sequence[str | Condition],
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> "Index":
    """Store a reference table with its normalised texts, rarity weights and conditions, and return it.

    Args:
        right: the reference table. All its columns are stored.
        on: the conditions, as for `fuzzy_join`. At least one is a `Text`.
        path: a new folder, on any file system that the driver and the executors share.
        overwrite: replace an index that is there. Readers see the old one until the new one is whole.
    """
    return build(right, MatchOptions(on=on).on, path, overwrite=overwrite)


def build(
    right: DataFrame,
    on: tuple[Condition, ...],
    path: str | os.PathLike[str],
    *,
    overwrite: bool,
    untyped: bool = False,
) -> "Index":
    """`build_index`, with its conditions validated already. `untyped` is as in `Manifest`."""
    check_frame(right, "right")
    manifest = Manifest(on=on, columns=right.schema.jsonValue(), prepared_by=preparer(), untyped=untyped)
    if not manifest.texts:
        raise ConfigError("an index prepares Text conditions, and there is none: join the table itself")
    texts = Plan(tuple(text.replace(left=text.right) for text in manifest.texts))
    named = [*right.columns, *(name for each in on for name in each.columns("right"))]
    if problems := table_problems(texts, right.schema, named):
        raise ConfigError(*problems)
    folder = _folder(right.sparkSession, path)
    number = folder.claim(overwrite=overwrite) + 1
    manifest = _holding(folder, manifest, renamed(right, "right"))
    folder.commit(number, manifest)
    return Index(folder, manifest)


def load_index(spark: SparkSession, path: str | os.PathLike[str]) -> "Index":
    """The newest state of a stored index, to pass to `fuzzy_join` as `right`.

    Raises:
        DataError: if there is no index, if it is damaged, or if its format is newer than this library.
    """
    folder = _folder(spark, path)
    _, manifest = folder.newest()
    folder.verify(manifest)
    if manifest.prepared_by != preparer():
        warnings.warn(
            f"the index {folder.path} was prepared by another version of fuzzyspark or Python, so each join "
            "prepares its rows again. Refresh it to make it fast",
            stacklevel=2,
        )
    return Index(folder, manifest)


class Index:
    """One state of a stored reference table. Only its own methods move it on to a newer one."""

    def __init__(self, folder: IndexFolder, manifest: Manifest) -> None:
        self._folder = folder
        self._show(manifest)

    def _show(self, manifest: Manifest) -> None:
        self.manifest, self._parts = manifest, IndexParts(self._folder, manifest)
        parts = self._parts
        rows = parts.live_rows().select(*parts.aliases, *parts.prepared)
        self.stored = rows.toDF(*parts.schema.names, *(_HIDDEN + name for name in parts.prepared))

    def __repr__(self) -> str:
        return f"<Index of {self.manifest.rows:,} rows at {self._folder.path}>"

    @property
    def on(self) -> tuple[Condition, ...]:
        """The conditions that it was built for."""
        return self.manifest.on

    @property
    def rows(self) -> DataFrame:
        """The reference table."""
        return self.stored.drop(*(_HIDDEN + name for name in self._parts.prepared))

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
        number, manifest = self._newest()
        parts = IndexParts(self._folder, manifest)
        named = [key] if isinstance(key, str) else key
        keys = dict.fromkeys(parts.aliases[position(parts.schema.names, name, "right")] for name in named)
        unwanted = [] if delete is None else [parts.fitted(delete, "delete", whole=False)]
        added = [] if rows is None else [parts.fitted(rows, "rows", whole=True)]
        if manifest.prepared_by != preparer():
            manifest = _holding(self._folder, manifest, parts.live_rows())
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
        number, manifest = self._newest()
        rows = IndexParts(self._folder, manifest).live_rows()
        return self._commit(number + 1, _holding(self._folder, manifest, rows))

    def vacuum(self) -> Self:
        """Delete the files that only older states need. Nothing else may be using the index."""
        _, manifest = self._newest()
        self._folder.vacuum(manifest)
        self._show(manifest)
        return self

    def _newest(self) -> tuple[int, Manifest]:
        number, manifest = self._folder.newest()
        self._folder.verify(manifest)
        return number, manifest

    def _commit(self, number: int, manifest: Manifest) -> Self:
        self._folder.commit(number, manifest)
        self._show(manifest)
        return self

    def widened(self, stored: DataFrame) -> Self:
        """A view of it whose `stored` rows have more columns, computed from the table's."""
        view = copy(self)
        view.stored = stored
        return view

    def weighed(self, plan: Plan) -> Plan:
        """The plan with the stored rarity weights. Raises `ConfigError` if its conditions do not fit."""
        served = self.manifest.serving(plan.conditions)
        if self.manifest.prepared_by != preparer():
            return plan
        weights = {n: self._parts.weights[served[n]] for n in plan.weighed_terms}
        return replace(plan, rarities=tuple(map(weights.get, range(len(plan.conditions)))))

    def matching(self, plan: Plan, left: Source, right: Source) -> Matching:
        """`Matching.of`, for a `right` that was made of this index's rows."""
        if self.manifest.prepared_by != preparer():
            return Matching.of(plan, left, right)
        aliases = iter(right.aliases)
        names = (
            each.removeprefix(_HIDDEN) if _HIDDEN in each else next(aliases) for each in self.stored.columns
        )
        return IndexMatching.on(plan, left, right, self.stored.toDF(*names), self.manifest)


def _folder(spark: SparkSession, path: str | os.PathLike[str]) -> IndexFolder:
    if (
        not hasattr(spark, "createDataFrame")
        or not isinstance(path, str | os.PathLike)
        or not os.fspath(path)
    ):
        raise ConfigError("an index is named by a SparkSession and the path of a folder")
    return IndexFolder(spark, os.fspath(path).removesuffix("/"))


def _holding(folder: IndexFolder, manifest: Manifest, rows: DataFrame) -> Manifest:
    """The manifest of an index that has just these rows, which it writes."""
    segment = IndexParts(folder, manifest).write_segment(rows)
    manifest = manifest.replace(
        segments=[segment], deletions=(), rows=segment.rows, changed_rows=0, prepared_by=preparer()
    )
    return manifest.replace(weights=IndexParts(folder, manifest).write_weights())
