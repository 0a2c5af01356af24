"""An output that is a table in Spark's catalog. It is written under another name, then renamed."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.job.read.sources import Input, list_folders
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import holds
from fuzzyspark.job.write.formats import make_writer
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.target import RenamedTarget

_PROPERTY = "fuzzyspark.output"  # marks the tables that the job may replace, with the token of their run
_PART = r"\w+|`[^`]+`"


class CatalogTable(RenamedTarget):
    def __init__(self, run: Run, key: str, output: Output, token: str) -> None:
        super().__init__(run, key, output, token)
        self._name = str(output.table)
        if not re.fullmatch(rf"(({_PART})\.)*\w+", self._name):
            raise self.refuse("is not a table name such as sales.matches")
        if "path" in output.options:
            raise self.refuse("must be a managed table; to write files, give path in place of table")
        self._previous, self._journal, self._staged = (
            f"{self._name}_fuzzyspark_{role}" for role in ("previous", "incomplete", token)
        )
        self._sql, self._catalog = run.spark.sql, run.spark.catalog

    def exists(self) -> bool:
        return self._catalog.tableExists(self._name)

    def _read_property(self, table: str) -> str | None:
        if not self._catalog.tableExists(table):
            return None
        return {row[0]: row[1] for row in self._sql(f"SHOW TBLPROPERTIES {table}").collect()}.get(_PROPERTY)

    def _identify(self, name: str) -> str:
        table = self._catalog.getTable(name)
        return f"{table.catalog}.{table.namespace}.{table.name}".lower()

    def _rename(self, old: str, new: str) -> None:
        parts = re.findall(_PART, new)  # the new name must not start with the catalog's
        self._sql(f"ALTER TABLE {old} RENAME TO {'.'.join(parts[len(parts) > 2 :])}")

    def check(self, inputs: Sequence[Input]) -> None:
        if not self.exists():
            return
        folders = list_folders(self.run, self.run.spark.table(self._name)) if inputs else []
        paths = [path for each in inputs for path in each.paths]
        tables = [each.source.table for each in inputs if each.source.table and not each.source.url]
        if self._identify(self._name) in map(self._identify, tables) or any(
            holds(folder, path) or holds(path, folder) for folder in folders for path in paths
        ):
            raise self.refuse("is an input; write somewhere else")
        self.require_overwrite()
        self.check_unchanged()

    def check_unchanged(self) -> None:
        if not self._read_property(self._name):
            raise self.refuse("is a table that fuzzyspark did not write; drop it, or write somewhere else")

    def is_new(self) -> bool:
        return self._read_property(self._name) == self.token

    def stage(self, frame: DataFrame) -> None:
        make_writer(frame, self.output).saveAsTable(self._staged)

    def seal(self, summary: bytes) -> None:
        self.check([])
        self._sql(f"ALTER TABLE {self._staged} SET TBLPROPERTIES ('{_PROPERTY}' = '{self.token}')")

    def swap(self) -> None:
        if self.exists():
            self.drop_previous()
            self._rename(self._name, self._previous)
        self._rename(self._staged, self._name)

    def withdraw(self) -> None:
        self._rename(self._name, self._staged)

    def restore(self) -> None:
        if self._catalog.tableExists(self._previous) and not self.exists():
            self._rename(self._previous, self._name)

    def drop_previous(self) -> None:
        self._sql(f"DROP TABLE IF EXISTS {self._previous}")

    def read_journal(self) -> dict[str, Any] | None:
        return json.loads(bytes.fromhex(text)) if (text := self._read_property(self._journal)) else None

    def write_journal(self, journal: dict[str, Any]) -> None:
        text = json.dumps(journal).encode().hex()  # Spark would mask a property that has the word "token"
        using = "" if self.output.file_format == "hive" else f"USING {self.output.file_format}"
        self._sql(f"CREATE TABLE {self._journal} (id INT) {using} TBLPROPERTIES ('{_PROPERTY}' = '{text}')")

    def drop_journal(self) -> None:
        self._sql(f"DROP TABLE IF EXISTS {self._journal}")

    def discard(self) -> None:
        self._sql(f"DROP TABLE IF EXISTS {self._staged}")
