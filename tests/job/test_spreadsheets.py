"""Outputs that people open in a spreadsheet."""

import csv
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError
from tests.job.test_outputs import numbers, publish

FORMULAS = [
    "=1+1",
    "@SUM(1)",
    "+A1",
    "-1+1",
    "-2*3",
    " =1",
    "\t=1",
    "\r\n@a",
    "-1\n=2",
    "＝1",
    "+cmd|' /C a'!A0",
]
INERT = [
    "-4.5",
    "+44 20 7946 0000",
    "+1 (555) 123-4567",
    "-1,234.50",
    "-1e-5",
    "-5%",
    "-$5",
    "-",
    "a@b",
    "'=1",
]


def read_csv(folder):
    with next(Path(folder).rglob("*.csv")).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_a_csv_cell_that_would_run_gets_an_apostrophe(run):
    frame = run.spark.createDataFrame([(each, -1) for each in FORMULAS + INERT], ["=a.b", "-1"]).coalesce(1)
    publish(run, frame.withColumn("@part", F.lit("-x")), path="safe.csv", partition_by=["@part"])
    cells = [*(f"'{each}" for each in ["=a.b", *FORMULAS]), *INERT]
    assert read_csv("safe.csv/@part=-x") == [[cell, "-1"] for cell in cells]
    publish(run, frame, path="raw.csv", escape_formulas=False)
    assert [row[0] for row in read_csv("raw.csv")] == ["=a.b", *FORMULAS, *INERT]


def test_a_workbook_keeps_text_as_text_and_loses_no_digit(run):
    texts = [*FORMULAS, "007", "#N/A", "a\x01b", "_x000D_", " a "]
    publish(run, run.spark.createDataFrame([(each,) for each in texts], ["=v"]).coalesce(1), path="a.xlsx")
    cells = openpyxl.load_workbook("a.xlsx").active["A"]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [unescape(cell.value) for cell in cells] == ["=v", *texts]
    typed = {
        "7": 7,
        "9007199254740993": "9007199254740993",
        "float(0.1)": 0.1,
        "1.50": 1.5,
        "double('nan')": "NaN",
        "false": False,
        "int(null)": None,
        "date'2024-02-13'": datetime(2024, 2, 13),
        "date'1850-01-01'": str(date(1850, 1, 1)),
        "timestamp_ntz'2024-03-10 02:30:00'": datetime(2024, 3, 10, 2, 30),
        "timestamp_ntz'2024-03-10 02:30:00.000001'": "2024-03-10 02:30:00.000001",
        "array(1)": "[1]",
        "x'0A'": "0A",
    }
    frame = numbers(run, 1).selectExpr(*(f"{each} AS c{at}" for at, each in enumerate(typed)))
    publish(run, frame, path="a.xlsx", mode="overwrite")
    assert list(openpyxl.load_workbook("a.xlsx").active.values)[1] == tuple(typed.values())


def test_a_workbook_that_cannot_be_replaced_stays(run):
    publish(run, numbers(run, 1), path="a.xlsx")
    before = Path("a.xlsx").read_bytes()
    for frame, message in [
        (numbers(run, 1_048_576), "1,048,575 rows"),
        (numbers(run, 1).select(F.repeat(F.lit("a"), 32_768).alias("essay")), "the column 'essay'"),
        (numbers(run, 1).select(F.repeat(F.lit("😀"), 20_000).alias("essay")), "32,767 characters"),
    ]:
        with pytest.raises(ConfigError, match=message):
            publish(run, frame, path="a.xlsx", mode="overwrite")
    assert Path("a.xlsx").read_bytes() == before
    book = openpyxl.load_workbook("a.xlsx")
    book.active["B2"] = "checked"
    book.save("a.xlsx")
    with pytest.raises(ConfigError, match="saved again"):
        publish(run, numbers(run, 1), path="a.xlsx", mode="overwrite")
    assert openpyxl.load_workbook("a.xlsx").active["B2"].value == "checked"


@pytest.mark.parametrize("path", ["a.xls", "a.ODS"])
def test_another_kind_of_workbook_is_not_written_as_parquet(run, path):
    with pytest.raises(ConfigError, match=r"that is written is \.xlsx"):
        publish(run, numbers(run, 1), path=path)
