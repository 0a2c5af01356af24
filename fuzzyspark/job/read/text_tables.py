"""Brings CSV files and sheets into Spark, as columns of strings.

With a local master the driver streams them into a temporary Parquet file. On a cluster, Spark moves each
CSV file's raw lines to one task, which parses them with the same code.
"""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from fuzzyspark.errors import DataError
from fuzzyspark.job.read.csv_text import HEAD_LINES, read_csv
from fuzzyspark.job.read.layout import Table, fold
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.xlsx import read_xlsx
from fuzzyspark.job.run import Run
from fuzzyspark.job.session import is_local
from fuzzyspark.job.storage import LocalPath, StoredPath, literal


def read_text_tables(
    run: Run, files: Sequence[StoredPath], source: Source, wanted: Sequence[str]
) -> tuple[DataFrame, int | None]:
    """The files' rows, and their number if reading has told it."""
    on_this_machine = is_local(run.spark) and isinstance(files[0], LocalPath)
    if source.format == "csv" and not on_this_machine:
        return run.keep(_parse_in_tasks(run, files, source, wanted)), None
    names: list[str] = []

    def batches() -> Iterator[pa.RecordBatch]:
        for file in files:
            for table in open_table(file, source, wanted):
                names[:] = names or table.names
                yield from _aligned(file.path, table, names)

    if not is_local(run.spark):
        rows = [row for batch in batches() for row in zip(*batch.to_pydict().values(), strict=True)]
        return run.spark.createDataFrame(rows, _schema(names)), len(rows)
    copy, stream = run.scratch() / "rows.parquet", batches()
    batch, count = next(stream, None), 0
    with pq.ParquetWriter(copy, pa.schema([(name, pa.string()) for name in names])) as writer:
        while batch is not None:
            writer.write_batch(batch)
            count, batch = count + len(batch), next(stream, None)
    return run.spark.read.schema(_schema(names)).parquet(literal(LocalPath(str(copy)))), count


def _schema(names: Sequence[str]) -> StructType:
    return StructType([StructField(name, StringType()) for name in names])


def open_table(file: StoredPath, source: Source, wanted: Sequence[str]) -> Iterator[Table]:
    """Yields one table, and keeps its file open for as long as it is being read."""
    if source.format == "xlsx":
        yield read_xlsx(file.path, file.read(), source, wanted)
        return
    opener: Any = gzip.open if file.path.lower().endswith(".gz") else open
    with opener(file.path, "rb") as stream:
        yield read_csv(file.path, stream, source, wanted)


def _aligned(file: str, table: Table, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
    if sorted(map(fold, table.names)) != sorted(map(fold, names)):
        raise DataError(
            f"{file} does not have the first file's columns ({', '.join(names)}); narrow the path"
        )
    try:
        yield from table.batches(names)
    except (EOFError, zlib.error):
        raise DataError(f"{file} is cut short or damaged; replace it") from None


def _parse_in_tasks(
    run: Run, files: Sequence[StoredPath], source: Source, wanted: Sequence[str]
) -> DataFrame:
    def raw_lines(chosen: Sequence[StoredPath]) -> DataFrame:
        # The text source cuts at the byte 0x0A and decodes nothing.
        return run.spark.read.text([literal(file) for file in chosen], lineSep="\n").select(
            F.col("_metadata.file_path").alias("file"),
            F.col("_metadata.file_size").alias("size"),
            F.col("value").cast("binary").alias("line"),
            F.col("_metadata.file_block_start").alias("block"),
            F.monotonically_increasing_id().alias("position"),  # orders the lines within one block only
        )

    head = raw_lines(files[:1]).select("size", "line").take(4 * HEAD_LINES)
    names = read_csv(files[0].uri, _rejoined(head), source, wanted).names

    def parse(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        lines = (line for batch in batches for line in zip(*batch.to_pydict().values(), strict=True))
        for file, own in groupby(lines, key=lambda line: line[0]):
            table = read_csv(file, _rejoined(line[1:] for line in own), source, [*names, *wanted])
            yield from _aligned(file, table, names)

    ordered = (
        raw_lines(files).repartition(len(files), "file").sortWithinPartitions("file", "block", "position")
    )
    return ordered.select("file", "size", "line").mapInArrow(parse, _schema(names))


def _rejoined(lines: Iterable[Sequence[Any]]) -> IO[bytes]:
    """The bytes of a file again, from its (file size, line) pairs."""

    def pieces() -> Iterator[bytes]:
        separator, missing = b"", 0
        for size, line in lines:
            missing = (missing if separator else size) - len(separator + line)
            yield separator + line
            separator = b"\n"
        if missing == 1:  # in big-endian UTF-16 the final 0x0A is half of a character
            yield b"\n"

    return io.BufferedReader(_Pieces(pieces()))


class _Pieces(io.RawIOBase):
    """A stream over an iterator of byte strings."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._pending = pieces, bytearray()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while len(self._pending) < len(buffer) and (piece := next(self._pieces, None)) is not None:
            self._pending += piece
        count = min(len(buffer), len(self._pending))
        buffer[:count] = self._pending[:count]
        del self._pending[:count]
        return count
