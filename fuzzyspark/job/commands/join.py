"""Join two files, with no config.

examples:
  fuzzyspark join orders.csv customers.parquet --on name --out out/orders
  fuzzyspark join reviews.csv cities.csv --on arrival=city --how left --keep best --out out/reviews
  fuzzyspark join a.xlsx b.csv --on name --exact zip --format csv --out out/ab --set right.encoding=cp1252
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from fuzzyspark.job.arguments import add_set_argument, load_config
from fuzzyspark.job.commands.run import add_result_arguments, execute_config
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.places import format_of


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("left", metavar="LEFT", help="a file, folder or pattern: CSV, Parquet, JSON Lines, ORC or .xlsx")
    add("right", metavar="RIGHT", help="the table to look its rows up in")
    add(
        "--on",
        action="append",
        required=True,
        metavar="COLUMN",
        help="a text column, or LEFT=RIGHT; may be repeated",
    )
    add(
        "--exact",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column that must be equal, written likewise",
    )
    add("--out", required=True, metavar="PATH", help="the folder to write")
    add("--format", help="parquet (the default, unless PATH ends in another's suffix), csv, json or orc")
    add("--how", help="inner (the default), left, right, full, semi or anti")
    add(
        "--keep",
        type=lambda text: int(text) if text.isdecimal() else text,
        help="all (the default), best, one_to_one, or a number of matches",
    )
    add("--threshold", type=float, help="the lowest similarity, from 0 to 1; 0.8 by default")
    add("--metric", help="any_order (the default), levenshtein, jaro_winkler, token_set, tfidf, ...")
    add("--max-distance", type=int, metavar="N", help="the most edits between two values")
    add("--encoding", help="of the CSV inputs; utf-8 by default")
    add_set_argument(parser)
    add_result_arguments(parser)


def execute(args: Namespace) -> None:
    def given(*names: str) -> dict[str, Any]:
        return {name: getattr(args, name) for name in names if getattr(args, name) is not None}

    def source(path: str) -> dict[str, Any]:
        return {"path": path} | (given("encoding") if format_of(path) in ("csv", None) else {})

    on = [_condition("text", columns) | given("metric", "max_distance") for columns in args.on]
    tables = {
        "left": source(args.left),
        "right": source(args.right),
        "join": {"on": on + [_condition("exact", columns) for columns in args.exact]}
        | given("how", "keep", "threshold"),
        "output": {"path": args.out} | given("format"),
    }
    execute_config(load_config(args, JoinConfig, tables), args)


def _condition(kind: str, columns: str) -> dict[str, Any]:
    left, _, right = columns.partition("=")
    return {"kind": kind, "left": left, "right": right or left}
