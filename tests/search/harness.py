"""Runs the Spark-free core on rows of Python values, and compares it with the oracle."""

import datetime
import random
from contextlib import contextmanager

import pytest

from fuzzyspark.conditions.base import BETWEEN_ELEMENTS
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search import candidates, cosines, trials, weighted
from fuzzyspark.search import matcher as tile
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.search.methods import Chooser
from fuzzyspark.search.vectors import VectorSearch
from tests.oracle.pairs import matching_pairs


def written(value):
    if value is None:
        return ""
    if isinstance(value, list):
        return BETWEEN_ELEMENTS.join(each for each in value if each is not None)
    if isinstance(value, datetime.date):
        return str((value - datetime.date(1970, 1, 1)).days * 86_400_000_000)
    return str(value)


@contextmanager
def searching(*, segments=False, held=None, scan=None):
    """Makes even a handful of rows go through the searches that large tables get.

    `scan` is the `ScanSettings` with which the weighted scan runs wherever it can, "never", or "tried" for
    the choice that trials make.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "FEW_PAIRS", 0)
        if segments:
            patch.setattr("fuzzyspark.search.segments.SCAN_NS", 1e15)
        if held:
            patch.setattr(tile, "MOST_HELD", held)
        if scan == "tried":
            patch.setattr(trials, "TRIAL_NS", -1e30)
        elif scan:
            tuning = None if scan == "never" else scan
            patch.setattr(Chooser, "choose", lambda *_: tuning)
            patch.setattr(VectorSearch, "choose_thrift", lambda *_: tuning and tuning.thrift)
            patch.setattr(cosines, "OWN_SCAN", 3)
            patch.setattr(weighted, "BATCH_FEATURES", 500)
        yield


def core_matches(left, right, options, **forced):
    """(i, j, similarity) of each match, in the order reported."""
    plan = Plan.of(options).adapt_to_arrays({"left": {"l"}, "right": {"l"}})
    ours, theirs = (
        [
            [
                " ".join(written(row[name]) for name in each.columns(side) if row[name] is not None)
                for row in rows
            ]
            for each in plan.inputs
        ]
        for side, rows in (("left", left), ("right", right))
    )
    theirs += [[written(row[options.keep_per]) for row in right]] if options.keep_per else []
    with searching(**forced):
        found = list(Matcher(plan, ours, theirs).match())
    return [
        pair
        for each in found
        for pair in zip(each.i.tolist(), each.j.tolist(), each.similarity.tolist(), strict=True)
    ]


def assert_same(actual, expected):
    actual, expected = sorted(actual), sorted(expected)
    assert [pair[:2] for pair in actual] == [pair[:2] for pair in expected]
    assert [pair[2] for pair in actual] == pytest.approx([pair[2] for pair in expected], abs=1e-9)


def check(left, right, forced=None, **options):
    """Asserts that the core finds the oracle's pairs, each once, and returns how many there are."""
    options = JoinOptions(**options)
    expected = [(pair.i, pair.j, pair.similarity) for pair in matching_pairs(left, right, options)]
    assert_same(core_matches(left, right, options, **(forced or {})), expected)
    return len(expected)


def rows(texts):
    return [{"a": text} for text in dict.fromkeys(texts)]


def misspelt(text, edits, alphabet, rng):
    letters = list(text)
    for _ in range(edits):
        at, kind = rng.randrange(len(letters) + 1), rng.randrange(4)
        if kind == 3:
            letters[at : at + 2] = letters[at : at + 2][::-1]
        else:
            letters[at : at + (kind > 0)] = rng.choices(alphabet, k=kind < 2)
    return "".join(letters)


def families(seed, count, lengths, alphabet, roots=12):
    """Strings that come in families of near copies, so that many pairs lie around any limit."""
    rng = random.Random(seed)
    stems = ["".join(rng.choices(alphabet, k=rng.choice(lengths))) for _ in range(roots)]

    def one():
        stem = rng.choice(stems)
        words = misspelt(stem, rng.randrange(len(stem) // 4 + 2), alphabet, rng).split(" ")
        if rng.random() < 0.2:
            rng.shuffle(words)
        return " ".join(words)

    return [one() for _ in range(count)], [one() for _ in range(count)]
