"""Picking the pairs of the review sheet."""

import numpy as np
import pandas as pd

from fuzzyspark.options.join import JoinOptions
from fuzzyspark.tuning.findings import Findings
from fuzzyspark.tuning.threshold import AMBIGUOUS

DOUBTFUL = 0.1
"""With no bands, a pair this close to the threshold is worth a look."""
_SLICES = 10


def pick_doubtful(tuning: Findings, threshold: float, limit: int) -> pd.DataFrame:
    """Some of the sample's pairs, with whether each is `tied` with a rival.

    Labels teach most where they are spread over the scores in doubt. So the band is cut into slices, the left
    values with close rivals make one more, and the slices take turns.
    """
    pairs, options = tuning.pairs, tuning.options
    limits = [threshold - DOUBTFUL, threshold + DOUBTFUL]
    if isinstance(options, JoinOptions):
        limits = [*options.band_similarities, threshold] if len(options.band_similarities) > 1 else limits
        keep = np.inf if options.keep_per else options.top or (1 if options.keep == "one_to_one" else np.inf)
        tied, kept = _find_ties(pairs, threshold), pairs.groupby("i").cumcount() < keep
    else:  # two sampled rows may each have found the other
        ends = map(frozenset, zip(tuning.values.left.to_numpy()[pairs.i], pairs.right, strict=True))
        kept = ~pd.Series(list(ends), pairs.index, object).duplicated()
        tied = kept & False
    place = ((pairs.similarity - min(limits)) / np.ptp(limits)).round(9)
    near = kept & place.between(0, 1) & (pairs.similarity < 1)
    pairs = pairs.assign(
        tied=tied, slice=np.where(tied, _SLICES, np.minimum(place * _SLICES // 1, _SLICES - 1))
    )
    # The sample has the values with most rows first. Rivals share a turn, and so stand together.
    pairs = pairs[near | tied].assign(turn=lambda own: own.groupby("slice").i.rank(method="dense"))
    return pairs.sort_values(["turn", "slice", "i"], kind="stable").head(limit)


def _find_ties(pairs: pd.DataFrame, threshold: float) -> pd.Series:
    scores = pairs.groupby("i").similarity
    best = scores.transform("first")
    gap = (best - pairs.similarity).where(scores.cumcount() > 0, best - scores.shift(-1)).round(12)
    settled = pairs.groupby("i").merit.transform("first").gt(1) | (best.eq(1) & gap.gt(0))
    tied = (gap < AMBIGUOUS) & (pairs.similarity >= threshold) & ~settled
    return tied & (tied.groupby(pairs.i).transform("sum") > 1)
