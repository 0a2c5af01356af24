"""Hard pairs of each kind, invented and model-labelled, and the presets against the oracle."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyspark as fs
from fuzzyspark.conditions.presets import PRESETS
from fuzzyspark.search.methods import ScanSettings
from tests.search.harness import check
from tests.words import invented, misspelt

PAIRS = pd.read_csv(Path(__file__).with_name("preset_pairs.csv"), keep_default_na=False)
MISSED = {"JSCVEKTOR"}
"""A legal form that is run into the name."""


def make(preset, **options):
    return getattr(fs, preset.replace("default", "Text"))("name", **options)


@pytest.mark.parametrize("kind", PAIRS.kind.unique())
def test_each_kind_at_the_default_threshold(kind):
    pairs = PAIRS[PAIRS.kind == kind].itertuples()
    wrong = {
        each.left
        for each in pairs
        if fs.explain_pair(each.left, each.right, make(each.preset)).matched != each.match
    }
    assert wrong == MISSED & set(PAIRS.left[PAIRS.kind == kind])


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("shape", ["alone", "record", "array"])
def test_the_search_finds_what_the_oracle_does(preset, shape):
    own = PAIRS[PAIRS.preset == preset].sample(frac=1, random_state=0).head(25)
    left, right = (
        [{"a": each, "l": [each, own.left.iloc[n - 1]], "n": n % 2} for n, each in enumerate(side)]
        for side in (own.left, own.right)
    )
    on = [
        PRESETS[preset]("l" if shape == "array" else "a", weight=3),
        *[fs.Exact("n", soft=True)] * (shape == "record"),
    ]
    for threshold, scan in ((0.65, "never"), (0.65, ScanSettings((0.6, 0.6), 0.1)), (0.3, "tried")):
        assert check(left, right, {"scan": scan}, on=on, threshold=threshold)


@pytest.mark.parametrize("preset", PRESETS)
@given(
    values=st.lists(st.text(st.sampled_from("aIV 0,.-+@/:#(\0\ud800é十丁目مᄀ²x"), max_size=12), max_size=4)
)
def test_any_text_is_normalised_apart_from_its_neighbours(preset, values):
    normalizer = make(preset, transliterate=len(values) % 2).normalize
    assert normalizer.apply(values) == [normalizer.steps(each)[-1][1] for each in values]
    for a, b in zip(values, values[::-1], strict=True):
        assert (fs.explain_pair(a, b, make(preset)).similarity or 0) <= 1


def test_a_name_with_one_typo_is_found_as_often_as_by_plain_text():
    names = [
        *invented(60, 1, syllables=3),
        *(f"Betty {each}" for each in invented(60, 2)),
        "Bob Stone",
        "Peggy Lund",
    ]
    plain, person = (
        sum(fs.explain_pair(misspelt(each, n), each, on).matched for n, each in enumerate(names))
        for on in (fs.Text("v"), fs.person("v"))
    )
    assert person >= plain > 100


def test_the_explanation_names_the_words():
    told = str(fs.explain_pair("12 N Mian St", "12 South Main Street", fs.address("v")))
    assert "words that agree: 12, street, mian ~ main" in told
    assert "'n' conflicts with 's'" in told


def test_a_phone_number_takes_its_region():
    assert fs.phone("v", region="gb").normalize.apply(["020 7946 0018 ext. 5"]) == ["+442079460018x5"]
    assert not fs.explain_pair("020 7946 0018", "+1 207 946 0018", fs.phone("v", region="GB")).matched
    with pytest.raises(fs.ConfigError, match="such as US"):
        fs.phone("v", region="England")


@pytest.mark.parametrize(
    ("written", "latin"),
    [
        ("Москва", "moskva"),
        ("Τούμπα", "toumpa"),
        ("北京", "beijing"),
        ("トウキョウ", "toukyou"),
        ("سالم", "salm"),
        ("Zoë €5", "zoe €5"),
    ],
)
def test_transliteration(written, latin):
    assert fs.Normalizer(transliterate=True).apply([written]) == [latin]


def test_a_preset_matches_across_scripts():
    assert fs.explain_pair("ООО Вектор", "Vektor LLC", fs.company("v", transliterate=True)).similarity == 1
