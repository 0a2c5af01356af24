"""A name in one of Spark's catalogs, and what can be done to the table under it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import DataFrame, DataFrameWriterV2, SparkSession

from fuzzyspark.job.places import Options
from fuzzyspark.job.read.sources import quote_column
from fuzzyspark.spark.internals import read_setting

SESSION_CATALOG = "spark_catalog"
UNFINISHED = "unfinished"  # the mark of a copy that may still lack rows
_PROPERTY = "fuzzyspark.output"  # marks the tables that the job may replace, with the token of their run
_MARK = f"TBLPROPERTIES ('{_PROPERTY}' = '{{}}')"
_PART = r"\w+|`[^`]+`"
_ATOMIC_FORMATS = ("delta", "iceberg")


class CatalogName(NamedTuple):
    spark: SparkSession
    name: str

    def is_valid(self) -> bool:
        return bool(re.fullmatch(rf"(({_PART})\.)*\w+", self.name))

    def qualify(self) -> list[str]:
        """The catalog, the namespaces and the table, unquoted."""
        parts = [part.strip("`") for part in re.findall(_PART, self.name)]
        if len(parts) == 1:
            parts.insert(0, self.spark.catalog.currentDatabase().strip("`"))
        elif len(parts) > 2 or parts[0] == SESSION_CATALOG or find_plugin(self.spark, parts[0]):
            return parts
        return [self.spark.catalog.currentCatalog(), *filter(None, parts)]

    def is_in_memory(self) -> bool:
        """Whether it is in Spark's own catalog, and that has no metastore."""
        kind = read_setting(self.spark, "spark.sql.catalogImplementation") or "in-memory"
        return kind == "in-memory" and self.qualify()[0] == SESSION_CATALOG

    def exists(self) -> bool:
        return self.spark.catalog.tableExists(self.name)

    def read_format(self) -> str | None:
        rows = self.spark.sql(f"DESCRIBE TABLE EXTENDED {self.name}").collect() if self.exists() else []
        return {row[0]: str(row[1]).lower() for row in rows}.get("Provider")

    def list_partition_columns(self) -> list[str]:
        return [each.name for each in self.spark.catalog.listColumns(self.name) if each.isPartition]

    def read_mark(self) -> str | None:
        rows = self.spark.sql(f"SHOW TBLPROPERTIES {self.name}").collect() if self.exists() else []
        return {row[0]: row[1] for row in rows}.get(_PROPERTY)

    def set_mark(self, mark: str) -> None:
        self.spark.sql(f"ALTER TABLE {self.name} SET {_MARK.format(mark)}")

    def create_empty(self, kind: str | None, mark: str) -> None:
        using = f"USING {_join([kind])}" if kind else ""
        self.spark.sql(f"CREATE TABLE {self.name} (id STRING) {using} {_MARK.format(mark)}")

    def make_writer(
        self, frame: DataFrame, partition_by: Sequence[str], options: Options
    ) -> DataFrameWriterV2:
        writer = frame.writeTo(self.name).options(**options)
        return writer.partitionedBy(*map(quote_column, partition_by)) if partition_by else writer

    def delete(self) -> None:
        if self.exists():
            purge = "PURGE" if self.read_format() == "iceberg" else ""  # which would else keep the files
            self.spark.sql(f"DROP TABLE IF EXISTS {self.name} {purge}")

    def rename(self, target: "CatalogName") -> None:
        self.spark.sql(f"ALTER TABLE {self.name} RENAME TO {_join(target.qualify()[1:])}")
        if target.is_in_memory() and target.list_partition_columns():
            # Without a metastore, the partitions still point into the old folder.
            self.spark.sql(f"MSCK REPAIR TABLE {target.name} SYNC PARTITIONS")

    def _copy(self, target: "CatalogName", mark: str) -> None:
        # Here Spark 3.5 takes no catalog's name, and means its own.
        new, old = (
            _join(parts[parts[0] == SESSION_CATALOG :]) for parts in (target.qualify(), self.qualify())
        )
        self.spark.sql(f"CREATE TABLE {new} LIKE {old} {_MARK.format(UNFINISHED)}")
        self.spark.table(self.name).write.insertInto(target.name)
        target.set_mark(mark)

    def hand_over(self, target: "CatalogName", options: Options) -> None:
        """Give `target` this table's rows and mark, in the best way that the catalog has.

        That is an atomic replace, else a rename, else a copy. Only a rename takes this table away.
        """
        kind, mark = self.read_format(), str(self.read_mark())
        if kind in _ATOMIC_FORMATS and (not target.exists() or target.read_format() == kind):
            writer = target.make_writer(self.spark.table(self.name), self.list_partition_columns(), options)
            writer.using(kind).tableProperty(_PROPERTY, mark).createOrReplace()
            return
        target.delete()
        try:
            self.rename(target)
        except Exception as error:
            # Any other failure may have moved some files, and a copy would then lack their rows.
            if not re.search("(?i)unsupported|not support", str(error)):
                raise
            self._copy(target, mark)


def find_plugin(spark: SparkSession, catalog: str) -> str | None:
    """The class of a catalog that the settings add to Spark's own."""
    return None if catalog == SESSION_CATALOG else spark.conf.get(f"spark.sql.catalog.{catalog}", None)


def _join(parts: Sequence[str]) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)
