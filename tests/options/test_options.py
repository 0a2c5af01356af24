"""Arguments are checked at the call, and all mistakes come in one error."""

import pickle

import numpy as np
import pytest

import fuzzyspark as fs
from fuzzyspark.options.join import JoinOptions


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: JoinOptions(on="a", threshold=80), "write 0.8"),
        (lambda: JoinOptions(on="a", threshold=float("nan")), "threshold"),
        (lambda: JoinOptions(on=[]), "at least one"),
        (lambda: JoinOptions(on=["a", fs.Text("a", "b")]), "name="),
        (lambda: JoinOptions(on="a", how="cross"), "inner, left, right, full, semi, anti"),
        (lambda: JoinOptions(on="a", keep="best", how="right"), "swap the tables"),
        (lambda: JoinOptions(on="a", keep=0), "from 1 up"),
        (lambda: JoinOptions(on="a", keep=True), "from 1 up"),
        (lambda: JoinOptions(on="a", keep_per="v"), "keep_per needs"),
        (lambda: JoinOptions(on="a", keep=1, prefer=[3]), "expected column names"),
        (lambda: JoinOptions(on="a", ties="all"), "ties needs"),
        (lambda: JoinOptions(on="a", prefer="v"), "prefer orders"),
        (lambda: JoinOptions(on="a", concat=",", how="full"), "one row for each left row"),
        (lambda: JoinOptions(on="a", bands={"good": 90}), "write 0.9"),
        (lambda: JoinOptions(on="a", bands={"good": 0.9}, threshold=0.5), "lowest band"),
        (lambda: JoinOptions(on="a", block="a"), "expected a blocking key"),
        (lambda: fs.Text("a", metric="levenstein"), "Did you mean 'levenshtein'"),
        (lambda: fs.Text("a", metric="jaro", max_distance=1), "does not fit jaro"),
        (lambda: fs.Text("a", metric={"name": "jaro", "q": 2}), "unknown key 'q'"),
        (lambda: fs.Text("a", max_distance=1001), "1000"),
        (lambda: fs.Text("a", max_distance=0.5), "relative_to"),
        (lambda: fs.Text("a", relative_to="left"), "needs max_distance"),
        (lambda: fs.Text("a", missing="ignore"), '"fail", "skip"'),
        (lambda: fs.Jaccard(q=3, words=True), "not both"),
        (lambda: fs.Number("a"), "either within or within_percent"),
        (lambda: fs.Date("a"), "within_days is required"),
        (lambda: fs.Geo("a", within_km=1), "left"),
        (lambda: fs.Phonetic("a", code="caverphone"), "soundex"),
    ],
)
def test_a_mistake_names_its_fix(build, message):
    with pytest.raises(fs.FuzzySparkError, match=message):
        build()


def test_numpy_numbers_are_numbers():
    given = JoinOptions(
        on=fs.Text("a", max_distance=np.int64(2)), keep=np.int64(3), threshold=np.float32(0.5)
    )
    assert given == JoinOptions(on=fs.Text("a", max_distance=2), keep=3, threshold=0.5)


def test_mistakes_are_reported_together():
    with pytest.raises(fs.ConfigError) as caught:
        JoinOptions(on=[{"left": "a", "metrc": "jaro"}, {"kind": "exakt", "left": "b"}], kep=1)
    assert [problem.split(".")[0] for problem in caught.value.problems] == [
        "on[0]: unknown key 'metrc'",
        "on[1]: unknown kind 'exakt'",
        "unknown key 'kep'",
    ]


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"on": "a"}, 0.8),
        ({"on": "a", "bands": {"good": 0.9, "fair": 0.6}}, 0.6),
        ({"on": [fs.Text("a", max_distance=1), fs.Exact("b")]}, None),
        ({"on": [fs.Text("a", max_distance=1), "b"]}, 0.8),
    ],
)
def test_the_default_threshold(options, limit):
    assert JoinOptions(**options).lowest_similarity == limit


@pytest.mark.parametrize("prefer", ["n desc", ("n", "desc"), [("n", "desc")], {"n": "desc"}, [["n", "desc"]]])
def test_spellings_of_prefer(prefer):
    (found,) = JoinOptions(on="a", keep=1, prefer=prefer).prefer
    assert (found.column, found.direction) == ("n", "desc")


def test_options_are_frozen_values_that_survive_json_and_pickle():
    on = [
        fs.Text("a", metric=fs.Jaccard(q=1), normalize=None),
        fs.Geo(("x", "y"), within_km=2),
        fs.company("b"),
    ]
    options = JoinOptions(on=on, keep=2, prefer="n desc", block=fs.PrefixKey("a"))
    assert JoinOptions(**options.model_dump(mode="json")) == options == pickle.loads(pickle.dumps(options))
    assert len({*on, fs.company("b")}) == 3
    with pytest.raises(ValueError, match="frozen"):
        on[0].weight = 2
