"""What `tune` returns."""

import json
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import ConfigError
from fuzzyspark.report.page import check_page_path, page
from fuzzyspark.report.sheet import write_sheet
from fuzzyspark.report.threshold import AMBIGUOUS
from fuzzyspark.report.wording import Printed, writing
from fuzzyspark.spec.base import SIDES, Side
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.labels import compared, heading
from fuzzyspark.spec.options import JoinOptions, MatchOptions

REVIEWED = 200
DOUBTFUL = 0.1
"""A pair this close to the threshold is worth a look."""


@dataclass(frozen=True, repr=False, eq=False)
class Tuning(Printed):
    """A notebook shows it as the page. The page and the sheet hold values from both tables."""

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
    def html(self) -> str:
        """The page, which needs no network."""
        return page(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page. It replaces an earlier page, and no other file."""
        with writing(path):
            check_page_path(path)
            Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" title="Threshold report" style="width:100%;height:1150px;border:0"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'

    def __str__(self) -> str:
        at = self.curve.loc[self.suggested_threshold]
        lines = [
            f"Suggested threshold: {self.suggested_threshold:.2f}",
            self.reason,
            f"There, {at.match_rate:.1%} of the left rows match, {at.ambiguous_rows:,.0f} are ambiguous, "
            f"and the result has about {at.output_rows:,.0f} rows.",
        ]
        if self.metrics is not None:
            lines += ["", self.label_note, self.metrics.to_string(index=False, float_format="{:.3f}".format)]
        return "\n".join([*lines, "", self.config_lines()])

    @property
    def given_threshold(self) -> float | None:
        """The threshold that the user has set, on the join or on its lone `Text`."""
        first, *others = Plan.of(self.options).texts.values()
        limits = [self.options.given_threshold, None if others else first.threshold]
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
        first, *others = (each for each in self.options.on if isinstance(each, Text))
        if first.limited and not others:
            lines.append(f'# Remove {first.limits} from the condition; its metric is "{first.method}".')
        return "\n".join(lines)

    def columns(self, side: Side) -> dict[str, int]:
        """Each compared column of one side, and where it is among a pair's values."""
        return {getattr(each, side): at for at, each in enumerate(compared(self.options.on))}

    def doubtful(self, threshold: float | None = None, limit: int = REVIEWED) -> pd.DataFrame:
        """The sample's undecided pairs that lie close to the threshold or to a rival, the closest first.

        The threshold is by default the join's own if it has one, and else the suggested one.
        """
        if limit < 1:
            raise ConfigError("limit is the number of pairs to review, from 1 up")
        given = MatchOptions(on=self.options.on, threshold=threshold).threshold
        threshold = next(
            each for each in (given, self.given_threshold, self.suggested_threshold) if each is not None
        )
        pairs, keep = self.pairs, self.options.top or (1 if self.options.keep == "one_to_one" else np.inf)
        scores = pairs.groupby("i").similarity
        place, best = scores.cumcount(), scores.transform("first")
        gap = (best - pairs.similarity).where(place > 0, best - scores.shift(-1)).round(12)
        settled = pairs.groupby("i").merit.transform("first").gt(1) | (best.eq(1) & gap.gt(0))
        tied = (gap < AMBIGUOUS) & (pairs.similarity >= threshold) & ~settled
        tied &= tied.groupby(pairs.i).transform("sum") > 1
        distance = (pairs.similarity - threshold).abs().round(12)
        near = (
            (distance <= DOUBTFUL) & (pairs.similarity < 1) & ((place < keep) | bool(self.options.keep_per))
        )
        pairs = pairs.assign(doubt=np.minimum(distance, gap.where(tied, 1)), tied=tied)[near | tied]
        pairs = pairs.assign(doubt=pairs.groupby("i").doubt.transform("min"))
        pairs = pairs.sort_values(["doubt", "i"], kind="stable").head(limit)

        values = {"left": self.values.left.to_numpy()[pairs.i], "right": pairs.right}
        columns = {
            heading(side, name): [each[at] for each in values[side]]
            for side in SIDES
            for name, at in self.columns(side).items()
        }
        side = np.where(pairs.similarity >= threshold, "above the threshold", "below the threshold")
        figures = {
            "similarity": pairs.similarity.to_numpy(),
            "rows": self.values.rows.to_numpy(int)[pairs.i],
            "doubt": np.where(pairs.tied, "has a close rival", side),
        }
        return pd.DataFrame({name: pd.Series(each, dtype=object) for name, each in columns.items()} | figures)

    def export_review(
        self, path: str | PathLike[str], threshold: float | None = None, limit: int = REVIEWED
    ) -> int:
        """Write the `doubtful` pairs to a new .xlsx file for a person to mark, and return their number."""
        return write_sheet(self.doubtful(threshold, limit), path)
