"""Opens both sides of a join."""

from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError, unknown
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.read.sources import Input, read_source
from fuzzyspark.job.read.typed import TypedColumns
from fuzzyspark.job.run import Run
from fuzzyspark.spec.base import SIDES, Side
from fuzzyspark.spec.options import JoinOptions


@dataclass(frozen=True)
class JoinInputs:
    """The arguments for the library's join, and the sources as they were opened."""

    left: DataFrame
    right: DataFrame
    options: JoinOptions
    opened: list[Input]

    def count(self) -> list[int]:
        """The rows of each side, by one query at most."""
        rows = {at: each.rows for at, each in enumerate(self.opened) if each.rows is not None}
        counts = [
            each.frame.agg(F.lit(at), F.count("*")) for at, each in enumerate(self.opened) if at not in rows
        ]
        if counts:
            rows |= {row[0]: row[1] for row in reduce(lambda a, b: a.union(b), counts).collect()}
        return [rows[at] for at in sorted(rows)]


def read_inputs(run: Run, config: JoinConfig) -> JoinInputs:
    options = config.join
    opened = [read_source(run, side, getattr(config, side), _named(options, side)) for side in SIDES]
    missing = [
        f"{side} ({each.source.label}): {unknown('column', name, each.frame.columns)}"
        for side, each in zip(SIDES, opened, strict=True)
        for name in _named(options, side)
        if name.lower() not in map(str.lower, each.frame.columns)
    ]
    if missing:
        raise ConfigError(*missing)
    left, right = TypedColumns(opened[0], "left"), TypedColumns(opened[1], "right")
    options = options.replace(
        on=right.conditions(left.conditions(options.on)), prefer=right.preferences(options.prefer)
    )
    return JoinInputs(left.frame, right.frame, options, opened)


def _named(options: JoinOptions, side: Side) -> list[str]:
    """The columns of one side that the options name."""
    names = [name for each in (*options.on, *options.block) for name in each.columns(side)]
    if side == "right":
        names += [each.column for each in options.prefer] + ([options.keep_per] if options.keep_per else [])
    return list(dict.fromkeys(names))
