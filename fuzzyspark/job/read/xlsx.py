"""Reads one sheet of a workbook as text, the way that the same table would read from CSV."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from typing import Any
from zipfile import BadZipFile

from fuzzyspark.errors import ConfigError, DataError, unknown
from fuzzyspark.job.read.layout import HEAD_ROWS, Row, Table, filled, find_header, read_table
from fuzzyspark.job.read.source_config import Source


def read_xlsx(file: str, content: bytes, source: Source, wanted: Sequence[str]) -> Table:
    """The table on `source.sheet`, or else on the one sheet that has the `wanted` columns."""
    sheets = {sheet.title: sheet for sheet in _open(file, content).worksheets}
    if source.sheet and source.sheet not in sheets:
        raise ConfigError(f"{file}: {unknown('sheet', source.sheet, sheets)}")
    heads = {
        name: list(islice(_rows(sheets[name]), HEAD_ROWS))
        for name in ([source.sheet] if source.sheet else sheets)
    }
    headers = {name: find_header(head, source, wanted) for name, head in heads.items()}
    hits = {name: header.hits if header else -1 for name, header in headers.items()}
    name, *rivals = [name for name in hits if hits[name] == max(hits.values())]
    header = headers[name]
    if rivals and header:
        raise DataError(f"{file}: the table could be on any of {', '.join([name, *rivals])}; set sheet")
    width = len(header.cells) if header else 0

    def padded(rows: Any) -> Iterator[Row]:
        return ((line, cells + [""] * (width - len(cells))) for line, cells in rows)

    return read_table(
        f"{file}, sheet {name}", list(padded(heads[name])), header, padded(_rows(sheets[name])), wanted
    )


def _open(file: str, content: bytes) -> Any:
    try:
        import openpyxl
    except ImportError:
        raise ConfigError(f"reading {file} needs openpyxl: pip install openpyxl") from None
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it cannot keep
            return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError):
        raise DataError(f"{file} is not a readable workbook; save it as .xlsx, without a password") from None


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    return filled((line, _cells(row)) for line, row in enumerate(sheet.iter_rows(), 1))


def _cells(row: Any) -> list[str]:
    cells = [_text(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        text = str(value) if isinstance(value, int) else f"{value:.15g}"  # a spreadsheet's own precision
        # A postal code is often a number in the format 00000.
        return text.zfill(len(cell.number_format)) if re.fullmatch("0+", cell.number_format) else text
    return str(value)
