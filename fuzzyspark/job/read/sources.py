"""Reads a config's source into a DataFrame."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError, DataError, unknown
from fuzzyspark.job.failures import blamed_on
from fuzzyspark.job.places import format_of
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.text_tables import read_text_tables
from fuzzyspark.job.run import Run
from fuzzyspark.job.session import jvm_of
from fuzzyspark.job.storage import StoredPath, child, is_hidden, literal, locate

_READ_DEFAULTS = {"json": {"mode": "FAILFAST"}, "parquet": {}, "orc": {}}
_PARTITION = re.compile(r"/[^/=]+=[^/]*(?=/)")


@dataclass(frozen=True)
class Input:
    """A source that has been opened."""

    source: Source
    frame: DataFrame
    paths: Sequence[StoredPath] = ()  # the files and folders that no output may touch
    rows: int | None = None  # where it is known without a query


def column(name: str) -> Column:
    """The column of exactly this name, dots and all."""
    return F.col("`" + name.replace("`", "``") + "`")


def read_source(run: Run, side: str, source: Source, wanted: Sequence[str] = ()) -> Input:
    """Open the config's table `side`. The header of a CSV file or sheet is found by the `wanted` names."""
    rows = None
    with blamed_on(side, DataError if source.path else ConfigError):
        if source.path:
            paths = _existing(run, side, source.path)
            kind = source.format or format_of(source.path) or _format_inside(side, paths, source)
            source = source.replace(format=kind)
            frame, rows = _read_files(run, side, paths, source, [*wanted, *source.select])
        elif source.table and not source.url:
            frame = run.spark.read.options(**source.options).table(source.table)
            paths = folders_of(run, frame)
        else:
            reader = run.spark.read.format("jdbc" if source.url else str(source.format))
            frame, paths = reader.options(**source.spark_options).load(), []
        names = frame.columns
    if not names:
        raise DataError(f"{side}: {source.label} is empty, so its columns are unknown")
    if source.where:
        with blamed_on(f"{side}.where"):
            frame, rows = frame.where(source.where), None
    if source.select:
        with blamed_on(f"{side}.select"):
            frame = frame.select([_selected(side, item, names) for item in source.select])
        if not set(source.select) <= set(names):
            rows = None  # an expression such as explode() may change their number
    if not paths:
        frame = run.keep(frame)  # a database is asked once, so every stage sees the same rows
    return Input(source, frame, paths, rows)


def _selected(side: str, item: str, names: list[str]) -> Column:
    if item in names:
        return column(item)
    if re.fullmatch(r"\w+", item) and item.lower() not in map(str.lower, names):
        raise ConfigError(f"{side}.select: {unknown('column', item, names)}")
    return F.expr(item)


def _existing(run: Run, side: str, path: str) -> Sequence[StoredPath]:
    place = locate(run.spark, path)
    if found := [place] if place.exists() else place.matches():
        return found
    raise DataError(f"{side}: there is no file or folder {place.uri.removeprefix('file:')}")


def _files(paths: Sequence[StoredPath]) -> Iterator[StoredPath]:
    for path in paths:
        if path.is_folder():
            yield from _files([child(path, name) for name in path.names() if not is_hidden(name)])
        else:
            yield path


def _read_files(
    run: Run, side: str, paths: Sequence[StoredPath], source: Source, wanted: Sequence[str]
) -> tuple[DataFrame, int | None]:
    kind = str(source.format)
    if kind in ("csv", "xlsx"):
        files = list(_files(paths))
        if not files:
            raise DataError(f"{side}: {source.label} holds no files")
        if paths[0].is_folder() and _PARTITION.search(files[0].path.removeprefix(paths[0].path)):
            raise DataError(
                f"{side}: {source.label} keeps a column in its folders' names, which {kind} input would "
                "lose; use Parquet, or do without the column by a pattern such as folder/*/*.csv"
            )
        return read_text_tables(run, files, source, wanted)
    if hidden := [path for path in paths if is_hidden(path.path.rpartition("/")[2]) and not path.is_folder()]:
        raise DataError(
            f"{side}: Spark skips files whose names start with _ or a dot; rename {hidden[0].path}"
        )
    reader = run.spark.read.format(kind).options(**_READ_DEFAULTS.get(kind, {}) | source.options)
    if kind not in _READ_DEFAULTS and len(paths) == 1:
        return reader.load(paths[0].uri), None  # table formats take one path, and no pattern
    return reader.load([literal(path) for path in paths]), None


def folders_of(run: Run, table: DataFrame) -> list[StoredPath]:
    """The folders that hold the files of a table or view."""
    parents = {re.sub(f"({_PARTITION.pattern})*/[^/]*$", "", unquote(file)) for file in table.inputFiles()}
    reachable = jvm_of(run.spark) is not None
    return [locate(run.spark, parent) for parent in parents if reachable or parent.startswith("file:")]


def _format_inside(side: str, paths: Sequence[StoredPath], source: Source) -> str:
    if paths[0].is_folder() and {"_delta_log", ".hoodie", "metadata"} & set(paths[0].names()):
        raise ConfigError(f"{side}: {source.label} is a Delta, Hudi or Iceberg table; set format")
    kinds = {format_of(file.path) for file in islice(_files(paths), 20)}
    if len(kinds) == 1 and (kind := kinds.pop()):
        return kind
    raise ConfigError(
        f"{side}: the name {source.label} does not tell its format; set format, such as csv or parquet"
    )
