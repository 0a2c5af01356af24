"""Opens both sides of a join."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.conditions.base import SIDES
from fuzzyspark.errors import ConfigError
from fuzzyspark.index.api import Index, load_index
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import Input, read_source
from fuzzyspark.job.read.typed import apply_spellings
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import locate
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.spark.frames import union_all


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
            rows |= {row[0]: row[1] for row in union_all(counts).collect()}
        return [rows[at] for at in sorted(rows)]


def read_inputs(run: Run, config: JoinConfig) -> JoinInputs:
    index, opened, problems = find_index(run, config.right), [], list[str]()
    for side in SIDES[: 1 if index else 2]:
        try:
            opened.append(read_source(run, side, getattr(config, side), config.join.list_columns(side)))
        except ConfigError as error:
            problems += error.problems
    if problems:
        raise ConfigError(*problems)
    if index:
        source = config.right.replace(format="csv") if index.manifest.untyped else config.right
        opened.append(Input(source, index.stored, [locate(run.spark, str(source.path))], index.manifest.rows))
    left, options = apply_spellings(opened[0], "left", config.join)
    right, options = apply_spellings(opened[1], "right", options)
    return JoinInputs(left, index.widen(right) if index else right, options, opened)


def find_index(run: Run, source: Source) -> Index | None:
    """The index that `[right]` names, if it names one."""
    if not source.path or source.format not in (None, "index"):
        return None
    place = locate(run.spark, source.path)
    if source.format is None and not (place.is_folder() and (place / "manifests").exists()):
        return None
    if source.where or source.select or source.options:
        raise ConfigError("right: an index takes no where, select or options; apply them when you build it")
    return load_index(run.spark, place.uri)
