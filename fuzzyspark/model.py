"""The base of every frozen, validated value that Python callers and config files both build."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fuzzyspark.errors import ConfigError, describe_unknown

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass

    # Stops type checkers from deriving each `__init__` from the fields: arguments take more forms than those.
    class _Meta(ModelMetaclass): ...
else:
    _Meta = type(BaseModel)


class Model(BaseModel, metaclass=_Meta):
    """Validates its keyword arguments, and raises one `ConfigError` that lists all mistakes.

    A validator reports a mistake by raising `ValueError`, or several by raising `ConfigError`.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, validate_default=True
    )

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise ConfigError(*self._list_problems(error)) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**{name: getattr(self, name) for name in self.model_fields_set} | changes)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Reads what `model_dump_json` wrote."""
        return cls(**json.loads(text))

    def to_config(self) -> Any:
        """The fields that a config needs to make an equal model. TOML has no null, so that becomes false."""
        defaults = {
            name: each.get_default(call_default_factory=True)
            for name, each in type(self).model_fields.items()
        }
        return {name: False if value is None else value for name, value in self if value != defaults[name]}

    @classmethod
    def _list_problems(cls, error: ValidationError) -> Iterator[str]:
        for found in error.errors():
            place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in found["loc"]).lstrip(".")
            cause = found.get("ctx", {}).get("error", found["msg"])
            if found["type"] == "extra_forbidden":
                yield describe_unknown("key", place, cls.model_fields)
            elif found["type"] == "missing":
                yield f"{place} is required"
            else:
                for problem in cause.problems if isinstance(cause, ConfigError) else [cause]:
                    yield f"{place}: {problem}" if place else str(problem)
