from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import fuzzyspark as fs
from fuzzyspark.estimation import heavy_values as hubs
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.reporting.counting import count_kept_rows, count_output_rows
from fuzzyspark.scoring.plan import Top
from fuzzyspark.spark.sampling import CountedKeys, Sample
from tests.words import invented, misspelt


def test_a_priority_sample_is_unbiased_and_holds_the_heavy_keys():
    rows, random = np.array([5000.0, 900, *[1] * 1500, *[3] * 500]), np.random.default_rng(0)
    keys = pa.array([b"%d" % n for n in range(len(rows))], pa.large_binary())
    samples = [
        Sample.of(CountedKeys(keys, rows, random.random(len(rows))), rows, 200).take_first(100)
        for _ in range(200)
    ]
    assert all({b"0", b"1"} <= set(each.keys.keys.to_pylist()) for each in samples)
    assert np.mean([each.weights[each.keys.rows == 1].sum() for each in samples]) == pytest.approx(
        1500, rel=0.04
    )


@pytest.mark.parametrize(
    ("k", "all_ties", "kept"), [(1, False, [0, 1, 0, 1]), (3, False, [0, 2, 1, 3]), (1, True, [0, 2, 2, 5])]
)
def test_kept_rows_count_duplicates_and_ties(k, all_ties, kept):
    pairs = pd.DataFrame({"i": 0, "merit": [0.8, 0.9, 0.9, 0.5], "rows": [1, 2, 2, 5], "group": list("aaab")})
    pairs = pairs.sort_values("merit", ascending=False, kind="stable")
    assert count_kept_rows(pairs, Top(k), all_ties=all_ties).sort_index().tolist() == kept


def test_output_rows_of_each_join_type():
    expected = {"inner": 30, "left": 34, "right": 32, "full": 36, "semi": 6, "anti": 4}
    assert {
        how: count_output_rows(JoinOptions(on="a", how=how), 30, 6, 10, 2) for how in expected
    } == expected
    assert count_output_rows(JoinOptions(on="a", concat=","), 30, 6, 10, 2) == 6


@pytest.mark.parametrize(
    ("options", "matches", "rows"),
    [({"how": "full"}, 7, 10), ({"how": "left", "keep": "best", "keep_per": "shop"}, 5, 7)],
)
def test_small_tables_are_counted_exactly(spark, options, matches, rows):
    one, two = date(2024, 1, 1), date(2024, 1, 2)
    left = [("Lisbon", one), ("Lisbon", one), ("<b>Oslo", one), ("Lisbon", two), (None, one)]
    right = [
        ("Lisbon", one, 1),
        ("Lisbon", one, 1),
        ("Lisbonn", one, 2),
        ("b Oslo", one, 1),
        ("Rome", one, 1),
    ]
    left = spark.createDataFrame(left, "name string, day date")
    right = spark.createDataFrame(right, "name string, day date, shop int")
    found = fs.estimate(left, right, ["name", fs.Exact("day")], **options)
    assert (found.matches, found.output_rows, found.matched_rows, found.margin) == (matches, rows, 3, 0)
    assert found.heaviest_values[0] == (("Lisbon", "2024-01-01"), 2, (matches - 1) // 2)
    assert found.heaviest_blocks == ((("2024-01-01",), 4, 5),)
    assert "blocked on day (exact)" in str(found)
    assert "&lt;b&gt;Oslo" in found._repr_html_()


@pytest.fixture
def small_samples(monkeypatch):
    for name in ("_RIGHT", "_FIRST"):
        monkeypatch.setattr(hubs, name, getattr(hubs, name)._replace(cheap_pairs=0))


def test_a_sample_with_few_matches_is_enlarged(table, small_samples):
    words = invented(2000, 0, syllables=8)
    found = fs.estimate(table(words[:1010]), table(words[1000:]), "name", "semi", threshold=1)
    assert (found.matches, found.margin, found.sampled) == (10, 0, 1010)


def test_a_sample_finds_heavy_values_and_values_with_many_matches(table, small_samples):
    words = invented(6000, 0, syllables=6)
    left = [misspelt(each, 0) for each in words[:4000]] + ["heavyleft"] * 3000 + ["heavyrigt", "qq", "ww"]
    right = [*words[2000:], "heavyleft", *["heavyright"] * 3000]
    right += [f"{start}{chr(0x4E00 + n)}" for start in ("qq", "ww") for n in range(1500)]
    ours, theirs = Counter(left), Counter(right)
    close = (
        process.cdist(list(ours), list(theirs), scorer=Levenshtein.distance, score_cutoff=1, dtype=np.uint8)
        <= 1
    )
    i, j = np.nonzero(close)
    true = np.array(list(ours.values()))[i] @ np.array(list(theirs.values()))[j]

    found = fs.estimate(table(left), table(right), fs.Text("name", max_distance=1))
    assert found.sampled == 200
    assert found.matches == pytest.approx(true, rel=0.1)
    assert {each.values[0] for each in found.heaviest_values[:4]} == {"heavyleft", "heavyrigt", "qq", "ww"}


def test_max_matches_names_the_cause_and_no_value(table):
    left, right = table(["Private"] * 30 + ["Oslo"]), table(["Private"] * 20 + ["Oslo", "Rome"])
    with pytest.raises(
        fs.CheckFailed, match=r"about 601 matches.* in 30 rows and matches 20 right rows"
    ) as error:
        fs.fuzzy_join(left, right, "name", max_matches=600)
    assert "Private" not in str(error.value)
    assert fs.fuzzy_join(left, right, "name", max_matches=601).count() == 601


def test_an_empty_table(table):
    found = fs.estimate(table(["a", "b"]), table([]), "name", "left")
    assert (found.matches, found.output_rows) == (0, 2)
