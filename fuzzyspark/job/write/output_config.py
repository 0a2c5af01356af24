"""Where rows go: the config's `[output]` and `[split.NAME]` tables."""

from typing import Literal, Self

from pydantic import model_validator

from fuzzyspark.job.places import Place, format_of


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
