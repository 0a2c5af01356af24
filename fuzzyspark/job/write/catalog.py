"""An output that is a table in Spark's catalog. It is written under another name, then renamed."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession

from fuzzyspark.job.read.sources import Input, list_folders
from fuzzyspark.job.write.formats import make_writer
from fuzzyspark.job.write.target import RenamedTarget

_PROPERTY = "fuzzyspark.output"  # marks the tables that the job may replace, with the token of their run
_MARK = f"TBLPROPERTIES ('{_PROPERTY}' = '{{}}')"
_PART = r"\w+|`[^`]+`"


class CatalogName(NamedTuple):
    spark: SparkSession
    name: str

    def exists(self) -> bool:
        return self.spark.catalog.tableExists(self.name)

    def rename(self, target: "CatalogName") -> None:
        parts = re.findall(_PART, target.name)  # the new name must not start with the catalog's
        self.spark.sql(f"ALTER TABLE {self.name} RENAME TO {'.'.join(parts[len(parts) > 2 :])}")

    def delete(self) -> None:
        self.spark.sql(f"DROP TABLE IF EXISTS {self.name}")

    def read_mark(self) -> str | None:
        rows = self.spark.sql(f"SHOW TBLPROPERTIES {self.name}").collect() if self.exists() else []
        return {row[0]: row[1] for row in rows}.get(_PROPERTY)


class CatalogTable(RenamedTarget):
    def __post_init__(self) -> None:
        spark, name = self.run.spark, str(self.output.table)
        if not re.fullmatch(rf"(({_PART})\.)*\w+", name):
            raise self.refuse("is not a table name such as sales.matches")
        if "path" in self.output.options:
            raise self.refuse("must be a managed table; to write files, give path in place of table")
        self.place = CatalogName(spark, name)
        self.previous, self.journal, self.staged = (
            CatalogName(spark, f"{name}_fuzzyspark_{role}") for role in ("previous", "incomplete", self.token)
        )

    def _identify(self, name: str) -> str:
        table = self.run.spark.catalog.getTable(name)
        return f"{table.catalog}.{table.namespace}.{table.name}".lower()

    def check(self, inputs: Sequence[Input]) -> None:
        if self.exists():
            folders = list_folders(self.run, self.run.spark.table(self.place.name))
            overlaps = any(path.overlaps(own) for each in inputs for path in each.paths for own in folders)
            tables = [each.source.table for each in inputs if each.source.table and not each.source.url]
            if overlaps or self._identify(self.place.name) in map(self._identify, tables):
                raise self.refuse("is an input; write somewhere else")
        self.check_replaceable()

    def check_unchanged(self) -> None:
        if not self.place.read_mark():
            raise self.refuse("is a table that fuzzyspark did not write; drop it, or write somewhere else")

    def is_new(self) -> bool:
        return self.place.read_mark() == self.token

    def stage(self, frame: DataFrame) -> None:
        make_writer(frame, self.output).saveAsTable(self.staged.name)

    def seal(self, summary: bytes) -> None:
        self.check_replaceable()
        self.run.spark.sql(f"ALTER TABLE {self.staged.name} SET {_MARK.format(self.token)}")

    def read_journal(self) -> dict[str, Any] | None:
        return json.loads(bytes.fromhex(text)) if (text := self.journal.read_mark()) else None

    def write_journal(self, journal: dict[str, Any]) -> None:
        text = json.dumps(journal).encode().hex()  # Spark would mask a property that has the word "token"
        using = "" if self.output.file_format == "hive" else f"USING {self.output.file_format}"
        self.run.spark.sql(f"CREATE TABLE {self.journal.name} (id INT) {using} {_MARK.format(text)}")

    def discard(self) -> None:
        self.staged.delete()
