"""Reads a table from a file's bytes, whatever its format."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.tables.csv_text import read_csv
from fuzzyspark.tables.layout import TableFile
from fuzzyspark.tables.table import TextTable, count_wanted
from fuzzyspark.tables.xlsx_reader import read_sheets


@contextmanager
def open_table(file: TableFile, kind: str, stream: IO[bytes]) -> Iterator[TextTable]:
    """A CSV file's table, or that on the sheet that is named or has the wanted columns. Closes `stream`."""
    is_gzip = file.path.lower().endswith(".gz")
    try:
        with stream:
            if kind == "xlsx":
                yield _choose_sheet(file, read_sheets(file, stream))
            else:
                yield read_csv(file, cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_gzip else stream)
    except (EOFError, gzip.BadGzipFile, SyntaxError, zlib.error):
        raise file.refuse(0, "it is cut short or damaged; replace it") from None


def _choose_sheet(file: TableFile, sheets: dict[str, TextTable]) -> TextTable:
    if file.layout.sheet and file.layout.sheet not in sheets:
        raise ConfigError(f"{file.path}: {describe_unknown('sheet', file.layout.sheet, sheets)}")
    hits = {name: (bool(table.head), count_wanted(file, table.header[1])) for name, table in sheets.items()}
    best = [file.layout.sheet] if file.layout.sheet else [n for n in hits if hits[n] == max(hits.values())]
    if len(best) > 1 and sheets[best[0]].head:
        raise file.refuse(0, f"the table could be on any of {', '.join(best)}; set {file.side}.sheet")
    return sheets[best[0]]
