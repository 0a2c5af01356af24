"""Reads a config's source into a DataFrame."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError, DataError, describe_unknown
from fuzzyspark.index.folder import escape_path
from fuzzyspark.job.failures import blame
from fuzzyspark.job.places import infer_format
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.spark_files import DEFAULTS, read_spark_files
from fuzzyspark.job.read.text_tables import read_text_tables
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import StoredPath, locate
from fuzzyspark.spark.internals import get_jvm
from fuzzyspark.tables.table import TextTable

_PARTITION = re.compile(r"/([^/=]+)=([^/]*)(?=/)")


@dataclass(frozen=True)
class Input:
    """A source that has been opened."""

    source: Source
    frame: DataFrame
    paths: Sequence[StoredPath] = ()  # the files and folders that no output may touch
    rows: int | None = None  # where it is known without a query


def quote_column(name: str) -> Column:
    """The column of exactly this name, dots and all."""
    return F.col("`" + name.replace("`", "``") + "`")


def read_source(run: Run, side: str, source: Source, wanted: Sequence[str] = ()) -> Input:
    """Open the config's table `side`. The header of a CSV file or sheet is found by the `wanted` names."""
    rows = table = None
    with blame(side, DataError if source.path else ConfigError):
        if source.path:
            place = locate(run.spark, source.path)
            paths = [place] if place.exists() else [each for each in place.expand_pattern() if _is_data(each)]
            if not paths:
                raise DataError(f"{side}: there is no file or folder {place.uri.removeprefix('file:')}")
            kind = source.format or infer_format(source.path) or _find_format(side, paths, source)
            source = source.replace(format=kind)
            frame, rows, table = _read_files(run, side, paths, source, [*wanted, *source.select])
        elif source.table and not source.url:
            frame = run.spark.read.options(**source.options).table(source.table)
            paths = list_folders(run, frame)
        else:
            reader = run.spark.read.format("jdbc" if source.url else str(source.format))
            frame, paths = reader.options(**source.spark_options).load(), []
        names = frame.columns
    if not names:
        raise DataError(f"{side}: {source.label} is empty, so its columns are unknown")
    with blame(f"{side}.where"), _hide_header(f"{side}.where", table):
        if source.where:
            frame, rows = frame.where(source.where), None
    with blame(f"{side}.select"), _hide_header(f"{side}.select", table):
        if source.select:
            frame = frame.select(
                [quote_column(item) if item in names else F.expr(item) for item in source.select]
            )
            rows = rows if set(source.select) <= set(names) else None  # explode() may change their number
    if missing := [name for name in wanted if name.lower() not in map(str.lower, frame.columns)]:
        describe: Any = table.describe_missing if table else partial(describe_unknown, "column", valid=names)
        describe = "select leaves out {!r}".format if source.select else describe
        raise ConfigError(*(f"{side}: {describe(name)}" for name in dict.fromkeys(missing)))
    # A database is asked once, so every stage sees the same rows.
    return Input(source, frame if paths else run.keep(frame), paths, rows)


@contextmanager
def _hide_header(place: str, table: TextTable | None) -> Iterator[None]:
    """Spark would list the columns, which are a record if the file has no header."""
    try:
        yield
    except AnalysisException as error:
        if table and (found := re.search("UNRESOLVED_COLUMN.*? name `(.*?)`", str(error))):
            raise ConfigError(f"{place}: {table.describe_missing(found[1])}") from None
        raise


def _is_data(path: StoredPath) -> bool:
    """Writers leave markers and unfinished work under names that start with _, a dot or ~$."""
    name = path.path.rpartition("/")[2]
    is_marker = name == "_summary.json" or re.fullmatch("_[^.=]*", name)
    return not (is_marker or name.startswith((".", "~$")))


def _list_files(path: StoredPath) -> list[StoredPath]:
    # Each question to an object store is a request, so Spark's own files are known by their names.
    if re.search(r"/part-\d{5}-[^/=]+$", path.path) or not path.is_folder():
        return [path]
    inside = filter(_is_data, (path / name for name in path.list_names()))
    return [file for each in inside for file in _list_files(each)]


def _read_files(
    run: Run, side: str, paths: Sequence[StoredPath], source: Source, wanted: Sequence[str]
) -> tuple[DataFrame, int | None, TextTable | None]:
    if source.format not in ("csv", "xlsx", *DEFAULTS):  # table formats take one path, and no pattern
        uris = [escape_path(path.uri) for path in paths] if paths[1:] else paths[0].uri
        return run.spark.read.options(**source.options).load(uris, source.format), None, None
    # Each file, with the part of its path from which Spark takes partition values.
    based = "basepath" in map(str.lower, source.options)
    found = [
        (file, file.path[0 if based else len(path.path) :]) for path in paths for file in _list_files(path)
    ]
    files, folders = [file for file, _ in found], [dict(_PARTITION.findall(rest)) for _, rest in found]
    if not files:
        raise DataError(f"{side}: {source.label} holds no files")
    if source.format not in DEFAULTS:
        if any(folders):
            raise DataError(
                f"{side}: {source.label} keeps a column in its folders' names, which {source.format} input "
                "would lose; use Parquet, or do without the column by a pattern such as folder/*/*.csv"
            )

        return read_text_tables(run, side, files, source, wanted)
    for (file, rest), own in zip(found, folders, strict=True):
        if re.search("/[_.][^/=]*(/|$)", rest or file.path[file.path.rfind("/") :]):
            raise DataError(f"{side}: Spark skips names that start with _ or a dot; rename {file.path}")
        if not own and any(folders) and infer_format(file.path) == source.format:
            raise DataError(f"{side}: Spark skips files beside folders such as day=1/; move {file.path}")
    return read_spark_files(run, paths, source, folders), None, None


def list_folders(run: Run, table: DataFrame) -> list[StoredPath]:
    """The folders that hold the files of a table or view."""
    parents = {re.sub(f"({_PARTITION.pattern})*/[^/]*$", "", unquote(file)) for file in table.inputFiles()}
    reachable = get_jvm(run.spark) is not None
    return [locate(run.spark, parent) for parent in parents if reachable or parent.startswith("file:")]


def _find_format(side: str, paths: Sequence[StoredPath], source: Source) -> str:
    if paths[0].is_folder() and {"_delta_log", ".hoodie", "metadata"} & set(paths[0].list_names()):
        raise ConfigError(f"{side}: {source.label} is a Delta, Hudi or Iceberg table; set format")
    kinds = {infer_format(file.path) for path in paths[:20] for file in _list_files(path)[:20]}
    if len(kinds) == 1 and (kind := kinds.pop()):
        return kind
    raise ConfigError(
        f"{side}: the name {source.label} does not tell its format; set format, such as csv or parquet"
    )
