"""Reads one CSV file, strictly. Spark's own reader passes over bad bytes, stray quotes and ragged rows."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO

from fuzzyspark.errors import DataError
from fuzzyspark.job.read.layout import HEAD_ROWS, Header, Row, Table, filled, find_header, read_table
from fuzzyspark.job.read.source_config import Source

HEAD_LINES = 1000
_DELIMITERS = ",;\t|"
_LONGEST_VALUE = 16 << 20  # characters; a quote that is never closed stops here


def read_csv(file: str, stream: IO[bytes], source: Source, wanted: Sequence[str]) -> Table:
    """The table in `stream`. `wanted` are column names to expect, and `file` is for messages."""
    csv.field_size_limit(_LONGEST_VALUE)
    lines = _lines(file, stream, source.encoding)
    first = list(islice(lines, HEAD_LINES))
    if first:
        first[0] = first[0].removeprefix("\ufeff")
        if "\0" in first[0]:
            raise DataError(f'{file} is not {source.encoding} text; set encoding ("utf-16"?) or format')
    delimiter = source.delimiter or _find_delimiter(file, first, source, wanted)
    header = find_header(_head(first, delimiter), source, wanted)
    # In "a, b, c" the spaces belong to the separator.
    padded = bool(header and header.cells[1:] and all(cell[:1] == " " for cell in header.cells[1:]))
    head = _head(first, delimiter, padded)
    header = find_header(head, source, wanted)
    # A title need not be valid CSV, so parsing starts at the header.
    skipped = max(0, header.line - 1) if header else 0
    rows = _rows(file, chain(first[skipped:], lines), delimiter, padded, skipped, strict=True)
    return read_table(file, head, header, filled(rows), wanted)


def _lines(file: str, stream: IO[bytes], encoding: str) -> Iterator[str]:
    count = 0
    try:
        for line in io.TextIOWrapper(stream, encoding, newline=""):
            count += 1
            yield line
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            count += error.object[: error.start].count(b"\n")
        raise DataError(
            f"{file}, line {count + 1}: the bytes are not {encoding}. Set encoding to the one that the file "
            'was saved in, such as "windows-1252" or "utf-16"'
        ) from None


def _rows(
    file: str, lines: Iterable[str], delimiter: str, padded: bool, skipped: int, strict: bool
) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=strict)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{file}, line {line}: a quoted value does not end properly ({error}). "
            'Close the quote, and write a quote inside a value as ""'
        ) from None


def _head(lines: list[str], delimiter: str, padded: bool = False) -> list[Row]:
    with suppress(DataError):
        return list(islice(filled(_rows("", lines, delimiter, padded, 0, strict=False)), HEAD_ROWS))
    return []


def _find_delimiter(file: str, lines: list[str], source: Source, wanted: Sequence[str]) -> str:
    """The separator under which the header names the most wanted columns and the records fit it best."""

    def fit(head: list[Row], header: Header | None) -> tuple[int, bool, float]:
        if header is None:
            return 0, False, 0
        body = [len(cells) == len(header.cells) for line, cells in head if line > header.line]
        if len(header.cells) == 1:
            return header.hits, False, 0
        return header.hits, True, sum(body) / len(body) if body else 1

    heads = {delimiter: _head(lines, delimiter) for delimiter in _DELIMITERS}
    fits = {delimiter: fit(head, find_header(head, source, wanted)) for delimiter, head in heads.items()}
    best, *rivals = [delimiter for delimiter in fits if fits[delimiter] == max(fits.values())]
    if rivals and fits[best][1] and not source.names:
        raise DataError(f"{file} can be split at {best!r} or at {rivals[0]!r}; set delimiter")
    return best
