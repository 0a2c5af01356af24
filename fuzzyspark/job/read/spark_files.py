"""Reads Parquet, ORC and JSON with Spark's own readers, without what their defaults would lose."""

import json
import re
from collections.abc import Sequence
from itertools import combinations
from urllib.parse import unquote

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from fuzzyspark.errors import DataError
from fuzzyspark.index.folder import escape_path
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import StoredPath

DEFAULTS = {"json": {"mode": "FAILFAST"}, "parquet": {"mergeSchema": "true"}, "orc": {"mergeSchema": "true"}}
# Whole numbers, fractions and dates that are written again exactly as they were read.
_LOSSLESS = r"0|-?[1-9]\d{0,17}", r"(?=.{3,16}$)-?(0|[1-9]\d*)\.(0|\d*[1-9])", r"\d{4}-\d\d-\d\d"


def read_spark_files(
    run: Run, paths: Sequence[StoredPath], source: Source, folders: list[dict[str, str]]
) -> DataFrame:
    """`folders` has, for each file, the partition values that its folders' names give."""
    partitions = {name for own in folders for name in own}
    kind, uris = str(source.format), [escape_path(path.uri) for path in paths]
    options = DEFAULTS[kind] | {"recursiveFileLookup": not partitions} | source.options
    try:
        frame = run.spark.read.options(**options).load(uris, kind)
    except Exception as error:
        if found := re.search('incompatible data types (".+?" and ".+?")', str(error)):
            raise DataError(
                f"{source.label}: a column has the types {found[1]}; give it one in all files"
            ) from None
        raise
    fields = {field.name: field for field in frame.schema}
    if kind == "json":
        # Spark makes a double of a column with any fraction, which rounds whole numbers above 2^53.
        texts = {
            name: StructField.fromJson(json.loads(re.sub('(?<!"name":)"double"', '"string"', field.json())))
            for name, field in fields.items()
        }
        if doubles := [texts[name] for name in fields if texts[name] != fields[name]]:
            raw = run.spark.read.options(**options).load(uris, kind, StructType(doubles))
            raw = raw.toDF(*(f"c{at}" for at in range(len(doubles))))
            long = [F.max(F.to_json(F.array(each)).rlike(r'"-?(9|\d\d+)\d{15}"')) for each in raw.columns]
            fields |= {
                f.name: f for f, found in zip(doubles, raw.agg(*long).head() or (), strict=True) if found
            }
    elif "mergeschema" not in map(str.lower, source.options) and len(frame.inputFiles()) > 1:
        _refuse_renamed(run, frame, source, [name for name in fields if name not in partitions])
    for name in partitions & set(fields):
        values = {own[name] for own in folders if name in own} - {"__HIVE_DEFAULT_PARTITION__"}
        if not any(all(re.fullmatch(form, value) for value in values) for form in _LOSSLESS):
            fields[name] = StructField(name, StringType())
    schema = StructType(list(fields.values()))
    return frame if schema == frame.schema else run.spark.read.options(**options).load(uris, kind, schema)


def _refuse_renamed(run: Run, frame: DataFrame, source: Source, names: list[str]) -> None:
    """A file may have columns that another lacks. Where each has some, they were probably renamed."""

    def read_names(uri: str) -> set[str]:
        own = run.spark.read.options(**source.options).load(escape_path(unquote(uri)), source.format).columns
        return {name for name in names if name.lower() in map(str.lower, own)}

    first = min(frame.inputFiles())
    columns = {first: read_names(first)}
    if added := [frame[f"`{name.replace('`', '``')}`"] for name in names if name not in columns[first]]:
        holders = [F.when(each.isNotNull(), F.col("_metadata.file_path")) for each in added]
        found = frame.agg(*map(F.min, holders), *map(F.max, holders)).collect()[0]
        columns |= {uri: read_names(uri) for uri in sorted(set(found) - {None})}
    for (one, a), (other, b) in combinations(columns.items(), 2):
        if a - b and b - a:
            raise DataError(
                f"{unquote(one)} has the column {min(a - b)!r} where {unquote(other)} has {min(b - a)!r}. "
                "Give them one name, or set options.mergeSchema = true to read both, with nulls"
            )
