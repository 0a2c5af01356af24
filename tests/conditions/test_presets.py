import numpy as np
import pytest

import fuzzyspark as fs
from fuzzyspark.conditions.presets import PRESETS
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.scoring.scorer import Matches
from fuzzyspark.search.matcher import Matcher


def matches(condition, left, right):
    """Each right value that matches at the default threshold, with its similarity."""
    plan = Plan.of(JoinOptions(on=condition))
    found = Matches.concat(list(Matcher(plan, [np.array([left], object)], [np.array(right, object)]).match()))
    return {right[j]: similarity for j, similarity in zip(found.j, found.similarity, strict=True)}


@pytest.mark.parametrize(
    ("preset", "left", "same", "others"),
    [
        (fs.address, "Newark Street 1800", "Newark St 1800", ["Newark St 1801"]),
        (fs.address, "Flat 3A 1 Test Rd", "Apt. 3a, 1 Test Road", ["Flat 3C 1 Test Rd"]),
        (fs.address, "7A Test Rd", "7A Test Road", ["7 Test Rd"]),
        (fs.address, "12 North Fifth Ave #4", "12 N. 5th Avenue, Suite 4", ["12 N 6th Ave #4"]),
        (fs.address, "P.O. Box 9, Saint John's", "PO Box 9 St Johns", ["PO Box 19 St Johns"]),
        (fs.product, "Medix 40 tablet", "Medix 40 tablets", ["Medix 80 tablet"]),
        (fs.product, "Cola 2L", "Cola 2 litres", ["Cola 1.2L"]),
        (
            fs.product,
            "Nova S21 5G 128GB 6.8 inch",
            "Nova S21 5G 128 GB 6.8inch",
            ["Nova S21 5G 256GB 6.8 inch"],
        ),
        (fs.company, "Acme Pty Limited", "Acme Pty Ltd", ["Other Pty Limited"]),
        (fs.company, "X-Y-Z Company", "XYZ Company", ["Other Company"]),
        (fs.company, "Limited", "Limited", ["Company"]),
        (fs.company, "The Smith Bros. Mfg. Co., L.L.C.", "Smith Brothers Manufacturing", ["Jones Bros Mfg"]),
        (fs.company, "Macy's & Bell", "Macys and Bell Inc.", []),
        (fs.company, "SAS Institute", "SAS Institute GmbH & Co. KG", ["AB Institute"]),
        (fs.person, "Dr. Peggy O’Neil", "Margaret ONeil", ["Martin O'Neil"]),
    ],
)
def test_other_spellings_score_1_and_other_things_do_not_match(preset, left, same, others):
    assert matches(preset("v"), left, [same, *others]) == {same: 1.0}


@pytest.mark.parametrize(
    ("preset", "left", "right", "expected"),
    [
        (fs.person, "Doe, Bob", "Robert Doe", True),
        (fs.person, "Jon Smith", "John Smith", True),
        (fs.person, "Jane Smith", "John Smith", False),
        (fs.company, "Northwind Tradres Ltd", "Northwind Traders", True),
        (fs.address, "4 Barada Crrescent", "4 Barada Cres", True),
        (fs.address, "Flat 3A 1 Test Rd", "Flat 3C 1 Test Rd", False),
    ],
)
def test_against_a_reference_of_one_row(preset, left, right, expected):
    assert bool(matches(preset("v"), left, [right])) == expected


def test_users_words_add_to_the_lists_and_override_them():
    extended = fs.person("v", synonyms={"SAM": "Samantha", "Pepe": "José"}, stop_words=["PhD"])
    assert extended.normalize.apply(["Mr Sam Pepe Bob, PhD"]) == ["samantha jose bob"]
    assert fs.person("v", metric="osa").normalize.apply(["Sam"]) == ["samuel"]
    assert fs.address("v", synonyms={"road": "rd"}).normalize.apply(["road", "rd"]) == ["rd", "rd"]


def test_options_of_text_override_the_presets():
    condition = fs.address("a", "b", metric="osa", numbers="ignore", weight=2)
    assert (condition.right, condition.metric.name, condition.numbers, condition.weight) == (
        "b",
        "osa",
        "ignore",
        2,
    )
    assert fs.company("a", max_distance=1).metric.name == "levenshtein"
    with pytest.raises(fs.ConfigError, match="need a normaliser"):
        fs.company("a", normalize=None, stop_words=["x"])


@pytest.mark.parametrize("kind", PRESETS)
def test_a_config_names_a_preset_by_kind(kind):
    options = JoinOptions(on=[{"kind": kind, "left": "a", "stop_words": ["x"]}])
    assert options.on == (getattr(fs, kind)("a", stop_words=["x"]),)
    assert JoinOptions(**options.model_dump(mode="json")) == options


def test_through_spark(spark):
    left = spark.createDataFrame([("Doe, Bob", "7A Test Rd")], "name string, street string")
    right = spark.createDataFrame(
        [("Robert Doe", "7 Test Rd"), ("Robert Doe", "7A Test Road")], "person string, address string"
    )
    on = [fs.person("name", "person"), fs.address("street", "address")]
    assert [row.address for row in fs.fuzzy_join(left, right, on, keep="best").collect()] == ["7A Test Road"]
