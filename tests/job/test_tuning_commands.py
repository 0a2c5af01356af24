"""`estimate`, `tune` and `explain` on a job's config."""

import json
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from fuzzyspark.job.cli import main

CONFIG = """
left.path = "left.csv"
right.path = "right.csv"
[join]
keep = "best"
threshold = 0.8
on = [{ left = "name", right = "city" }, { kind = "date", left = "day", within_days = 2 }]
"""


@pytest.fixture(autouse=True)
def _job(_in_an_empty_folder):
    Path("job.toml").write_text(CONFIG)
    Path("left.csv").write_text("name,day\nBern,31.01.2024\nKatz,31.01.2024\nOslo,31.01.2024\n")
    Path("right.csv").write_text(
        "city,day\nBerne,2024-02-01\nBerns,2024-02-01\nCatz,2024-02-01\nOslo,2024-02-01\n"
    )


@pytest.mark.long
def test_the_review_loop(classic, capsys):
    assert main(["tune", "job.toml", "--review", "review.xlsx"]) == 0
    assert "Wrote 3 doubtful pairs" in capsys.readouterr().out
    assert "Catz" in Path("tune.html").read_text("utf-8")
    book = openpyxl.load_workbook("review.xlsx")
    header, *rows = book.active.iter_rows()
    assert [cell.value for cell in header[:5]] == [
        "match",
        "left: name",
        "left: day",
        "right: city",
        "right: day",
    ]
    for row in rows:
        assert row[2].value == "2024-01-31"
        row[0].value = {"Berne": "no", "Catz": "Yes"}.get(row[3].value)
    book.save("review.xlsx")
    assert main(["tune", "job.toml", "--review", "review.xlsx"]) == 2

    assert main(["run", "job.toml", "--set", "join.overrides=review.xlsx", "--set", "output.path=out"]) == 0
    found = {row["name"]: row["city"] for row in pq.read_table("out").to_pylist()}
    assert found == {"Bern": "Berns", "Katz": "Catz", "Oslo": "Oslo"}
    Path("left.csv").write_text(Path("left.csv").read_text().replace("Katz", "KATZ"))
    assert main(["run", "job.toml", "--set", "join.overrides=review.xlsx", "--set", "output.path=later"]) == 0
    assert json.loads(Path("later/_summary.json").read_text())["overrides"] == {"given": 2, "found_no_row": 1}
    assert "Katz" not in Path("out/_summary.json").read_text() + capsys.readouterr().err


def test_estimate_fails_above_max_matches(classic, capsys):
    assert main(["estimate", "job.toml", "--set", "join.max_matches=1"]) == 4
    printed = capsys.readouterr()
    assert printed.out.startswith("Matches       2\n")
    assert "max_matches is 1" in printed.err


def test_explain_reads_the_reference_from_the_config(capsys):
    values = [
        "--left",
        "name=Oslo",
        "--left",
        "day=2024-01-01",
        "--right",
        "city=Oslo",
        "--right",
        "day=2024-01-09",
    ]
    assert main(["explain", "job.toml", *values, "--metric", "tfidf"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("No match: day fails")
    assert "can differ" not in printed
    assert main(["explain", "job.toml", "Oslo", "Oslo"]) == 2
    assert "one value for each of: name, day" in capsys.readouterr().err


def test_explain_reads_numbers_as_each_side_spells_them(capsys):
    Path("n.toml").write_text("""
        left = { path = "a.csv", decimal = "," }
        right.path = "b.csv"
        join.on = [{ kind = "number", left = "n", within = 0 }]
    """)
    assert main(["explain", "n.toml", "1.234", "1234"]) == 0
    assert capsys.readouterr().out.startswith("Match")
