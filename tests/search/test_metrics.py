"""For every metric, the search and the scores equal brute force."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyspark as fs
from fuzzyspark.metrics.registry import METRICS
from fuzzyspark.metrics.words import Wordings
from fuzzyspark.text.strings import Texts
from tests.oracle.metrics import EDITS, scorer, sorted_words
from tests.search.harness import check, families, rows

# These have tests of their own, on values of their kind.
NAMED = [name for name in METRICS if name not in ("hybrid", "name", "email", "phone", "url")]
VARIANTS = [
    fs.Jaccard(q=1),
    fs.Jaccard(words=True),
    fs.Cosine(q=1),
    fs.Cosine(q=3),
    fs.TfIdf(words=True),
    fs.TfIdf(q=5),
]
ALL = [pytest.param(metric, id=str(metric)) for metric in (*NAMED, *VARIANTS)]

texts = st.sampled_from(["ab", "abc ", "a b\t", "aé😀北\0 ", "abcdefgh  ", "a12  "]).flatmap(
    lambda alphabet: st.tuples(*[st.lists(st.text(alphabet, max_size=14), max_size=14)] * 2)
)
limits = st.sampled_from([0, 1e-9, 0.2, 1 / 3, 0.5, 0.6, 0.75, 0.8, 0.855, 0.9, 0.95, 1])


def text(metric, **options):
    return fs.Text("a", metric=metric, normalize=None, **options)


@pytest.mark.parametrize("metric", ALL)
@given(texts, limits)
def test_equals_brute_force_on_tiny_alphabets(metric, sides, threshold):
    check(*map(rows, sides), on=text(metric), threshold=threshold)


@pytest.mark.parametrize("metric", ALL)
@given(texts, st.randoms(use_true_random=False))
def test_keeps_a_pair_that_lies_exactly_on_the_limit(metric, sides, rng):
    left, right = ([each for each in dict.fromkeys(side) if each.strip()] or ["ab"] for side in sides)
    score = scorer(text(metric).metric, right)(rng.choice(left), rng.choice(right))
    assert check(rows(left), rows(right), on=text(metric), threshold=min(round(score, 12), 1)) > 0


@pytest.mark.parametrize("metric", EDITS)
@given(texts, st.sampled_from([0, 1, 2, 3, 5, 1000]), st.booleans())
def test_max_distance_equals_brute_force(metric, sides, distance, segments):
    check(*map(rows, sides), {"segments": segments}, on=text(metric, max_distance=distance))


@pytest.mark.parametrize("metric", EDITS)
@given(texts, st.sampled_from([0, 0.25, 0.5, 1, 1.5]), st.sampled_from(["left", "right"]))
def test_relative_distance_equals_brute_force(metric, sides, share, side):
    check(*map(rows, sides), on=text(metric, max_distance=share, relative_to=side))


@pytest.mark.parametrize("metric", NAMED)
@pytest.mark.parametrize(("lengths", "alphabet"), [((7, 8), "abcde "), ((40, 70, 130), "abcdefghijklmnop  ")])
def test_full_strips_equal_brute_force(metric, lengths, alphabet):
    """Enough strings of each length for the bigram and whole-strip subsequence tests to run."""
    left, right = families(1, 700 if lengths[0] > 8 else 2500, lengths, alphabet)
    assert check(rows(left[:14]), rows(right), on=text(metric), threshold=0.75) > 10


@pytest.mark.parametrize("metric", NAMED)
def test_strings_of_a_thousand_characters(metric):
    left, right = families(2, 10, (1000,), "abcdefg😀 ", roots=2)
    left.append("z" * 300 + right[0][300:])
    assert check(rows(left), rows(right), on=text(metric), threshold=0.65) > 0


def test_ten_thousand_characters():
    left, right = families(3, 4, (10_000,), "abcdefghij ", roots=1)
    assert check(rows(left), rows(right), on="a", threshold=0.75) > 0


@pytest.mark.parametrize("metric", ["jaro_winkler", "token_set", "wratio"])
def test_overlapping_searches_report_each_pair_once_in_small_batches(metric):
    left, right = families(4, 60, (9,), "abc ")
    assert check(rows(left), rows(right), {"held": 30}, on=text(metric), threshold=0.6) > 200


@given(
    st.integers(0, 10**6), st.sampled_from(["ab", "abc", "abcdef😀"]), st.sampled_from([3, 9, 64, 65, 200])
)
def test_damerau_equals_brute_force_on_both_sides_of_a_machine_word(seed, alphabet, length):
    left, right = families(seed, 12, (length, length + 1), alphabet, roots=2)
    assert check(rows(left), rows(right), on=text("damerau_levenshtein"), threshold=0) > 0


def test_damerau_counts_a_swap_with_a_gap_in_the_longest_values():
    start = "abcdefghij" * 4999
    found = fs.explain_pair(f"ca{start}xy", f"abc{start}yx", text("damerau_levenshtein", max_distance=9))
    assert found.conditions[0].distance == 3


@given(st.lists(st.text("ab1٣ \t\u2003\0é😀", max_size=80), max_size=5))
def test_words_are_sorted_as_python_sorts_them(texts):
    plain, numbered = (
        Wordings(Texts(texts), keep_numbers=each).sorted.strings.tolist() for each in (False, True)
    )
    assert plain == [" ".join(sorted(each.split())) for each in texts]
    assert numbered == list(map(sorted_words, texts))
