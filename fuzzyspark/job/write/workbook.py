"""An output that is one .xlsx file. The comment of its zip archive says which run wrote which content."""

import io
import math
import os
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from zipfile import BadZipFile, ZipFile

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.job.read.sources import Input, quote_column
from fuzzyspark.job.storage import LocalPath
from fuzzyspark.job.write.files import PathTarget
from fuzzyspark.job.write.formats import NESTED, ZONED_TIME
from fuzzyspark.tables.xlsx_reader import import_openpyxl
from fuzzyspark.tables.xlsx_writer import CELL_CHARACTERS, SHEET_COLUMNS, SHEET_ROWS, build_xlsx

_NUMBERS = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")


class OutputWorkbook(PathTarget):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.marker = self.place.with_path(re.sub(r"[^/]+$", r"_\g<0>.INCOMPLETE", self.place.path))

    def _read_stamp(self) -> tuple[bytes, bool]:
        """The archive's comment, and whether it fits the content."""
        if self.exists() and not self.place.is_folder():
            with suppress(BadZipFile), ZipFile(io.BytesIO(self.place.read())) as archive:
                return archive.comment, archive.comment.endswith(_sum_members(archive))
        return b"", False

    def check(self, inputs: Sequence[Input]) -> None:
        import_openpyxl()
        super().check(inputs)

    def is_new(self) -> bool:
        return self.token.encode() in self._read_stamp()[0].split()

    def check_unchanged(self) -> None:
        if not self._read_stamp()[1]:
            raise self.refuse(
                "is a file that fuzzyspark did not write, or was saved again since; move it, or write "
                "somewhere else"
            )

    def stage(self, frame: DataFrame) -> None:
        kinds = [kind.partition("(")[0] for _, kind in frame.dtypes]
        if len(kinds) > SHEET_COLUMNS:
            raise self.refuse(f"would have more than a sheet's {SHEET_COLUMNS:,} columns; select fewer")
        if frame.limit(SHEET_ROWS).count() == SHEET_ROWS:
            raise self.refuse(f"would have more than a sheet's {SHEET_ROWS - 1:,} rows; write csv or parquet")
        texts = frame.select([_cast_to_text(*each).alias(f"c{at}") for at, each in enumerate(frame.dtypes)])
        longest = texts.select([F.max(F.length(name)) for name in texts.columns]).collect()[0]
        for name, length in zip(frame.columns, longest, strict=True):
            if (length or 0) > CELL_CHARACTERS:
                raise self.refuse(
                    f"cannot hold the column {name!r}, as a cell takes {CELL_CHARACTERS:,} characters; "
                    "shorten it in select, or write csv or parquet"
                )
        rows = (list(map(_parse_cell, row, kinds)) for row in texts.toLocalIterator())
        content = io.BytesIO(build_xlsx("result", frame.columns, rows))
        with ZipFile(content, "a") as archive:
            archive.comment = b"fuzzyspark " + self.token.encode() + _sum_members(archive)
        self.staged.write(content.getvalue())

    def swap(self) -> None:
        if isinstance(self.place, LocalPath) and self.exists():
            # A disk replaces a file in one step, so readers always find one.
            self.staged.with_path(copy := f"{self.staged.path}.old").write(self.place.read())
            os.replace(copy, self.previous.path)
            os.replace(self.staged.path, self.place.path)
        else:
            super().swap()

    def restore(self) -> None:
        super().restore()
        self.previous.delete()  # a copy of the file that is still in place


def _sum_members(archive: ZipFile) -> bytes:
    return b" crc32=%08x" % zlib.crc32(
        str([(each.filename, each.CRC) for each in archive.infolist()]).encode()
    )


def _cast_to_text(name: str, kind: str) -> Column:
    """As text, no value passes through Python's time zone or loses a digit."""
    if kind.startswith(NESTED):
        return F.to_json(quote_column(name))
    if kind == "timestamp":
        return F.date_format(quote_column(name), ZONED_TIME)
    return F.hex(quote_column(name)) if kind == "binary" else quote_column(name).cast("string")


def _parse_cell(text: str | None, kind: str) -> Any:
    """The typed value where a sheet can hold it: 15 digits, years from 1900, milliseconds. Else the text."""
    if text is None or kind == "boolean":
        return text and text == "true"
    if kind in _NUMBERS:
        number = float(text)
        exact = kind in ("float", "double") or Decimal(f"{number:.15g}") == Decimal(text)
        return number if math.isfinite(number) and exact else text
    if kind in ("date", "timestamp_ntz") and re.fullmatch(r"(19|[2-9]\d)\d\d-[-\d :]+(\.\d{1,3})?", text):
        return (date if kind == "date" else datetime).fromisoformat(text)
    return text
