"""Contact details that score above 0 share a blocking code, and a plan knows when it may rely on that."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import fuzzyspark as fs
from fuzzyspark.metrics.contacts import Email, Phone, Url
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.text.strings import Texts


def list_neighbours(text, alphabet):
    """The text, and each that is one edit or swap away."""
    cuts = [(text[:at], text[at:]) for at in range(len(text) + 1)]
    changed = [head + new + tail[skip:] for head, tail in cuts for new in ("", *alphabet) for skip in (0, 1)]
    return [text, *filter(None, changed), *(head + tail[1::-1] + tail[2:] for head, tail in cuts)]


def count_coded_matches(metric, text, alphabet):
    others = list_neighbours(text, alphabet)
    one, many = (metric.prepare(Texts(each), None) for each in ([text], others))
    first, rows = np.zeros(len(others), np.int64), np.arange(len(others))
    for left, right, i, j in ((one, many, first, rows), (many, one, rows, first)):
        matched = metric.score(left, right, i, j, np.zeros(len(i))).similarity > 0
        ours, theirs = (
            metric.make_codes(side, left=side is left).by_row(len(side.texts)) for side in (left, right)
        )
        assert ours.find_lowest_shared(theirs, i, j)[0][matched].all()
    return matched.sum()


@given(st.text("ab1.@", max_size=22), st.text("ab1.@", max_size=10))
@example("", "")
@example("b", "b.bb")
def test_emails_that_match_share_a_code(name, domain):
    assert count_coded_matches(Email(), f"{name}@{domain}", "ab1.@") > 0


@given(st.text("012", min_size=1, max_size=12), st.sampled_from(["", "+", "0"]), st.sampled_from(["", "x1"]))
def test_phones_that_match_share_a_code(digits, start, end):
    assert count_coded_matches(Phone(), f"{start}{digits}1{end}", "01+x") > 0


def test_equal_urls_share_a_code():
    assert count_coded_matches(Url(), "a.com", "a.") > 0


@pytest.mark.parametrize(
    ("options", "needed"),
    [
        ({"on": fs.url("a")}, True),
        ({"on": fs.url("a"), "threshold": 0, "keep": "best"}, False),
        ({"on": [fs.url("a"), fs.Text("b")], "threshold": 0.5}, False),
        ({"on": [fs.url("a"), fs.Text("b")], "threshold": 0.51}, True),
        ({"on": [fs.url("a"), fs.Text("b"), fs.Exact("c", soft=True, weight=3)], "threshold": 0.8}, False),
        ({"on": [fs.url("a", threshold=0.1, weight=0), fs.Text("b")], "threshold": 0}, True),
    ],
)
def test_a_score_is_needed_unless_the_other_conditions_can_reach_the_threshold(options, needed):
    assert Plan.of(JoinOptions(**options)).needs_score(0) == needed
