"""How sure we are that a match is the best of those found."""

from collections.abc import Callable
from typing import TypeVar

WINDOW = 0.1
"""A lead this large is as good as having no rival, so the search looks no further below the best match."""

Scores = TypeVar("Scores")


def confidence(similarity: Scores, rival: Scores, clip: Callable[[Scores, float, float], Scores]) -> Scores:
    """The mean of the similarity and the lead over the best rival, counted in windows.

    Works on arrays and on Spark columns, given their `clip`. With no rival, pass -1 for it.
    """
    lead = clip((similarity - rival) / WINDOW, -1, 1)  # type: ignore[operator]
    return clip((similarity + lead) / 2, 0, 1)  # type: ignore[operator]
