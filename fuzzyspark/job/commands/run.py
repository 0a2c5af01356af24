"""Run the join that a config file describes.

examples:
  fuzzyspark run conf/demo.toml --show 20
  fuzzyspark run nightly.toml --set left.path=orders/2027-01-31 --set join.on.0.threshold=0.9
  spark-submit jobs/fuzzy_join.py --config nightly.toml
"""

from argparse import ArgumentParser, Namespace

from fuzzyspark.job.arguments import add_config_arguments, add_overwrite_argument, load_config
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.join_job import run_join
from fuzzyspark.job.run import start_run


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    add_result_arguments(parser)


def add_result_arguments(parser: ArgumentParser) -> None:
    add_overwrite_argument(parser)
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print N rows of the result")


def execute(args: Namespace) -> None:
    execute_config(load_config(args, JoinConfig), args)


def execute_config(config: JoinConfig, args: Namespace) -> None:
    with start_run(config, args.secrets, verbose=args.verbose) as run:
        run_join(run, config, show=args.show)
