"""Every condition, and random combinations with missing values, equal brute force."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fuzzyspark as fs
from fuzzyspark.search import matcher as tile
from tests.search import strategies
from tests.search.harness import check, families
from tests.search.strategies import table


@pytest.mark.parametrize("name", strategies.EACH_CONDITION)
@given(table, table, st.data())
def test_one_condition(name, left, right, data):
    check(left, right, on=data.draw(strategies.EACH_CONDITION[name]))


@settings(max_examples=4 * settings().max_examples)
@given(table, table, strategies.conditions, strategies.thresholds, st.booleans())
def test_combinations(left, right, on, threshold, segments):
    check(left, right, {"segments": segments}, on=on, threshold=threshold)


@given(table, table, strategies.conditions, strategies.blocks)
def test_lossy_keys_give_the_pairs_that_share_one(left, right, on, block):
    check(left, right, on=on, threshold=0.3, block=block)


@pytest.mark.parametrize(
    ("a", "b", "within", "holds"),
    [
        (1.1, 1.0, 0.1, True),
        (2**53 + 1, 2**53, 0, False),
        (2**63 - 1, 2**63 - 2, 1, True),
        (0.1, 0.2, 0.0999, False),
    ],
)
def test_numbers_count_as_written(a, b, within, holds):
    assert check([{"n": a}], [{"n": b}], on=fs.Number("n", within=within)) == holds


@pytest.mark.parametrize(
    ("a", "b"), [((0, 179.99), (0, -179.99)), ((89.99, 0), (89.99, 180)), ((-90, 10), (-90, 77))]
)
def test_geo_reaches_across_the_date_line_and_the_poles(a, b):
    left, right = ([{"lat": lat, "lon": lon}] for lat, lon in (a, b))
    assert check(left, right, on=fs.Geo(("lat", "lon"), within_km=3)) == 1


def test_a_weighted_mean_with_only_an_overall_threshold_scores_few_pairs(monkeypatch):
    rng, letters = random.Random(0), "abcdefghijklmnopqrstuvwxyz"
    columns = [families(seed, 300, (8, 12), letters, roots=150) for seed in (1, 2)]
    left, right = (
        [
            {"a": a, "b": b, "e": rng.choice("xy")}
            for a, b in zip(columns[0][side], columns[1][side], strict=True)
        ]
        for side in (0, 1)
    )
    scored, compare = [], tile.score_matches
    monkeypatch.setattr(tile, "score_matches", lambda *args: scored.append(len(args[2])) or compare(*args))
    on = [fs.Text("e", weight=0.5), fs.Text("a", weight=2), fs.Text("b")]
    assert check(left + right[:5], right, on=on, threshold=0.75) >= 5
    assert sum(scored) < 300 * 300 / 20
