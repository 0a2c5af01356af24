"""Tells a user's mistake from a crash, whatever Spark has wrapped it in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException, PythonException

from fuzzyspark.errors import CheckFailed, ConfigError, DataError, FuzzySparkError

EXIT_CODES: dict[type[FuzzySparkError], int] = {ConfigError: 2, DataError: 3, CheckFailed: 4}
CRASH = 1

_RAISED_IN_A_TASK = re.compile(r"^(?:\[\w+\] .*)?fuzzyspark\.errors\.(\w+): (.+)", re.MULTILINE)
# Spark quotes the offending value in these, so its own words are not repeated.
_BAD_DATA = {
    r"MALFORMED_RECORD_IN_PARSING|Malformed records are detected|INVALID_JSON_RECORD_TYPE": (
        "a record is malformed or does not fit the others. JSON must be UTF-8 with one object on each line; "
        "for one array over many lines, set options.multiLine = true"
    ),
    r"CAST_INVALID_INPUT|CANNOT_PARSE_TIMESTAMP|CAST_OVERFLOW|DIVIDE_BY_ZERO": (
        "a value does not fit a conversion in select or where; try_cast turns such values into nulls"
    ),
    r"BatchUpdateException": (
        "the database refused a value; see its log, or set types in options.createTableColumnTypes"
    ),
    r"Illegal Parquet type: INT64 \(TIMESTAMP\(NANOS": (
        'Spark cannot read nanosecond timestamps; save the file with coerce_timestamps="us", or read them '
        "as numbers with --set spark.sql.legacy.parquet.nanosAsLong=true"
    ),
    r"CANNOT_READ_FILE_FOOTER|is not a Parquet file|Malformed ORC|Could not read footer": (
        "a file is damaged or has another format; replace it, or set format"
    ),
}


def exit_code(error: BaseException) -> int:
    return next((code for kind, code in EXIT_CODES.items() if isinstance(error, kind)), CRASH)


def known_cause(error: BaseException) -> FuzzySparkError | None:
    """The user's mistake behind an exception, or None for a crash."""
    if isinstance(error, FuzzySparkError):
        return error
    if not isinstance(error, PySparkException | Py4JJavaError):
        return None
    text = "\n".join(_messages(error))
    kinds = {kind.__name__: kind for kind in EXIT_CODES}
    if (found := _RAISED_IN_A_TASK.search(text)) and found[1] in kinds:
        return kinds[found[1]](found[2])
    if found := re.search(r"Failed to find (?:the )?data source: (\S+)\.", text):
        return ConfigError(f"Spark has no format {found[1]!r}; mend the name, or add its jar to spark.jars")
    for sign, advice in _BAD_DATA.items():
        if re.search(sign, text):
            file = re.search(r"file:? (\w+:/\S*[^\s.])", text)
            return DataError(f"{file[1]}: {advice}" if file else advice)
    return None


@contextmanager
def blamed_on(place: str, kind: type[FuzzySparkError] = ConfigError) -> Iterator[None]:
    """Report what Spark or a file system refuses here in one line, as a mistake at `place`."""
    try:
        yield
    except OSError as error:
        raise kind(f"{place}: {error}") from None
    except (PySparkException, Py4JJavaError) as error:
        if cause := known_cause(error):
            raise type(cause)(f"{place}: {cause}") from None
        if failed_in_a_task(error):
            raise
        raise kind(f"{place}: {_reason(error)}") from None


def failed_in_a_task(error: BaseException) -> bool:
    """Whether the work itself failed, as opposed to Spark refusing to start it."""
    signs = r"Job aborted|stage failure|SparkContext|\bJob \d+ cancelled|OutOfMemoryError"
    return isinstance(error, PythonException) or any(re.search(signs, each) for each in _messages(error))


def _reason(error: BaseException) -> str:
    lines = [message.strip().partition("\n")[0] for message in _messages(error) if message.strip()]
    outermost_and_root = [re.sub(r"^[\w.$]+: | SQLSTATE: .*", "", line) for line in lines[:1] + lines[-1:]]
    reason = ": ".join(dict.fromkeys(outermost_and_root))
    if "No suitable driver" in reason:
        return f"{reason}. Name the driver's jar in spark.jars, and its class in options.driver"
    return reason


def _messages(error: BaseException) -> Iterator[str]:
    """The error's text and that of its causes."""
    if not isinstance(error, Py4JJavaError):
        yield str(error)
    java = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    while java is not None:
        yield java.toString()
        java = java.getCause()
