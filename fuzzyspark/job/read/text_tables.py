"""Brings CSV files and sheets into Spark, as columns of strings."""

import io
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from fuzzyspark.job.read.csv_tasks import parse_in_tasks
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import LocalPath, StoredPath
from fuzzyspark.spark.internals import is_local
from fuzzyspark.tables.files import open_table
from fuzzyspark.tables.layout import TableFile
from fuzzyspark.tables.table import TextTable


def read_text_tables(
    run: Run, side: str, files: Sequence[StoredPath], source: Source, wanted: Sequence[str]
) -> tuple[DataFrame, int, TextTable]:
    """The files' rows, their number, and the first file's table."""
    descriptors = f"/proc/{os.getpid()}/fd"
    shared = is_local(run.spark) and os.path.isdir(descriptors)
    hidden = any(os.path.basename(file.path).startswith((".", "_")) for file in files)  # from Spark
    if source.format == "csv" and not hidden and not (shared and isinstance(files[0], LocalPath)):
        return parse_in_tasks(run, files, TableFile(files[0].path, source, wanted, side))

    def open_file(file: StoredPath, wanted: Sequence[str]) -> AbstractContextManager[TextTable]:
        stream = open(file.path, "rb") if isinstance(file, LocalPath) else io.BytesIO(file.read())  # noqa: SIM115
        return open_table(TableFile(file.path, source, wanted, side), str(source.format), stream)

    with open_file(files[0], wanted) as first:
        schema, names, count = first.schema, first.schema.names, 0

        def read_batches() -> Iterator[pa.RecordBatch]:
            yield from first.read_batches(names)
            for file in files[1:]:
                with open_file(file, names) as table:
                    yield from table.read_batches(names)

        if not shared:
            rows = [row for batch in read_batches() for row in zip(*batch.to_pydict().values(), strict=True)]
            return run.spark.createDataFrame(rows, from_arrow_schema(schema)), len(rows), first
        # The copy has no name, so it ends with this process, however that ends.
        copy = run.cleanup.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        with pq.ParquetWriter(copy, schema) as writer:
            for batch in read_batches():
                writer.write_batch(batch)
                count += len(batch)
    # Descriptors are reused; the option keeps Spark's cache from taking this copy for an earlier one.
    reader = run.spark.read.schema(from_arrow_schema(schema)).option("copy", uuid4().hex)
    return reader.parquet(f"file:{descriptors}/{copy.fileno()}"), count, first
