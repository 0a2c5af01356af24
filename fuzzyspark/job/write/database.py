"""An output that is a database table.

Spark fills a staging table; one transaction then replaces the rows of the real one, which keeps its grants,
indexes and views.
"""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.session import jvm_of
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.target import Target

_PART = r'\w+|"[^"]+"|`[^`]+`|\[[^\]]+\]'


class DatabaseTable(Target):
    def __init__(self, run: Run, key: str, output: Output) -> None:
        super().__init__(run, key, output)
        self._name = str(output.table)
        if not (parts := re.fullmatch(rf"((?:(?:{_PART})\.)*)({_PART})", self._name)):
            raise self.refusal("is not a table name such as sales.matches")
        if (jvm := jvm_of(run.spark)) is None:
            raise self.refusal("needs a transaction, which Spark Connect cannot open; use spark-submit")
        self._staged, self._bare_name = (
            f"{parts[1]}fuzzyspark_{uuid.uuid4().hex[:12]}",
            parts[2].strip('"`[]'),
        )
        self._jvm, self._jdbc = jvm, jvm.org.apache.spark.sql.execution.datasources.jdbc
        self._dialect = jvm.org.apache.spark.sql.jdbc.JdbcDialects.get(output.url)
        self._frame: DataFrame | None = None

    def _options(self, table: str) -> dict[str, str]:
        options = self.output.spark_options | {"dbtable": table}
        return {
            key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in options.items()
        }

    def _java_options(self, table: str) -> Any:
        return self._jdbc.JdbcOptionsInWrite(self._jvm.PythonUtils.toScalaMap(self._options(table)))

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        connection = self._dialect.createConnectionFactory(self._java_options(self._name)).apply(-1)
        try:
            yield connection
        finally:
            connection.close()

    def _exists(self, table: str) -> bool:
        with self._connection() as connection:
            return self._jdbc.JdbcUtils.tableExists(connection, self._java_options(table))

    def _write(self, frame: DataFrame, table: str) -> None:
        frame.write.format("jdbc").options(**self._options(table)).save()

    def _drop(self, table: str) -> None:
        with self._connection() as connection:
            connection.createStatement().executeUpdate(f"DROP TABLE {table}")

    def _is_read_by(self, source: Source) -> bool:
        def database(url: str | None) -> str:
            address = re.sub(r"[?;](?!database)[^;]*", "", str(url).lower())
            return re.sub(r"//[^/;]*", "", address)  # one server goes by many names

        reads = f"{source.table or ''} {source.options.get('query', '')}"
        named = re.search(rf"(?<!\w){re.escape(self._bare_name)}(?!\w)", reads, re.IGNORECASE)
        return bool(named) and database(source.url) == database(self.output.url)

    def check(self, inputs: Sequence[Input]) -> None:
        if any(self._is_read_by(each.source) for each in inputs):
            raise self.refusal("has the name of an input table; write to another")
        if self._exists(self._name):
            self.require_overwrite()

    def stage(self, frame: DataFrame) -> None:
        self._frame = frame
        self._write(frame, self._staged)

    def publish(self, summary: bytes) -> None:
        assert self._frame is not None
        if self._exists(self._name):
            self.require_overwrite()
            self._replace_rows(self._frame)
            return
        self._write(self._frame.limit(0), self._name)
        try:
            self._replace_rows(self._frame)
        except BaseException:
            self._drop(self._name)
            raise

    def _replace_rows(self, frame: DataFrame) -> None:
        columns = ", ".join(self._dialect.quoteIdentifier(name) for name in frame.columns)
        expected = frame.count()
        with self._connection() as connection:
            connection.setAutoCommit(False)
            try:
                statement = connection.createStatement()
                statement.executeUpdate(f"DELETE FROM {self._name}")
                copied = statement.executeUpdate(
                    f"INSERT INTO {self._name} ({columns}) SELECT {columns} FROM {self._staged}"
                )
                if copied != expected:  # a task that is retried after its commit writes its rows twice
                    raise RuntimeError(
                        f"the database took {copied} rows in place of {expected}; run the job again"
                    )
                connection.commit()
            finally:
                connection.rollback()

    def discard(self) -> None:
        if self._frame is not None and self._exists(self._staged):
            self._drop(self._staged)
