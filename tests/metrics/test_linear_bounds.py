"""Every linear bound, and each check that comes with it, is at least the score of every pair."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyspark.metrics.linear import LinearBound, bound_highest
from fuzzyspark.metrics.registry import METRICS
from fuzzyspark.search.methods import NEARS
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts

BOUNDED = [name for name in METRICS if name not in ("partial", "wratio")]

sides = st.sampled_from(["ab", "abc ", "a b\t", "aš😀北 ", "abcdefgh12  "]).flatmap(
    lambda alphabet: st.tuples(
        *[st.lists(st.text(alphabet, max_size=12).filter(str.strip), min_size=4, max_size=12)] * 2
    )
)
nears = st.sampled_from(NEARS)


def bound_and_scores(name, left, right, near):
    metric, texts = METRICS[name](), (Texts(left), Texts(right))
    rarity = Rarity.of(texts[1], metric.weighed_terms) if metric.weighed_terms else None
    prepared = [metric.prepare(each, rarity) for each in texts]
    i, j = np.indices((len(left), len(right))).reshape(2, -1)
    scores = metric.score(*prepared, i, j, np.zeros(len(i))).similarity
    return metric.make_linear_bound(*prepared, near), scores.reshape(len(left), len(right))


def sums(bound):
    slots, weights = (np.split(each, bound.left.offsets[1:-1]) for each in (bound.left.slots, bound.weights))
    theirs = np.split(bound.right.slots, bound.right.offsets[1:-1])
    shared = [
        [w[(s[:, None] == other).any(axis=1)].sum() for other in theirs]
        for s, w in zip(slots, weights, strict=True)
    ]
    return bound.constant[:, None] + shared


def sketched(sketch):
    (x, a, ours), (y, b, theirs), (base, slope, longer), marks = sketch
    count, x, a = np.vectorize(lambda bits: int(bits).bit_count()), x[:, None], a[:, None]
    shared = np.minimum(a - count(x & ~y), b - count(y & ~x))
    size = np.minimum(a, b) + longer * abs(a - b)
    lifted = count(marks[0].bits[:, None] & marks[1].bits) if marks else 0
    return np.maximum(base + slope * np.reshape(ours, (-1, 1)) * theirs * shared / size, lifted)


def assert_bounds(bound, scores):
    assert (sums(bound) >= scores - 1e-6).all()
    assert max(bound.left.slots.max(initial=0), bound.right.slots.max(initial=0)) < bound.size
    if bound.sketch:
        assert (sketched(bound.sketch) >= scores - 1e-9).all()
    if bound.ceiling:
        assert (bound.ceiling(*np.indices(scores.shape).reshape(2, -1)) >= scores.ravel() - 1e-9).all()


@pytest.mark.parametrize("name", BOUNDED)
@settings(max_examples=settings().max_examples // 2)
@given(sides, nears)
def test_a_metrics_bound_is_at_least_its_score(name, texts, near):
    assert_bounds(*bound_and_scores(name, *texts, near))


@given(sides, nears, st.lists(st.sampled_from(BOUNDED), min_size=2, max_size=3))
def test_the_highest_bound_is_at_least_the_highest_score(texts, near, names):
    bounds, scores = zip(*(bound_and_scores(name, *texts, near) for name in names), strict=True)
    assert_bounds(bound_highest(bounds), np.max(scores, axis=0))


@given(*[st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=3), min_size=1, max_size=8)] * 2)
def test_the_bound_of_codes_is_one_where_a_code_is_shared(left, right):
    bound = LinearBound.of_codes(Codes.from_lists(left), Codes.from_lists(right), len(left), len(right))
    shared = np.array([[not set(ours).isdisjoint(theirs) for theirs in right] for ours in left])
    assert_bounds(bound, shared)
    assert (sums(bound)[~shared] == 0).all()
