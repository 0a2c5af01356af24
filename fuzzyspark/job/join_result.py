"""One run of the match, from which every output and every count is taken.

An inner join would hide which rows found no partner, so the job runs the outer join and filters it.
"""

from collections.abc import Callable, Collection
from typing import Any

from pyspark.sql import Column, DataFrame, Observation
from pyspark.sql import functions as F

from fuzzyspark.job.join_config import UNMATCHED_RIGHT
from fuzzyspark.job.join_inputs import JoinInputs
from fuzzyspark.job.read.sources import quote_column
from fuzzyspark.job.read.typed import HELPER
from fuzzyspark.joining.api import join
from fuzzyspark.joining.result_columns import name_output_columns
from fuzzyspark.options.join import UNMATCHED
from fuzzyspark.state.store import State

_IS_LEFT = f"{HELPER}is_left"
_BINS = 20


class JoinResult:
    """The join, and the filters and columns that make each output of it."""

    def __init__(self, inputs: JoinInputs, split: Collection[str], state: State | None = None) -> None:
        options, left, right = inputs.options, inputs.left, inputs.right
        self._how = how = options.how
        if how in ("semi", "anti"):
            self._joined = join(left, right, options, state)
            self._parts = {"output": (F.lit(True), select_users_columns(self._joined.columns))}
            self._counted, self._bands = {"output": F.lit(True)}, []
            return
        full = how in ("right", "full") or UNMATCHED_RIGHT in split
        if full:
            left = left.withColumn(_IS_LEFT, F.lit(True))
        options = options.replace(how="full" if full else "left")
        self._joined = join(left, right, options, state)
        score = quote_column(options.similarity_col)
        paired, has_left = score.isNotNull(), F.col(_IS_LEFT).isNotNull() if full else F.lit(True)
        wanted = {"inner": paired, "left": has_left, "right": paired | ~has_left, "full": F.lit(True)}
        self._bands = list(options.bands or {})
        everything = select_users_columns(self._joined.columns)
        renamed = name_output_columns(left.columns, right.columns, options).right
        splits = {band: (F.col("verdict") == band, everything) for band in self._bands}
        splits[UNMATCHED] = (has_left & ~paired, select_users_columns(left.columns))
        if full:
            splits[UNMATCHED_RIGHT] = (~has_left, select_users_columns(renamed, right.columns))
        self._parts = {"output": (wanted[how], everything)} | {
            f"split.{name}": splits[name] for name in split
        }
        self._counted = {f"split.{name}": passes for name, (passes, _) in splits.items()}
        self._counted |= {"output": wanted[how], "pairs": paired}
        # The last bin holds exactly 1. The nudge keeps a score such as 0.35 out of the bin below it.
        self._counted |= {f"bin.{at}": F.floor(score * _BINS + 1e-11) == at for at in range(_BINS + 1)}

    def select_outputs(self, keep: Callable[[DataFrame], DataFrame] | None) -> dict[str, DataFrame]:
        """The rows of each output. Without `keep` there is one, which must be written exactly once."""
        counters = [F.count_if(passes).alias(f"n{at}") for at, passes in enumerate(self._counted.values())]
        if keep:
            joined = keep(self._joined)
            self._fetch_counts = lambda: joined.agg(*counters).collect()[0].asDict()
        else:  # the pass that writes the rows counts them too
            joined = self._joined.observe(observation := Observation(), *counters)
            self._fetch_counts = lambda: observation.get
        return {key: joined.where(passes).select(columns) for key, (passes, columns) in self._parts.items()}

    def count_figures(self, left_rows: int, right_rows: int) -> dict[str, Any]:
        """The summary's counts, once the outputs are staged."""
        found = self._fetch_counts()
        counts = {name: found[f"n{at}"] for at, name in enumerate(self._counted)}
        bins = {at / _BINS: counts.get(f"bin.{at}") for at in range(_BINS + 1)}
        by_join_type = {"semi": left_rows - counts["output"], "anti": counts["output"]}
        unmatched = by_join_type[self._how] if self._how in by_join_type else counts[f"split.{UNMATCHED}"]
        rows = {
            "left": left_rows,
            "right": right_rows,
            "matched": left_rows - unmatched,
            UNMATCHED: unmatched,
            UNMATCHED_RIGHT: counts.get(f"split.{UNMATCHED_RIGHT}"),
            "pairs": counts.get("pairs"),
        }
        return {
            "rows": rows,
            "match_rate": (left_rows - unmatched) / left_rows if left_rows else None,
            "verdicts": {band: counts[f"split.{band}"] for band in self._bands},
            "histogram": [{"from": start, "rows": count} for start, count in bins.items() if count],
            "written": {key: counts[key] for key in self._parts},
        }


def select_users_columns(names: Collection[str], aliases: Collection[str] = ()) -> list[Column]:
    """The columns that are the user's and not the job's."""
    pairs = zip(names, aliases or names, strict=True)
    return [quote_column(name).alias(alias) for name, alias in pairs if not name.startswith(HELPER)]
