"""The weighted scan finds the oracle's pairs, for whole records and for cosines, however it is tuned."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fuzzyspark as fs
from fuzzyspark.metrics.registry import METRICS
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search import candidates
from fuzzyspark.search import matcher as tile
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.search.methods import NEARS, ScanSettings
from tests.search import strategies
from tests.search.harness import check, core_matches, families, rows
from tests.search.strategies import table
from tests.search.test_top import check_top

LETTERS = "abcdefghijklmnopqrstuvwxyz"
COSINES = ["tfidf", "cosine", "jaccard", "pair_letters", "hybrid"]

tunings = st.builds(
    ScanSettings, st.tuples(*[st.sampled_from(NEARS)] * 5), st.sampled_from([0, 0.03, 0.3, 5])
)
scans = st.one_of(tunings, tunings, tunings, st.sampled_from(["never", "tried"]))
thresholds = st.sampled_from([0, 1e-9, 0.2, 0.4, 0.5, 0.65, 0.8, 1])


def force_scan(near):
    return ScanSettings((near,) * 18, 0.1)


def any_text(column):
    return st.builds(
        fs.Text,
        st.just(column),
        name=st.just(f"text {column}"),
        metric=st.sampled_from(list(METRICS)),
        threshold=st.sampled_from([0, 0, 0, 0.4]),
        missing=strategies.missing,
        weight=st.sampled_from([1, 1, 0.2, 3]),
    )


gates = st.lists(st.sampled_from(list(strategies.EACH_CONDITION)[1:]), max_size=3, unique=True).flatmap(
    lambda names: st.tuples(*(strategies.EACH_CONDITION[name] for name in names))
)
records = (
    st.builds(lambda *on: (*on[:2], *on[2]), any_text("a"), any_text("c"), gates) | strategies.conditions
)


def people(count, columns, null_share=0.15, roots=12):
    """Both sides, with families of near copies in each column."""
    rng = random.Random(count)
    values = [families(n, count, (3, 6, 11), LETTERS[: 8 + 4 * n] + " ", roots) for n in range(columns)]
    return [
        [
            {f"c{n}": None if rng.random() < null_share else values[n][side][row] for n in range(columns)}
            for row in range(count)
        ]
        for side in (0, 1)
    ]


@settings(max_examples=5 * settings().max_examples)
@given(table, table, records, thresholds, scans)
def test_all_matches_of_random_records(left, right, on, threshold, scan):
    check(left, right, {"scan": scan}, on=on, threshold=threshold)


@settings(max_examples=3 * settings().max_examples)
@given(table, table, records, thresholds, scans, st.sampled_from(["best", 3]))
def test_leading_matches_of_random_records(left, right, on, threshold, scan, keep):
    check_top(left, right, {"scan": scan}, on=on, threshold=threshold, keep=keep)


@settings(max_examples=2 * settings().max_examples)
@given(table, table, records, tunings, st.randoms(use_true_random=False))
def test_keeps_a_record_that_lies_exactly_on_the_limit(left, right, on, scan, rng):
    """The limit is the core's own score, as the oracle may round a mean's last digit the other way."""
    check(left, right, {"scan": "never"}, on=on, threshold=0)
    pairs = core_matches(left, right, JoinOptions(on=on, threshold=0), scan="never")
    threshold = rng.choice(pairs)[2] if pairs else 0
    found = core_matches(left, right, JoinOptions(on=on, threshold=threshold), scan=scan)
    assert sorted(found) == sorted(pair for pair in pairs if pair[2] >= threshold)


@pytest.mark.parametrize(
    ("metric", "a", "b"), [("name", "ann", "nan"), ("token_set", "zoo", "zoo aaaaaaaa bbbbbbbb")]
)
@pytest.mark.parametrize("others", [1, 9])
def test_a_record_is_kept_for_a_shared_key_where_few_characters_agree(metric, a, b, others):
    on = [fs.Text("b", name=f"other {n}", weight=0.01) for n in range(others)] + [fs.Text("a", metric=metric)]
    left, right = [{"a": a, "b": "x"}], [{"a": b, "b": "x"}, {"a": "quick", "b": "x"}]
    assert check(left, right, {"scan": force_scan(0.6)}, on=on, threshold=0.65) == 1


@pytest.mark.parametrize(
    ("metrics", "near"),
    [
        (("levenshtein", "osa", "any_order"), 0.4),
        (("levenshtein", "osa", "any_order"), 0.8),
        (("jaro_winkler", "tfidf", "token_set"), 0.6),
    ],
    ids=str,
)
def test_records_over_full_strips(metrics, near):
    left, right = people(1100, 4, roots=4)
    on = [
        fs.Text(f"c{n}", metric=metric, missing=missing, weight=1 + n / 2)
        for n, (metric, missing) in enumerate(zip(metrics, (0.5, "skip", 0), strict=True))
    ]
    on.append(fs.Phonetic("c3", code="soundex", length=1, soft=True, weight=0.5, missing="skip"))
    forced = {"scan": force_scan(near)}
    assert check(left[:6], right, forced, on=on, threshold=0.6) > 50
    check_top(left[:3], right, forced, on=on, threshold=0.2, keep=4)


def test_gates_block_the_scan_across_strips():
    left, right = people(1300, 3, roots=4)
    for n, row in enumerate(left + right):
        row["n"] = None if n % 11 == 0 else n % 7
    on = [*(fs.Text(f"c{n}", missing=0.5) for n in range(3)), fs.Number("n", within=1, missing="skip")]
    assert check(left[:12], right, {"scan": force_scan(0.4)}, on=on, threshold=0.7) > 50


@pytest.mark.parametrize("metric", COSINES)
@given(
    st.tuples(*[st.lists(st.text("ab 1", max_size=24), max_size=14)] * 2),
    thresholds,
    st.builds(ScanSettings, st.just(()), st.sampled_from([0, 0.1, 5])) | st.just("tried"),
)
@settings(max_examples=settings().max_examples // 2)
def test_cosines_with_repeated_terms(metric, sides, threshold, scan):
    check(*map(rows, sides), {"scan": scan}, on=fs.Text("a", metric=metric), threshold=threshold)


@pytest.mark.parametrize("metric", COSINES)
def test_cosines_over_full_strips(metric):
    left, right = map(rows, families(1, 1200, (5, 12, 30), "abcdefg  ", roots=60))
    forced, on = {"scan": force_scan(0.5)}, fs.Text("a", metric=metric)
    assert check(left[:5], right, forced, on=on, threshold=0.45) > 20
    check_top([*left[5:8], {"a": "北方"}], right, forced, on=on, threshold=0, keep="best")


def test_many_columns_of_long_values():
    """They have more slots than there are numbers for, and more than one group of sketches."""
    sides = [families(n, 6, (5, 300), LETTERS, roots=1) for n in range(18)]
    left, right = ([{f"c{n}": sides[n][side][row] for n in range(18)} for row in range(6)] for side in (0, 1))
    on = [fs.Text(f"c{n}", metric="levenshtein") for n in range(18)]
    assert 0 < check(left, right, {"scan": force_scan(0.6)}, on=on, threshold=0.78) < 36


@pytest.mark.parametrize("missing", [0.5, "skip"])
def test_patterns_of_missing_values_are_searched_together(monkeypatch, missing):
    left, right = people(1500, 12, null_share=1 / 3, roots=1500)
    on = [fs.Text(f"c{n}", metric="levenshtein", missing=missing) for n in range(12)]
    columns = ([[row[each.left] or "" for row in side] for each in on] for side in (left + right[:9], right))
    searched, searches, scored, compare = [], candidates.Candidates.make_searches, [], tile.score_matches
    monkeypatch.setattr(
        candidates.Candidates, "make_searches", lambda *args: searched.append(1) or searches(*args)
    )
    monkeypatch.setattr(tile, "score_matches", lambda *args: scored.append(len(args[2])) or compare(*args))
    found = Matcher(Plan.of(JoinOptions(on=on, threshold=0.65)), *columns).match()
    assert sum(len(each.i) for each in found) >= 9
    assert len(searched) == 1
    assert sum(scored) < 1500 * 1500 / 100
