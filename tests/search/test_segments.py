"""Segments lose no pair: neither as a tile's lookups, nor as the codes that send keys to tiles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzzyspark as fs
from fuzzyspark.metrics.segments import code_segments
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.search import segments
from fuzzyspark.text.strings import Texts
from tests.oracle.metrics import EDITS
from tests.oracle.pairs import matching_pairs
from tests.search.harness import check, core_matches, families, rows

LOOKED_UP = {"segments": True}
ORDERED = [*EDITS, "any_order", "token_sort", "wratio"]


def text(metric, **options):
    return fs.Text("a", metric=metric, normalize=None, **options)


@pytest.fixture
def indexed(monkeypatch):
    """The right lengths whose segments were indexed."""
    lengths, fill = [], segments.fill_index
    monkeypatch.setattr(
        segments, "fill_index", lambda *given: (lengths.append(given[-1].length), fill(*given))
    )
    return lengths


@pytest.mark.parametrize("metric", EDITS)
@pytest.mark.parametrize("distance", [0, 1, 2, 3, 7])
def test_lookups_find_every_pair_within_a_distance(metric, distance, indexed):
    left, right = families(distance, 250, (*range(1, 45), 63, 64, 65, 130), "abcd", roots=40)
    assert check(rows(left), rows(right), LOOKED_UP, on=text(metric, max_distance=distance)) > 10
    assert len(indexed) > 10


@pytest.mark.parametrize("metric", ORDERED)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["ab", "abc ", "aAqQ1 é😀\0", "abcdefghijklmnop  "]),
    st.sampled_from([(2, 3, 4), (7, 8, 9), (20, 25), (62, 66)]),
    st.sampled_from([0.5, 2 / 3, 0.75, 0.8, 0.9, 1]),
)
def test_lookups_find_every_pair_above_a_threshold(metric, seed, alphabet, lengths, threshold):
    left, right = families(seed, 20, lengths, alphabet, roots=3)
    check(rows(left), rows(right), LOOKED_UP, on=text(metric), threshold=threshold)


@pytest.mark.parametrize("metric", ["levenshtein", "osa", "any_order"])
def test_lookups_in_small_batches_report_each_pair_once(metric, monkeypatch):
    monkeypatch.setattr(segments, "_BATCH", 5)
    monkeypatch.setattr("fuzzyspark.search.matcher.CHUNK", 3)
    left, right = families(5, 200, (12, 13), "ab ", roots=2)
    assert check(rows(left), rows(right), LOOKED_UP, on=text(metric), threshold=0.75) > 1000


@pytest.mark.parametrize("limit", [{"threshold": 0.6}, {"max_distance": 2}, {"max_distance": 5}])
@pytest.mark.parametrize("places", [1, 3])
def test_lookups_find_the_best_matches_that_the_scan_finds(limit, places, indexed):
    left, right = map(rows, families(6, 300, range(3, 25), "abcde"))
    options = JoinOptions(on=text("levenshtein", **limit), keep=places)

    def best(**forced):
        found = {}
        for i, j, _ in core_matches(left, right, options, **forced):
            found.setdefault(i, []).append(j)
        return {i: each[:places] for i, each in found.items()}

    scanned = best()
    assert not indexed
    assert best(**LOOKED_UP) == scanned
    assert indexed
    assert len(scanned) > 100


def test_values_that_all_share_their_segments_are_left_to_the_scan(monkeypatch, indexed):
    monkeypatch.setattr(segments, "keep_close", lambda *given: sizes.append(given[-1]) or 0)
    sizes = []
    left, right = (
        [
            f"customer number {''.join(each)}"
            for each in np.random.default_rng(seed).choice(list("abcd"), (count, 12))
        ]
        for seed, count in ((1, 40_000), (2, 30_000))
    )
    found = core_matches(rows(left), rows(right), JoinOptions(on=text("levenshtein", max_distance=1)))
    assert indexed == [28]
    assert sum(sizes) < 1e6
    assert len(found) > 1000


@pytest.mark.parametrize("metric", EDITS)
@pytest.mark.parametrize("distance", [1, 2, 3])
def test_every_pair_within_a_distance_shares_a_code(metric, distance):
    left, right = map(rows, families(distance, 250, range(1, 45), "abcd", roots=40))
    pairs = matching_pairs(left, right, JoinOptions(on=text(metric, max_distance=distance)))
    i, j = np.array([(pair.i, pair.j) for pair in pairs]).T.copy()
    ours, theirs = (
        code_segments(Texts([row["a"] for row in side]), distance, left=side is left).by_row(len(side))
        for side in (left, right)
    )
    assert len(i) > 20
    assert ours.find_lowest_shared(theirs, i, j)[0].all()
