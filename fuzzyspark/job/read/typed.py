"""Tells the options how a source spells its numbers and dates."""

from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.conditions.base import Side
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import Input, quote_column
from fuzzyspark.spark.parsing import parse_order

HELPER = "__fuzzyspark_"  # starts the name of every column that the job adds for its own use
_REMEDY = "clean the column in select; or, to sort it as text, give prefer as_text = true"


def apply_spellings(opened: Input, side: Side, options: Any) -> tuple[DataFrame, Any]:
    """The rows and the options of a join or a grouping. On the right, `prefer` gets columns to sort by."""
    frame, source, prefer = opened.frame, opened.source, list(options.prefer)
    texts = [name.lower() for name, kind in frame.dtypes if kind.startswith("string")]
    for n, each in enumerate(prefer if side == "right" and source.format in ("csv", "xlsx") else []):
        if each.column.lower() in texts and not each.as_text:
            place = f"{source.label}: the prefer column {each.column!r}"
            order = parse_order(
                frame, quote_column(each.column), place, source.decimal, source.date_format, _REMEDY
            )
            frame, prefer[n] = frame.withColumn(f"{HELPER}{n}", order), each.replace(column=f"{HELPER}{n}")
    return frame, set_spellings(options, side, source).replace(prefer=prefer)


def set_spellings(options: Any, side: Side, source: Source) -> Any:
    return options.replace(
        on=[each.change(lambda part: part.set_spelling(side, source.spellings)) for each in options.on]
    )
