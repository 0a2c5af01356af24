import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyspark.scoring.ranking import WINDOW, compute_confidence

SCORES = st.floats(0, 1)
NO_RIVAL = -1


def sure(similarity, rival):
    return compute_confidence(similarity, rival, np.clip)


@pytest.mark.parametrize(
    ("similarity", "rival", "expected"),
    [
        (1, NO_RIVAL, 1),
        (0.6, NO_RIVAL, 0.8),
        (0.9, 0.85, 0.7),
        (0.9, 0.9, 0.45),
        (0.95, 1, 0.225),
        (0.8, 1, 0),
    ],
)
def test_follows_the_published_formula(similarity, rival, expected):
    assert sure(similarity, rival) == pytest.approx(expected)


@given(SCORES, SCORES)
def test_a_match_that_does_not_lead_is_at_most_a_half(first, second):
    assert 0 <= sure(min(first, second), max(first, second)) <= 0.5


@given(SCORES, SCORES)
def test_a_rival_beyond_the_window_is_no_rival(similarity, further):
    assert sure(similarity, similarity - WINDOW - further) == pytest.approx(sure(similarity, NO_RIVAL))
