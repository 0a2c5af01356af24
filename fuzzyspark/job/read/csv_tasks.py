"""Parses CSV files in Spark's tasks, a large file in several.

Spark cuts a file into blocks at line ends, which may lie inside quotes. So a block hands its lines, up to the
first that looks like the start of a record, to the block before. If that was no start, the chunk before it
ends inside quotes, which is an error. After any error each file is parsed whole, as on one machine.
"""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby
from typing import IO
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from fuzzyspark.errors import DataError
from fuzzyspark.index.folder import escape_path
from fuzzyspark.job.failures import find_cause
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import StoredPath
from fuzzyspark.tables.csv_text import HEAD_LINES, decode_lines, read_csv, split_rows
from fuzzyspark.tables.layout import TableFile
from fuzzyspark.tables.table import TextTable


def parse_in_tasks(
    run: Run, files: Sequence[StoredPath], first: TableFile
) -> tuple[DataFrame, int, TextTable]:
    """The files' rows, their number, and the first file's table."""
    head, lines = _read_head(run, files[0], first), _read_lines(run, files)
    others = replace(first, wanted=head.schema.names)
    found = lines.groupBy("uri").agg(F.count_distinct("block")).collect()
    small = {unquote(urlsplit(uri).path) for uri, blocks in found if blocks == 1}
    heads = {file.path: _read_head(run, file, others) for file in files if file.path not in small}

    def parse(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
        for (uri, _, is_last), own in groupby(rows, key=lambda row: row[:3]):
            path, (*_, block, line) = unquote(urlsplit(uri).path), next(own)
            with _join_lines(first, chain([line], (row[-1] for row in own))) as stream:  # noqa: B031
                table = heads[path] if block else read_csv(replace(others, path=path), stream)
                rest = split_rows(table.file, decode_lines(table.file, stream), table.header[0] + 1)
                table = replace(table, rows=rest if block else table.rows, unfinished=not is_last)
                yield from table.read_batches(others.wanted)

    def parse_chunks(end: Column) -> tuple[DataFrame, int, TextTable]:
        """`end` names each line's chunk, by the byte at which the chunk's own block ends."""
        chunks = lines.withColumn("chunk", end).repartition(2 * sum(n for _, n in found) + 1, "uri", "chunk")
        chunks = chunks.sortWithinPartitions("uri", "chunk", "block", "position")
        chunks = chunks.selectExpr("uri", "chunk", "chunk = size", "block", "line")
        frame = run.keep(chunks.mapInArrow(parse, from_arrow_schema(head.schema)))
        try:
            return frame, frame.count(), head
        except Exception as error:
            raise find_cause(error) or error from None

    if heads and not _is_wide(first):
        starts = F.when(F.col("line").cast("string").rlike(_match_record_start(head)), F.col("position"))
        is_own = F.col("position") >= F.min(starts).over(Window.partitionBy("uri", "block"))
        end = F.when(~F.col("uri").isin([uri for uri, blocks in found if blocks > 1]), F.col("size"))
        end = end.when(is_own | (F.col("block") == 0), F.col("end")).otherwise(F.col("block"))
        with suppress(DataError):
            return parse_chunks(end)
    return parse_chunks(F.col("size"))


def _read_lines(run: Run, files: Sequence[StoredPath]) -> DataFrame:
    """The text source cuts at the byte 0x0A and decodes nothing."""
    return run.spark.read.text([escape_path(file.uri) for file in files], lineSep="\n").selectExpr(
        "_metadata.file_path AS uri",
        "_metadata.file_size AS size",
        "_metadata.file_block_start AS block",
        "_metadata.file_block_start + _metadata.file_block_length AS end",
        "monotonically_increasing_id() AS position",  # orders the lines within one block only
        "CAST(value AS BINARY) AS line",
    )


def _read_head(run: Run, file: StoredPath, settings: TableFile) -> TextTable:
    lines = _read_lines(run, [file]).take(4 * (HEAD_LINES + (settings.layout.header_line or 0)))
    with _join_lines(settings, (each.line for each in lines)) as stream:
        table = read_csv(replace(settings, path=file.path), stream)
    table.name_columns()  # refuses an empty file, which no task would see
    return replace(table, rows=())


def _match_record_start(table: TextTable) -> str:
    """A pattern for a line with all of a record's fields, or with some and then an open quote."""
    cut, inside = f"\\x{{{ord(table.file.delimiter):x}}}", '(?:[^"]++|"")*+'
    field = f'(?: *"{inside}"|[^"{cut}]*+)'
    whole = f"(?:{field}{cut}){{{len(table.header[1]) - 1}}}{field}\r?"
    return f'^(?:{whole}|(?:{field}{cut})*+ *"[^"{cut}\r]{inside})$'


def _is_wide(file: TableFile) -> bool:
    """In UTF-16 the byte 0x0A need not end a line."""
    return b"\0" in "\n".encode(file.layout.encoding)


def _join_lines(file: TableFile, lines: Iterable[bytes]) -> IO[bytes]:
    stream = tempfile.TemporaryFile()  # noqa: SIM115
    stream.writelines(line + b"\n" for line in lines)
    if _is_wide(file):
        stream.truncate(stream.tell() // 2 * 2)  # drops a last 0x0A that the file did not have
    stream.seek(0)
    return stream
