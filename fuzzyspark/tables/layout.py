"""What the caller knows about a file before it is read."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, field_validator

from fuzzyspark.errors import ConfigError, DataError, FuzzySparkError
from fuzzyspark.model import Model


class FileLayout(Model):
    """The settings that settle what a file itself leaves open."""

    encoding: str = "utf-8"
    delimiter: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    quoting: bool | None = None
    header_line: int | None = Field(default=None, ge=1)
    names: tuple[str, ...] = ()
    sheet: str | None = None
    doubtful_rows: Literal["keep", "drop"] | None = None

    def is_filtered(self, label: str) -> bool:
        """Whether the caller has a filter of its own for the rows with this label."""
        return False

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; try utf-8, windows-1252 or utf-16") from None
        return name


@dataclass(frozen=True)
class TableFile:
    path: str
    layout: FileLayout
    wanted: Sequence[str] = ()  # the column names to expect
    side: str = ""  # the config's table that holds `layout`, or none for a file that is an argument
    delimiter: str = ","  # as found, or as `layout` gives it
    padded: bool = False  # in "a, b, c" the spaces belong to the separator

    def refuse(self, line: int, problem: str, setting: str = "") -> FuzzySparkError:
        """The error for a line, or with 0 for the whole file. `setting` is another way out."""
        message = f"{self.path}, line {line}: {problem}" if line else f"{self.path}: {problem}"
        if not self.side:
            return ConfigError(message)
        return DataError(f"{message}, or set {self.side}.{setting}" if setting else message)
