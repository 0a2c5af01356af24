"""Plans and values as a person reads them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from html import escape
from os import PathLike
from pathlib import Path

from pyspark.sql import types as T

from fuzzyspark.core.candidates import gate_blocks
from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import ConfigError
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.schema import type_of
from fuzzyspark.spark.sides import Source
from fuzzyspark.spec.base import Condition, Input
from fuzzyspark.spec.blocking import BlockKey
from fuzzyspark.text.spellings import EPOCH

_TIMES = (T.DateType, T.TimestampType, T.TimestampNTZType)


class Printed:
    """Shows its `__str__` in a console and in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(str(self))}</pre>'


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[None]:
    """Makes the file's folder, and words any failure."""
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None


def blocking_conditions(plan: Plan) -> tuple[int, ...]:
    return gate_blocks(plan, frozenset(n for n, each in enumerate(plan.conditions) if each.required))


def condition_words(condition: Condition) -> str:
    return f"{condition.name} ({', '.join(filter(None, [condition.method, condition.limits]))})"


def key_words(key: BlockKey) -> str:
    settings = key.model_dump(exclude={"kind", "left", "right", "normalize"}, exclude_none=True)
    return f"{key.left} ({', '.join([key.kind, *(f'{name}={value}' for name, value in settings.items())])})"


def plan_words(matching: Matching) -> list[str]:
    plan, lines = matching.plan, []
    if gates := blocking_conditions(plan):
        names = " and ".join(condition_words(plan.conditions[n]) for n in gates)
        lines.append(f"Rows are blocked on {names}, which loses no match.")
    if plan.block:
        names = " or ".join(map(key_words, plan.block))
        lines.append(f"Only pairs that share a key of {names} are compared. This can lose matches.")
    if not lines:
        lines.append("Nothing blocks the rows, so any left row can meet any right row.")
    if plan.texts:
        names = ", ".join(map(condition_words, plan.texts.values()))
        limit = f" for a similarity of at least {plan.threshold:g}" if plan.threshold else ""
        lines.append(f"The search compares {names}{limit}, and skips only pairs that cannot match.")
    tiles, cores = matching.tiling.layout.tiles, matching.survey.cores
    return [*lines, f"The work is cut into {counted(tiles, 'tile')} for {counted(cores, 'core')}."]


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size:
            return counted(seconds / size, unit)
    return counted(max(seconds, 1), "second")


def time_columns(source: Source, inputs: Sequence[Input]) -> list[bool]:
    names = (getattr(each, source.side) for each in inputs)
    return [
        each.encoding == "time" or isinstance(type_of(source.schema, name, source.side), _TIMES)
        for each, name in zip(inputs, names, strict=True)
    ]


def readable(fields: Sequence[str], times: Sequence[bool]) -> tuple[str, ...]:
    """A key's fields, with dates and times written out, in UTC."""
    return tuple(_time(text) if time else text for text, time in zip(fields, times, strict=True))


def _time(micros: str) -> str:
    with suppress(OverflowError, ValueError):
        time = (EPOCH + timedelta(microseconds=int(micros))).replace(tzinfo=None)
        return time.isoformat(" ").removesuffix(" 00:00:00")
    return micros


def quoted(values: Sequence[str]) -> str:
    return ", ".join(repr(text if len(text) <= 80 else text[:79] + "…") for text in values)
