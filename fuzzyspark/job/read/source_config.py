"""Where rows come from: the config's `[left]`, `[right]` and `[input]` tables."""

import io
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.places import Place, format_of

_KEYS_OF_FORMAT = {
    "delimiter": ("csv",),
    "encoding": ("csv",),
    "header_line": ("csv", "xlsx"),
    "names": ("csv", "xlsx"),
    "sheet": ("xlsx",),
}


class Source(Place):
    """One input. `where` is applied first, then `select`."""

    select: tuple[str, ...] = ()
    where: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    header_line: int | None = Field(default=None, ge=1)
    names: tuple[str, ...] = ()
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = Field(default=None, pattern="%")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; try utf-8, windows-1252 or utf-16") from None
        return name

    @model_validator(mode="after")
    def _keys_fit_format(self) -> Self:
        if self.path and not (self.format or format_of(self.path)):
            return self  # checked again once the folder's files have told the format
        kind = self.format or format_of(self.path or "")
        problems = [
            f"{key} applies only to {' and '.join(formats)}"
            for key, formats in _KEYS_OF_FORMAT.items()
            if getattr(self, key) != Source.model_fields[key].default and kind not in formats
        ]
        if self.options and kind in ("csv", "xlsx"):
            keys = ", ".join(key for key, formats in _KEYS_OF_FORMAT.items() if kind in formats)
            problems.append(f"{kind} is not read by Spark's reader and takes no options; its keys are {keys}")
        if problems:
            raise ConfigError(*problems)
        return self
