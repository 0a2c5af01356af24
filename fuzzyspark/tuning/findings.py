"""What one pass of `tune` found, from which its text, page and sheet are made."""

import json
from dataclasses import dataclass

import pandas as pd

from fuzzyspark.conditions.base import Side
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.options.labels import list_compared
from fuzzyspark.scoring.plan import Plan


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    suggested_threshold: float
    reason: str
    curve: pd.DataFrame
    """By threshold: `match_rate`, `output_rows`, `ambiguous_rows`; with labels, also their figures."""
    metrics: pd.DataFrame | None
    """With labels, each metric at its best threshold."""
    label_note: str
    options: JoinOptions
    values: pd.DataFrame
    """The sampled `left` values and their `rows`."""
    pairs: pd.DataFrame
    """The leading `right` values for each sampled value `i`, best first."""
    left_rows: int
    right_rows: int
    complete: bool
    """Whether the sample has every left value."""

    @property
    def given_threshold(self) -> float | None:
        """The threshold that the user has set, on the join or on its lone `Text`."""
        first, *others = Plan.of(self.options).graded.values()
        limits = [self.options.given_threshold, None if others else first.limits.get("threshold")]
        return max((each for each in limits if each is not None), default=None)

    def config_lines(self, threshold: float | None = None) -> str:
        """What to put in the job's config for a threshold, by default the suggested one."""
        threshold = self.suggested_threshold if threshold is None else threshold
        lines = ["[join]", f"threshold = {threshold:.2f}"]
        if (bands := self.options.bands) and threshold < min(bands.values()):
            lowered = bands | {min(bands, key=bands.__getitem__): threshold}
            entries = (
                f"{json.dumps(name, ensure_ascii=False)} = {limit:g}" for name, limit in lowered.items()
            )
            lines.append(f"bands = {{ {', '.join(entries)} }}")
        first, *others = (each for each in self.options.on if each.graded)
        if first.limits and not others:
            lines.append(
                f'# Remove {first.describe_limits()} from the condition; its metric is "{first.method}".'
            )
        return "\n".join(lines)

    def columns(self, side: Side) -> dict[str, int]:
        """Each compared column of one side, and where it is among a pair's values."""
        return {each.label(side): at for at, each in enumerate(list_compared(self.options.on))}
