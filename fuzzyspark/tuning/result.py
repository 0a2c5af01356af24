"""What `tune` returns."""

from html import escape
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzyspark.conditions.base import SIDES
from fuzzyspark.errors import ConfigError
from fuzzyspark.options.join import MatchOptions
from fuzzyspark.options.labels import name_heading
from fuzzyspark.printing import Printed, guard_write
from fuzzyspark.tuning.doubts import pick_doubtful
from fuzzyspark.tuning.findings import Findings
from fuzzyspark.tuning.page import check_page_path, render_page
from fuzzyspark.tuning.sheet import write_sheet

REVIEWED = 200


class Tuning(Findings, Printed):
    """A notebook shows it as the page. The page and the sheet hold values from both tables."""

    @property
    def html(self) -> str:
        """The page, which needs no network."""
        return render_page(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page. It replaces an earlier page, and no other file."""
        with guard_write(path):
            check_page_path(path)
            Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" title="Threshold report" style="width:100%;height:1150px;border:0"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'

    def __str__(self) -> str:
        at = self.curve.loc[self.suggested_threshold]
        if "groups" in self.curve:
            outcome = f"rows have a near-duplicate, and there are about {at.groups:,.0f} groups"
        else:
            outcome = f"left rows match, {at.ambiguous_rows:,.0f} are ambiguous, "
            outcome += f"and the result has about {at.output_rows:,.0f} rows"
        lines = [
            f"Suggested threshold: {self.suggested_threshold:.2f}",
            self.reason,
            f"There, {at.match_rate:.1%} of the {outcome}.",
        ]
        if self.metrics is not None:
            lines += ["", self.label_note, self.metrics.to_string(index=False, float_format="{:.3f}".format)]
        return "\n".join([*lines, "", self.config_lines()])

    def list_doubtful(self, threshold: float | None = None, limit: int = REVIEWED) -> pd.DataFrame:
        """The sample's undecided pairs from across the review band, and those with a close rival.

        The threshold is by default the join's own if it has one, and else the suggested one.
        """
        if limit < 1:
            raise ConfigError("limit is the number of pairs to review, from 1 up")
        given = MatchOptions(on=self.options.on, threshold=threshold).threshold
        threshold = next(
            each for each in (given, self.given_threshold, self.suggested_threshold) if each is not None
        )
        pairs = pick_doubtful(self, threshold, limit)
        values = {"left": self.values.left.to_numpy()[pairs.i], "right": pairs.right}
        columns = {
            name_heading(side, name): [each[at] for each in values[side]]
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
        """Write the doubtful pairs to a new .xlsx file for a person to mark, and return their number."""
        return write_sheet(self.list_doubtful(threshold, limit), path)
