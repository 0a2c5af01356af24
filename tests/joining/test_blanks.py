"""A value that shows nothing is missing, for every condition and feature."""

import sys

import pytest
from pyspark.sql import functions as F

import fuzzyspark as fs
from fuzzyspark.text.blanks import BLANKS, VISIBLE
from tests.search.harness import check
from tests.spark.harness import frame, names

LOOK_EMPTY = [" ", "\u00a0", "\u3000\t", "\u200b", "\ufeff \u00ad"]


def test_spark_and_python_know_the_same_blanks(spark):
    assert set(filter(str.isspace, map(chr, range(sys.maxunicode)))) < set(BLANKS)
    others = ["a", "-", "^", "]", "\0", "\u2010", "😀", "\u200ba"]
    visible = names(spark, *BLANKS, BLANKS, *others).where(F.col("name").rlike(VISIBLE))
    assert sorted(row.name for row in visible.collect()) == sorted(others)


@pytest.mark.parametrize(
    "on",
    [fs.Exact("a"), fs.Different("a"), fs.Text("a"), fs.Text("a", normalize=None), fs.email("a")],
    ids=str,
)
def test_blanks_match_nothing(on):
    rows = [{"a": value} for value in LOOK_EMPTY]
    assert check(rows, rows, on=on, threshold=0) == 0


def test_a_blank_date_is_missing_and_invisible_characters_around_one_do_not_count(spark):
    dates = names(spark, *LOOK_EMPTY, "\u200e2024-01-31")
    assert fs.fuzzy_join(dates, names(spark, "2024-01-31"), fs.Date("name", within_days=0)).count() == 1


def test_a_golden_record_takes_a_value_before_any_number_of_blanks(spark):
    rows = [(n, value) for n, blank in enumerate(LOOK_EMPTY) for value in (blank, blank, "LS1")]
    golden = fs.golden_records(frame(spark, rows, "group_id long, zip string"))
    assert [row.zip for row in golden.collect()] == ["LS1"] * len(LOOK_EMPTY)


def test_blanks_around_a_source_do_not_cost_it_its_priority(spark):
    rows = [(n, "first", f"{blank}crm{blank}") for n, blank in enumerate(LOOK_EMPTY)]
    rows += [(n, "second", "web") for n in range(len(LOOK_EMPTY))]
    rules = {"name": {"priority": "source", "order": ["crm ", "web"]}}
    golden = fs.golden_records(frame(spark, rows, "group_id long, name string, source string"), rules)
    assert [row.name for row in golden.collect()] == ["first"] * len(LOOK_EMPTY)
