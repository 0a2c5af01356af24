"""Run the join, grouping or index job that a config file describes.

examples:
  fuzzyspark run conf/demo.toml --show 20
  fuzzyspark run nightly.toml --set left.path=orders/2027-01-31 --set join.on.0.threshold=0.9
  spark-submit jobs/fuzzy_join.py --config nightly.toml
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from fuzzyspark.job.arguments import (
    add_config_arguments,
    add_result_arguments,
    list_learned_columns,
    read_config_tables,
)
from fuzzyspark.job.config import Config
from fuzzyspark.job.group_job import GroupConfig, run_group
from fuzzyspark.job.index_job import IndexConfig, run_index
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.join_inputs import find_index
from fuzzyspark.job.join_job import run_join
from fuzzyspark.job.rule_sources import learn_from_sources
from fuzzyspark.job.run import Run, start_run
from fuzzyspark.job.summary import Report
from fuzzyspark.job.write.outputs import Outputs
from fuzzyspark.options.probability import Probability
from fuzzyspark.options.rule import Rule

# By the table that a config of that kind has.
_JOBS: dict[str, tuple[type[Config], Callable[..., Any]]] = {
    "join": (JoinConfig, run_join),
    "group": (GroupConfig, run_group),
    "index": (IndexConfig, run_index),
}
_STAND_IN = Rule(on="any", threshold=0.5, probability=Probability(midpoint=0.5, slope=1))
"""Lets the other options be checked before a rule is learned."""


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    add_result_arguments(parser)


def execute(args: Namespace) -> None:
    execute_tables(read_config_tables(args), args)


def execute_tables(tables: dict[str, Any], args: Namespace, *, may_learn: bool = False) -> None:
    """With `may_learn`, flags that name neither a text column nor a rule ask for one to be learned."""
    name = next((name for name in _JOBS if name in tables), "join")
    (kind, job), learning = _JOBS[name], may_learn and not args.on and not args.rule

    def load(on: Rule | None) -> Config:
        return kind.load(tables | ({name: tables[name] | {"on": on}} if on else {}), args.set, args.secrets)

    config = load(_STAND_IN if learning else None)
    with start_run(config, args.secrets, verbose=args.verbose) as run:
        if learning:
            config = load(_find_rule(run, config, args))
        with Report(run, config) as report:
            job(run, config, report, show=args.show)


def _find_rule(run: Run, config: Config, args: Namespace) -> Rule:
    sources = {side: getattr(config, side) for side in args.sides}
    on = list_learned_columns(args)
    if "right" in sources and not on and not args.labels and (index := find_index(run, sources["right"])):
        return index.rule
    Outputs(run, config.list_outputs()).check([])
    rule = learn_from_sources(run, sources, on, args.labels)
    print(f"{rule}\n", flush=True)
    return rule
