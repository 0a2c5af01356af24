"""Plans and values as a person reads them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta

from fuzzyspark.conditions.base import BETWEEN_ELEMENTS, ColumnPair, Condition
from fuzzyspark.conditions.block_keys import BlockKey
from fuzzyspark.options.labels import mark_fraction
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.candidates import choose_gate_blocks
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.text.spellings import EPOCH


def describe_condition(condition: Condition) -> str:
    return f"{condition.name} ({condition.describe_method()})"


def describe_block_key(key: BlockKey) -> str:
    settings = key.model_dump(exclude={"kind", "left", "right", "normalize"}, exclude_none=True)
    return f"{key.left} ({', '.join([key.kind, *(f'{name}={value}' for name, value in settings.items())])})"


def describe_plan(stage: MatchStage) -> list[str]:
    plan, lines = stage.plan, []
    if gates := choose_gate_blocks(plan, plan.required):
        names = " and ".join(describe_condition(plan.conditions[n]) for n in gates)
        lines.append(f"Rows are blocked on {names}, which loses no match.")
    if plan.block:
        names = " or ".join(map(describe_block_key, plan.block))
        lines.append(f"Only pairs that share a key of {names} are compared. This can lose matches.")
    if not lines:
        lines.append("Nothing blocks the rows, so any left row can meet any right row.")
    if plan.graded:
        names = ", ".join(map(describe_condition, plan.graded.values()))
        limit = f" for a similarity of at least {plan.threshold:g}" if plan.threshold else ""
        lines.append(f"The search compares {names}{limit}, and skips only pairs that cannot match.")
    tiles, cores = stage.tiling.layout.tiles, stage.survey.cores
    return [*lines, f"The work is cut into {format_count(tiles, 'tile')} for {format_count(cores, 'core')}."]


def format_count(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def format_duration(seconds: float) -> str:
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size:
            return format_count(seconds / size, unit)
    return format_count(max(seconds, 1), "second")


def format_fields(plan: Plan, pairs: Iterable[ColumnPair], fields: Iterable[str]) -> tuple[str, ...]:
    """A key's fields, with dates and times written out, in UTC."""
    return tuple(map(_format_field, fields, (plan.encodings[each] for each in pairs)))


def _format_field(text: str, encoding: str) -> str:
    if encoding == "number":
        return mark_fraction(text)
    return _format_time(text) if encoding == "time" else text


def _format_time(micros: str) -> str:
    with suppress(OverflowError, ValueError):
        time = (EPOCH + timedelta(microseconds=int(micros))).replace(tzinfo=None)
        return time.isoformat(" ").removesuffix(" 00:00:00")
    return micros


def quote(values: Sequence[str]) -> str:
    shown = (text.replace(BETWEEN_ELEMENTS, " | ") for text in values)
    return ", ".join(repr(text if len(text) <= 80 else text[:79] + "…") for text in shown)
