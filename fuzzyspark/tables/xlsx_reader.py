"""Reads a workbook's sheets as text, the way that the same tables would read from CSV."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, time
from itertools import chain, islice, repeat
from types import ModuleType
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from fuzzyspark.errors import ConfigError
from fuzzyspark.tables.layout import TableFile
from fuzzyspark.tables.table import HEAD_ROWS, Row, TextTable, find_header, measure_width

# openpyxl knows only Transitional Open XML, not Strict, and strips the escape _x005F_ too early.
_REWRITTEN = {
    b"purl.oclc.org/ooxml/spreadsheetml/": b"schemas.openxmlformats.org/spreadsheetml/2006/",
    b"purl.oclc.org/ooxml/officeDocument/": b"schemas.openxmlformats.org/officeDocument/2006/",
    b' dateCompatibility="0"': b"",
    b"_x005F_": b"_x005f_",
}
_UNCALCULATED = "\0formula"
_MASK_PART = re.compile(r'(0)|\\(.)|"([^"]*)"|([-+()/ ])')


def import_openpyxl() -> ModuleType:
    try:
        import openpyxl
    except ImportError:
        raise ConfigError("an .xlsx file needs openpyxl: pip install 'fuzzyspark[xlsx]'") from None
    return openpyxl


def read_sheets(file: TableFile, stream: IO[bytes]) -> dict[str, TextTable]:
    """The table on each sheet, by the sheet's name."""
    load, content, has_formulas, tables = import_openpyxl().load_workbook, io.BytesIO(), False, {}
    try:
        with ZipFile(stream) as saved, ZipFile(content, "w") as copy:
            for name in saved.namelist():
                part = saved.read(name)
                for old, new in _REWRITTEN.items():
                    part = part.replace(old, new)
                has_formulas |= bool(re.search(rb"[<:]f[ >]", part))
                copy.writestr(name, part)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it cannot keep
            book = load(content, read_only=True, data_only=True)
            formulas = load(content, read_only=True) if has_formulas else None
    except (BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError):
        raise file.refuse(0, "it is not a readable workbook; save it as .xlsx, without a password") from None
    for sheet in book.worksheets:
        own = replace(file, path=f"{file.path}, sheet {sheet.title}")
        rows = _read_rows(sheet, formulas and formulas[sheet.title])
        head = list(islice(rows, HEAD_ROWS + (file.layout.header_line or 0)))
        header = find_header(own, head)
        checked = _check_formulas(own, chain(head, rows), header[0])
        tables[sheet.title] = TextTable(own, header, head, checked, ragged=True)
    return tables


def _read_rows(values: Any, formulas: Any) -> Iterator[Row]:
    for sheet in filter(None, (values, formulas)):
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    for line, (row, twins) in enumerate(zip(values, formulas or repeat(()), strict=False), 1):
        cells = [_format_cell(cell) for cell in row]
        for at, twin in enumerate(twins):
            if twin.data_type == "f" and row[at].value is None and row[at].data_type != "str":
                cells[at] = _UNCALCULATED
        if width := measure_width(cells):
            yield line, cells[:width]


def _check_formulas(file: TableFile, rows: Iterable[Row], start: int) -> Iterator[Row]:
    for line, cells in rows:
        if line >= start and _UNCALCULATED in cells:
            problem = f"the formula in column {cells.index(_UNCALCULATED) + 1} has no stored value"
            raise file.refuse(line, f"{problem}. Open the workbook in a spreadsheet program and save it")
        yield line, cells


def _format_cell(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):  # a spreadsheet's own precision is 15 digits
        return _fill_mask(str(value) if isinstance(value, int) else f"{value:.15g}", cell.number_format)
    text = "" if value is None else str(value)
    return re.sub("(?:_x[0-9A-Fa-f]{4}_)+", _decode_escapes, text) if "_x" in text else text


def _decode_escapes(found: re.Match[str]) -> str:
    return bytes.fromhex(re.sub("[_x]", "", found[0])).decode("utf-16-be", "replace")


def _fill_mask(number: str, mask: str) -> str:
    """A whole number as a format of zeros and plain text shows it, such as a postal code in 00000-0000."""
    if "00" not in mask or not number.isdecimal():
        return number
    if choice := re.fullmatch(r"\[<=(\d+)\](.*);(.*)", mask):
        mask = choice[2] if int(number) <= int(choice[1]) else choice[3]
    mask = mask.partition(";")[0]
    if _MASK_PART.sub("", mask):
        return number
    parts = _MASK_PART.findall(mask)
    places = sum(bool(zero) for zero, *_ in parts)
    digits = list(number.zfill(places))
    digits[: len(digits) - places + 1] = ["".join(digits[: len(digits) - places + 1])]  # all that overflow
    return "".join(digits.pop(0) if zero else "".join(text) for zero, *text in parts)
