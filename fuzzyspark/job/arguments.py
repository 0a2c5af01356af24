"""The arguments that the commands share."""

from argparse import ArgumentParser, Namespace
from typing import Any, TypeVar

from fuzzyspark.conditions.presets import PRESETS
from fuzzyspark.errors import ConfigError
from fuzzyspark.job.config import Config
from fuzzyspark.job.places import infer_format
from fuzzyspark.options.toml_files import read_tables

C = TypeVar("C", bound=Config)


def add_config_arguments(parser: ArgumentParser) -> None:
    """A config file, and `--set`."""
    parser.add_argument("file", nargs="?", metavar="CONFIG", help="a TOML file")
    parser.add_argument("--config", metavar="CONFIG", help="the same, as an option")
    add_set_argument(parser)


def add_set_argument(parser: ArgumentParser) -> None:
    purpose = "set any key of the config; may be repeated"
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=purpose)


def add_result_arguments(parser: ArgumentParser) -> None:
    add, purpose = parser.add_argument, "replace the result of an earlier run"
    add("--overwrite", action="append_const", dest="set", const="output.mode=overwrite", help=purpose)
    add("--show", type=int, default=0, metavar="N", help="print N rows of the result")


def add_output_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--threshold", type=float, help="the lowest similarity, from 0 to 1; 0.8 by default")
    add("--out", required=True, metavar="PATH", help="the folder or .xlsx file to write")
    add("--format", help="parquet (the default, unless PATH ends in another's suffix), csv, json or orc")
    add_result_arguments(parser)


def add_condition_arguments(parser: ArgumentParser, column: str, *sides: str, required: bool = True) -> None:
    """What `build_tables` reads. `sides` name the arguments that hold the inputs' paths."""
    parser.set_defaults(sides=sides, different=[], format=None)
    add = parser.add_argument
    add("--on", action="append", required=required, metavar="COLUMN", help=f"{column}; may be repeated")
    add("--exact", action="append", metavar="COLUMN", help="a column that must be equal, written likewise")
    add("--preset", choices=list(PRESETS), help="what the text columns hold")
    add("--metric", help="any_order (the default), levenshtein, jaro_winkler, token_set, tfidf, ...")
    add("--max-distance", type=int, metavar="N", help="the most edits between two values")
    add("--encoding", help="of every CSV input; utf-8 by default")
    for side in sides:
        add(f"--{side}-encoding", metavar="ENCODING", help=f"of the {side} file alone")
    add_set_argument(parser)


def build_tables(args: Namespace, job: str, *options: str) -> dict[str, Any]:
    """The config that a command's flags stand for. The flags named in `options` go into the table `job`."""
    tables = {}
    for side, path in _pick_given(args, *args.sides).items():
        shared = args.encoding if infer_format(path) in ("csv", None) else None
        tables[side] = {"path": path, "encoding": getattr(args, f"{side}_encoding") or shared or "utf-8"}
    tables[job] = {"on": _build_conditions(args) or None} | _pick_given(args, *options)
    return tables | {"output": {"path": args.out} | _pick_given(args, "format")}


def _pick_given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _build_conditions(args: Namespace) -> list[dict[str, Any]]:
    def build(kind: str, columns: str) -> dict[str, Any]:
        left, _, right = columns.partition("=")
        return {"kind": kind, "left": left, "right": right or left}

    limits = _pick_given(args, "metric", "max_distance")
    texts = [build(args.preset or "text", columns) | limits for columns in args.on or ()]
    exact = [build("exact", columns) for columns in args.exact or ()]
    return texts + exact + [{"kind": "different", "left": name} for name in args.different]


def read_config_tables(args: Namespace) -> dict[str, Any]:
    """The config file that the arguments name."""
    if bool(args.file) == bool(args.config):
        raise ConfigError("name one config file, such as conf/demo.toml")
    return read_tables(args.file or args.config)


def load_config(args: Namespace, kind: type[C], tables: dict[str, Any] | None = None) -> C:
    """The config that the arguments name, or else `tables`, with `--set` applied."""
    return kind.load(read_config_tables(args) if tables is None else tables, args.set, args.secrets)
