from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

import fuzzyspark as fs
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search import candidates
from fuzzyspark.search.matcher import Matcher

WORDS = st.lists(st.text("abcd", min_size=1, max_size=4), min_size=1, max_size=8, unique=True).map(sorted)


@given(WORDS, WORDS, st.sampled_from([0, 0.5, 0.8]), st.sampled_from(["all", 1, 2]), st.booleans(), st.data())
def test_a_tile_gives_what_brute_force_does(left, right, threshold, keep, searched, data):
    pair = st.tuples(st.sampled_from(left), st.sampled_from(right))
    decided = data.draw(st.dictionaries(pair, st.booleans(), max_size=12))
    on = fs.Text("x", metric="indel", normalize=None)
    overrides = [(*pair, verdict) for pair, verdict in decided.items()]
    matcher = Matcher(
        Plan.of(JoinOptions(on=on, threshold=threshold, keep=keep, overrides=overrides)), [left], [right]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "FEW_PAIRS", 0 if searched else 2000)
        chunks = list(matcher.match())
    found = [
        (left[i], -merit, right[j])
        for each in chunks
        for i, j, merit in zip(each.i, each.j, each.merit, strict=True)
    ]
    for a in left:
        scores = {b: round(Indel.normalized_similarity(a, b), 12) for b in right}
        wanted = [(0, b) for b in right if decided.get((a, b))]
        wanted += [(2 - s, b) for b, s in scores.items() if s >= threshold and (a, b) not in decided]
        kept = slice(None if keep == "all" else keep)
        assert [b for ours, _, b in sorted(found) if ours == a][kept] == [b for _, b in sorted(wanted)][kept]


OVERRIDES = [("Bern", "Bern", False), ("Wien", "Vienna", True), ("Lima", "Limassol", True), ("x", "y", True)]
BEST = [("Bern", "Berne"), ("Lima", "Limassol"), ("Wien", "Vienna")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [*BEST, ("Lima", "Lima")]),
        ({"keep": "best", "how": "full"}, [*BEST, ("Oslo", None), (None, "Bern"), (None, "Lima")]),
        ({"keep": "one_to_one"}, BEST),
        ({"how": "anti"}, [("Oslo",)]),
    ],
)
def test_overrides_hold_with_each_keep_and_how(spark, options, expected):
    left = spark.createDataFrame([("Bern",), ("Wien",), ("Lima",), ("Oslo",)], "a string")
    right = spark.createDataFrame([("Bern",), ("Berne",), ("Vienna",), ("Lima",), ("Limassol",)], "b string")
    with pytest.warns(UserWarning, match="1 of 4 overrides found no row"):
        rows = fs.fuzzy_join(left, right, fs.Text("a", "b"), overrides=OVERRIDES, **options).collect()
    assert sorted((row[:2] for row in rows), key=str) == sorted(expected, key=str)


def test_an_accepted_pair_crosses_blocks_and_is_known_by_all_its_values(spark):
    schema = "name string, day date, size double"
    left = spark.createDataFrame([("Acme", date(2020, 1, n), 2.0) for n in (1, 2)], schema)
    right = spark.createDataFrame([("Zenith", date(2021, 5, 5), 1e10)], schema)
    on = [fs.Text("name", max_distance=1), fs.Exact("day"), fs.Number("size", within=1)]
    pair = ("Acme", "2020-01-02", 2), {"name": "Zenith", "day": date(2021, 5, 5), "size": 10**10}, True
    options = {"block": fs.PrefixKey("name"), "bands": {"sure": 0.9}, "details": True}
    (row,) = fs.fuzzy_join(left, right, on, overrides=[pair], **options).collect()
    assert (row.day, row.similarity, row.verdict) == (date(2020, 1, 2), 1, "sure")
    assert (row.similarity_name, row.distance) == (0, 6)


def test_overrides_stay_out_of_what_is_logged():
    options = JoinOptions(on="a", overrides=[("secret", "b", True)])
    assert options.replace(how="left").overrides == ((("secret",), ("b",), True),)
    assert "secret" not in f"{options!r} {options.model_dump(mode='json')} {Plan.of(options)}"


def test_overrides_and_reports_on_a_stored_index(table, tmp_path):
    left, index = (
        table(["Bern", "Wien"]),
        fs.build_index(table(["Bern", "Berne", "Vienna"]), "name", tmp_path / "i"),
    )
    with pytest.warns(UserWarning, match="2 of 4 overrides found no row"):
        rows = fs.fuzzy_join(left, index, keep="best", overrides=OVERRIDES).collect()
    assert sorted(row[:2] for row in rows) == [("Bern", "Berne"), ("Wien", "Vienna")]
    assert fs.estimate(left, index, overrides=OVERRIDES).matches == 2
    assert fs.tune(left, index, overrides=OVERRIDES).curve.output_rows[0.9] == 1


def test_an_override_tells_strings_apart_that_would_be_one_number_or_date(spark):
    versions = ["1.10", "1.1", "2024-01-01", "2024-01-01 00:00"]
    table = spark.createDataFrame(
        [("tool", each, 1.1) for each in versions], "name string, v string, n double"
    )
    on = [fs.Text("name"), fs.Exact("v"), fs.Exact("n")]
    rejected = [(("tool", each, "1.10"), ("tool", each, 1.1), False) for each in versions[::2]]
    assert (
        sorted(row.v for row in fs.fuzzy_join(table, table, on, overrides=rejected).collect())
        == versions[1::2]
    )
    rows = [("tool", each, 1.1) for each in versions]
    assert [fs.explain_pair(row, row, on, overrides=rejected).matched for row in rows] == [False, True] * 2


@pytest.mark.parametrize("keep", ["best", pytest.param("one_to_one", marks=pytest.mark.slow)])
def test_an_override_by_id_holds_for_that_row_alone_whatever_its_values(spark, keep):
    left = spark.createDataFrame([(1, "BERN"), (2, "BERN"), (3, "WIEN"), (4, "LIMA")], "id long, name string")
    right = [("a", "Bern"), ("b", "Berne"), ("c", "Vienna"), ("d", "Vienna"), ("e", "Lima")]
    right = spark.createDataFrame(right, "city_id string, name string")
    marks = pd.DataFrame({"left_id": [1.0, 3, 4], "right_id": ["a", "d", "e"], "match": ["no", "yes", "yes"]})
    overrides = [marks, ("LIMA", "Lima", False), ({"id": 9}, {"City ID": "a"}, True)]
    with pytest.warns(UserWarning, match=r"1 of 5 overrides found no row \(pair 5\)"):
        rows = (
            fs.fuzzy_join(left, right, "name", keep=keep, overrides=overrides)
            .select("id", "city_id")
            .collect()
        )
    heaviest = fs.estimate(left, right, "name", overrides=overrides).heaviest_values
    assert heaviest[0].values == ("BERN",)
    assert sorted(map(tuple, rows)) == [(1, "b"), (2, "a"), (3, "d"), (4, "e")]
