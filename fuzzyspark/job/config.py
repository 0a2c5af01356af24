"""The base of every config. Each command validates the file with a subclass of `Config`."""

import os
from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field, PrivateAttr, field_validator

from fuzzyspark.job.config_file import apply_settings, expand_variables
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.redaction import Secrets, flatten
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.model import Model


class Summary(Model):
    """Where to write the run's summary, besides the copy inside each output folder."""

    path: str | None = None


class Config(Model):
    """What the config of every command has."""

    spark: dict[str, str] = Field(default_factory=dict)
    summary: Summary = Field(default_factory=Summary)
    _files: list[str] = PrivateAttr(default_factory=list)

    @field_validator("spark", mode="before")
    @classmethod
    def _join_keys(cls, table: Any) -> Any:
        """TOML reads `driver.memory = "4g"` as a table in a table; Spark wants `spark.driver.memory`."""
        if not isinstance(table, dict):
            return table
        return {"spark." + key.removeprefix("spark."): value for key, value in format_settings(table).items()}

    @classmethod
    def load(cls, tables: dict[str, Any], settings: Iterable[str], secrets: Secrets) -> Self:
        """Validate `tables`, after the `--set` arguments and the environment's variables."""
        apply_settings(tables, settings)
        config = cls(**(tables := expand_variables(tables, secrets)))
        options = flatten([tables.get("join"), tables.get("group")])
        texts = [os.path.expanduser(str(value)) for _, value in options]
        config._files = [os.path.realpath(text) for text in texts if os.path.isfile(text)]
        return config

    def list_files(self) -> list[str]:
        """The overrides and word lists that were read along with the config."""
        return self._files

    def list_sources(self) -> list[Source]:
        return [value for _, value in self if isinstance(value, Source)]

    def list_outputs(self) -> dict[str, Output]:
        return {key: value for key, value in self if isinstance(value, Output)}


def format_settings(table: dict[str, Any]) -> dict[str, str]:
    """As Spark takes them: with dotted keys, and with values as text."""
    settings = flatten(table, into=dict)
    return {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in settings}
