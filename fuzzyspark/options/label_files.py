"""The cells of a file of decided pairs, and the escapes for what a sheet cannot hold."""

import io
import re
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from fuzzyspark.errors import ConfigError
from fuzzyspark.tables.csv_text import read_csv
from fuzzyspark.tables.layout import FileLayout, TableFile
from fuzzyspark.tables.table import Row, TextTable
from fuzzyspark.tables.xlsx_reader import read_sheets

# Control characters and the like, the start of an escape of ours, and the start of one of Excel's.
_UNWRITABLE = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]|<(?=U\+[0-9A-F]{4}>)|x(?=[0-9A-Fa-f]{4}_)")
_ESCAPE = re.compile(r"<U\+([0-9A-F]{4})>")


def escape_cell(text: str) -> str:
    """The text with each character that a sheet would lose written as <U+000D>."""
    return _UNWRITABLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def read_grids(path: str | PathLike[str], wanted: Sequence[str]) -> list[tuple[list[str], Iterator[Row]]]:
    """The header and the records of a CSV file, or of each sheet. `wanted` are the headings to expect."""
    file, is_book = TableFile(str(path), FileLayout(), wanted), str(path).lower().endswith(".xlsx")
    try:
        content = io.BytesIO(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    tables = read_sheets(file, content).values() if is_book else [read_csv(file, content)]
    return [([*map(_unescape, table.header[1])], _read_records(table)) for table in tables]


def _read_records(table: TextTable) -> Iterator[Row]:
    """A row may stop before its mark, and on a sheet it may have notes beside the table."""
    start, header = table.header
    for line, cells in table.rows:
        if not table.ragged and any(cells[len(header) :]):
            raise table.file.refuse(
                line, "the row does not fit the header. Quote values that hold the separator"
            )
        if line > start and cells != header:
            yield line, [*map(_unescape, cells), *[""] * len(header)]


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
