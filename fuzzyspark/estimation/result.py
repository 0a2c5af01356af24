"""What `estimate` returns."""

from dataclasses import dataclass
from typing import NamedTuple

from fuzzyspark.printing import Printed
from fuzzyspark.reporting.phrases import format_count, format_duration, quote


class Heavy(NamedTuple):
    """A left value and the right rows that it matches, or a block and its rows on both sides."""

    values: tuple[str, ...]
    left_rows: int
    right_rows: int

    @property
    def pairs(self) -> int:
        return self.left_rows * self.right_rows


@dataclass(frozen=True, repr=False)
class Estimate(Printed):
    """The size and cost of a join. Printing it shows values from the left table."""

    matches: int
    """Pairs of rows that the join keeps. With `keep="one_to_one"`, the most that it can keep."""
    margin: int
    """Two standard errors of `matches`. It is 0 where every left value was matched."""
    output_rows: int
    matched_rows: int
    """Left rows that have a partner."""
    left_rows: int
    right_rows: int
    seconds: float
    plan: tuple[str, ...]
    heaviest_values: tuple[Heavy, ...]
    heaviest_blocks: tuple[Heavy, ...]
    sampled: int
    """How many distinct left values were matched."""

    def __str__(self) -> str:
        basis = "a sample of" if self.margin else "all"
        lines = [
            f"Matches       {self.matches:,}" + (f" +/- {self.margin:,}" if self.margin else ""),
            f"Output rows   {self.output_rows:,}",
            f"Left rows     {self.left_rows:,}, of which {self.matched_rows:,} have a partner",
            f"Right rows    {self.right_rows:,}",
            f"Time          roughly {format_duration(self.seconds)}",
            f"Counted from  {basis} {format_count(self.sampled, 'distinct left value')}",
            "",
            "Plan",
            *(f"  {line}" for line in self.plan),
        ]
        heaviest = {
            "values": self.heaviest_values,
            "blocks, each with one of its values": self.heaviest_blocks,
        }
        for title, items in heaviest.items():
            lines += ["", f"Heaviest {title} (left rows x right rows)"] if items else []
            lines += [
                f"  {each.left_rows:>11,} x {each.right_rows:<11,} {quote(each.values)}" for each in items
            ]
        return "\n".join(lines)

    def describe_cause(self) -> str:
        """Why there are so many matches, and what helps. It names no value."""
        heavy, matches = self.heaviest_values, max(self.matches, 1)
        if heavy and heavy[0].pairs >= matches / 4:
            return (
                f"One left value makes {heavy[0].pairs / matches:.0%} of them: it is in "
                f"{format_count(heavy[0].left_rows, 'row')} and matches "
                f"{format_count(heavy[0].right_rows, 'right row')}. If it is a placeholder, set it to null"
            )
        each = self.matches / max(self.matched_rows, 1)
        if each < 1.5:
            return f"{format_count(self.matched_rows, 'left row')} have a partner, most of them only one"
        heaviest = f", the heaviest value {heavy[0].right_rows:,}" if heavy else ""
        return (
            f"The average matched left row matches {each:,.0f} of the {self.right_rows:,} right rows"
            f'{heaviest}. Raise the threshold, add an Exact condition, or set keep="best"'
        )
