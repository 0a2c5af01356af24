"""What one version of a stored index consists of, and which conditions it can serve."""

from typing import Any

from pydantic import Field
from pyspark.sql import types as T

from fuzzyspark.conditions.registry import Conditions
from fuzzyspark.errors import ConfigError
from fuzzyspark.model import Model
from fuzzyspark.options.probability import Probability
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.schema import fit_arrays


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
    threshold: float | None = None
    probability: Probability | None = None
    """These two come with a rule."""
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
        return tuple(Plan(self.on).texts.values())

    def is_readable(self) -> bool:
        """Whether its JSON gives the same conditions back."""
        try:
            return self.from_json(self.model_dump_json()).on == self.on
        except ConfigError:
            return False

    def plan_texts(self, schema: T.StructType) -> Plan:
        """A plan of `texts` alone, with the stored table on both sides."""
        return fit_arrays(Plan(tuple(each.replace(left=each.right) for each in self.texts)), schema, schema)

    def is_outgrown(self, plan: Plan) -> bool:
        """Whether the plan has a preset where an earlier form of it, with other word lists, is stored."""
        stored = list(map(_describe_preparation, self.texts))
        return any(
            wanted not in stored and any(_precedes(other, wanted) for other in stored)
            for wanted in map(_describe_preparation, plan.texts.values())
        )

    def find_serving(self, plan: Plan) -> dict[int, int]:
        """For each of `Plan.texts`, the number of the stored one that serves it."""
        stored, found, problems = list(map(_describe_preparation, self.texts)), {}, []
        for n, each in plan.texts.items():
            wanted = _describe_preparation(each)
            if wanted in stored:
                found[n] = stored.index(wanted)
                continue
            alike = next((other for other in stored if other["column"] == wanted["column"]), None)
            if alike is None:
                cause = "it was built for " + ", ".join(
                    repr(text.inputs[0].label("right")) for text in self.texts
                )
            elif alike["metric"] != wanted["metric"]:
                built, asked = (" ".join(map(str, one["metric"].values())) for one in (alike, wanted))
                cause = f"it was built with the metric {built}, not {asked}"
            else:
                cause = "it was built with another normaliser"
            problems.append(
                f"the condition on right column {each.inputs[0].label('right')!r} does not fit the index: "
                f"{cause}. Use the index's own conditions, or build an index for these"
            )
        if problems:
            raise ConfigError(*problems)
        return found


def _precedes(stored: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """The presets of format 1 have no style, and all of them ignore apostrophes."""
    old, new = stored["normalize"], wanted["normalize"]
    if stored["column"] != wanted["column"] or not old or not new or not new["style"]:
        return False
    return old != new and (old["style"] == new["style"] or (not old["style"] and old["ignore"] == "'"))


def _describe_preparation(text: Any) -> dict[str, Any]:
    normalizer = text.normalize and text.normalize.model_dump()
    return {
        "column": [name.lower() for name in text.columns("right")],
        "metric": text.metric.model_dump(),
        "normalize": normalizer,
    }
