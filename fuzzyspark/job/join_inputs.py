"""Opens both sides of a join."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.api.index import Index
from fuzzyspark.errors import ConfigError, unknown
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.read.sources import Input, read_source
from fuzzyspark.job.read.stored import read_index
from fuzzyspark.job.read.typed import HELPER, TypedColumns
from fuzzyspark.job.run import Run
from fuzzyspark.spec.base import SIDES, Side
from fuzzyspark.spec.options import JoinOptions


@dataclass(frozen=True)
class JoinInputs:
    """The arguments for the library's join, and the sources as they were opened."""

    left: DataFrame
    right: DataFrame | Index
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
    opened = [read_source(run, "left", config.left, _named(options, "left"))]
    index, rows = read_index(run, config.right) or (None, None)
    opened.append(rows or read_source(run, "right", config.right, _named(options, "right")))
    require_columns({side: (each, _named(options, side)) for side, each in zip(SIDES, opened, strict=True)})
    left, right = TypedColumns(opened[0], "left"), TypedColumns(opened[1], "right")
    options = options.replace(
        on=right.conditions(left.conditions(options.on)), prefer=right.preferences(options.prefer)
    )
    return JoinInputs(left.frame, index.widened(right.frame) if index else right.frame, options, opened)


def require_columns(wanted: Mapping[str, tuple[Input, list[str]]]) -> None:
    """Each input, by its key in the config, must have the columns beside it."""
    missing = []
    for key, (opened, names) in wanted.items():
        columns = [name for name in opened.frame.columns if not name.startswith(HELPER)]
        missing += [
            f"{key} ({opened.source.label}): {unknown('column', name, columns)}"
            for name in names
            if name.lower() not in map(str.lower, columns)
        ]
    if missing:
        raise ConfigError(*missing)


def _named(options: JoinOptions, side: Side) -> list[str]:
    """The columns of one side that the options name."""
    names = [name for each in (*options.on, *options.block) for name in each.columns(side)]
    if side == "right":
        names += [each.column for each in options.prefer] + ([options.keep_per] if options.keep_per else [])
    return list(dict.fromkeys(names))
