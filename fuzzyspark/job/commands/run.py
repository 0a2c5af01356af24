"""Run the join, grouping or index job that a config file describes.

examples:
  fuzzyspark run conf/demo.toml --show 20
  fuzzyspark run nightly.toml --set left.path=orders/2027-01-31 --set join.on.0.threshold=0.9
  spark-submit jobs/fuzzy_join.py --config nightly.toml
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from fuzzyspark.job.arguments import add_config_arguments, add_result_arguments, read_config_tables
from fuzzyspark.job.config import Config
from fuzzyspark.job.group_job import GroupConfig, run_group
from fuzzyspark.job.index_job import IndexConfig, run_index
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.join_job import run_join
from fuzzyspark.job.run import start_run
from fuzzyspark.job.summary import Report

# By the table that a config of that kind has.
_JOBS: dict[str, tuple[type[Config], Callable[..., Any]]] = {
    "join": (JoinConfig, run_join),
    "group": (GroupConfig, run_group),
    "index": (IndexConfig, run_index),
}


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    add_result_arguments(parser)


def execute(args: Namespace) -> None:
    execute_tables(read_config_tables(args), args)


def execute_tables(tables: dict[str, Any], args: Namespace) -> None:
    kind, job = _JOBS[next((name for name in _JOBS if name in tables), "join")]
    config = kind.load(tables, args.set, args.secrets)
    with start_run(config, args.secrets, verbose=args.verbose) as run, Report(run, config) as report:
        job(run, config, report, show=args.show)
