"""The index job: build, update, refresh or vacuum a stored index."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from fuzzyspark.conditions.base import Similarity
from fuzzyspark.conditions.registry import Conditions
from fuzzyspark.errors import ConfigError
from fuzzyspark.index.api import Index, build, load_index
from fuzzyspark.job.config import Config
from fuzzyspark.job.failures import blame
from fuzzyspark.job.join_job import print_rows
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import Input, read_source
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import locate
from fuzzyspark.job.summary import Report
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.outputs import refuse_empty
from fuzzyspark.model import Model
from fuzzyspark.options.join import MatchOptions
from fuzzyspark.options.probability import Probability
from fuzzyspark.options.rule import expand_rule

Action = Literal["build", "update", "refresh", "vacuum"]


class IndexOptions(Model):
    action: Action = "build"
    on: Conditions | None = None
    threshold: Similarity | None = None
    probability: Probability | None = None
    key: str | tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _expand_rule(cls, options: Any) -> Any:
        return expand_rule(options, unwanted="linkage")


class IndexPlace(Model):
    path: str = Field(min_length=1)
    mode: Literal["error", "overwrite"] = "error"
    allow_empty: bool = False


class IndexConfig(Config):
    index: IndexOptions
    input: Source | None = None
    delete: Source | None = None
    output: IndexPlace

    @model_validator(mode="after")
    def _check_action(self) -> Self:
        action = self.index.action
        given = {"input": self.input, "delete": self.delete, "on": self.index.on, "key": self.index.key}
        taken = {"build": ("input", "on"), "update": ("input", "delete", "key")}.get(action, ())
        problems = [f"{action} takes no {name}" for name in given if given[name] and name not in taken]
        if action == "build":
            problems += [f"build needs {name}" for name in taken if not given[name]]
        if action == "update" and not self.input and (self.index.key or not self.delete):
            problems.append("update needs input, input and key, or delete")
        if problems:
            raise ConfigError(*problems)
        return self

    def list_outputs(self) -> dict[str, Output]:
        return {"output": Output(path=self.output.path)}


def run_index(run: Run, config: IndexConfig, report: Report, show: int) -> None:
    """`show` is the number of the index's rows to print."""
    with run.progress.stage(config.index.action), blame("output"):
        index = _change_index(run, config, report)
    rows = index.manifest.rows
    report.figures |= {"rows": {"index": rows, "changed_since_refresh": index.changed_rows}}
    run.progress.say(f"the index {config.output.path} holds {rows:,} rows")
    if show:
        print_rows(index.rows, show)


def _change_index(run: Run, config: IndexConfig, report: Report) -> Index:
    options, place = config.index, locate(run.spark, config.output.path)

    def open_input(name: str, source: Source, named: list[str]) -> Input:
        found = read_source(run, name, source, named)
        report.check([found])
        if any(path.overlaps(place) for path in found.paths):
            raise ConfigError(f"output: {config.output.path} overlaps {name}; keep the index somewhere else")
        return found

    if options.on and config.input:  # only a build has conditions
        named = [name for each in options.on for name in each.columns("right")]
        table = open_input("input", config.input, named)
        overwrite, untyped = config.output.mode == "overwrite", table.source.format in ("csv", "xlsx")
        replaces = overwrite and (place / "manifests").exists()
        if replaces and not config.output.allow_empty and table.frame.isEmpty():
            raise refuse_empty("input", table, config.output.path)
        rule = MatchOptions(on=options.on, threshold=options.threshold, probability=options.probability)
        return build(table.frame, rule, place.uri, overwrite=overwrite, untyped=untyped)
    report.check([])
    index = load_index(run.spark, place.uri)
    if options.action != "update":
        return index.refresh() if options.action == "refresh" else index.vacuum()
    rows = open_input("input", config.input, index.columns).frame if config.input else None
    delete = open_input("delete", config.delete, []).frame if config.delete else None
    for name, frame in (("input", rows), ("delete", delete)):
        # The header of a file that has none is a record, which no message may show.
        if frame and not {*map(str.lower, frame.columns)} <= {*map(str.lower, index.columns)}:
            raise ConfigError(
                f"{name} has a column that is not among the index's: {', '.join(index.columns)}"
            )
    return index.update(rows, key=options.key, delete=delete)
