"""Counts a join's rows, in the pass that writes them where it can."""

from collections.abc import Mapping
from typing import Any

from pyspark.sql import Column, DataFrame, Observation
from pyspark.sql import functions as F

_BINS = 20


class Tally:
    """The number of rows that pass each filter, and the histogram of a score."""

    def __init__(self, filters: Mapping[str, Column], score: Column) -> None:
        self._names = list(filters)
        # The last bin holds exactly 1. The nudge keeps a score such as 0.35 out of the bin below it.
        position = F.floor(score * _BINS + 1e-11)
        counted = [*filters.values(), *(position == at for at in range(_BINS + 1))]
        self._counts = [F.count_if(passes).alias(f"n{at}") for at, passes in enumerate(counted)]

    def observe(self, frame: DataFrame) -> DataFrame:
        """The same rows, counted by the first action on them."""
        observation = Observation()
        self._fetch = lambda: observation.get
        return frame.observe(observation, *self._counts)

    def query(self, frame: DataFrame) -> DataFrame:
        """The same rows, counted by a query of their own."""
        self._fetch = lambda: frame.agg(*self._counts).collect()[0].asDict()
        return frame

    def collect(self) -> tuple[dict[str, int], list[dict[str, Any]]]:
        """The counts by the filters' names, and the histogram's filled bins."""
        found = self._fetch()
        counts = [found[f"n{at}"] for at in range(len(self._counts))]
        bins = counts[len(self._names) :]
        histogram = [{"from": at / _BINS, "rows": rows} for at, rows in enumerate(bins) if rows]
        return dict(zip(self._names, counts, strict=False)), histogram
