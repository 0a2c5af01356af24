"""Reads CSV strictly. Spark's own reader passes over bad bytes, stray quotes and ragged rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import IO, Any

from fuzzyspark.errors import FuzzySparkError
from fuzzyspark.tables.layout import TableFile
from fuzzyspark.tables.table import HEAD_ROWS, Row, TextTable, count_wanted, find_header, measure_width

HEAD_LINES = 1000
_LONGEST_VALUE = 16 << 20  # characters; a quote that is never closed stops here


def read_csv(file: TableFile, stream: IO[bytes]) -> TextTable:
    lines = decode_lines(file, stream)
    first = list(islice(lines, HEAD_LINES + (file.layout.header_line or 0)))
    file = replace(file, delimiter=file.layout.delimiter or _find_delimiter(file, first))
    if {cell[:1] for cell in find_header(file, _split_head(file, first))[1][1:]} == {" "}:
        file = replace(file, padded=True)
    header = find_header(file, head := _split_head(file, first))
    start = header[0] or 1  # a title need not be valid CSV
    return TextTable(file, header, head, split_rows(file, chain(first[start - 1 :], lines), start))


def decode_lines(file: TableFile, stream: IO[bytes]) -> Iterator[str]:
    """The lines, without the byte-order mark that each of several joined files may start with."""
    number, encoding = 1, file.layout.encoding
    try:
        for line in io.TextIOWrapper(stream, encoding, newline=""):
            if number == 1 and "\0" in line:
                raise UnicodeError
            yield line.removeprefix("\ufeff")
            number += 1
    except UnicodeError as error:
        number += error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        setting = f"encoding (--{file.side}-encoding) to the file's own, such as windows-1252 or utf-16"
        raise file.refuse(number, f"the bytes are not {encoding}. Save it as CSV in UTF-8", setting) from None


def split_rows(file: TableFile, lines: Iterable[str], start: int, *, strict: bool = True) -> Iterator[Row]:
    """The rows that are not blank. `start` is the number of the first line."""
    csv.field_size_limit(_LONGEST_VALUE)
    quoting, line = file.layout.quoting, start
    quotes: Any = {"strict": strict, "quoting": csv.QUOTE_NONE if quoting is False else csv.QUOTE_MINIMAL}
    rows = csv.reader(lines, delimiter=file.delimiter, skipinitialspace=file.padded, **quotes)
    try:
        for cells in rows:
            end = start + rows.line_num
            if end > line + 1 and strict and not quoting and _hides_rows(cells, file.delimiter):
                problem = 'quotes join lines that also read as rows of their own. Write a lone " as """"'
                raise file.refuse(line, problem, "quoting = false if they are rows, or true if not")
            if "".join(cells).strip():
                yield line, cells
            line = end
    except csv.Error:
        problem = 'a quoted value does not end properly. Close it, and write a quote inside it as ""'
        raise file.refuse(line, problem, "quoting = false if quotes are plain text") from None


def _hides_rows(cells: list[str], delimiter: str) -> bool:
    """Whether the quotes around a value, taken as plain text, would leave whole rows."""
    for at, cell in enumerate(cells):
        first, *others = re.split("[\r\n]", cell)
        # Values often hold commas and line ends, so there the quotes must stand alone in their cells.
        suspect = delimiter == "\t" or {cell[:1], cell[-1:]} <= {delimiter, "\r", "\n"}
        if suspect and [line.count(delimiter) for line in (first, *others[-1:])] == [len(cells) - 1 - at, at]:
            return True
    return False


def _split_head(file: TableFile, lines: list[str]) -> list[Row]:
    start = file.layout.header_line or 1
    with suppress(FuzzySparkError):
        return list(islice(split_rows(file, lines[start - 1 :], start, strict=False), HEAD_ROWS))
    return []


def _find_delimiter(file: TableFile, lines: list[str]) -> str:
    """The separator under which the header names the most wanted columns and the records fit it best."""
    fits = {}
    for delimiter in ",;\t|":
        start, names = find_header(file, head := _split_head(replace(file, delimiter=delimiter), lines))
        body = [measure_width(cells) <= len(names) <= len(cells) for line, cells in head if line > start]
        share = sum(body) / len(body) if body else 1
        fits[delimiter] = count_wanted(file, names), len(names) > 1, share if len(names) > 1 else 0
    best, *rivals = [delimiter for delimiter in fits if fits[delimiter] == max(fits.values())]
    if rivals and fits[best][1] and not file.layout.names:
        raise file.refuse(0, f"it splits at {best!r} as well as at {rivals[0]!r}. Use quotes", "delimiter")
    return best
