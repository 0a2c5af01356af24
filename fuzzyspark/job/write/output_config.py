"""Where rows go: the config's `[output]` and `[split.NAME]` tables."""

import re
from typing import Literal, Self

from pydantic import model_validator

from fuzzyspark.job.places import Place, infer_format


class Output(Place):
    """One result. A `path` becomes a folder of files, or one .xlsx file."""

    mode: Literal["error", "overwrite"] = "error"
    partition_by: tuple[str, ...] = ()
    allow_empty: bool = False
    escape_formulas: bool = True

    @property
    def file_format(self) -> str:
        return self.format or infer_format(self.path or "") or "parquet"

    def inherit(self, main: "Output") -> Self:
        """With these keys of the main output, unless it has its own."""
        keys = {"mode", "allow_empty", "escape_formulas"} - self.model_fields_set
        return self.replace(**{key: getattr(main, key) for key in keys})

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if not self.format and re.search(r"(?i)\.(xls[mb]?|ods)$", self.path or ""):
            raise ValueError("the one kind of workbook that is written is .xlsx; change the path's ending")
        if self.file_format == "xlsx" and not str(self.path).lower().endswith(".xlsx"):
            raise ValueError("a workbook is one file; give a path that ends in .xlsx")
        if self.file_format == "xlsx" and (self.partition_by or self.options):
            raise ValueError("a workbook takes neither options nor partition_by")
        if self.url and (self.partition_by or not self.table):
            raise ValueError("a database output takes table, and neither a query nor partition_by")
        return self
