"""An output that is a table in one of Spark's catalogs. It is written under another name, then swapped in."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pyspark.errors import IllegalArgumentException
from pyspark.sql import DataFrame

from fuzzyspark.job.read.sources import Input, list_folders
from fuzzyspark.job.write.catalog_name import SESSION_CATALOG, UNFINISHED, CatalogName, find_plugin
from fuzzyspark.job.write.formats import make_writer
from fuzzyspark.job.write.target import RenamedTarget
from fuzzyspark.spark.internals import read_setting


class CatalogTable(RenamedTarget):
    def __post_init__(self) -> None:
        spark, name = self.run.spark, str(self.output.table)
        self.place = CatalogName(spark, name)
        if not self.place.is_valid():
            raise self.refuse("is not a table name such as sales.matches")
        if "path" in self.output.options:
            raise self.refuse("must be a managed table; to write files, give path in place of table")
        roles = ("previous", "incomplete", self.token, f"{self.token}_trial")
        self.previous, self.journal, self.staged, self._trial = (
            CatalogName(spark, f"{name}_fuzzyspark_{role}") for role in roles
        )
        if not self.output.format and not find_plugin(spark, self.place.qualify()[0]):
            self.output = self.output.replace(format=spark.conf.get("spark.sql.sources.default"))

    def _identify(self, name: str) -> str:
        table = self.run.spark.catalog.getTable(name)
        return f"{table.catalog}.{table.namespace}.{table.name}".lower()

    def check(self, inputs: Sequence[Input]) -> None:
        replaced = read_setting(self.run.spark, f"spark.sql.catalog.{SESSION_CATALOG}") or "builtin"
        if self.run.owns_spark and self.place.is_in_memory() and replaced == "builtin":
            raise self.refuse(
                "would be forgotten when the run ends, as Spark has no metastore; set "
                'sql.catalogImplementation = "hive" under [spark], or write to a path'
            )
        if self.exists():
            folders = list_folders(self.run, self.run.spark.table(self.place.name))
            overlaps = any(path.overlaps(own) for each in inputs for path in each.paths for own in folders)
            tables = [each.source.table for each in inputs if each.source.table and not each.source.url]
            if overlaps or self._identify(self.place.name) in map(self._identify, tables):
                raise self.refuse("is an input; write somewhere else")
        self.check_replaceable()
        self._try_swap()

    def _try_swap(self) -> None:
        """Take an empty table through the steps of a swap."""
        self.staged.create_empty(self.output.format, self.token)
        if self.staged.read_mark() != self.token:
            raise self.refuse("is in a catalog that keeps no table properties; write to a path or a url")
        self.staged.hand_over(self._trial, {})
        self.discard()

    def check_unchanged(self) -> None:
        if not self.place.read_mark():
            raise self.refuse("is a table that fuzzyspark did not write; drop it, or write somewhere else")

    def is_new(self) -> bool:
        return self.place.read_mark() == self.token

    def stage(self, frame: DataFrame) -> None:
        if self.output.format:
            make_writer(frame, self.output).saveAsTable(self.staged.name)
        else:  # only this writer leaves the format to the catalog
            self.staged.make_writer(frame, self.output.partition_by, self.output.options).create()

    def seal(self, summary: bytes) -> None:
        self.check_replaceable()
        self.staged.set_mark(self.token)

    def swap(self) -> None:
        if self.exists():
            self.place.hand_over(self.previous, {})
        self.staged.hand_over(self.place, self.output.options)

    def withdraw(self) -> None:
        if self.previous.exists():
            # Iceberg refuses a partition column that the table has dropped; `restore` then makes it anew.
            with suppress(IllegalArgumentException):
                self.previous.hand_over(self.place, {})
        if self.is_new():
            self.place.delete()

    def restore(self) -> None:
        for table in (self.place, self.previous):
            if table.read_mark() == UNFINISHED:
                table.delete()
        if self.previous.exists():
            if not self.exists():
                self.previous.hand_over(self.place, {})
            if self.previous.read_mark() == self.place.read_mark():  # a copy of what is in place
                self.previous.delete()

    def read_journal(self) -> dict[str, Any] | None:
        return json.loads(bytes.fromhex(text)) if (text := self.journal.read_mark()) else None

    def write_journal(self, journal: dict[str, Any]) -> None:
        text = json.dumps(journal).encode().hex()  # Spark would mask a property that has the word "token"
        self.journal.create_empty(self.output.format, text)

    def discard(self) -> None:
        self.staged.delete()
        self._trial.delete()
