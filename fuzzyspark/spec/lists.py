"""Options that take one item or a list of them, each as an object, a column name or a config table."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, SerializeAsAny

from fuzzyspark.errors import ConfigError, unknown
from fuzzyspark.model import Model
from fuzzyspark.spec.base import Condition, OnColumns, kinds
from fuzzyspark.spec.blocking import BlockKey, PhoneticKey, PrefixKey, QGramKey
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.gates import Different, Exact, Phonetic
from fuzzyspark.spec.nearness import Date, Geo, Number
from fuzzyspark.spec.presets import PRESETS

CONDITIONS = {**kinds(Text, Exact, Different, Phonetic, Number, Date, Geo), **PRESETS}
BLOCK_KEYS = kinds(PhoneticKey, PrefixKey, QGramKey)
_DIRECTIONS = ("asc", "desc")


class Preference(Model):
    """A column that settles ties, and whether its low or its high values win. Nulls lose."""

    column: str
    direction: Literal["asc", "desc"] = "asc"
    as_text: bool = False
    """Whether the job sorts a CSV column as text, whatever it holds."""


def _listed(value: object) -> object:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


def _by_kind(base: type[OnColumns], known: Mapping[str, Callable[..., Any]], what: str) -> BeforeValidator:
    def build(value: object) -> object:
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
            raise ValueError(unknown("kind", kind, known))
        return known[kind](fields.pop("left", None), fields.pop("right", None), **fields)

    return BeforeValidator(build)


def _distinctly_named(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    if not conditions:
        raise ValueError("name at least one column or condition")
    names = Counter(each.name.casefold() for each in conditions if each.reports)
    if clashes := [name for name, count in names.items() if count > 1]:
        raise ConfigError(*(f"two conditions are named {name!r}: give one of them name=" for name in clashes))
    return conditions


def _preferences(value: object) -> object:
    """Takes "a", "a desc", ("a", "desc"), {"a": "desc"}, or a list of these."""
    if isinstance(value, Mapping) and "column" not in value:
        return [{"column": column, "direction": direction} for column, direction in value.items()]
    if isinstance(value, list | tuple):
        if len(value) == 2 and isinstance(value[0], str) and value[1] in _DIRECTIONS:
            return [{"column": value[0], "direction": value[1]}]
        return [each for item in value for each in _preferences(item)]  # type: ignore[attr-defined]
    if isinstance(value, str):
        column, _, last = value.rpartition(" ")
        directed = column and last.lower() in _DIRECTIONS
        return [{"column": column, "direction": last.lower()} if directed else {"column": value}]
    if value is None or isinstance(value, Mapping | Preference):
        return _listed(value)
    raise ValueError(f'expected column names, such as "size desc", not {type(value).__name__}')


Conditions = Annotated[
    tuple[
        Annotated[SerializeAsAny[Condition], _by_kind(Condition, CONDITIONS, "column name or condition")], ...
    ],
    BeforeValidator(_listed),
    AfterValidator(_distinctly_named),
]
BlockKeys = Annotated[
    tuple[Annotated[SerializeAsAny[BlockKey], _by_kind(BlockKey, BLOCK_KEYS, "blocking key")], ...],
    BeforeValidator(_listed),
]
Preferences = Annotated[tuple[Preference, ...], BeforeValidator(_preferences)]
