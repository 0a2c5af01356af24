"""A tile's leading matches are the oracle's, however far the search has to loosen."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fuzzyspark as fs
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.ranking import WINDOW
from fuzzyspark.search import matcher as tile
from tests.oracle.joins import selected
from tests.search import strategies
from tests.search.harness import assert_same, core_matches, families, rows
from tests.search.strategies import table


def check_top(left, right, forced=None, **options):
    """The tile must report what is kept, and the runner-up if it is close enough to lower the confidence."""
    options = JoinOptions(**options)
    found = core_matches(left, right, options, **(forced or {}))
    assert len(found) == len({pair[:2] for pair in found})
    kept = selected(left, right, options.replace(keep=max(options.top, 2)), last=lambda j: j)
    allowed = {(pair.i, pair.j) for pair, _, _ in kept}
    group = lambda pair: (pair.i, options.keep_per and right[pair.j][options.keep_per])  # noqa: E731
    best = {group(pair): pair.merit for pair, rank, _ in kept if rank == 1}
    needed = [
        pair for pair, rank, _ in kept if rank <= options.top or best[group(pair)] - pair.merit < WINDOW
    ]
    wanted = {(pair.i, pair.j) for pair in needed}
    assert_same([each for each in found if each[:2] in wanted], [(p.i, p.j, p.similarity) for p in needed])
    if options.top > 1:
        assert {pair[:2] for pair in found} == allowed


keeps = st.sampled_from(["best", 2, 3, 100])
ties = st.sampled_from(["first", "all"])


@settings(max_examples=4 * settings().max_examples)
@given(
    table, table, strategies.conditions, strategies.thresholds, keeps, ties, st.sampled_from([None, "lat"])
)
def test_random_conditions(left, right, on, threshold, keep, ties, per):
    check_top(left, right, on=on, threshold=threshold, keep=keep, ties=ties, keep_per=per)


@pytest.mark.parametrize(
    "metric", ["any_order", "levenshtein", "jaro_winkler", "token_set", "tfidf", "wratio"]
)
@pytest.mark.parametrize("keep", ["best", 3])
def test_threshold_zero_over_many_strips(metric, keep):
    left, right = families(5, 1300, range(2, 20), "abcdefgh ", roots=400)
    check_top(
        rows([*left[:25], "北方", "z"]), rows(right), on=fs.Text("a", metric=metric), threshold=0, keep=keep
    )


def test_a_huge_max_distance_ranks_by_distance():
    left, right = families(6, 600, range(2, 30), "abcdef", roots=300)
    check_top(rows(left[:30]), rows(right), on=fs.Text("a", max_distance=1000), keep=2)


def test_ties_that_overflow_a_batch_are_all_kept():
    left, right = rows(f"q{n}" for n in range(20)), rows(f"z{chr(0x4E00 + n)}" for n in range(50))
    check_top(left, right, {"held": 400}, on="a", threshold=0, keep="best", ties="all")


def test_many_values_of_keep_per():
    left, right = families(7, 200, (6,), "abc")
    right = [{"a": text, "v": str(n % 50)} for n, text in enumerate(right)]
    check_top(rows(left[:10]), right, on="a", threshold=0.5, keep=2, keep_per="v")


def test_threshold_zero_scores_few_pairs(monkeypatch):
    left, right = families(8, 4000, range(6, 14), "abcdefghijklmnopqrst", roots=3000)
    scored, compare = [], tile.score_matches
    monkeypatch.setattr(tile, "score_matches", lambda *args: scored.append(len(args[2])) or compare(*args))
    left = rows([*left[:300], *(chr(0x4E00 + n) for n in range(100))])
    found = core_matches(left, rows(right), JoinOptions(on="a", threshold=0, keep="best"))
    assert len({i for i, _, _ in found}) == len(left)
    assert sum(scored) < len(left) * 4000 / 50
