import openpyxl
import pandas as pd
import pytest

import fuzzyspark as fs
from fuzzyspark.options.label_sources import read_labels
from fuzzyspark.tuning.sheet import write_sheet

ON = [fs.Text("name", "city")]
LABELS = ((("Wien",), ("Vienna",), True), (("007",), ("NA",), False))
ODD = [
    "=1+1",
    "+1",
    "@A1",
    "#N/A",
    "<script>",
    " a ",
    "a\r\nb\x00",
    "_x000D_",
    "_x005F_",
    "<U+0041>",
    "1.50",
    "北方",
]


def test_values_stay_text_in_the_sheet_and_come_back_unchanged(tmp_path):
    path, values = tmp_path / "new" / "review.xlsx", [*ODD, "a" * 40_000]
    assert write_sheet(pd.DataFrame({"left: name": values, "right: city": "x"}), path) == len(ODD)
    assert read_labels(path, ON) == ()
    book = openpyxl.load_workbook(path)
    assert {cell.data_type for cell in book.active["B"]} == {"s"}
    for cell in book.active["A"][1:]:
        cell.value = "yes"
    book.active["F3"] = "a note beside the table"
    book.save(path)
    assert [each.left[0] for each in read_labels(path, ON)] == ODD
    with pytest.raises(fs.ConfigError, match="may hold someone's marks"):
        write_sheet(pd.DataFrame({"left: name": []}), path)


@pytest.mark.parametrize(
    "text",
    [
        "match,left: name,right: city\nyes,Wien,Vienna\nno,007,NA\n,a,b\n",
        "\ufeffReviewed in May\r\n\r\nLeft_Name;Right_City;Note;Decision\r\n"
        "Wien;Vienna;ok;YES \r\n;;;\r\n007;NA;;N\r\n",
        "name\tcity\tlabel\nWien\tVienna\t1\n007\tNA\t0\n",
        "left,right,match\nWien,Vienna,yes\nleft,right,match\n007,NA,no\n",
        "left,right,match\nWien,Vienna,true\n007,NA,False\na,b\n",
    ],
)
def test_a_csv_file_as_people_save_it(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read_labels(str(tmp_path / "a.csv"), ON) == LABELS


def test_frames_and_lists(spark):
    rows = [("Wien", "Vienna", True), ("007", "NA", False), ("a", "b", None)]
    assert read_labels(rows, ON) == LABELS
    assert read_labels(pd.DataFrame(rows, columns=["name", "city", "match"]), ON) == LABELS
    assert read_labels(spark.createDataFrame(rows, "name string, city string, match boolean"), ON) == LABELS
    matches = pd.DataFrame({"name": ["Wien", "007"], "city": ["Vienna", "NA"]})
    assert read_labels([matches, rows[1]], ON) == LABELS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"left,right,match\na,b,yes\nc,d,maybe", "row 3: match must be yes, no or empty"),
        ("a.csv", b"left,right,match\na,b,yes\na,b,no", "row 3: this pair has the opposite mark"),
        ("a.csv", b"left,right,ok\na,b,no", "needs the columns 'left: name', 'right: city', 'match'"),
        ("a.csv", b"left,right,match\n\xe9,b,no", "CSV in UTF-8"),
        ("a.csv", b"Wien,secret,yes\na,b,no", "needs the columns"),
        ("a.csv", b"secret,secret,match\na,b,no", "needs the columns"),
        ("a.csv", b"left,right,match\nsecret,b,c,no", "line 2: the row does not fit"),
        ("a.xlsx", b"left,right,match", "save it as .xlsx"),
        ("b.xlsx", None, "No such file"),
    ],
)
def test_a_file_that_cannot_be_used(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(fs.ConfigError, match=message) as caught:
        read_labels(tmp_path / name, ON)
    assert "secret" not in str(caught.value)
