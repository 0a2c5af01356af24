"""Reads a table from a file's bytes, whatever its format."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from fuzzyspark.errors import ConfigError, DataError, unknown
from fuzzyspark.tables.csv_text import read_csv
from fuzzyspark.tables.layout import TableFile
from fuzzyspark.tables.table import Table, count_wanted
from fuzzyspark.tables.xlsx import read_sheets


@contextmanager
def open_table(file: TableFile, kind: str, stream: IO[bytes]) -> Iterator[Table]:
    """A CSV file's table, or that on the sheet that is named or has the wanted columns. Closes `stream`."""
    content: Any = gzip.open(stream) if file.path.lower().endswith(".gz") else stream  # noqa: SIM115
    try:
        with stream:
            yield (
                _choose_sheet(file, read_sheets(file, content)) if kind == "xlsx" else read_csv(file, content)
            )
    except (EOFError, gzip.BadGzipFile, SyntaxError, zlib.error):
        raise DataError(f"{file.path} is cut short or damaged; replace it") from None


def _choose_sheet(file: TableFile, sheets: dict[str, Table]) -> Table:
    if file.layout.sheet and file.layout.sheet not in sheets:
        raise ConfigError(f"{file.path}: {unknown('sheet', file.layout.sheet, sheets)}")
    hits = {name: (bool(table.head), count_wanted(file, table.header[1])) for name, table in sheets.items()}
    best = [file.layout.sheet] if file.layout.sheet else [n for n in hits if hits[n] == max(hits.values())]
    if len(best) > 1 and sheets[best[0]].head:
        raise DataError(f"{file.path}: the table could be on any of {', '.join(best)}; set {file.side}.sheet")
    return sheets[best[0]]
