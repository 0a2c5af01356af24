"""A row's key: its compared values as one binary string, made in Spark and taken apart in the tile.

Spark groups and joins on these bytes, and Python hands them back untouched. So no value depends on
surviving a trip through pandas, and no collation merges two spellings. Each field but the last has its
length in front, in four bytes.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.spark.schema import cast_to_text, is_text, sortable
from fuzzyspark.spec.base import Encoding


def field(column: Column, dtype: T.DataType, other: T.DataType, encoding: Encoding) -> Column:
    """A column's values as `Encoding` describes them, for comparison with a column of type `other`."""
    return F.coalesce(_written(column, dtype, other, encoding).cast("binary"), F.lit(b""))


def _written(column: Column, dtype: T.DataType, other: T.DataType, encoding: Encoding) -> Column:
    if is_text(dtype) or isinstance(dtype, T.NullType):
        return column
    if isinstance(dtype, T.NumericType):
        return _comparable_number(column, dtype, other) if encoding == "any" else column.cast("string")
    if isinstance(dtype, T.DateType | T.TimestampType | T.TimestampNTZType):
        return count_micros(column, dtype).cast("string")
    if isinstance(dtype, T.BinaryType):
        return F.hex(column)
    if isinstance(dtype, T.ArrayType | T.StructType) and sortable(dtype, collated=True):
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


def _comparable_number(column: Column, dtype: T.DataType, other: T.DataType) -> Column:
    """One spelling for numbers that Spark calls equal, and null for NaN."""
    if any(isinstance(each, T.FloatType | T.DoubleType) for each in (dtype, other)):
        return F.when(~F.isnan(column.cast("double")), (column.cast("double") + 0.0).cast("string"))
    if isinstance(dtype, T.DecimalType) and dtype.scale > 0:
        # Unlike a cast, this never writes an exponent. It has a point, so the zeros at its end mean nothing.
        plain = F.format_number(column, dtype.scale)
        return F.regexp_replace(plain, r",|\.?0*$", "")
    return column.cast("string")


def key(fields: Sequence[Column]) -> Column:
    sized = [part for each in fields[:-1] for part in (F.unhex(F.lpad(F.hex(F.length(each)), 8, "0")), each)]
    return F.concat(*sized, fields[-1]) if sized else fields[-1]


def split_keys(keys: pa.LargeBinaryArray, fields: int) -> list[np.ndarray]:
    """The fields of each key, as strings."""
    return [decoded(each) for each in binary_fields(keys, fields)]


def binary_fields(keys: pa.LargeBinaryArray, fields: int) -> list[pa.LargeBinaryArray]:
    if fields == 1 or not len(keys):
        return [keys] * fields
    _, offsets, data = keys.buffers()
    ends = np.frombuffer(offsets, np.int64)[keys.offset : keys.offset + len(keys) + 1]
    edges = [ends[:-1]]
    for _ in range(fields - 1):
        sizes = np.frombuffer(data, np.uint8)[edges[-1][:, None] + np.arange(4)].view(">u4").ravel()
        edges += [edges[-1] + 4, edges[-1] + 4 + sizes]
    cuts = np.append(np.stack(edges, axis=1), ends[-1])
    pieces = pa.Array.from_buffers(pa.large_binary(), len(cuts) - 1, [None, pa.py_buffer(cuts), data])
    places = [*range(1, len(edges), 2), len(edges) - 1]
    return [pieces.take(np.arange(place, len(pieces), len(edges))) for place in places]


def decoded(values: pa.LargeBinaryArray) -> np.ndarray:
    """Each byte that is not UTF-8 becomes a character of its own, so different values stay different."""
    try:
        return values.cast(pa.large_string()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return np.array(
            [value.decode("utf-8", "surrogateescape") for value in values.to_pylist()], dtype=object
        )


def encoded(strings: np.ndarray) -> pa.Array:
    """The reverse of `decoded`."""
    return pa.array([text.encode("utf-8", "surrogateescape") for text in strings.tolist()], pa.binary())
