"""Cases with known answers, from the products that fuzzyspark replaces."""

import pytest

import fuzzyspark as fs
from fuzzyspark.options.join import JoinOptions
from tests.search.harness import core_matches, rows


def text(**options):
    return {"on": fs.Text("a", **options)}


def damerau(distance):
    return text(metric="damerau_levenshtein", max_distance=distance, normalize=None)


SCRIPTS = ["北方贸易", "شركة النور", "север банк"]
NEAR_ATLANTA = ["Alanya", "Altata", "Atlantic"]
JOINED = fs.Normalizer(remove_spaces=True)
CASES = [
    (["Margaret"], ["Maggie"], text(max_distance=4), {(0, 0): 0.5}),
    (["Margaret"], ["Maggie"], text(max_distance=3), {}),
    (
        ["Las Vega", "Lisboa", "Medellin"],
        ["Las Vegas", "Lisbon", "Medellín"],
        damerau(1),
        {(0, 0): 8 / 9, (1, 1): 5 / 6, (2, 2): 7 / 8},
    ),
    (["Atlanta"], NEAR_ATLANTA, damerau(2), {(0, 0): 5 / 7, (0, 1): 5 / 7, (0, 2): 6 / 8}),
    (["Atlanta"], NEAR_ATLANTA, damerau(1), {}),
    (
        ["Cancun", "Hongkong"],
        ["Cancún", "Hong Kong"],
        {"on": fs.Exact("a", normalize=JOINED)},
        {(0, 0): 1, (1, 1): 1},
    ),
    (["propre"], ["propeller"], text(max_distance=0.5, relative_to="left"), {}),
    (["propre"], ["propeller"], text(max_distance=0.5, relative_to="right"), {(0, 0): 5 / 9}),
    (["Newark Street 1800"], ["Newark St 1800"], text(), {(0, 0): 0.875}),
    (["Newark Street 1800"], ["Newark St 1800"], text(normalize=JOINED), {(0, 0): 6 / 7}),
    (["xy"], ["xyz"], text(metric="indel", threshold=0.8), {(0, 0): 0.8}),
    (["aaaaaaabbb"], ["aaaaaaaccc"], text(metric="jaro", threshold=0.8), {(0, 0): 0.8}),
    (["ab"], ["cd"], text(max_distance=2), {(0, 0): 0}),
    (["at -5", "at .5"], ["at 5", "at -5"], text(numbers="agree", threshold=0.5), {(0, 1): 1}),
    (["1980-01-02"], ["1980-02-01", "1980/01/02"], text(), {(0, 0): 0.8, (0, 1): 1}),
    (["192.168.1.10"], ["10.1.168.192"], text(), {}),
    (["12 High St", "2 St 7 Low"], ["High St 12", "Low 2 7 St"], text(), {(0, 0): 1, (1, 1): 1}),
    (["Katz"], ["Catz"], text(threshold=0.75), {(0, 0): 0.75}),
    (SCRIPTS, SCRIPTS, text(), {(0, 0): 1, (1, 1): 1, (2, 2): 1}),
    (["é"], ["e"], text(max_distance=1, normalize=None), {(0, 0): 0}),
    (["北方"], ["北方"], {"on": fs.Phonetic("a")}, {}),
    ([None, "", " "], [None, "", " "], text(max_distance=5, normalize=None), {}),
    (["C#"], ["C", "C#", "C++"], text(), {(0, 1): 1}),
    (
        ["Acme"],
        [f"Acme {n}" for n in range(30)],
        text(threshold=0.7),
        {(0, n): 0.8 if n < 10 else 8 / 11 for n in range(30)},
    ),
    (["the red barn"], ["the mill", "the red barn!"], text(metric="wratio"), {(0, 1): 1}),
    (
        ["Flat 3A", "40mg"],
        ["Flat 3C", "Flat 03A", "40 mg", "80mg"],
        text(numbers="agree", threshold=0.7),
        {(0, 1): 14 / 15, (1, 2): 8 / 9},
    ),
]


@pytest.mark.parametrize(("left", "right", "options", "expected"), CASES)
def test_known_answers(left, right, options, expected):
    found = core_matches(rows(left), rows(right), JoinOptions(**options))
    assert {(i, j): similarity for i, j, similarity in found} == pytest.approx(expected)


def test_the_whole_name_beats_a_part_that_scores_the_same():
    options = JoinOptions(**text(metric="token_set"), keep="best")
    assert core_matches(rows(["Depot 2"]), rows(["Depot", "Depot 2"]), options)[0] == (0, 1, 1)
