"""What one pass of `tune` found, from which its text, page and sheet are made."""

from dataclasses import dataclass

import pandas as pd

from fuzzyspark.conditions.base import Side
from fuzzyspark.options.labels import list_compared
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.tuning.snippets import TunedOptions, write_config_lines, write_python_call


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    suggested_threshold: float
    reason: str
    curve: pd.DataFrame
    """By threshold: `match_rate`, `output_rows` and `ambiguous_rows`, or for a grouping `match_rate` and
    `groups`. With labels, also their figures."""
    metrics: pd.DataFrame | None
    """With labels, each metric at its best threshold."""
    label_note: str
    options: TunedOptions
    values: pd.DataFrame
    """The sampled `left` values, their `rows`, and the `cause` for which they may have no candidate."""
    pairs: pd.DataFrame
    """The leading `right` values for each sampled value `i`, best first, with each condition's `scores`.
    `height` is the highest threshold at which the two match, or share a group."""
    left_rows: int
    right_rows: int
    complete: bool
    """Whether the sample has every left value."""

    @property
    def given_threshold(self) -> float | None:
        """The threshold that the user has set, on the join or on its lone `Text`."""
        graded = Plan.of(self.options).graded.values()
        limits = [
            self.options.given_threshold,
            *(each.limits.get("threshold") for each in graded if len(graded) == 1),
        ]
        return max((each for each in limits if each is not None), default=None)

    def config_lines(self, threshold: float | None = None) -> str:
        """What to put in the job's config for a threshold, by default the suggested one."""
        return write_config_lines(self.options, self.suggested_threshold if threshold is None else threshold)

    def python_line(self, threshold: float | None = None) -> str:
        """The same as a call."""
        return write_python_call(self.options, self.suggested_threshold if threshold is None else threshold)

    def columns(self, side: Side) -> dict[str, int]:
        """Each compared column of one side, and where it is among a pair's values: as text, if it is so."""
        compared = list(enumerate(list_compared(self.options.on)))
        places = {each.label(side): at for at, each in compared}
        return places | {each.label(side): at for at, each in compared if each.encoding == "text"}
