"""What one version of a stored index consists of, and which conditions it can serve."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from fuzzyspark.conditions.base import Condition
from fuzzyspark.conditions.registry import Conditions
from fuzzyspark.errors import ConfigError
from fuzzyspark.model import Model


class IndexPart(Model):
    """A folder of Parquet files, which never changes once it is written."""

    folder: str = Field(pattern="^[0-9a-f]{32}$")
    files: dict[str, tuple[int, int | None]]
    """Each file's size and, unless it is very large, its CRC-32."""


class Segment(IndexPart):
    """Reference rows, with the survey's figures for them."""

    rows: int
    keys: float
    load: float


class Manifest(Model):
    on: Conditions
    columns: dict[str, Any]
    """The table's schema, as Spark writes it in JSON."""
    prepared_by: str = ""
    """See `preparation`."""
    untyped: bool = False
    """Whether the rows came from text files, which hold numbers and dates as text."""
    rows: int = 0
    segments: tuple[Segment, ...] = ()
    deletions: tuple[IndexPart, ...] = ()
    weights: tuple[IndexPart, ...] = ()
    changed_rows: int = 0
    """Rows added or deleted since the weights were counted."""

    @property
    def parts(self) -> tuple[IndexPart, ...]:
        return (*self.segments, *self.deletions, *self.weights)

    @property
    def texts(self) -> tuple[Any, ...]:
        """The conditions that something is stored for, by their number in the index."""
        return tuple(each for each in self.on if each.graded)

    def find_serving(self, conditions: Sequence[Condition]) -> dict[int, int]:
        """For each `Text` among the conditions, by position, the number of the stored one that serves it."""
        stored, found, problems = list(map(_describe_preparation, self.texts)), {}, []
        for n, each in enumerate(conditions):
            if not each.graded:
                continue
            wanted = _describe_preparation(each)
            if wanted in stored:
                found[n] = stored.index(wanted)
                continue
            alike = next((other for other in stored if other["column"] == wanted["column"]), None)
            if alike is None:
                cause = f"it was built for {', '.join(repr(text.right) for text in self.texts)}"
            elif alike["metric"] != wanted["metric"]:
                built, asked = (" ".join(map(str, one["metric"].values())) for one in (alike, wanted))
                cause = f"it was built with the metric {built}, not {asked}"
            else:
                cause = "it was built with another normaliser"
            problems.append(
                f"the condition on right column {each.right!r} does not fit the index: {cause}. "
                "Use the index's own conditions, or build an index for these"
            )
        if problems:
            raise ConfigError(*problems)
        return found


def _describe_preparation(text: Any) -> dict[str, Any]:
    normalizer = text.normalize and text.normalize.model_dump()
    return {"column": text.right.lower(), "metric": text.metric.model_dump(), "normalize": normalizer}
