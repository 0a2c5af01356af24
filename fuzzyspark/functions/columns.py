"""Column functions, and the same in SQL. They run the code that the join runs."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, DoubleType, StringType

from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.spark.runtime import check_runtime
from fuzzyspark.text.phonetic import PhoneticCodes, check_code
from fuzzyspark.text.strings import Texts


def similarity(a: Column | str, b: Column | str, metric: Any = None, *, normalize: Any = True) -> Column:
    """The similarity that a join on `Text(metric=, normalize=)` gives the two values of each row.

    Null where either value is null, empty or blank. `tfidf` and `hybrid` need a reference table, so only
    a join has them.
    """
    return _define_similarity(metric, normalize=normalize).apply(a, b)


def normalize(col: Column | str, normalizer: Any = True) -> Column:
    """The text as a join compares it, after the default normaliser or the one given. Null stays null."""
    return _define_normalize(normalize=normalizer).apply(col)


def phonetic(
    col: Column | str, code: str = "double_metaphone", *, length: int | None = None, alternate: bool = False
) -> Column:
    """The value's phonetic code, or null if it has none. `alternate` picks Double Metaphone's second code."""
    return _define_phonetic(code, length=length, alternate=alternate).apply(col)


def register(spark: SparkSession, *, prefix: str = "fuzzy_", normalize: Any = True) -> list[str]:
    """Adds the column functions to the session's SQL, and returns their names.

    They are `fuzzy_similarity(a, b [, metric])`, `fuzzy_normalize(text)` and `fuzzy_phonetic(text [, code])`.
    `normalize` is the normaliser of the first two.
    """
    functions: dict[str, tuple[str, range, Callable[..., _Function]]] = {
        "similarity": ("a, b [, metric]", range(2, 4), partial(_define_similarity, normalize=normalize)),
        "normalize": ("text", range(1, 2), partial(_define_normalize, normalize=normalize)),
        "phonetic": ("text [, code]", range(1, 3), _define_phonetic),
    }
    for name, (signature, counts, make) in functions.items():
        default = make()
        compute = partial(_call_from_sql, f"{prefix}{name}({signature})", counts, make)
        spark.udf.register(prefix + name, _Function(default.name, default.returns, compute).make_udf())
    return [prefix + name for name in functions]


class _Function(NamedTuple):
    """A function of batches of strings, in which null is empty. Its result is null where an input is."""

    name: str
    returns: DataType
    compute: Callable[..., pa.Array]

    def make_udf(self) -> Any:
        if spark := SparkSession.getActiveSession():
            check_runtime(spark)

        def run(*columns: pa.Array) -> pa.Array:
            results = self.compute(*map(_read_texts, columns))
            for column in columns:
                results = pc.if_else(column.is_null(), None, results) if column.null_count else results
            return results

        def run_on_series(*columns: pd.Series) -> pd.Series:
            return run(*(pa.array(column, from_pandas=True) for column in columns)).to_pandas()

        run.__name__ = run_on_series.__name__ = self.name
        if hasattr(F, "arrow_udf"):  # from Spark 4.1, which then makes no Python object of any value
            return F.arrow_udf(run, self.returns)  # type: ignore[call-overload]
        return F.pandas_udf(run_on_series, self.returns)  # type: ignore[call-overload]

    def apply(self, *columns: Column | str) -> Column:
        # As bytes, because Arrow refuses a string that is not valid UTF-8.
        given = [F.col(each) if isinstance(each, str) else each for each in columns]
        return self.make_udf()(*(each.cast("string").cast("binary") for each in given)).alias(self.name)


def _define_similarity(metric: Any = None, *, normalize: Any) -> _Function:
    text = Text("value", metric=metric, normalize=normalize)
    if text.weighed_terms:
        raise ConfigError(
            f"{text.metric.name} weighs terms by their rarity in a reference table, which a column function "
            "does not have. Use it in fuzzy_join, or choose a metric such as cosine"
        )

    def compute(*columns: Texts) -> pa.Array:
        left, right = (text.prepare([text.clean(column)], None) for column in columns)
        rows = np.flatnonzero(left.present & right.present)
        scores = np.full(len(left.present), np.nan)
        if len(rows):
            scores[rows] = text.compare(left.data, right.data, rows, rows, np.zeros(len(rows))).score
        return pa.array(scores, from_pandas=True)

    return _Function("similarity", DoubleType(), compute)


def _define_normalize(*, normalize: Any) -> _Function:
    text = Text("value", normalize=normalize)
    return _Function("normalized", StringType(), lambda column: _mend_utf8(text.clean(column).to_bytes()))


def _define_phonetic(
    code: str = "double_metaphone", *, length: int | None = None, alternate: bool = False
) -> _Function:
    check_code(code, length)
    if alternate and code != "double_metaphone":
        raise ConfigError(f"{code} has no alternate code: only double_metaphone has")

    def compute(column: Texts) -> pa.Array:
        return _mend_utf8(PhoneticCodes(column, code, length).pick(alternate=alternate))

    return _Function("phonetic", StringType(), compute)


def _call_from_sql(usage: str, counts: range, make: Callable[..., _Function], *columns: Texts) -> pa.Array:
    """In SQL the optional last argument, which names a metric or a code, arrives as one more column."""
    if len(columns) not in counts:
        raise ConfigError(f"wrong number of arguments: write {usage}")
    if len(columns) == counts.start:
        return make().compute(*columns)
    *values, names = columns
    results = make().compute(*(column.cut(0, 0) for column in values)).take(pa.nulls(len(names), pa.int32()))
    for name in set(names.strings) - {""}:
        named = names.strings == name
        found = make(name).compute(*(column.take(np.flatnonzero(named)) for column in values))
        results = pc.replace_with_mask(results, named, found)
    return results


def _read_texts(values: pa.Array) -> Texts:
    if values.null_count == len(values):
        return Texts([""] * len(values))
    if values.type not in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        raise DataError(f"expected a string, not {values.type}: write CAST(... AS STRING)")
    return Texts.of_bytes(values.cast(pa.large_binary()).fill_null(b""))


def _mend_utf8(values: pa.Array) -> pa.Array:
    """As strings, with U+FFFD for bytes that were not UTF-8, as Spark shows them."""
    try:
        return values.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array(
            [None if each is None else each.decode("utf-8", "replace") for each in values.to_pylist()],
            pa.string(),
        )
