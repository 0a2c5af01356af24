"""Where rows come from and go to: the config's `[left]`, `[right]` and `[output]` tables."""

import io
from pathlib import PurePosixPath
from typing import Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from fuzzyspark.errors import ConfigError
from fuzzyspark.model import Model

Options = dict[str, bool | int | float | str]

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".parquet": "parquet",
    ".orc": "orc",
    ".xlsx": "xlsx",
}
_KEYS_OF_FORMAT = {
    "delimiter": ("csv",),
    "encoding": ("csv",),
    "header_line": ("csv", "xlsx"),
    "names": ("csv", "xlsx"),
    "sheet": ("xlsx",),
}


def format_of(path: str) -> str | None:
    """The format that a file's name stands for, if any."""
    return _FORMAT_OF_SUFFIX.get(PurePosixPath(path.lower().removesuffix(".gz")).suffix)


class Place(Model):
    """Files (`path`), a catalog table (`table`), a database table (`url` and `table`) or a connector."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    path: str | None = Field(default=None, min_length=1)
    table: str | None = Field(default=None, min_length=1)
    url: str | None = None
    format: str | None = None
    options: Options = Field(default_factory=dict)

    @field_validator("format")
    @classmethod
    def _spark_name(cls, name: str | None) -> str | None:
        return name and _FORMAT_OF_SUFFIX.get(f".{name.lower()}", name)

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.path and (self.table or self.url):
            raise ValueError("give path, or table, or url and table, not several of them")
        if (self.format == "jdbc" and not self.url) or (self.url and not self.url.startswith("jdbc:")):
            raise ValueError('a database needs a url that starts with "jdbc:", beside table')
        if self.url and not self.table and "query" not in self.options:
            raise ValueError("url needs table, the name of the database table")
        if not (self.path or self.table or self.url) and self.format in (None, *_FORMAT_OF_SUFFIX.values()):
            raise ValueError("path or table is required")
        return self

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.path or self.table or self.format or "the query"

    @property
    def spark_options(self) -> Options:
        """The options for Spark's reader or writer."""
        if not self.url:
            return self.options
        return self.options | {"url": self.url} | ({"dbtable": self.table} if self.table else {})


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


class Output(Place):
    """One result. A `path` becomes a folder of files."""

    mode: Literal["error", "overwrite"] = "error"
    partition_by: tuple[str, ...] = ()

    @property
    def file_format(self) -> str:
        return self.format or format_of(self.path or "") or "parquet"

    @model_validator(mode="after")
    def _writable(self) -> Self:
        if self.file_format == "xlsx":
            raise ValueError("xlsx is an input format only; write csv, which spreadsheets open")
        if self.url and (self.partition_by or not self.table):
            raise ValueError("a database output takes table, and neither a query nor partition_by")
        return self
