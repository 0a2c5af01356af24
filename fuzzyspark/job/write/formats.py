"""Sets up Spark's writer so that values arrive as they are, and none runs in a spreadsheet."""

import re

from pyspark.sql import Column, DataFrame, DataFrameWriter
from pyspark.sql import functions as F

from fuzzyspark.job.places import Options
from fuzzyspark.job.read.sources import quote_column
from fuzzyspark.job.write.output_config import Output

NESTED = ("array", "map", "struct")
ZONED_TIME = "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"
_TIMES: Options = {"timestampFormat": ZONED_TIME, "timestampNTZFormat": ZONED_TIME.removesuffix("XXX")}
# Spark's defaults would trim values, escape quotes with a backslash, and drop the header and null fields.
_CSV: Options = {
    "header": True,
    "escape": '"',
    "ignoreLeadingWhiteSpace": False,
    "ignoreTrailingWhiteSpace": False,
}
_DEFAULTS: dict[str, Options] = {"csv": _CSV | _TIMES, "json": {"ignoreNullFields": False} | _TIMES}
# Matches, in Java and in Python, before a cell that starts like a formula and is no amount or phone number.
_FORMULA = (
    r"^(?=[\x00-\x20]*+[=+@＝＋－＠-])"
    r"(?! *+[+＋－-][0-9 \xa0\u202f'().,/$€£¥-]*+(?:[eE][+-]?[0-9]++)?%? *+(?![\s\S]))"
)


def make_writer(frame: DataFrame, output: Output) -> DataFrameWriter:
    kind = output.file_format
    options = _DEFAULTS.get(kind, {}) | ({"sep": "\t"} if output.label.lower().endswith(".tsv") else {})
    if kind == "csv":
        frame = frame.select([_convert_for_csv(*each, output) for each in frame.dtypes])
    writer = frame.write.format(kind).options(**options | output.options)
    return writer.partitionBy(*output.partition_by) if output.partition_by else writer


def _convert_for_csv(name: str, kind: str, output: Output) -> Column:
    cell = F.to_json(quote_column(name)) if kind.startswith(NESTED) else quote_column(name)
    names_a_folder = name.lower() in map(str.lower, output.partition_by)
    if not (output.path and output.escape_formulas) or names_a_folder:
        return cell.alias(name)
    if kind.startswith(("string", "char", "varchar")):
        cell = F.regexp_replace(cell.cast("string"), _FORMULA, "'")  # the cast drops a collation
    return cell.alias(re.sub(_FORMULA, "'", name))
