import os
import subprocess
import sys
from datetime import date

import pandas as pd
import pytest

import fuzzyspark as fs


def test_each_step_score_and_limit():
    found = fs.explain_pair("Cancún, Q.R.", "CANCUN", threshold=0.9)
    (text,) = found.conditions
    assert [step.name for step in text.steps] == [
        "as given",
        "width and spaces",
        "case",
        "accents",
        "punctuation",
    ]
    assert text.steps[-1][1:] == ("'cancun q r'", "'cancun'")
    assert (found.matched, found.similarity) == (False, 0.75)
    assert str(found).startswith("No match: the similarity 0.75 is below the threshold 0.9.")


@pytest.mark.parametrize(
    ("left", "right", "options", "matched", "reason"),
    [
        ("xy", "xyz", {}, True, "0.8 reaches the threshold 0.8"),
        ("Margaret", "Maggie", {"max_distance": 4}, True, "0.5 is within every limit"),
        ("Margaret", "Maggie", {"max_distance": 3}, False, "more edits than max_distance=3"),
        ("Katz", "Catz", {"on": fs.Text("a", threshold=0.8)}, False, "0.75 is below threshold=0.8"),
        (
            "Katz",
            "Catz",
            {"threshold": 0.7, "block": fs.PrefixKey("value")},
            False,
            "value (prefix, length=3)",
        ),
        (
            "Flat 3A Test Rd",
            "Flat 3C Test Rd",
            {"on": fs.address("a")},
            False,
            "numbers in the values disagree",
        ),
        (None, "a", {}, False, "the left value is missing"),
        ("a", " ", {"missing": "skip"}, False, "no condition has both"),
        ("a", "a", {"overrides": [("a", "a", False)]}, False, "an override rejects"),
        ("a", "b", {"overrides": [("a", "b", True)]}, True, "an override accepts"),
        ("1.0", "1", {"on": fs.Exact("a")}, False, "the values differ"),
        (
            date(2024, 1, 1),
            "2024-01-04",
            {"on": fs.Date("a", within_days=2)},
            False,
            "apart than within_days=2",
        ),
        (1.1, "1", {"on": fs.Number("a", within=0.1)}, True, "within every limit"),
    ],
)
def test_what_decided(left, right, options, matched, reason):
    found = fs.explain_pair(left, right, **options)
    assert found.matched == matched
    assert reason in found.reason


def test_several_conditions():
    on = [fs.Text("name", weight=3), fs.Text("town", "city"), fs.Exact("zip")]
    left, right = {"name": "<i>", "town": "abcd", "zip": 7}, {"name": "<i>", "city": "abxy", "zip": 7}
    assert fs.explain_pair(left, right, on).similarity == 0.875
    found = fs.explain_pair(left, right | {"zip": 8}, on)
    assert found.reason == "zip fails: the values differ"
    assert "<i>" not in found._repr_html_()
    with pytest.raises(
        fs.ConfigError, match="right side of a pair needs one value for each of: name, city, zip"
    ):
        fs.explain_pair(left, "Acme", on)


def test_a_value_of_the_wrong_kind():
    with pytest.raises(fs.ConfigError, match="must be a date"):
        fs.explain_pair("soon", "2024-01-01", fs.Date("a", within_days=1))


def test_rarity_comes_from_the_reference(table):
    names, on = ["Acme Trading", "Bolt Trading", "Cork Trading"], fs.Text("name", metric="tfidf")
    row = fs.fuzzy_join(table(["Acme"]), table(names), on, threshold=0.1).first()
    found = fs.explain_pair("Acme", "Acme Trading", on, reference=names)
    assert (found.similarity, found.notes) == (row.similarity, ())
    assert "can differ" in str(fs.explain_pair("Acme", "Acme Trading", on))


def test_the_command_needs_no_java_and_no_spreadsheets():
    code = "import sys; sys.modules['openpyxl'] = None; from fuzzyspark.job.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "explain", "Lisboa", "Lisbon", "--max-distance", "1"]
    done = subprocess.run(command, env=os.environ | {"JAVA_HOME": "nowhere"}, capture_output=True, text=True)
    assert (done.returncode, done.stdout[:6]) == (0, "Match:")
    assert "distance 1" in done.stdout


def test_a_pandas_row_gives_its_columns_values():
    rows = pd.DataFrame({"name": ["Oslo", "Osla", None], "other": "the same long text in every row"})
    assert fs.explain_pair(rows.iloc[0], rows.iloc[1], "name").similarity == 0.75
    assert not fs.explain_pair(rows.iloc[2], rows.iloc[2], "name").matched
