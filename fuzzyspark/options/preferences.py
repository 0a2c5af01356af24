"""`prefer`: the columns that settle ties."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator

from fuzzyspark.conditions.base import wrap_in_list
from fuzzyspark.model import Model

_DIRECTIONS = ("asc", "desc")


class Preference(Model):
    """A column that settles ties, and whether its low or its high values win. Nulls lose."""

    column: str
    direction: Literal["asc", "desc"] = "asc"
    as_text: bool = False
    """Whether the job sorts a CSV column as text, whatever it holds."""


def _read_preferences(value: object) -> object:
    """Takes "a", "a desc", ("a", "desc"), {"a": "desc"}, or a list of these."""
    if isinstance(value, Mapping) and "column" not in value:
        return [{"column": column, "direction": direction} for column, direction in value.items()]
    if isinstance(value, list | tuple):
        if len(value) == 2 and isinstance(value[0], str) and value[1] in _DIRECTIONS:
            return [{"column": value[0], "direction": value[1]}]
        return [each for item in value for each in _read_preferences(item)]  # type: ignore[attr-defined]
    if isinstance(value, str):
        column, _, last = value.rpartition(" ")
        directed = column and last.lower() in _DIRECTIONS
        return [{"column": column, "direction": last.lower()} if directed else {"column": value}]
    if value is None or isinstance(value, Mapping | Preference):
        return wrap_in_list(value)
    raise ValueError(f'expected column names, such as "size desc", not {type(value).__name__}')


Preferences = Annotated[tuple[Preference, ...], BeforeValidator(_read_preferences)]
