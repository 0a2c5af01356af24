"""Which columns a rule is learned from."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from fuzzyspark.conditions.base import SIDES, Condition, wrap_in_list
from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.learning.profiles import Profile, find_flaw, find_repeated, numbers_rows, sample_rows
from fuzzyspark.options.rule import Rule
from fuzzyspark.spark.schema import find_type, has_text, is_text

MOST_COLUMNS = 100


class Choice(NamedTuple):
    profiles: list[Profile]
    """The columns that are still to get their comparisons."""
    conditions: list[Condition]
    """The user's, which are to get a weight."""
    read: list[Profile]
    """The columns that those read."""
    gates: list[Condition]
    notes: list[str]


def choose_columns(frames: Sequence[DataFrame], on: Any) -> Choice:
    """Those that `on` lists. If it lists none, or only gates, the useful ones that both tables have."""
    pairs, given = _read_on(on)
    gates, conditions = [each for each in given if not each.weight], [each for each in given if each.weight]
    listed, flaws = bool(pairs or conditions), dict[str, str]()
    if not listed:
        gated = {name.lower() for each in gates for name in each.columns("left")}
        pairs = [each for each in _pair_by_name(frames) if each[0].lower() not in gated]
    unpaired = [] if listed else _describe_unpaired(frames)
    read = [pair for each in conditions for pair in _pair_columns(each)]
    if len(frames) == 1 and any(left != right for left, right in pairs + read):
        raise ConfigError("grouping compares a column with itself, so on takes single names")
    profiles, rows = _profile_columns(frames, list(dict.fromkeys(pairs + read)), flaws)
    for each in profiles:
        if flaw := find_flaw(each) or (not listed and numbers_rows(each, rows) and "it numbers the rows"):
            flaws[each.left] = flaw
    profiles = [each for each in profiles if each.left not in flaws]
    own = [each for each in profiles if (each.left, each.right) in pairs]
    for each in sorted(own, key=lambda each: (each.length, each.left), reverse=True):
        if parts := find_repeated(each, own):
            flaws[each.left] = f"it repeats {' and '.join(part.left for part in parts)}"
            own.remove(each)
    notes = [f"Left out {name}: {flaw}." for name, flaw in flaws.items()] + unpaired
    return Choice(
        own, conditions, [each for each in profiles if (each.left, each.right) in read], gates, notes
    )


def _read_on(on: Any) -> tuple[list[tuple[str, str]], list[Condition]]:
    pairs, conditions = [], list[Any]()
    for each in on.on if isinstance(on, Rule) else wrap_in_list(on):
        names = [each, each] if isinstance(each, str) else each
        if isinstance(names, list | tuple) and [isinstance(name, str) for name in names] == [True, True]:
            pairs.append((names[0], names[1]))
        elif isinstance(names, list | tuple) and len(names) == 2:  # a side has several columns
            conditions.append(Text(*names))
        else:
            conditions.append(each)
    return pairs, list(Rule(on=conditions).on) if conditions else []


def _pair_columns(condition: Condition) -> Iterator[tuple[str, str]]:
    for each in condition.inputs:
        ours, theirs = each.columns("left"), each.columns("right")
        for n in range(max(len(ours), len(theirs))):
            yield ours[min(n, len(ours) - 1)], theirs[min(n, len(theirs) - 1)]


def _pair_by_name(frames: Sequence[DataFrame]) -> list[tuple[str, str]]:
    """`First Name` goes with `first_name`. Sorted, so the order of the columns does not matter."""
    ours, theirs = (sorted(each.columns) for each in (frames[0], frames[-1]))
    folded = {re.sub(r"[\s_.-]", "", name.casefold()): name for name in theirs}
    partners = {
        name: name if name in theirs else folded.get(re.sub(r"[\s_.-]", "", name.casefold())) for name in ours
    }
    pairs = [(name, other) for name, other in partners.items() if other is not None]
    if not pairs:
        raise ConfigError(
            'the tables have no column name in common: pair their columns, as in on=[("customer", "name")] '
            "or with the command's --column customer=name"
        )
    return pairs


def _describe_unpaired(frames: Sequence[DataFrame]) -> list[str]:
    lone = [
        [name for name in frame.columns if name not in paired]
        for frame, paired in zip(frames, zip(*_pair_by_name(frames), strict=True), strict=False)
    ]
    if len(frames) == 1 or not all(lone):
        return []
    ours, theirs = (", ".join(each[:8]) + ", …" * (len(each) > 8) for each in lone)
    return [
        f"Left out what only one table has: {ours} on the left, and {theirs} on the right. "
        'To pair two columns, list all that count, as in on=[("customer", "name")] or --column customer=name.'
    ]


def _profile_columns(
    frames: Sequence[DataFrame], pairs: list[tuple[str, str]], flaws: dict[str, str]
) -> tuple[list[Profile], float]:
    """The profiles, and about how many rows the tables have together. Adds other columns to `flaws`."""
    if len(pairs) > MOST_COLUMNS:
        raise ConfigError(
            f"there are {len(pairs):,} columns to learn from, and the most is {MOST_COLUMNS}: list some in on"
        )
    types = {}
    for pair in pairs:
        own = tuple(
            find_type(frame.schema, name, side)
            for frame, name, side in zip(frames, pair, SIDES, strict=False)
        )
        if unusable := [each for each in own if not _is_comparable(each)]:
            flaws[pair[0]] = f"it is {unusable[0].simpleString()}"
        else:
            types[pair] = own
    excerpts = [
        sample_rows(frame, list(dict.fromkeys(pair[n] for pair in types)), SIDES[n])
        for n, frame in enumerate(frames)
        if types
    ]
    for each, name in zip(
        excerpts, ["table"] if len(frames) == 1 else ["left table", "right table"], strict=False
    ):
        if not each.rows:
            raise DataError(f"the {name} has no rows, so there is nothing to learn from")
    profiles = [
        Profile(*pair, own, tuple(each.values[name] for each, name in zip(excerpts, pair, strict=False)))
        for pair, own in types.items()
    ]
    return profiles, sum(each.rows for each in excerpts)


def _is_comparable(dtype: T.DataType) -> bool:
    if isinstance(dtype, T.ArrayType):
        return is_text(dtype.elementType)
    return has_text(dtype) or isinstance(dtype, T.TimestampType)
