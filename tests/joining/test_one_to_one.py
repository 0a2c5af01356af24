import random
from collections import Counter

import pytest
from pyspark.sql import functions as F

import fuzzyspark as fs
from fuzzyspark.joining import one_to_one as one_to_one_join
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.spark import graph, tiles
from tests.oracle.graphs import one_to_one
from tests.oracle.joins import padded

SCHEMA = "name string, size int"


def rows(seed, count):
    """Few letters and few sizes, so that ties, equal keys and equal rows abound."""
    draw = random.Random(seed)
    names = ["".join(draw.choices("abC", k=draw.randint(3, 4))) for _ in range(count // 2)]
    names += [None, names[0].lower(), f"lone {seed}" * seed]
    return [{"name": draw.choice(names), "size": draw.choice([1, 2, 3, None])} for _ in range(count)]


def expected(left, right, options):
    def place(table):
        return lambda n: ((table[n]["name"] or "").encode(), table[n]["size"] or 0)

    kept = one_to_one(left, right, options, left_order=place(left), right_order=place(right))
    for ours, theirs, item in padded(left, right, kept, options.how):
        values = [*(ours.values() if ours else [None] * 2), *(theirs.values() if theirs else [None] * 2)]
        scores = [item[0].similarity, item[1], round(item[2], 9)] if item else [None] * 3
        yield tuple(values[:2] if options.how in ("semi", "anti") else values + scores)


def check(spark, left, right, **options):
    options |= {"keep": "one_to_one"}
    frames = [spark.createDataFrame(each, SCHEMA) for each in (left, right)]
    result = fs.fuzzy_join(*frames, **options).drop("distance")
    if "confidence" in result.columns:
        result = result.withColumn("confidence", F.round("confidence", 9))
    assert Counter(map(tuple, result.collect())) == Counter(expected(left, right, JoinOptions(**options)))


@pytest.mark.parametrize(
    "options",
    [
        {"how": "full", "threshold": 0.5, "prefer": {"size": "desc"}},
        {"how": "left", "on": fs.Text("name", max_distance=1)},
        {"how": "anti", "threshold": 0.7},
        *(pytest.param({"how": how}, marks=pytest.mark.slow) for how in ("inner", "right", "semi")),
    ],
    ids=lambda options: options["how"],
)
def test_equals_the_greedy_pass_over_rows(spark, options):
    check(spark, rows(1, 50), rows(2, 40), **{"on": "name"} | options)


def test_a_graph_too_large_for_one_task(spark, monkeypatch):
    monkeypatch.setattr(graph, "TASK_BYTES", 8000)
    check(spark, rows(3, 60), rows(4, 60), on=fs.Text("name", metric="levenshtein"), threshold=0.7)


@pytest.mark.parametrize(
    "options",
    [
        {"how": "full", "threshold": 0.7, "prefer": {"size": "desc"}},
        pytest.param({"on": fs.Text("name", max_distance=3)}, marks=pytest.mark.slow),
        pytest.param({"threshold": 0}, marks=pytest.mark.slow),
    ],
)
@pytest.mark.long
def test_a_crowd_is_matched_level_by_level(spark, monkeypatch, options):
    monkeypatch.setattr(tiles, "ROOM", 10)
    monkeypatch.setattr(one_to_one_join, "_SIMILARITIES", (1, 0.75))
    check(spark, rows(5, 60), rows(6, 50), **{"on": "name"} | options)


def test_equal_rows_are_capacity(spark):
    left, right = (spark.range(size).select("id", F.lit("Acme").alias("name")) for size in (100_000, 99_999))
    result = fs.fuzzy_join(left, right, "name", keep="one_to_one")
    counts = result.agg(F.count("*"), F.count_distinct("id"), F.count_distinct("id_right"))
    assert tuple(counts.first()) == (99_999,) * 3


def test_an_input_that_changes_is_read_once(spark):
    fresh = F.udf(lambda: str(random.SystemRandom().random())).asNondeterministic()
    left = spark.range(20).select(F.concat(F.lit("a long and steady start "), fresh()).alias("name"))
    result = fs.fuzzy_join(left, left, "name", threshold=0.5, keep="one_to_one")
    assert result.count() == 20


def test_no_pairs(spark):
    check(spark, rows(1, 5), [], on="name", how="left")
