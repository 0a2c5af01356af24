"""The arguments that the commands which take a config share."""

from argparse import ArgumentParser, Namespace
from typing import Any, TypeVar

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.config import Config
from fuzzyspark.job.config_file import read_tables

C = TypeVar("C", bound=Config)


def add_config_arguments(parser: ArgumentParser) -> None:
    """A config file, and `--set`."""
    parser.add_argument("file", nargs="?", metavar="CONFIG", help="a TOML file")
    parser.add_argument("--config", metavar="CONFIG", help="the same, as an option")
    add_set_argument(parser)


def add_set_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="set any key of the config; may be repeated",
    )


def add_overwrite_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="append_const",
        dest="set",
        const="output.mode=overwrite",
        help="replace the result of an earlier run",
    )


def load_config(args: Namespace, kind: type[C], tables: dict[str, Any] | None = None) -> C:
    """The config that the arguments name, or else `tables`, with `--set` applied."""
    if tables is None:
        if bool(args.file) == bool(args.config):
            raise ConfigError("name one config file, such as conf/demo.toml")
        tables = read_tables(args.file or args.config)
    return kind.load(tables, args.set, args.secrets)
