"""The conditions and blocking keys by their `kind` in a config. To add one, list it here."""

from collections import Counter
from collections.abc import Callable, Mapping
from math import prod
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, SerializeAsAny

from fuzzyspark.conditions.any_of import AnyOf
from fuzzyspark.conditions.base import Condition, OnColumns, wrap_in_list
from fuzzyspark.conditions.block_keys import BlockKey, PhoneticKey, PrefixKey, QGramKey
from fuzzyspark.conditions.date import Date
from fuzzyspark.conditions.different import Different
from fuzzyspark.conditions.exact import Exact
from fuzzyspark.conditions.geo import Geo
from fuzzyspark.conditions.number import Number
from fuzzyspark.conditions.phonetic import Phonetic
from fuzzyspark.conditions.presets import PRESETS
from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import ConfigError, describe_unknown


def _index_by_kind(*classes: type[OnColumns]) -> dict[str, Any]:
    return {each.model_fields["kind"].default: each for each in classes}


MOST_BRANCHES = 1024
"""Each is a search of its own."""
CONDITIONS = _index_by_kind(Text, Exact, Different, Phonetic, Number, Date, Geo, AnyOf) | PRESETS
BLOCK_KEYS = _index_by_kind(PhoneticKey, PrefixKey, QGramKey)


def _build_by_kind(
    base: type[OnColumns], known: Mapping[str, Callable[..., Any]], what: str
) -> BeforeValidator:
    def build(value: object) -> Any:
        if isinstance(value, base):
            return value
        if isinstance(value, str) and "text" in known:
            return Text(value)
        if not isinstance(value, Mapping):
            raise ValueError(
                f"expected a {what}, not {type(value).__name__}. The kinds are {', '.join(known)}"
            )
        fields = dict(value)
        kind = fields.pop("kind", "text" if "text" in known else None)
        if not isinstance(kind, str) or kind not in known:
            raise ValueError(describe_unknown("kind", kind, known))
        if kind == "any_of":
            return AnyOf(*map(build, wrap_in_list(fields.pop("on", None))), **fields)
        return known[kind](fields.pop("left", None), fields.pop("right", None), **fields)

    return BeforeValidator(build)


def _check_names(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    if not conditions:
        raise ValueError("name at least one column or condition")
    if (
        ways := prod(len(each.parts) + (not each.required) for each in conditions if each.parts)
    ) > MOST_BRANCHES:
        raise ValueError(f"the AnyOf conditions make {ways:,} combinations; the most is {MOST_BRANCHES:,}")
    names = Counter(each.name.casefold() for each in conditions if each.reports)
    if clashes := [name for name, count in names.items() if count > 1]:
        raise ConfigError(*(f"two conditions are named {name!r}: give one of them name=" for name in clashes))
    return conditions


Conditions = Annotated[
    tuple[
        Annotated[
            SerializeAsAny[Condition], _build_by_kind(Condition, CONDITIONS, "column name or condition")
        ],
        ...,
    ],
    BeforeValidator(wrap_in_list),
    AfterValidator(_check_names),
]
BlockKeys = Annotated[
    tuple[Annotated[SerializeAsAny[BlockKey], _build_by_kind(BlockKey, BLOCK_KEYS, "blocking key")], ...],
    BeforeValidator(wrap_in_list),
]
