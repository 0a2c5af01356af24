import io
import re
from datetime import datetime
from zipfile import ZipFile

import openpyxl
import pytest

from fuzzyspark.errors import ConfigError, DataError
from tests.job import test_csv_text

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
    return test_csv_text.read(content, kind="xlsx", **keys)


def rewritten(content, *changes):
    """The workbook with its XML changed, as another program would have written it."""
    changed = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as old, ZipFile(changed, "w") as new:
        parts = {name: old.read(name).decode() for name in old.namelist()}
        for pattern, text in changes:
            assert any(re.search(pattern, part) for part in parts.values())
            parts = {name: re.sub(pattern, text, part) for name, part in parts.items()}
        for name, part in parts.items():
            new.writestr(name, part)
    return changed.getvalue()


def test_the_sheet_with_the_columns_reads_as_text():
    assert read(workbook(notes=[["Read me"]], data=TABLE)) == (
        ["zip", "city", "since", "area"],
        [["01427", "Rome", "2020-01-31", "0.3"], ["00002", "Oslo", "", ""]],
    )


def test_two_likely_sheets_need_a_choice():
    content = workbook(old=TABLE, new=[["city"], ["Bern"]])
    with pytest.raises(DataError, match="old, new; set left\\.sheet"):
        read(content)
    with pytest.raises(ConfigError, match="Did you mean 'new'"):
        read(content, sheet="New")
    assert read(content, sheet="new") == (["city"], [["Bern"]])


def test_another_kind_of_file_is_refused():
    with pytest.raises(DataError, match="not a readable workbook"):
        read(b"city\nRome\n")


@pytest.mark.parametrize(
    ("value", "mask", "text"),
    [
        (14271234, "00000-0000", "01427-1234"),
        (14271234, r"00000\-0000;@", "01427-1234"),
        (1427, r"[<=99999]00000;00000\-0000", "01427"),
        (12345678, r"000\-00\-0000", "012-34-5678"),
        (7, '"A0-"000', "A0-007"),
        (123456, "00000", "123456"),
        (1200, "#,##0.00", "1200"),
        (0.25, "0.00%", "0.25"),
    ],
)
def test_a_code_keeps_the_zeros_of_its_format(value, mask, text):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["A2"] = "city", value
    book.active["A2"].number_format = mask
    book.save(content)
    assert read(content.getvalue())[1] == [[text]]


def test_a_formula_needs_its_stored_value():
    content = workbook(notes=[["=1"]], data=[["=TODAY()"], ["n", "city"], [1, "=A1"]])
    with pytest.raises(DataError, match="sheet data, line 3: the formula in column 2 has no stored value"):
        read(content)
    for value in ("Rome", ""):
        stored = '<c r="B3"><f>A1</f><v ?/?>(</v>)?', f'<c r="B3" t="str"><f>A1</f><v>{value}</v>'
        assert read(rewritten(content, stored))[1] == [["1", value]]


def test_escaped_characters_are_restored():
    content = workbook(data=[["city"], ["a_x000D_\nb"], ["_x005F_x000D_"], ["_xD83D__xDE00_"]])
    assert read(content)[1] == [["a\r\nb"], ["_x000D_"], ["😀"]]


def test_strict_open_xml_reads_as_the_usual_kind():
    strict = rewritten(
        workbook(data=TABLE),
        (r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/", r"purl.oclc.org/ooxml/\1/"),
        ("<workbook ", '<workbook conformance="strict" '),
        ("<workbookPr", '<workbookPr dateCompatibility="0"'),
        ('t="n"><v>43861</v>', 't="d"><v>2020-01-31</v>'),
    )
    assert read(strict) == read(workbook(data=TABLE))


def test_a_damaged_sheet_is_refused():
    with pytest.raises(DataError, match="damaged"):
        read(rewritten(workbook(data=TABLE), ("</sheetData>", "")))
