import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fuzzyspark.conditions.text import Text
from fuzzyspark.metrics.hybrid import Hybrid
from fuzzyspark.metrics.sets import multiply_vectors
from fuzzyspark.scoring.plan import Plan, Top
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from tests.oracle.hybrid import HybridTwin

HYBRID = Hybrid()
REFERENCE = [
    f"{name} {kind}"
    for name in ("north", "south", "first", "royal", "united", "central", "eastern", "western")
    for kind in ("bank", "trust company", "football club", "line", "church", "tablets", "limited")
]

# Few letters, so that joined words, acronyms, stems, typos and repeats all turn up by chance.
WORDS = st.one_of(
    st.sampled_from(["a", "b", "ab", "ba", "abc", "abca", "abcab", "c", "1", "2", "12", "a1", "北方", "!a"]),
    st.text("abc", min_size=1, max_size=9),
    st.text("ab12", min_size=1, max_size=5),
    st.text("ab", min_size=30, max_size=36),
)
VALUES = st.builds(str.join, st.sampled_from([" ", " ", "", "\t "]), st.lists(WORDS, min_size=1, max_size=5))
SIDES = st.lists(VALUES, min_size=1, max_size=8, unique=True)


def prepared(left, right):
    rarity = Rarity.of(Texts(right), HYBRID.weighed_terms)
    return HYBRID.prepare(Texts(left), rarity), HYBRID.prepare(Texts(right), rarity)


def scores(left, right):
    i, j = np.divmod(np.arange(len(left) * len(right)), len(right))
    return HYBRID.score(*prepared(left, right), i, j, np.zeros(len(i))).similarity.reshape(len(left), -1)


def against(value, *candidates):
    return scores([value], [*candidates, *REFERENCE])[0, : len(candidates)]


def twin_scores(left, right):
    twin = HybridTwin(right)
    return np.array([[twin(a, b) for b in right] for a in left]).round(12)


def searched(left, right, threshold, top=None):
    plan = Plan((Text("name", metric="hybrid", normalize=None),), threshold, top=top)
    return [
        pair
        for found in Matcher(plan, [left], [right]).match()
        for pair in zip(found.i, found.j, strict=True)
    ]


@settings(max_examples=200)
@given(SIDES, SIDES)
@example(["abba"], ["ab ba baa a"])  # both a joined word and an acronym
def test_scores_equal_the_twins(left, right):
    found = scores(left, right)
    assert found == pytest.approx(twin_scores(left, right), abs=1e-9)
    assert ((found.round(12) >= 0) & (found.round(12) <= 1)).all()


@given(SIDES)
def test_equal_strings_score_one(values):
    assert (scores(values, values).diagonal().round(12) == 1).all()


@settings(max_examples=100)
@given(SIDES, SIDES)
def test_the_probe_bounds_every_score(left, right):
    (probe,) = HYBRID.make_probes(*prepared(left, right))
    ours, theirs = (
        [
            dict(zip(side.terms[a:b], side.weights[a:b], strict=True))
            for a, b in np.c_[side.offsets[:-1], side.offsets[1:]]
        ]
        for side in (probe.left, probe.right)
    )
    products = np.array([[sum(w * y.get(term, 0) for term, w in x.items()) for y in theirs] for x in ours])
    assert (products >= probe.limit(twin_scores(left, right)) - 1e-10).all()
    assert all(sum(w * w for w in vector.values()) <= 1 + 1e-10 for vector in ours + theirs)


@settings(max_examples=100)
@given(SIDES, SIDES, st.sampled_from([0.01, 0.13, 0.31, 0.53, 0.71, 0.83, 1]))
def test_the_search_finds_what_the_twin_does(left, right, threshold):
    expected = np.argwhere(twin_scores(left, right) >= threshold)
    assert sorted(searched(left, right, threshold)) == [tuple(pair) for pair in expected]


@given(SIDES, SIDES)
def test_the_best_match_is_found_without_a_threshold(left, right):
    expected, best = twin_scores(left, right), np.full(len(left), -1.0)
    for i, j in searched(left, right, 0, Top(1)):
        best[i] = max(best[i], expected[i, j])
    assert best == pytest.approx(expected.max(axis=1), abs=1e-9)


@settings(max_examples=100)
@given(SIDES, SIDES)
@example(["abba", "a b c", "12 1"], ["ab ba baa a", "abc", "1 2"])
@example(["a b c ab ba 1 2 12 abc abca cab"], ["bac 12 2 1 a c ba b ab bb aca cba"])  # over eight tokens
def test_the_probes_ceiling_bounds_every_score(left, right):
    sides = prepared(left, right)
    (probe,), (i, j) = HYBRID.make_probes(*sides), np.indices((len(left), len(right))).reshape(2, -1)
    ceilings = probe.ceiling(i, j, multiply_vectors(probe.left, probe.right, i, j))
    assert (ceilings >= twin_scores(left, right).ravel() - 1e-10).all()


def test_missing_values_do_not_disturb_the_others():
    assert searched(["", "north bank"], ["", "north bank", "7"], 0.5) == [(1, 1)]
    assert searched([""], [""], 0.5) == []


@pytest.mark.parametrize(
    ("value", "reference"),
    [
        ("margret", "margaret"),
        ("jonahtan pemberton", "jonathan pemberton"),
        ("pemberton jonathan", "jonathan pemberton"),
        ("hongkong bank", "hong kong bank"),
        ("camera kx tg6700b", "camera kxtg6700b"),
        ("ashgrove trust company", "ashgrove trust"),
    ],
)
def test_small_differences_pass_the_default_threshold(value, reference):
    assert 0.8 <= against(value, reference)[0] < 1


@pytest.mark.parametrize(
    ("value", "better", "worse"),
    [
        ("ashgrove trust company", "ashgrove", "elmwood trust company"),
        ("1964 harbour ducks club", "1964 harbour webfoots club", "2012 harbour ducks club"),
        ("red line cta", "red line city transit authority", "red line metro"),
        ("d t jones", "david thomas jones", "gary jones"),
        ("st helena church", "saint helena church", "port helena church"),
        ("catalan bank", "catalonian bank", "milan bank"),
        ("andrew thomas", "andrew thomas", "thomas andrew"),
    ],
)
def test_ranks_the_likelier_match_first(value, better, worse):
    first, second = against(value, better, worse)
    assert first > second


def test_a_conflicting_number_costs_more_than_a_missing_one():
    conflicting, missing = against("medix forte 40 tablets", "medix forte 80 tablets", "medix forte tablets")
    assert conflicting < 0.55 < missing


def test_a_score_does_not_depend_on_the_other_left_rows():
    batch = scores(["ab", "north bnak", "north north trust"], REFERENCE)
    assert (batch[1] == scores(["north bnak"], REFERENCE)[0]).all()
