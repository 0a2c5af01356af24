"""Random histories of changes, each night against a full run."""

import random
import tempfile
from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import fuzzyspark as fs
from tests.spark.harness import frame

SCHEMA = "id int, name string, shop string"
slow = pytest.mark.slow


def live_through(draw, nights):
    """A table on each night, with rows added, changed and deleted."""

    def invent(number):
        name = "".join(draw.choices("abC", k=draw.randint(3, 5)))
        return number, name if draw.random() > 0.05 else None, draw.choice("xy")

    rows, history = [invent(n) for n in range(30)], []
    for night in range(nights):
        history.append(rows)
        rows = [invent(row[0]) if draw.random() < 0.1 else row for row in rows if draw.random() > 0.1]
        rows += [invent(100 * (night + 1) + n) for n in range(draw.randint(0, 4))]
    return history


def histories(test):
    """Hypothesis starts with the simplest draw, so each history is seeded from the options too."""
    examples = max(settings().max_examples // 40, 1)
    return settings(max_examples=examples, phases=[Phase.generate])(given(seed=st.integers(0, 10**6))(test))


@pytest.mark.parametrize(
    "options",
    [
        {"keep": "best", "how": "full", "threshold": 0.4},
        pytest.param({"keep": "all", "how": "left", "details": True}, marks=slow),
        pytest.param({"keep": 2, "keep_per": "shop", "prefer": "id desc", "threshold": 0}, marks=slow),
        pytest.param({"keep": "best", "threshold": 0}, marks=slow),
        pytest.param({"keep": "one_to_one", "how": "right", "threshold": 0.6}, marks=slow),
        pytest.param({"how": "anti"}, marks=slow),
        pytest.param({"how": "semi", "block": fs.PrefixKey("name", length=1)}, marks=slow),
        pytest.param(
            {"keep": "best", "ties": "all", "concat": "|", "overrides": [("aaa", "CCC", True)]}, marks=slow
        ),
    ],
)
@histories
def test_a_join_equals_a_full_run(spark, options, seed):
    draw = random.Random(f"{seed} {options}")
    with tempfile.TemporaryDirectory() as state:
        for sides in zip(live_through(draw, 3), live_through(draw, 3), strict=True):
            tables = [frame(spark, rows, SCHEMA) for rows in sides]
            nightly, full = (
                fs.fuzzy_join(*tables, "name", **options, **more).collect() for more in ({"state": state}, {})
            )
            assert Counter(map(str, nightly)) == Counter(map(str, full))
            assert full


@pytest.mark.parametrize(
    "options",
    [
        {"on": fs.Text("name", max_distance=0.3, relative_to="right"), "key": "id"},
        pytest.param(
            {"on": ["name", fs.Different("shop")], "linkage": "connected", "prefer": "id desc"}, marks=slow
        ),
        pytest.param({"on": "name", "linkage": "average", "threshold": 0.7, "key": "id"}, marks=slow),
    ],
)
@histories
@pytest.mark.long
def test_a_grouping_equals_a_full_run(spark, options, seed):
    def describe(rows):
        return Counter(
            (*row[:3], frozenset(each.id for each in rows if each.group_id == row.group_id), *row[4:])
            for row in rows
        )

    with tempfile.TemporaryDirectory() as state:
        for rows in live_through(random.Random(f"{seed} {options}"), 3):
            nightly, full = (
                fs.fuzzy_group(frame(spark, rows, SCHEMA), **options, **more).collect()
                for more in ({"state": state}, {})
            )
            assert describe(nightly) == describe(full)


@slow
def test_weights_stay_frozen_until_enough_has_changed(spark, tmp_path):
    def join(right, **more):
        left = frame(spark, [(0, "north road", "x"), (1, "mill road", "x")], SCHEMA)
        found = fs.fuzzy_join(left, right, fs.Text("name", metric="tfidf"), threshold=0.1, **more)
        return Counter(map(tuple, found.collect()))

    names = [
        (n, f"{word} road", "x")
        for n, word in enumerate(
            ["north", "south", "mill", "east", "west", "old", "new", "high", "low", "far"]
        )
    ]
    first, second, third = (
        frame(spark, names + [(n, f"north {n}", "x") for n in range(more)], SCHEMA) for more in (0, 1, 5)
    )
    index = fs.build_index(first, fs.Text("name", metric="tfidf"), tmp_path / "index").update(
        second.where("name = 'north 0'")
    )
    assert join(first, state=tmp_path / "state") == join(first)
    assert join(second, state=tmp_path / "state") == join(index) != join(second)
    assert join(third, state=tmp_path / "state") == join(third)
    assert join(index, state=tmp_path / "other") == join(index, state=tmp_path / "other") == join(index)
