"""Tells a user's mistake from a crash, whatever Spark has wrapped it in.

An error that is thrown while rows are processed may quote one, so its own words are never repeated.
"""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException, PythonException

from fuzzyspark.errors import CheckFailed, ConfigError, DataError, FuzzySparkError
from fuzzyspark.spark.internals import Thrown, list_causes

EXIT_CODES: dict[type, int] = {ConfigError: 2, DataError: 3, CheckFailed: 4}

_RAISED_IN_A_TASK = re.compile(r"^(?:\[\w+\] .*)?fuzzyspark\.errors\.(\w+): (.+)", re.MULTILINE)
_BAD_DATA = {
    r"MALFORMED_RECORD_IN_PARSING|Malformed records are detected|INVALID_JSON_RECORD_TYPE": (
        "a record is malformed or does not fit the others. JSON must be UTF-8 with one object on each line; "
        "for one array over many lines, set options.multiLine = true"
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
# The SQLSTATE classes for cardinality, data and integrity violations, and for errors that SQL code raises.
_VALUE_STATES = ("21", "22", "23", "P0")
_ROW_FRAME = re.compile(r"spark\.scheduler\.Task\.run|catalyst\.expressions\..*\.eval\(")
_EXPRESSION_FRAME = re.compile(r"spark\.(sql\.catalyst\.(expressions\.(?!codegen)|util\.)|unsafe\.types)")
_CONDITION = re.compile(r"(?:[\w.$]+: )?\[([A-Z][A-Z\d_.]+)\]")
_PYTHON_STACK = re.compile(r'((?:^  File ".+", line \d+.*\n(?:    .*\n)*)+)([\w.]+)', re.MULTILINE)
# What a failed task says of its machine, and never of a row.
_ABOUT_THE_MACHINE = re.compile(
    r"(?:ModuleNotFound|Import|Memory|NoClassDefFound)Error: .*|ClassNotFoundException: .*"
    r"|ExecutorLostFailure.*|Python worker (?:exited unexpectedly|failed to connect)|Cannot run program .*"
    r"|Python in worker has different version.*|No space left on device|Permission denied"
)


def is_stop(error: BaseException | None) -> bool:
    """Whether Ctrl-C or SIGTERM led to it. One that cuts a call to the JVM short can make the next fail."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def find_cause(error: BaseException) -> FuzzySparkError | None:
    """The user's mistake behind an exception, or None for a crash."""
    if isinstance(error, FuzzySparkError):
        return error
    causes = list_causes(error)
    text = "\n".join(cause.text for cause in causes)
    kinds = {kind.__name__: kind for kind in EXIT_CODES}
    if (found := _RAISED_IN_A_TASK.search(text)) and found[1] in kinds:
        return kinds[found[1]](found[2])
    if found := re.search(r"Failed to find (?:the )?data source: (\S+)\.", text):
        return ConfigError(f"Spark has no format {found[1]!r}; mend the name, or add its jar to spark.jars")
    for sign, advice in _BAD_DATA.items():
        if re.search(sign, text):
            file = re.search(r"(?:reading|for) file:? (\w+:/\S*[^\s.])", text)
            return DataError(f"{file[1]}: {advice}" if file else advice)
    for cause in causes:
        if _is_about_a_value(cause) and (cause.stack or not isinstance(error, AnalysisException)):
            expression = re.findall(r"^== SQL ?\(line.*==\n(.+)\n *\^+$", cause.text, re.MULTILINE)
            return DataError(
                f"a value does not fit {expression[-1] if expression else 'an expression in select or where'}"
                f" ({_name_error(cause)}). Mend it, leave it out with where, or make it null with try_cast "
                "or another try_ function; --verbose shows it"
            )
        if cause.state.startswith(_VALUE_STATES) and "spark" not in cause.kind and cause.stack:
            rule = re.search(r"""\bconstraint ["'`](\w+)""", cause.text.partition("\n")[0], re.IGNORECASE)
            reason = f"the constraint {rule[1]}" if rule else f"SQLSTATE {cause.state}"
            return ConfigError(f"the database refused a value ({reason}); its own log says which")
    return None


def _is_about_a_value(cause: Thrown) -> bool:
    """Whether the SQLSTATE says so or, as some functions set none, a function's own code threw it."""
    if cause.stack and not any(map(_ROW_FRAME.search, cause.stack)):
        return False
    own = (frame for frame in cause.stack if "org.apache.spark." in frame and ".errors." not in frame)
    in_a_function = _EXPRESSION_FRAME.search(next(own, "")) and cause.kind.endswith("Exception")
    return cause.state.startswith(_VALUE_STATES) or bool(in_a_function and "IOException" not in cause.kind)


def _name_error(cause: Thrown) -> str:
    """Spark's error class, or else the exception's."""
    return found[1] if (found := _CONDITION.match(cause.text)) else cause.kind


@contextmanager
def blame(place: str, kind: type[FuzzySparkError] = ConfigError) -> Iterator[None]:
    """Report what Spark or a file system refuses here in one line, as a mistake at `place`."""
    try:
        yield
    except OSError as error:
        raise kind(f"{place}: {error}") from None
    except (PySparkException, Py4JJavaError) as error:
        if cause := find_cause(error):
            raise type(cause)(f"{place}: {cause}") from None
        if is_task_failure(error):
            raise
        raise kind(f"{place}: {_give_reason(error)}") from None


def is_task_failure(error: BaseException) -> bool:
    """Whether the work itself failed, as opposed to Spark refusing to start it."""
    signs = r"Job aborted|stage failure|SparkContext|\bJob \d+ cancelled|OutOfMemoryError|TASK_WRITE_FAILED"
    return isinstance(error, PythonException) or any(
        re.search(signs, cause.text) or any(map(_ROW_FRAME.search, cause.stack))
        for cause in list_causes(error)
    )


def _give_reason(error: BaseException) -> str:
    texts = [re.sub(r"^\s*(?:[\w.$]+:\s+)?", "", cause.text) for cause in list_causes(error)]
    outermost_and_root = [re.split(r"\n| SQLSTATE: ", text)[0] for text in texts[:1] + texts[-1:]]
    reason = ": ".join(dict.fromkeys(outermost_and_root))
    if "No suitable driver" in reason:
        return f"{reason}. Name the driver's jar in spark.jars, and its class in options.driver"
    if found := re.search(r"REQUIRES_SINGLE_PART_NAMESPACE.* but got [^`]*`([^`]+)`", reason):
        name = found[1]
        return f"Spark has no catalog {name!r}; mend the name, or set sql.catalog.{name} under [spark]"
    if any(cause.kind.endswith("ClassNotFoundException") for cause in list_causes(error)):
        return f"Spark cannot find a class ({reason}); mend its name, or add its jar to spark.jars"
    return reason


def quote_spark(error: BaseException | None) -> str:
    """Spark's own words for the error that this one stands for, which may quote a row."""
    while error and not list_causes(error):
        error = error.__context__
    return "".join(f"{cause.text}\n" for cause in list_causes(error)) if error else ""


def format_crash(error: BaseException) -> str:
    """The traceback. Of a failed task it has the exceptions' classes and frames, but not their messages."""
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    lines = [format_crash(earlier), "\nThat led to:\n\n"] if earlier else []
    lines += ["Traceback (most recent call last):\n", *traceback.format_tb(error.__traceback__)]
    if not is_task_failure(error):
        return "".join(lines + traceback.format_exception_only(error))
    causes = list_causes(error)
    text = "\n".join(cause.text for cause in causes)
    for cause in causes:
        lines += [f"{_name_error(cause)}\n", *(f"\tat {frame}\n" for frame in cause.stack[:8])]
    lines += dict.fromkeys(f"In the task:\n{frames}{kind}\n" for frames, kind in _PYTHON_STACK.findall(text))
    lines += dict.fromkeys(f"{words}\n" for words in _ABOUT_THE_MACHINE.findall(text))
    return "".join([*lines, "A task failed. Its message may quote a row, so only --verbose shows it.\n"])
