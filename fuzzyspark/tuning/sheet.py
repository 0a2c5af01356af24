"""The review sheet. `read_labels` reads it back."""

from os import PathLike
from pathlib import Path

import pandas as pd

from fuzzyspark.errors import ConfigError
from fuzzyspark.options.label_files import escape_cell
from fuzzyspark.options.label_sources import DECISION
from fuzzyspark.printing import guard_write
from fuzzyspark.tables.xlsx_reader import import_openpyxl
from fuzzyspark.tables.xlsx_writer import CELL_CHARACTERS, build_xlsx, count_characters


def check_sheet_path(path: str | PathLike[str]) -> None:
    import_openpyxl()
    if Path(path).suffix.lower() != ".xlsx":
        raise ConfigError(f"the review sheet is a workbook: end {path} in .xlsx")
    if Path(path).exists():
        raise ConfigError(f"{path} exists and may hold someone's marks: name a new file")


def write_sheet(pairs: pd.DataFrame, path: str | PathLike[str]) -> int:
    """Returns the number of pairs written. One whose value does not fit a cell could not be read back."""
    check_sheet_path(path)
    table = [[DECISION, *pairs.columns], *([None, *row] for row in pairs.itertuples(index=False))]
    header, *rows = [[escape_cell(each) if isinstance(each, str) else each for each in row] for row in table]
    rows = [row for row in rows if all(count_characters(str(each)) <= CELL_CHARACTERS for each in row)]
    content = build_xlsx("review", header, rows, review=True)
    with guard_write(path), open(path, "xb") as file:
        file.write(content)
    return len(rows)
