"""Finds the table among the rows of a CSV file or a sheet: its header, its columns and its records."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from fuzzyspark.errors import DataError
from fuzzyspark.job.read.source_config import Source

Row = tuple[int, list[str]]  # the line on which it starts, and its cells
HEAD_ROWS = 100  # the header is looked for among these
_BATCH_ROWS = 20_000


def fold(name: str) -> str:
    """A column name without what differs between two people typing it."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that are not blank."""
    return (row for row in rows if "".join(row[1]).strip())


def _extent(cells: list[str]) -> int:
    return max(at + 1 for at, cell in enumerate(cells) if cell.strip())


@dataclass(frozen=True)
class Header:
    """A row that may be the header, with the number of the config's columns that it names."""

    line: int
    cells: list[str]
    hits: int


def find_header(head: Sequence[Row], source: Source, wanted: Sequence[str]) -> Header | None:
    """The first row that names the most `wanted` columns; a title is told from it by being narrower."""
    if source.names:
        return Header(source.header_line or 0, list(source.names), len(wanted))
    names = {fold(name) for name in wanted}
    rows = [Header(line, cells, len(names & {fold(cell) for cell in cells})) for line, cells in head]
    if source.header_line:
        return next((row for row in rows if row.line == source.header_line), None)
    if not rows:
        return None
    usual = Counter(_extent(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    return max(rows, key=lambda row: (row.hits, _extent(row.cells) >= usual))


@dataclass(frozen=True)
class Table:
    """Column names, and the records under them, which can be read once."""

    names: list[str]
    records: Iterator[list[str]]

    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """The records with their columns in the order of `names`; an empty cell is null."""
        order = [[fold(own) for own in self.names].index(fold(name)) for name in names]
        while chunk := list(islice(self.records, _BATCH_ROWS)):
            arrays = [pa.array([record[at] or None for record in chunk], pa.string()) for at in order]
            yield pa.RecordBatch.from_arrays(arrays, list(names))


def read_table(
    file: str, head: Sequence[Row], header: Header | None, rows: Iterable[Row], wanted: Sequence[str]
) -> Table:
    """The table under `header`. `rows` are all filled rows, `head` the first of them."""
    if header is None:
        raise DataError(f"{file} has no header row: it is empty, or header_line names a blank line")
    body = [cells for line, cells in head if line > header.line]
    spelling = {fold(name): name for name in wanted}
    columns = {}
    for at, cell in enumerate(header.cells[: _extent(header.cells)]):
        if name := cell.strip():
            columns[at] = spelling.get(fold(name), name)
        elif any("".join(cells[at : at + 1]).strip() for cells in body):
            columns[at] = f"_c{at}"
    for name, count in Counter(map(fold, columns.values())).items():
        if count > 1:
            raise DataError(
                f"{file}, line {header.line}: {count} columns are named {name!r}; rename them, "
                "or give header_line and all column names in names"
            )
    # Some programs end every record with a separator, but not the header, or the reverse.
    widths = {len(cells) for cells in body}
    width = widths.pop() if len(widths) == 1 and min(widths) > max(columns) else len(header.cells)
    return Table(list(columns.values()), _records(file, rows, header, list(columns), width))


def _records(
    file: str, rows: Iterable[Row], header: Header, kept: list[int], width: int
) -> Iterator[list[str]]:
    unnamed = [at for at in range(width) if at not in kept]
    for line, cells in rows:
        if line <= header.line:
            continue
        if len(cells) != width or (unnamed and any(cells[at].strip() for at in unnamed)):
            raise DataError(
                f"{file}, line {line}: the row does not fit the header, with {len(cells)} fields for "
                f"{len(kept)} named columns. Mend it (a value that holds the separator needs quotes), "
                "or set delimiter or header_line"
            )
        yield [cells[at] for at in kept] if unnamed else cells
