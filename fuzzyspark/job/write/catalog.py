"""An output that is a table in Spark's catalog. It is written under another name, then renamed."""

import re
import uuid
from collections.abc import Sequence

from pyspark.sql import DataFrame

from fuzzyspark.job.read.sources import Input, folders_of
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import holds
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.target import Target

_PROPERTY = "fuzzyspark.output"  # marks the tables that the job may replace


class CatalogTable(Target):
    def __init__(self, run: Run, key: str, output: Output) -> None:
        super().__init__(run, key, output)
        self._name = str(output.table)
        if not re.fullmatch(r"((\w+|`[^`]+`)\.)*\w+", self._name):
            raise self.refusal("is not a table name such as sales.matches")
        if "path" in output.options:
            raise self.refusal("must be a managed table; to write files, give path in place of table")
        self._previous = f"{self._name}_fuzzyspark_previous"
        self._staged = f"{self._name}_fuzzyspark_{uuid.uuid4().hex[:8]}"
        self._sql, self._catalog = run.spark.sql, run.spark.catalog

    def check(self, inputs: Sequence[Input]) -> None:
        self._restore()
        if not self._catalog.tableExists(self._name):
            return
        for folder in folders_of(self.run, self.run.spark.table(self._name)):
            if any(holds(folder, path) or holds(path, folder) for each in inputs for path in each.paths):
                raise self.refusal("is an input; write somewhere else")
        tables = [each.source.table for each in inputs if not each.source.url]
        if self._identity(self._name) in [self._identity(table) for table in tables if table]:
            raise self.refusal("is an input; write somewhere else")
        self.require_overwrite()
        if _PROPERTY not in [row[0] for row in self._sql(f"SHOW TBLPROPERTIES {self._name}").collect()]:
            raise self.refusal("is a table that fuzzyspark did not write; drop it, or write somewhere else")

    def _identity(self, name: str) -> str:
        table = self._catalog.getTable(name)
        return f"{table.catalog}.{table.namespace}.{table.name}".lower()

    def _restore(self) -> None:
        if self._catalog.tableExists(self._previous) and not self._catalog.tableExists(self._name):
            self._sql(f"ALTER TABLE {self._previous} RENAME TO {self._name}")

    def stage(self, frame: DataFrame) -> None:
        self.writer(frame).saveAsTable(self._staged)
        self._sql(f"ALTER TABLE {self._staged} SET TBLPROPERTIES ('{_PROPERTY}' = 'true')")

    def publish(self, summary: bytes) -> None:
        self.check([])
        if self._catalog.tableExists(self._name):
            self._sql(f"DROP TABLE IF EXISTS {self._previous}")
            self._sql(f"ALTER TABLE {self._name} RENAME TO {self._previous}")
        self._sql(f"ALTER TABLE {self._staged} RENAME TO {self._name}")
        self._sql(f"DROP TABLE IF EXISTS {self._previous}")

    def discard(self) -> None:
        self._restore()
        self._sql(f"DROP TABLE IF EXISTS {self._staged}")
