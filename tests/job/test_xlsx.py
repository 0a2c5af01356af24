import io
from datetime import datetime

import openpyxl
import pytest

from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.xlsx import read_xlsx

TABLE = [
    ["Cities"],
    [],
    [None, "zip", "City", "since", "area"],
    [None, 1427, "Rome", datetime(2020, 1, 31), 0.1 + 0.2],
    [],
    [None, "00002", "Oslo"],
]


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        sheet["B4"].number_format = "00000"
    book.save(content)
    return content.getvalue()


def read(content, **keys):
    table = read_xlsx("f.xlsx", content, Source(path="f.xlsx", **keys), ["city"])
    return table.names, list(table.records)


def test_the_sheet_with_the_columns_reads_as_text():
    assert read(workbook(notes=[["Read me"]], data=TABLE)) == (
        ["zip", "city", "since", "area"],
        [["01427", "Rome", "2020-01-31", "0.3"], ["00002", "Oslo", "", ""]],
    )


def test_two_likely_sheets_need_a_choice():
    content = workbook(old=TABLE, new=[["city"], ["Bern"]])
    with pytest.raises(DataError, match="old, new; set sheet"):
        read(content)
    with pytest.raises(ConfigError, match="Did you mean 'new'"):
        read(content, sheet="New")
    assert read(content, sheet="new") == (["city"], [["Bern"]])


def test_another_kind_of_file_is_refused():
    with pytest.raises(DataError, match="not a readable workbook"):
        read(b"city\nRome\n")
