"""Why one pair does or does not match, by the join's own code and without Spark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from fuzzyspark.core.compare import compare
from fuzzyspark.core.overrides import identities, outcome
from fuzzyspark.core.plan import Plan
from fuzzyspark.core.table import Table, tables
from fuzzyspark.errors import ConfigError
from fuzzyspark.report.counting import found_in
from fuzzyspark.report.wording import Printed, condition_words, key_words, quoted
from fuzzyspark.spark.survey import MAX_CHARACTERS
from fuzzyspark.spec.base import SIDES, Condition, Input, Side
from fuzzyspark.spec.blocking import BlockKey
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.labels import by_column, spelt
from fuzzyspark.spec.options import JoinOptions
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.spellings import list_readings, trim
from fuzzyspark.text.texts import Texts

NO_LIMITS = {"threshold": None, "max_distance": None, "relative_to": None}
_PAIR = np.zeros(1, np.int64), np.zeros(1, np.int64)


class Step(NamedTuple):
    """The two values after a step of normalisation."""

    name: str
    left: str
    right: str


class Verdict(NamedTuple):
    """How one condition judged the pair."""

    condition: Condition
    steps: tuple[Step, ...]
    score: float | None
    distance: int | None
    holds: bool
    result: str


@dataclass(frozen=True, repr=False)
class Explanation(Printed):
    matched: bool
    reason: str
    similarity: float | None
    """None where a gate fails or a needed value is missing."""
    conditions: tuple[Verdict, ...]
    blocks: tuple[tuple[str, bool], ...]
    """Each lossy blocking key, and whether the two values share it."""
    notes: tuple[str, ...]

    def __str__(self) -> str:
        lines = [f"{'Match' if self.matched else 'No match'}: {self.reason}."]
        for each in self.conditions:
            names = max(len(step.name) for step in each.steps)
            width = min(max(len(step.left) for step in each.steps), 50)
            lines += ["", condition_words(each.condition)]
            lines += [f"  {step.name:<{names}}  {step.left:<{width}}  {step.right}" for step in each.steps]
            figures = {
                "similarity": each.score if each.condition.reports else None,
                "distance": each.distance,
            }
            known = [f"{name} {value:.6g}" for name, value in figures.items() if value is not None]
            lines.append(f"  {', '.join([*known, each.result])}")
        lines += [""] if self.blocks else []
        lines += [
            f"Blocking key {name}: {'shared' if shared else 'not shared'}" for name, shared in self.blocks
        ]
        return "\n".join([*lines, *(f"\n{note}" for note in self.notes)])


def explained(
    left: Any, right: Any, options: JoinOptions, reference: dict[str, Sequence[Any]]
) -> Explanation:
    """`reference` has the right table's values by column, for rarity weights."""
    plan = replace(Plan.of(options), top=None)
    given = [by_column(values, plan.inputs, side) for side, values in zip(SIDES, (left, right), strict=True)]
    families = [_family(*pair) for pair in zip(*given, strict=True)]
    plan = plan.bind(families)
    ours, theirs = [
        [[_field(*each, side)] for each in zip(values, plan.inputs, families, strict=True)]
        for side, values in zip(SIDES, given, strict=True)
    ]
    plan, notes = _weighed(plan, theirs, reference)
    sides = tables(plan, ours, theirs)
    verdicts = tuple(_verdict(plan, n, given, sides) for n in range(len(plan.conditions)))
    blocks = tuple((key_words(key), _shared(key, *sides)) for key in plan.block)
    free = [
        each.replace(**NO_LIMITS, numbers="ignore") if isinstance(each, Text) else each
        for each in plan.conditions
    ]
    scored = compare(*tables(replace(plan, conditions=tuple(free), threshold=0), ours, theirs), *_PAIR)
    similarity = float(scored.similarity[0]) if len(scored.i) else None

    matched = any(len(each.i) for each in found_in(*sides))
    pair = tuple(identities(each, _PAIR[0])[0] for each in sides)
    if any(label[:2] == pair for label in plan.overrides):
        reason = f"an override {'accepts' if matched else 'rejects'} this pair"
    else:
        reason = _reason(plan, verdicts, similarity, matched)
        if matched and options.keep != "all":
            notes.append(f"With keep={options.keep!r}, a better match can still take its place.")
    return Explanation(matched, reason, similarity, verdicts, blocks, tuple(notes))


def _shared(key: BlockKey, left: Table, right: Table) -> bool:
    ours, theirs = (key.codes(each.column(key.inputs[0])).values for each in (left, right))
    return bool(np.isin(ours, theirs).any())


def _family(*values: Any) -> str:
    if any(isinstance(each, date) for each in values):
        return "time"
    return "number" if any(isinstance(each, Number) for each in values) else "text"


def _field(value: Any, column: Input, family: str, side: Side) -> str:
    text, name = spelt(value, "text"), f"{side} {getattr(column, side)!r}"
    if len(text) > MAX_CHARACTERS:
        raise ConfigError(f"{name} has more than {MAX_CHARACTERS:,} characters: shorten it")
    if column.encoding in ("text", "any"):
        return spelt(text, family) if column.encoding == "any" else text
    if not isinstance(value, str) and family == ("time" if column.encoding == "time" else "number"):
        return spelt(text, family)
    if not (trimmed := trim(text)):
        return ""
    readings = list_readings(column.encoding, column.spellings[side == "right"])
    found = [each for reading in readings.values() if (each := reading(trimmed))]
    if not found or (column.encoding == "time" and len(set(found)) > 1):
        example = "a date, such as 2024-01-31" if column.encoding == "time" else "a number, such as 1234.5"
        raise ConfigError(f"{name} must be {example}")
    return found[0]


def _weighed(
    plan: Plan, right: list[list[str]], reference: dict[str, Sequence[Any]]
) -> tuple[Plan, list[str]]:
    rarities: list[Rarity | None] = [None] * len(plan.conditions)
    notes = []
    for n, cutters in plan.weighed_terms.items():
        text = plan.texts[n]
        if text.right not in reference:
            notes.append(
                f"{text.method} weighs words by their rarity in the right table's {text.right!r}, which "
                "was not given as the reference. The join's score, and so its verdict, can differ."
            )
        values = reference.get(text.right, right[plan.inputs.index(text.inputs[0])])
        rarities[n] = Rarity.of(text.clean(Texts(list({spelt(each, "text") for each in values}))), cutters)
    return replace(plan, rarities=tuple(rarities)), notes


def _verdict(plan: Plan, n: int, given: list[list[Any]], sides: tuple[Table, Table]) -> Verdict:
    condition = plan.conditions[n]
    values = [[spelt(side[plan.inputs.index(each)], "text") for each in condition.inputs] for side in given]
    steps = [Step("as given", *map(quoted, values))]
    if normalizer := condition.normalizer:
        ours, theirs = (normalizer.steps(side[0]) for side in values)
        for name in dict(ours) | dict(theirs):
            steps.append(
                Step(name, *(quoted([dict(each).get(name, each[-1][1])]) for each in (ours, theirs)))
            )
    if absent := [each.side for each in sides if not each.values(n).present[0]]:
        missing = "both values are missing" if len(absent) == 2 else f"the {absent[0]} value is missing"
        effect = "skipped" if condition.assumed is None else f"assumed to score {condition.assumed:g}"
        result = f"{'fails' if condition.required else effect}: {missing}"
        return Verdict(condition, tuple(steps), None, None, not condition.required, result)
    found = outcome(*sides, n, *_PAIR)
    assert found.distance is not None
    score, holds = float(found.score[0]), bool(found.holds[0])
    distance = None if np.isnan(found.distance[0]) else int(found.distance[0])
    result = "holds" if holds else f"fails: {_failure(condition, n, score, sides)}"
    if holds and isinstance(condition, Text) and not condition.limited:
        result = "with no limit of its own"
    return Verdict(condition, tuple(steps), score, distance, holds, result)


def _failure(condition: Condition, n: int, score: float, sides: tuple[Table, Table]) -> str:
    if not isinstance(condition, Text):
        known = {
            "exact": "the values differ",
            "different": "the values are equal",
            "phonetic": "no code is shared",
        }
        return known.get(condition.kind, f"the values are further apart than {condition.limits}")
    if score < (condition.threshold or 0):
        return f"its similarity {score:.6g} is below threshold={condition.threshold:g}"
    ours, theirs = (each.values(n).data._replace(numbers=None) for each in sides)
    if condition.compare(ours, theirs, *_PAIR, np.zeros(1)).holds[0]:
        return "the numbers in the values disagree"
    return f"it takes more edits than max_distance={condition.max_distance:g} allows"


def _reason(plan: Plan, verdicts: Sequence[Verdict], similarity: float | None, matched: bool) -> str:
    if failed := [f"{each.condition.name} {each.result}" for each in verdicts if not each.holds]:
        return "; ".join(failed)
    if similarity is None:
        return "no condition has both of its values"
    if similarity < plan.threshold:
        return f"the similarity {similarity:.6g} is below the threshold {plan.threshold:g}"
    if not matched:
        return f"the conditions hold, but no blocking key is shared: {', '.join(map(key_words, plan.block))}"
    limit = f" reaches the threshold {plan.threshold:g}" if plan.threshold else " is within every limit"
    return f"the similarity {similarity:.6g}{limit}"
