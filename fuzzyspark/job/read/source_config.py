"""Where rows come from: the config's `[left]`, `[right]` and `[input]` tables."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.places import Place, infer_format
from fuzzyspark.tables.layout import FileLayout

_SHARED_KEYS = ["header_line", "names", "doubtful_rows"]
_KEYS = {"csv": ["encoding", "delimiter", "quoting", *_SHARED_KEYS], "xlsx": ["sheet", *_SHARED_KEYS]}


class Source(Place, FileLayout):
    """One input. `where` is applied first, then `select`."""

    select: tuple[str, ...] = ()
    where: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = Field(default=None, pattern="%")

    @property
    def spellings(self) -> dict[str, str | None]:
        """How its text spells numbers and dates."""
        return {"decimal": self.decimal, "date_format": self.date_format}

    def is_filtered(self, label: str) -> bool:
        return any(f"{quote}{label}{quote}" in (self.where or "") for quote in "'\"")

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.path and not (self.format or infer_format(self.path)):
            return self  # checked again once the folder's files have told the format
        kind = self.format or infer_format(self.path or "") or ""
        problems = [
            f"{key} applies only to {' and '.join(each for each in _KEYS if key in _KEYS[each])}"
            for key, field in FileLayout.model_fields.items()
            if getattr(self, key) != field.default and key not in _KEYS.get(kind, ())
        ]
        if self.options and kind in _KEYS:
            keys = ", ".join(_KEYS[kind])
            problems.append(f"{kind} is not read by Spark's reader and takes no options; its keys are {keys}")
        if problems:
            raise ConfigError(*problems)
        return self
