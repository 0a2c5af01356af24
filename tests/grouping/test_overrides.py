import json
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest

import fuzzyspark as fs
from fuzzyspark.job.cli import main
from tests.spark.harness import frame

NAMES = [
    "Jon Smith",
    "Jon Smith",
    "Jon Smith",
    "Joan Smith",
    "Joann Smith",
    "Wien",
    "Vienna",
    "Viennna",
    "Oslo",
    "Osloo",
]
OVERRIDES = [
    ("Jon Smith", "Joan Smith", False),
    ("Wien", "Viennna", True),
    ({"id": 2}, {"id": 0}, False),
    ({"id": 77}, {"id": 0}, True),
]


def list_groups(rows):
    groups = defaultdict(set)
    for row in rows:
        groups[row.group_id].add(row.id)
    return sorted(map(sorted, groups.values()))


@pytest.mark.parametrize(
    "linkage", ["center", *(pytest.param(each, marks=pytest.mark.slow) for each in ("connected", "average"))]
)
def test_pairs_that_must_and_must_not_be_together(spark, linkage):
    table = frame(spark, list(enumerate(NAMES)), "id int, name string")
    plain = fs.fuzzy_group(table, "name", linkage=linkage).collect()
    with pytest.warns(UserWarning, match="1 of 4 overrides found no row"):
        mended = fs.fuzzy_group(table, "name", linkage=linkage, overrides=OVERRIDES).collect()
    assert list_groups(plain) == [[0, 1, 2, 3, 4], [5], [6, 7], [8, 9]]
    assert list_groups(mended) == [[0, 1], [2], [3, 4], [5, 6, 7], [8, 9]]
    assert sum(row.is_canonical for row in mended) == 5
    assert {row for row in mended if row.id > 7} == {row for row in plain if row.id > 7}
    if linkage == "connected":
        assert {(row.group_size, round(row.weakest_link, 2)) for row in mended if 5 <= row.id <= 7} == {
            (3, 0.92)
        }


def test_overrides_that_cannot_be_obeyed_are_refused(spark):
    table = frame(spark, list(enumerate(NAMES)), "id int, name string")
    with pytest.raises(fs.ConfigError, match="name equal rows by id"):
        fs.fuzzy_group(table, "name", overrides=[("Oslo", "Oslo", False)])
    with pytest.raises(fs.ConfigError, match="id column 'number'"):
        fs.fuzzy_group(table, "name", overrides=[({"number": 1}, {"number": 2}, False)])
    with pytest.raises(fs.ConfigError, match="chain of accepted pairs"):
        fs.fuzzy_group(table, "name", overrides=[("a", "b", True), ("c", "b", True), ("a", "c", False)])


@pytest.mark.slow
def test_the_job_reads_ids_and_counts_those_that_it_lacks(classic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.Series(NAMES, name="name").rename_axis("Person ID").to_csv("a.csv")
    Path("marks.csv").write_text("left_id;right_id;match\n5;7;yes\n8;9;no\n77;1;no\n")
    command = ["group", "a.csv", "--on", "name", "--overrides", "marks.csv", "--out", "out", "--overwrite"]
    for _ in range(2):
        assert main([*command, "--state", "state"]) == 0
        assert json.loads(Path("out/_summary.json").read_text())["overrides"] == {
            "given": 3,
            "found_no_row": 1,
        }
        rows = pd.read_parquet("out").assign(id=lambda own: own["Person ID"].astype(int)).itertuples()
        assert list_groups(rows) == [[0, 1, 2, 3, 4], [5, 6, 7], [8], [9]]
