"""Learn a rule for joining two files, or for grouping one, and save it as a config.

examples:
  fuzzyspark learn orders.csv customers.csv --out rule.toml
  fuzzyspark run rule.toml --set output.path=out/orders
  fuzzyspark learn contacts.csv --column name --column phone --exact country --out rule.toml
  fuzzyspark learn nightly.toml --labels review.xlsx --out rule.toml --overwrite
"""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from pydantic import ConfigDict

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.arguments import (
    add_learning_arguments,
    add_source_arguments,
    build_sources,
    list_learned_columns,
    load_config,
)
from fuzzyspark.job.config import Config
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.rule_sources import learn_from_sources
from fuzzyspark.job.run import start_run
from fuzzyspark.options.rule import check_rule_path
from fuzzyspark.options.toml_files import read_tables
from fuzzyspark.printing import guard_write

_SOURCES = ("left", "right", "input")


class LearnConfig(Config):
    """Of a job's config, the inputs alone."""

    model_config = ConfigDict(extra="ignore")

    left: Source | None = None
    right: Source | None = None
    input: Source | None = None


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("left", metavar="LEFT", help="a file, folder or pattern; or a config, whose inputs are then read")
    add(
        "right",
        metavar="RIGHT",
        nargs="?",
        help="the table to look its rows up in; without it, LEFT is grouped",
    )
    add_learning_arguments(parser)
    add("--on", dest="column", action="append", help=SUPPRESS)
    add("--exact", action="append", metavar="COLUMN", help="a column that must be equal, or LEFT=RIGHT")
    add_source_arguments(parser, "left", "right")
    add("--out", metavar="FILE", help="the .toml file to write; without it, the rule is only printed")
    add("--overwrite", action="store_true", help="replace an earlier rule")


def execute(args: Namespace) -> None:
    from_config = args.left.lower().endswith(".toml")
    tables = read_tables(args.left) if from_config else build_sources(args)
    if not from_config and not args.right:
        tables = {"input": tables["left"]}
    config = load_config(args, LearnConfig, tables)
    sources = {name: source for name in _SOURCES if (source := getattr(config, name))}
    if list(sources) not in (["left", "right"], ["input"]) or (from_config and args.right):
        raise ConfigError("give two files, one file, or one config that has [left] and [right], or [input]")
    if args.out:
        with guard_write(args.out):
            check_rule_path(args.out)
        if Path(args.out).exists() and not args.overwrite:
            raise ConfigError(f"{args.out} exists already; to replace it, pass --overwrite")
    with start_run(config, args.secrets, verbose=args.verbose) as run:
        rule = learn_from_sources(run, sources, list_learned_columns(args), args.labels)
    print(rule)
    if args.out:
        # A config's inputs may hold passwords, and stay where they are.
        own = (
            {}
            if from_config
            else {name: args.secrets.hide(each.to_config(), name) for name, each in sources.items()}
        )
        rule.save(args.out, own)
        use = (
            f'Name it in a config as rule = "{args.out}", in place of any `on`'
            if from_config
            else f"To use it: fuzzyspark run {args.out} --set output.path=out/matches"
        )
        print(f"\nWrote {args.out}. {use}")
