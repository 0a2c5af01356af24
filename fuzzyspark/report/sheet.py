"""The review sheet. `spec.labels` reads it back."""

import io
from os import PathLike
from pathlib import Path

import pandas as pd

from fuzzyspark.errors import ConfigError
from fuzzyspark.report.wording import writing
from fuzzyspark.spec.label_files import escaped, spreadsheets
from fuzzyspark.spec.labels import DECISION

_CELL_CHARACTERS = 32_767


def check_sheet_path(path: str | PathLike[str]) -> None:
    spreadsheets()
    if Path(path).suffix.lower() != ".xlsx":
        raise ConfigError(f"the review sheet is a workbook: end {path} in .xlsx")
    if Path(path).exists():
        raise ConfigError(f"{path} exists and may hold someone's marks: name a new file")


def write_sheet(pairs: pd.DataFrame, path: str | PathLike[str]) -> int:
    """Returns the number of pairs written. One whose value does not fit a cell could not be read back."""
    check_sheet_path(path)
    openpyxl = spreadsheets()
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "review", "A2"
    table = [[DECISION, *pairs.columns], *([None, *row] for row in pairs.itertuples(index=False))]
    table = [[escaped(each) if isinstance(each, str) else each for each in row] for row in table]
    table = [row for row in table if all(len(str(each)) <= _CELL_CHARACTERS for each in row)]
    for row in table:
        sheet.append(row)
    for cells in sheet.columns:
        cells[0].font = openpyxl.styles.Font(bold=True)
        width = max(
            len(f"{cell.value:.3f}" if isinstance(cell.value, float) else str(cell.value)) for cell in cells
        )
        sheet.column_dimensions[cells[0].column_letter].width = min(width + 3, 60)
        for cell in cells:
            if isinstance(cell.value, str):  # openpyxl has taken =1+1 for a formula, and #N/A for an error
                cell.data_type, cell.number_format, cell.quotePrefix = "s", "@", True
            elif isinstance(cell.value, float):
                cell.number_format = "0.000"
    choice = openpyxl.worksheet.datavalidation.DataValidation(
        type="list", formula1='"yes,no"', allow_blank=True
    )
    choice.add(f"A2:A{max(len(table), 2)}")
    sheet.add_data_validation(choice)
    sheet.auto_filter.ref = sheet.dimensions
    content = io.BytesIO()
    book.save(content)
    with writing(path), open(path, "xb") as file:
        file.write(content.getvalue())
    return len(table) - 1
