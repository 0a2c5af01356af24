"""The cells of a file of decided pairs, and the escapes for what a sheet cannot hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.tables.csv_text import read_csv
from fuzzyspark.tables.layout import Layout, TableFile
from fuzzyspark.tables.table import Row, count_wanted
from fuzzyspark.tables.xlsx import import_openpyxl, read_sheets

spreadsheets = import_openpyxl

# Control characters and the like, the start of an escape of ours, and the start of one of Excel's.
_UNWRITABLE = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]|<(?=U\+[0-9A-F]{4}>)|x(?=[0-9A-Fa-f]{4}_)")
_ESCAPE = re.compile(r"<U\+([0-9A-F]{4})>")


def escaped(text: str) -> str:
    """The text with each character that a sheet would lose written as <U+000D>."""
    return _UNWRITABLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def read_grids(path: str | PathLike[str], wanted: Sequence[str]) -> Iterator[tuple[list[str], list[Row]]]:
    """The column names and records of a CSV file, or of each sheet with any of the `wanted` columns."""
    file = TableFile(str(path), Layout(doubtful_rows="keep"), wanted)
    try:
        with Path(path).expanduser().open("rb") as stream:
            is_book = file.path.lower().endswith(".xlsx")
            for table in read_sheets(file, stream).values() if is_book else [read_csv(file, stream)]:
                if count_wanted(file, table.header[1]):
                    rows = replace(table, ragged=True).read_records()
                    yield table.schema.names, [(n, [*map(_unescape, row)]) for n, row in rows]
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except DataError as error:
        raise ConfigError(str(error)) from None


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
