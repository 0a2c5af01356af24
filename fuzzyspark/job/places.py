"""What the config of an input and of an output have in common."""

from pathlib import PurePosixPath
from typing import Self

from pydantic import ConfigDict, Field, field_validator, model_validator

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


def infer_format(path: str) -> str | None:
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
    def _name_as_spark_does(cls, name: str | None) -> str | None:
        return name and _FORMAT_OF_SUFFIX.get(f".{name.lower()}", name)

    @model_validator(mode="after")
    def _check_one_place(self) -> Self:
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
