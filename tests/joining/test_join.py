"""Joins through Spark equal the oracle's, for every join type and however the work is cut."""

import random
from unittest.mock import patch

import pytest

import fuzzyspark as fs
from fuzzyspark.spark import blocks
from tests.search.harness import families
from tests.spark.harness import check, small_tiles

SCHEMA = "id int, a string, b string, e string, n int"


def tables(seed, count=45):
    """With duplicate rows, missing values and many ties."""
    rng = random.Random(seed)
    first, second = (
        families(seed, count, (3, 5, 9), "abc ", roots=8),
        families(seed + 1, count, (4,), "xyz", roots=3),
    )
    sides = []
    for a, b in zip(first, second, strict=True):
        rows = [
            {
                "id": n,
                "a": x,
                "b": rng.choice([y, y, y, None]),
                "e": rng.choice("ppppqr"),
                "n": rng.choice([1, 2, 9, None]),
            }
            for n, (x, y) in enumerate(zip([*a, None, " ", "北方"[len(sides)]], [*b, *b[:3]], strict=True))
        ]
        sides.append(rows + rows[:3] + [row | {"id": 100 + row["id"]} for row in rows[:6]])
    return sides


@pytest.mark.parametrize(
    ("how", "partitions", "load"),
    [
        ("inner", 1, 10**6),
        ("left", 3, 400),
        ("right", 2, 500),
        ("full_outer", 5, 400),
        ("semi", 2, 500),
        ("left_anti", 1, 500),
    ],
)
def test_each_join_type(spark, how, partitions, load):
    with small_tiles(load):
        assert check(spark, *tables(1), SCHEMA, partitions=partitions, on="a", how=how, threshold=0.85) > 3


@pytest.mark.parametrize(
    "options",
    [
        {"keep": "best", "threshold": 0, "how": "left"},
        {"keep": 3, "threshold": 0.5, "how": "full"},
        {"keep": "best", "threshold": 0.5, "ties": "all"},
        {"keep": 2, "threshold": 0.5, "prefer": {"n": "desc"}},
        {"keep": "best", "threshold": 0.5, "keep_per": "e"},
        {"keep": 2, "on": fs.Text("a", max_distance=3)},
        {"keep": "best", "threshold": 0.5, "on": [fs.Text("a"), fs.Text("b", missing="skip"), fs.Exact("e")]},
    ],
    ids=lambda options: " ".join(options),
)
def test_each_keep(spark, options):
    with small_tiles(1200 if isinstance(options.get("on"), list) else 600):
        assert check(spark, *tables(2), SCHEMA, **{"on": "a"} | options) > 30


@pytest.mark.long
def test_rarity_is_the_same_whether_one_tile_or_many_hold_the_reference(spark):
    on = [fs.Text("a", metric="tfidf"), fs.Text("b", missing=0.5)]
    for load in (10**6, 1500):
        with small_tiles(load):
            assert check(spark, *tables(3), SCHEMA, on=on, threshold=0.6) > 20


@pytest.mark.parametrize(
    "options",
    [
        {"on": fs.Text("a", max_distance=2)},
        {"on": [fs.Text("a"), fs.Number("n", within=1), fs.Exact("e")], "threshold": 0.4},
        {
            "on": "a",
            "threshold": 0.4,
            "block": [fs.PrefixKey("a", length=1), fs.QGramKey("b", q=2), fs.PhoneticKey("a")],
        },
        {"on": fs.Text("a", max_distance=1), "keep": "best"},
    ],
    ids=["segments", "gates", "lossy", "best"],
)
def test_blocking_codes_report_each_pair_once_and_split_hot_blocks(spark, options):
    with small_tiles(900, coded=True):
        assert check(spark, *tables(4), SCHEMA, **options) > 20


@pytest.mark.parametrize(
    ("options", "coded"),
    [
        ({"on": fs.Text("a", metric="email", normalize=None), "how": "left"}, True),
        ({"on": [fs.Text("a", metric="url", normalize=None), fs.Text("e")], "threshold": 0.5}, False),
    ],
    ids=["needed", "outweighed"],
)
@pytest.mark.long
def test_contacts_go_to_tiles_by_their_codes_only_if_a_match_needs_them(spark, options, coded):
    sides = [
        [row | {"a": row["a"] and f"customer{row['a']}@example.com"} for row in side]
        for side in tables(5, 20)
    ]
    with small_tiles(2500, coded=True), patch.object(blocks, "_code_keys", wraps=blocks._code_keys) as coding:
        assert check(spark, *sides, SCHEMA, **options) > 20
    assert coding.called == coded
