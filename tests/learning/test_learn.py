import random
from itertools import combinations

import pandas as pd
import pytest

import fuzzyspark as fs
from fuzzyspark.learning import for_joins
from fuzzyspark.spark import sampling
from tests.learning.people import LEFT, NOISY, RIGHT, SCHEMA, TRUE, add_noise, copy_badly, invent_people, rate
from tests.spark.harness import frame


@pytest.fixture(scope="module")
def tables(spark):
    return [frame(spark, add_noise(rows, n), NOISY) for n, rows in enumerate((LEFT, RIGHT))]


@pytest.fixture(scope="module")
def rule(tables):
    return fs.learn(*tables)


def test_the_rule_finds_the_matches_and_says_how_likely_each_is(tables, rule):
    rows = fs.fuzzy_join(
        *tables, rule, "left", keep="best", bands={"sure": 0.9, "maybe": 0.01}, bands_by="probability"
    )
    rows = rows.where("similarity IS NOT NULL").collect()
    assert rate({(row.id, row.id_right) for row in rows if row.similarity >= rule.threshold}, TRUE) > 0.97
    for row in rows:
        assert row.probability == pytest.approx(rule.probability.apply(row.similarity))
        assert row.verdict == ("sure" if row.probability >= 0.9 else "maybe")
        assert row.id == row.id_right or row.verdict == "maybe"


def test_columns_that_say_nothing_are_left_out_with_the_reason(rule):
    assert {name for each in rule.on for name in each.columns("left")} <= {
        "first",
        "last",
        "city",
        "born",
        "phone",
    }
    for note in (
        "id: it numbers",
        "line: it numbers",
        "country: it has one",
        "note: it is empty",
        "full: it repeats",
    ):
        assert f"Left out {note}" in str(rule)
    assert "date: matches score" in str(rule)


@pytest.mark.long
def test_order_and_partitions_do_not_change_the_rule(spark, rule, monkeypatch):
    monkeypatch.setattr(sampling, "count_chunks", lambda *_: 3)
    monkeypatch.setattr(sampling, "FEW_CHUNKS", 2)
    sides = [random.Random(n).sample(add_noise(rows, n), len(rows)) for n, rows in enumerate((LEFT, RIGHT))]
    left, right = (frame(spark, rows, NOISY).repartition(3) for rows in sides)
    assert fs.learn(left.select(left.columns[::-1]), right) == rule


@pytest.mark.long
def test_a_saved_rule_serves_every_feature(tables, rule, tmp_path):
    rule.save(tmp_path / "rule.toml")
    assert fs.load_rule(tmp_path / "rule.toml") == rule
    told = fs.explain_pair(*(add_noise(rows, 0)[0] for rows in (LEFT, RIGHT)), rule)
    assert told.matched
    assert f"{rule.threshold:g}" in told.reason
    expected = fs.fuzzy_join(*tables, rule).select("id", "id_right", "probability").collect()
    assert fs.estimate(*tables, rule).matches == len(expected)
    fs.build_index(tables[1], rule, tmp_path / "index")
    stored = fs.fuzzy_join(tables[0], fs.load_index(tables[0].sparkSession, tmp_path / "index"))
    assert sorted(stored.select("id", "id_right", "probability").collect()) == sorted(expected)


@pytest.mark.long
def test_the_review_sheet_teaches_and_overrides(tables, rule):
    tuning = fs.tune(*tables, rule, keep="best", bands={"yes": 0.95, "maybe": 0.3})
    assert tuning.suggested_threshold == round(rule.probability.midpoint, 2)
    sheet = tuning.list_doubtful(limit=30)
    assert sheet.similarity.min() < 0.4 < 0.85 < sheet.similarity.max()
    sheet["match"] = sheet.similarity > 0.315  # a more lenient judge than the rule
    taught = fs.learn(*tables, labels=sheet)
    assert (
        f"Used {sheet.match.sum()} pairs labelled as matching and {(~sheet.match).sum()} as not."
        in taught.notes
    )
    assert 0.25 < taught.threshold < rule.threshold - 0.1
    accepted = fs.fuzzy_join(*tables, rule, threshold=1, overrides=sheet).count()
    assert accepted == fs.fuzzy_join(*tables, rule, threshold=1).count() + sheet.match.sum()


@pytest.mark.long
def test_labels_that_show_no_fault_leave_the_rule_as_it_is(tables, monkeypatch):
    monkeypatch.setattr(for_joins, "SAMPLE", 60)  # so that most labelled rows are outside the sample
    plain, taught = fs.learn(*tables), fs.learn(*tables, labels=sorted(TRUE)[:12])
    assert (taught.on, taught.threshold, taught.probability) == (plain.on, plain.threshold, plain.probability)
    assert "The labels leave the rule as it is: it gets 12 of 12 right" in str(taught)


def test_labels_give_a_rule_where_the_scores_give_none(spark):
    """Every left row has four equally close right rows, and only labels can say that the code decides."""
    people, draw = invent_people(40, 3), random.Random(0)
    codes = [[f"{draw.randrange(10**6):06}" for _ in range(4)] for _ in people]
    right = [
        (4 * n + k, f"{row['first']} {row['last']}", codes[n][k])
        for n, row in enumerate(people)
        for k in range(4)
    ]
    left = [(n, name, code[:5] + "x") for n, name, code in right[::4]]
    tables = [frame(spark, rows, "id long, name string, code string") for rows in (left, right)]
    labels = pd.DataFrame({"left_id": [0, 4, 8, 12, 16, 999], "right_id": [0, 4, 8, 12, 16, 0]})
    taught = fs.learn(*tables, labels=[labels, (20, 21, False)])
    assert "Used 5 pairs labelled as matching and 1 as not." in taught.notes
    assert "Left out 1 label whose rows are not in the tables." in taught.notes
    assert max(taught.on, key=lambda each: each.weight).left == "code"


def test_unrelated_tables_get_no_rule(spark):
    left, right = (frame(spark, invent_people(200, seed), SCHEMA) for seed in (4, 5))
    with pytest.raises(fs.DataError, match="too little evidence"):
        fs.learn(left, right)


@pytest.mark.long
def test_other_names_scripts_and_gates(spark):
    greek = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβγδεζηθικλμνξοπρστυφχψωжя")
    left, right = (
        [
            (row["id"], f"{row['first']} {row['last']}".translate(greek), [row["phone"]], row["id"] % 2)
            for row in rows
        ]
        for rows in (LEFT, RIGHT)
    )
    left = frame(spark, left, "id long, who string, phones array<string>, half int")
    right = frame(spark, right, "id long, name string, phones array<string>, half int")
    rule = fs.learn(left, right, [("who", "name"), "phones", fs.Exact("half")])
    assert rule.on[-1] == fs.Exact("half")
    assert (
        rate(
            {tuple(row) for row in fs.fuzzy_join(left, right, rule).select("id", "id_right").collect()}, TRUE
        )
        > 0.95
    )


@pytest.mark.long
def test_one_table_gets_a_rule_for_grouping(spark):
    rows = RIGHT[:200] + copy_badly(RIGHT[:100], 3) + copy_badly(RIGHT[:40], 4)
    table = frame(spark, [row | {"n": n} for n, row in enumerate(rows)], SCHEMA + ", n int")
    rule = fs.learn(table.drop("id"))
    assert rule.linkage == "average"
    found = fs.fuzzy_group(table, rule).collect()

    def pair_by(name):
        return {frozenset((a.n, b.n)) for a, b in combinations(found, 2) if a[name] == b[name]}

    assert rate(pair_by("group_id"), pair_by("id")) > 0.95
    tuning = fs.tune(table, rule, threshold=round(rule.threshold, 2))
    assert tuning.curve.groups[tuning.suggested_threshold] == pytest.approx(
        len({row.group_id for row in found}), rel=0.02
    )
    assert tuning.python_line().startswith("fs.fuzzy_group(df, on, ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"on": "nme"}, "unknown left column 'nme'"),
        ({"labels": [(1, 2, "perhaps")]}, "must be yes, no or empty"),
        ({"labels": []}, "no pair that is marked"),
        ({"labels": pd.DataFrame({"a": [1], "b": [2]})}, "such as left_id and right_id"),
        ({"labels": 7}, "a list of"),
    ],
)
def test_mistakes_are_named(tables, arguments, message):
    with pytest.raises(fs.ConfigError, match=message):
        fs.learn(*tables, **arguments)


def test_tables_with_nothing_to_learn_from(table):
    with pytest.raises(fs.ConfigError, match="no column name in common"):
        fs.learn(table(["a"]), table(["a"], "other"))
    with pytest.raises(fs.DataError, match="right table has no rows"):
        fs.learn(table(["a"]), table([]))


def test_a_table_with_copies_alone_groups_those(spark):
    table = frame(spark, RIGHT[:100] + RIGHT[:10], SCHEMA)
    assert (
        fs.fuzzy_group(table, fs.learn(table, ["first", "last", "phone"])).where("is_canonical").count()
        == 100
    )


def test_a_refusal_names_the_columns_that_were_not_paired(spark):
    left, right = (frame(spark, rows, SCHEMA) for rows in (LEFT, RIGHT))
    with pytest.raises(fs.DataError, match="only one table has: last on the left, and surname on the right"):
        fs.learn(left.select("city", "last"), right.selectExpr("city", "last AS surname"))
