"""The comparisons from which a rule is picked: some for each column, by what it holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from fuzzyspark.conditions.base import SIDES, Condition, Side
from fuzzyspark.conditions.date import Date
from fuzzyspark.conditions.exact import Exact
from fuzzyspark.conditions.number import Number
from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import DataError
from fuzzyspark.learning.choice import choose_columns
from fuzzyspark.learning.profiles import Profile
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.frames import KeyedFrame
from fuzzyspark.spark.schema import find_family, has_text, is_text, list_column_problems
from fuzzyspark.text.normalizer import Normalizer

_METRICS = {"name": "any_order", "text": "hybrid", "long text": "tfidf"}
_SEPARATORS = " ()-./"
_WORDY = 25
"""In characters."""
_PERCENTS, _DAYS = (2, 25), (7, 45)

Spellings = Mapping[Side, Mapping[str, str | None]]
"""For each side, any `decimal` and `date_format` that the user has set."""


class Comparison(NamedTuple):
    condition: Condition
    column: int
    """Comparisons of one column have the same number."""
    content: str
    sharp: bool = False
    """Whether it tests for equality, and so says nothing of near values."""
    given_name: bool = False
    stands_in: bool = False
    """Whether it takes the place of the comparison before it, should the column differ by typos alone."""


class Menu(NamedTuple):
    comparisons: list[Comparison]
    gates: list[Condition]
    """The user's conditions that must hold and have no weight."""
    whole: Text
    """The record as one text, by which candidates are found."""
    notes: list[str]


def draw_up_menu(frames: Sequence[DataFrame], on: Any, spellings: Spellings) -> Menu:
    """For two tables, or one."""
    choice, comparisons = choose_columns(frames, on), []
    for n, each in enumerate(choice.conditions):
        named = any(column.holds_given_names for column in choice.read if column.left in each.columns("left"))
        comparisons.append(Comparison(each.replace(missing="skip"), n, "as given", given_name=named))
    for n, profile in enumerate(choice.profiles, len(comparisons)):
        comparisons += _list_comparisons(profile, n, frames, spellings)
    texts = [each for each in dict.fromkeys(choice.profiles + choice.read) if _has_text(each)]
    if not texts:
        raise DataError(" ".join(["there is no column of text or numbers to learn from.", *choice.notes]))
    plain = [each for each in texts if not each.is_listed] or texts[:1]
    # Descriptions and hashes would drown out the other columns.
    parts = [
        each
        for each in plain
        if each.content != "long text" and (each.content != "code" or each.length <= _WORDY)
    ] or plain
    sides = [each.left for each in parts], [each.right for each in parts]
    whole = Text(*sides, metric="hybrid", as_text=any(map(_needs_cast, parts)), name="record", missing="skip")
    # Longer texts often hold what the other table has in a column of its own, such as a model number.
    # A lone column of names has only its rare words to go by.
    wordy = any(each.length > _WORDY for each in parts) if len(parts) > 1 else parts[0].content == "name"
    if not choice.conditions and wordy:
        comparisons.append(Comparison(whole, len(choice.profiles), "whole record"))
    return Menu(comparisons, choice.gates, whole, choice.notes)


def _has_text(profile: Profile) -> bool:
    return profile.is_listed or all(map(has_text, profile.types))


def _needs_cast(profile: Profile) -> bool:
    return not all(is_text(each) or isinstance(each, T.ArrayType) for each in profile.types)


def _list_comparisons(
    profile: Profile, n: int, frames: Sequence[DataFrame], spellings: Spellings
) -> Iterator[Comparison]:
    content, columns = profile.content, (profile.left, profile.right)
    normalize = Normalizer(ignore=_SEPARATORS if content in ("code", "date") else "")
    if _has_text(profile):
        metric = _METRICS.get(content, "levenshtein")
        text = Text(
            *columns, metric=metric, normalize=normalize, as_text=_needs_cast(profile), missing="skip"
        )
        yield Comparison(text, n, content, given_name=profile.holds_given_names)
        if content in ("name", "text"):
            yield Comparison(text.replace(metric="levenshtein"), n, content, stands_in=True)
    near = _list_nearness(profile, frames, spellings)
    yield from (Comparison(each, n, content, sharp=not at) for at, each in enumerate(near))
    if near or content == "long text" or profile.is_listed:
        return
    if not _needs_cast(profile):
        yield Comparison(
            Exact(*columns, normalize=normalize, soft=True, missing="skip"), n, content, sharp=True
        )
    elif len(set(map(find_family, profile.types))) == 1:
        yield Comparison(Exact(*columns, soft=True, missing="skip"), n, content, sharp=True)


def _list_nearness(profile: Profile, frames: Sequence[DataFrame], spellings: Spellings) -> list[Condition]:
    """For equal values, and then ever farther ones. None unless every value of both tables can be read."""
    columns, options = (profile.left, profile.right), {"soft": True, "missing": "skip"}
    found: list[Condition] = []
    if profile.content == "date":
        found = [Date(*columns, within_days=each, **options) for each in (0, *_DAYS)]
    elif profile.content == "number":
        found = [Number(*columns, within_percent=each, **options) for each in (0, *_PERCENTS)]
    for side, settings in spellings.items():
        found = [each.set_spelling(side, settings) for each in found]
    plan = Plan(tuple(found[:1]))
    schemas = dict(zip(SIDES, (frames[0].schema, frames[-1].schema), strict=True))
    if not found or list_column_problems(plan, schemas, []):
        return []
    try:
        for frame, side in zip(frames, SIDES, strict=False):
            KeyedFrame.of(frame, side, plan)
    except DataError:
        return []
    return found


def name_apart(conditions: Iterable[Condition], gates: Sequence[Condition]) -> list[Condition]:
    """A column's first comparison has its name, and the others add what they test."""
    taken, named = {each.name.casefold() for each in gates}, []
    for condition in conditions:
        limit = next(iter(condition.limits.values()), 0) if condition.soft else None
        suffix = condition.method if limit is None else f"within_{limit:g}" if limit else "equal"
        names = (
            condition.name,
            f"{condition.name}_{suffix}",
            *(f"{condition.name}_{n}" for n in range(2, len(taken) + 3)),
        )
        name = next(each for each in names if each.casefold() not in taken)
        taken.add(name.casefold())
        named.append(condition.replace(name=name))
    return named
