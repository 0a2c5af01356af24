"""Builds a workbook of one sheet, in which text stays text."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from fuzzyspark.errors import ConfigError
from fuzzyspark.tables.xlsx_reader import import_openpyxl

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# What XML would refuse or alter, and what would be read as the escape for that: _x000D_.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def count_characters(text: str) -> int:
    """As a spreadsheet counts them, in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def build_xlsx(
    title: str, header: Sequence[Any], rows: Iterable[Sequence[Any]], *, review: bool = False
) -> bytes:
    """The file's content. With `review`, the first column offers yes and no, and scores show three digits."""
    openpyxl = import_openpyxl()
    book = openpyxl.Workbook(write_only=True)
    sheet, letter = book.create_sheet(title), openpyxl.utils.get_column_letter
    sheet.freeze_panes = "A2"

    def make_cell(value: Any, is_header: bool) -> Any:
        if isinstance(value, str):
            value = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            if count_characters(value) > CELL_CHARACTERS:  # openpyxl would cut it in silence
                raise ConfigError(f"a value is longer than the {CELL_CHARACTERS:,} characters of a cell")
        cell = openpyxl.cell.WriteOnlyCell(sheet, value)
        if isinstance(value, str):  # openpyxl has taken =1+1 for a formula, and #N/A for an error
            cell.data_type, cell.number_format, cell.quotePrefix = "s", "@", True
        elif review and isinstance(value, float):
            cell.number_format = "0.000"
        if is_header:
            cell.font = openpyxl.styles.Font(bold=True)
        return cell

    rows = iter(rows)
    head = [header, *islice(rows, 1000)]
    for at, values in enumerate(zip(*head, strict=True), 1):
        width = max(len(f"{each:.3f}" if isinstance(each, float) else str(each)) for each in values)
        sheet.column_dimensions[letter(at)].width = min(width + 3, 60)
    content = io.BytesIO()
    try:
        for count, row in enumerate(chain(head, rows), 1):
            sheet.append([make_cell(value, count == 1) for value in row])
        sheet.auto_filter.ref = f"A1:{letter(len(header))}{count}"
        if review:
            choice = openpyxl.worksheet.datavalidation.DataValidation(
                type="list", formula1='"yes,no"', allow_blank=True, sqref=f"A2:A{max(count, 2)}"
            )
            sheet.data_validations.append(choice)
    finally:
        book.save(content)  # which also removes openpyxl's temporary copy of the rows
    return content.getvalue()
