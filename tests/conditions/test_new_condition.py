"""A condition is one class, which every feature then takes."""

import sys
from typing import ClassVar, Literal

import pytest
from pyspark import cloudpickle

import fuzzyspark as fs
from fuzzyspark.conditions.base import Condition, InputLimit, score_yes_or_no
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.strings import Texts
from tests.spark.harness import names


class Anagram(Condition):
    """Holds when two words have the same letters."""

    kind: Literal["anagram"] = "anagram"
    fan_out: ClassVar[float] = 2

    @property
    def input_limits(self):
        return (InputLimit(self.inputs[0], 20, "more than 20 letters: split it into words"),)

    def clean(self, column):
        return Texts(["".join(sorted(text)) for text in column.strings])

    def compare(self, left, right, i, j, cutoff):
        return score_yes_or_no(left.strings[i] == right.strings[j])

    def make_codes(self, values, side):
        return Codes.from_texts(values.data)

    def explain_failure(self, left, right):
        return "the letters differ"


@pytest.fixture(autouse=True)
def _sent_to_the_workers():
    """They cannot import a test module, as they could a package."""
    cloudpickle.register_pickle_by_value(sys.modules[__name__])


def test_the_join_the_estimate_and_the_explanation_take_a_new_condition(spark):
    left, right, on = (
        names(spark, "listen", "stone", None),
        names(spark, "silent", "enlist", "notes!"),
        Anagram("name"),
    )
    assert sorted(fs.fuzzy_join(left, right, on).collect()) == [
        ("listen", "enlist", 1),
        ("listen", "silent", 1),
    ]
    found = fs.estimate(left, right, on)
    assert found.matches == 2
    assert "blocked on name (anagram)" in str(found)
    assert fs.explain_pair("listen", "silent", on).matched
    assert fs.explain_pair("stone", "notes!", on).reason == "name fails: the letters differ"
    with pytest.raises(fs.DataError, match="left column 'name' has more than 20 letters"):
        fs.fuzzy_join(names(spark, "a" * 21), right, on)
