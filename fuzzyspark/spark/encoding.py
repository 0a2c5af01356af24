"""Making the keys that `scoring.keys` takes apart."""

from collections.abc import Sequence

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.conditions.base import Encoding
from fuzzyspark.spark.schema import cast_to_text, is_sortable, is_text


def encode_field(column: Column, dtype: T.DataType, other: T.DataType, encoding: Encoding) -> Column:
    """A column's values as `Encoding` describes them, for comparison with a column of type `other`."""
    return F.coalesce(_write_value(column, dtype, other, encoding).cast("binary"), F.lit(b""))


def _write_value(column: Column, dtype: T.DataType, other: T.DataType, encoding: Encoding) -> Column:
    if is_text(dtype) or isinstance(dtype, T.NullType):
        return column
    if isinstance(dtype, T.NumericType):
        return _write_number(column, dtype, other) if encoding == "any" else column.cast("string")
    if isinstance(dtype, T.DateType | T.TimestampType | T.TimestampNTZType):
        return count_micros(column, dtype).cast("string")
    if isinstance(dtype, T.BinaryType):
        return F.hex(column)
    if isinstance(dtype, T.ArrayType | T.StructType) and is_sortable(dtype, collated=True):
        return F.to_json(
            column, {"timeZone": "UTC", "timestampFormat": _MICROS, "timestampNTZFormat": _MICROS}
        )
    return cast_to_text(column, dtype)


_MICROS = "yyyy-MM-dd HH:mm:ss.SSSSSS"


def count_micros(column: Column, dtype: T.DataType) -> Column:
    """Microseconds since 1970, with values that have no zone taken as UTC.

    Spark's casts to a timestamp and its `timestampdiff` would take those through the session's zone.
    """
    if isinstance(dtype, T.TimestampType):
        return F.unix_micros(column)
    minutes = F.unix_date(column.cast("date")).cast("long") * 1440
    if isinstance(dtype, T.DateType):
        return minutes * 60_000_000
    minutes += F.hour(column) * 60 + F.minute(column)
    return minutes * 60_000_000 + (F.extract(F.lit("SECOND"), column) * 1_000_000).cast("long")


def _write_number(column: Column, dtype: T.DataType, other: T.DataType) -> Column:
    """One spelling for numbers that Spark calls equal, and null for NaN."""
    if any(isinstance(each, T.FloatType | T.DoubleType) for each in (dtype, other)):
        return F.when(~F.isnan(column.cast("double")), (column.cast("double") + 0.0).cast("string"))
    if isinstance(dtype, T.DecimalType) and dtype.scale > 0:
        # Unlike a cast, this never writes an exponent. It has a point, so the zeros at its end mean nothing.
        plain = F.format_number(column, dtype.scale)
        return F.regexp_replace(plain, r",|\.?0*$", "")
    return column.cast("string")


def pack_key(fields: Sequence[Column]) -> Column:
    sized = [part for each in fields[:-1] for part in (F.unhex(F.lpad(F.hex(F.length(each)), 8, "0")), each)]
    return F.concat(*sized, fields[-1]) if sized else fields[-1]
