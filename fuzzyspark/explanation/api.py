"""Why one pair does or does not match, by the join's own code and without Spark."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from fuzzyspark.conditions.base import ONE_PAIR, SIDES, ColumnPair, Side
from fuzzyspark.conditions.block_keys import BlockKey
from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import ConfigError
from fuzzyspark.explanation.result import Explanation, Step, Verdict
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.options.labels import arrange_by_column, join_values, list_compared, read_written, spell
from fuzzyspark.reporting.phrases import describe_block_key, quote
from fuzzyspark.scoring.overrides import identify_rows
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.scoring.scorer import Measures
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.spark.binding import On
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.spellings import Reading, list_readings
from fuzzyspark.text.strings import Texts


def explain_pair(
    left: Any, right: Any, on: On = None, *, reference: Any = None, **options: Any
) -> Explanation:
    """Why two values do or do not match, step by step. Starts no Spark.

    Args:
        left, right: two values; with several columns, two dicts by column name, or two rows.
        on: as for `fuzzy_join`. Without it, the options of one `Text`, such as `metric`, may be given here.
        reference: the right table's values, by which `tfidf` and `hybrid` weigh words: a list, or with
            several columns a dict of lists or a pandas frame.
        options: `fuzzy_join`'s, such as `threshold`, `block` and `overrides`.
    """
    if on is None:
        own = [name for name in Text.model_fields if name in options and name != "threshold"]
        on = Text("value", **{name: options.pop(name) for name in own})
    join = JoinOptions(on=on, **options)
    if hasattr(reference, "sparkSession") or isinstance(reference, str):
        raise ConfigError(
            "reference is a list of the right table's values, or a pandas frame: see toPandas()"
        )
    if reference is not None and not isinstance(reference, Mapping | pd.DataFrame):
        values = tuple(reference)
        reference = dict.fromkeys((each.label("right") for each in list_compared(join.on)), values)
    return explain_values(left, right, join, {} if reference is None else dict(reference))


def explain_values(
    left: Any, right: Any, options: JoinOptions, reference: dict[str, Sequence[Any]]
) -> Explanation:
    """`reference` has the right table's values by column, for rarity weights."""
    plan = replace(Plan.of(options), top=None)
    arrays = {
        side: _find_arrays(values, plan, side) for side, values in zip(SIDES, (left, right), strict=True)
    }
    plan = plan.adapt_to_arrays(arrays)
    given = [
        arrange_by_column(values, plan.inputs, side)
        for side, values in zip(SIDES, (left, right), strict=True)
    ]
    families = [_find_family(*pair) for pair in zip(*given, strict=True)]
    plan = plan.bind(families, {side: _list_set_readings(plan, side) for side in SIDES})
    ours, theirs = (
        [[_encode_value(plan, side, *each)] for each in zip(plan.inputs, values, strict=True)]
        for side, values in zip(SIDES, given, strict=True)
    )
    for limit in (limit for each in plan.conditions for limit in each.input_limits):
        for side, fields in zip(SIDES, (ours, theirs), strict=True):
            (text,) = fields[plan.inputs.index(limit.pair)]
            if (len(text) if limit.pair.encoding == "text" else abs(float(text or 0))) > limit.most:
                raise ConfigError(f"{side} {limit.pair.label(side)!r} has {limit.problem}")
    plan, notes = _weigh(plan, theirs, reference)
    matcher = Matcher(plan, ours, theirs)
    measures = matcher.measure(*ONE_PAIR)
    verdicts = tuple(_judge(matcher, measures, n, given) for n in range(len(plan.conditions)))
    blocks = tuple((describe_block_key(key), _share_block(key, matcher)) for key in plan.block)
    scored = all(each.holds or (each.condition.graded and each.score is not None) for each in verdicts)
    similarity = float(measures.similarity[0]) if scored and not np.isnan(measures.similarity[0]) else None

    matched = any(len(each.i) for each in matcher.match())
    pair = tuple(identify_rows(each, ONE_PAIR[0])[0] for each in (matcher.left, matcher.right))
    if any(label[:2] == pair for label in plan.overrides):
        reason = f"an override {'accepts' if matched else 'rejects'} this pair"
    else:
        reason = _give_reason(plan, verdicts, similarity, matched)
        if matched and options.keep != "all":
            notes.append(f"With keep={options.keep!r}, a better match can still take its place.")
    return Explanation(matched, reason, similarity, verdicts, blocks, tuple(notes))


def _find_arrays(values: Any, plan: Plan, side: Side) -> set[str]:
    given = zip(plan.inputs, arrange_by_column(values, plan.inputs, side), strict=True)
    return {each.label(side).lower() for each, value in given if isinstance(value, list | np.ndarray)}


def _share_block(key: BlockKey, matcher: Matcher) -> bool:
    ours, theirs = (
        key.make_codes(each.fields[key.inputs[0]]).values for each in (matcher.left, matcher.right)
    )
    return bool(np.isin(ours, theirs).any())


def _find_family(*values: Any) -> str:
    if any(isinstance(each, date) for each in values):
        return "time"
    return "number" if any(isinstance(each, Number) for each in values) else "text"


def _list_set_readings(plan: Plan, side: Side) -> dict[ColumnPair, Reading]:
    settings = {each: each.spellings[side == "right"] for each in plan.inputs}
    return {
        each: next(iter(list_readings(each.encoding, setting).values()))
        for each, setting in settings.items()
        if setting
    }


def _encode_value(plan: Plan, side: Side, pair: ColumnPair, value: Any) -> str:
    reading = plan.readings[side].get(pair) if isinstance(value, str) else None
    return read_written(spell(value, "text"), plan.encodings[pair], reading, f"{side} {pair.label(side)!r}")


def _weigh(plan: Plan, right: list[list[str]], reference: dict[str, Sequence[Any]]) -> tuple[Plan, list[str]]:
    rarities, notes = {}, []
    for n, text in plan.weighed.items():
        (pair,), values = text.inputs, right[plan.inputs.index(text.inputs[0])]
        if pair.label("right") in reference:
            values = list(reference[pair.label("right")])
        elif all(name in reference for name in pair.columns("right")):
            values = list(
                map(join_values, zip(*(reference[name] for name in pair.columns("right")), strict=True))
            )
        else:
            notes.append(
                f"{text.method} weighs words by their rarity in the right table's {pair.label('right')!r}, "
                "which was not given as the reference. The join's score, and so its verdict, can differ."
            )
        distinct = set(text.split_values(Texts([spell(each, "text") for each in values])).strings)
        rarities[n] = Rarity.of(text.clean(Texts(list(distinct))), text.weighed_terms)
    return replace(plan, rarities=rarities), notes


def _judge(matcher: Matcher, measures: Measures, n: int, given: list[list[Any]]) -> Verdict:
    plan, sides = matcher.plan, (matcher.left, matcher.right)
    condition = plan.conditions[n]
    values = [[spell(side[plan.inputs.index(each)], "text") for each in condition.inputs] for side in given]
    steps = [Step("as given", *map(quote, values))]
    if (normalizer := condition.normalizer) and not condition.inputs[0].listed:
        ours, theirs = (normalizer.steps(side[0]) for side in values)
        for name in dict(ours) | dict(theirs):
            step = Step(name, *(quote([dict(each).get(name, each[-1][1])]) for each in (ours, theirs)))
            if step[1:] != steps[-1][1:] or not normalizer.style:  # a preset has many, most of them idle
                steps.append(step)
    if np.isnan(measures.scores[n, 0]):
        absent = [each.side for each in sides if not each.prepare(n).present[0]]
        missing = [
            "no part has both values",
            f"the {''.join(absent)} value is missing",
            "both values are missing",
        ][len(absent)]
        effect = "skipped" if condition.assumed is None else f"assumed to score {condition.assumed:g}"
        result = f"{'fails' if condition.required else effect}: {missing}"
        return Verdict(condition, tuple(steps), None, None, not condition.required, result)
    holds, edits = bool(measures.holds[n, 0]), measures.distances[n, 0]
    data = [each.prepare(n).data for each in sides]
    result = condition.explain_success(*data) if holds else condition.explain_failure(*data)
    if not holds:
        holds, result = condition.soft, f"{'scores 0' if condition.soft else 'fails'}: {result}"
    distance = None if np.isnan(edits) else int(edits)
    words = tuple(condition.explain_words(*data))
    return Verdict(condition, tuple(steps), float(measures.scores[n, 0]), distance, holds, result, words)


def _give_reason(plan: Plan, verdicts: Sequence[Verdict], similarity: float | None, matched: bool) -> str:
    if failed := [f"{each.condition.name} {each.result}" for each in verdicts if not each.holds]:
        return "; ".join(failed)
    if similarity is None:
        return "no condition has both of its values"
    if similarity < plan.threshold:
        return f"the similarity {similarity:.6g} is below the threshold {plan.threshold:g}"
    if not matched:
        keys = ", ".join(map(describe_block_key, plan.block))
        return f"the conditions hold, but no blocking key is shared: {keys}"
    limit = f" reaches the threshold {plan.threshold:g}" if plan.threshold else " is within every limit"
    return f"the similarity {similarity:.6g}{limit}"
