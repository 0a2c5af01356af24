"""A cheap upper bound on how well the tokens of two strings account for each other."""

from functools import cached_property

import numpy as np

from fuzzyspark.kernels.lanes import WORDS, allocate_bitmaps
from fuzzyspark.kernels.outlines import FIELDS, VOCABULARY, Outlines, bound_credits, draw_outlines, mark_runs
from fuzzyspark.kernels.tokens import Tokens
from fuzzyspark.text.ranges import make_offsets

_MARGIN = 1 + 1e-3
"""Covers the rounding errors of single precision."""


class CreditBound:
    def __init__(self, left: tuple[Tokens, np.ndarray], right: tuple[Tokens, np.ndarray]) -> None:
        """Each side is its tokens and their weights."""
        self.sides = left, right

    def __call__(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """[side, pair]: at least the weighted credit."""
        (left, right), out = self._outlines, np.empty((2, len(i)))
        bound_credits(left, right, i, j, np.zeros(left.counts[i].max(initial=0), np.float32), out)
        return np.minimum(out * _MARGIN, 1)

    @cached_property
    def _outlines(self) -> list[Outlines]:
        outlines, vocabularies = [], np.zeros((2, VOCABULARY), bool)
        for (tokens, weights), vocabulary in zip(self.sides, vocabularies, strict=True):
            counts = np.diff(tokens.offsets)
            groups = make_offsets(-(-counts // WORDS))
            fields = np.zeros(groups[-1] * FIELDS * WORDS, np.float32)
            own = Outlines(
                groups,
                counts,
                allocate_bitmaps(groups[-1]),
                allocate_bitmaps(groups[-1]),
                fields,
                allocate_bitmaps(len(counts)),
            )
            draw_outlines(tokens, weights, vocabulary, own)
            outlines.append(own)
        for (tokens, _), others, own in zip(self.sides, vocabularies[::-1], outlines, strict=True):
            mark_runs(tokens, others, own.runs)
        return outlines
