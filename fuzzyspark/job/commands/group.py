"""Group the near-duplicate rows of a file, with no config.

examples:
  fuzzyspark group customers.csv --on name --exact zip --out out/customers
  fuzzyspark group offers.csv --on product --different vendor --linkage connected --out out/offers.csv
"""

from argparse import ArgumentParser, Namespace

from fuzzyspark.job import arguments
from fuzzyspark.job.commands.run import add_result_arguments, execute_tables


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help="a file, folder or pattern: CSV, Parquet, JSON Lines, ORC or .xlsx")
    arguments.add_condition_arguments(parser, "a text column")
    add("--different", action="append", default=[], metavar="COLUMN", help="a column that must differ")
    add("--out", required=True, metavar="PATH", help="the folder to write")
    add("--format", help="parquet (the default, unless PATH ends in another's suffix), csv, json or orc")
    add("--threshold", type=float, help="the lowest similarity, from 0 to 1; 0.8 by default")
    add("--linkage", help="center (the default) or connected")
    add("--prefer", action="append", metavar="COLUMN", help="picks the canonical row; may end in ' desc'")
    arguments.add_encoding_arguments(parser, "input")
    arguments.add_set_argument(parser)
    add_result_arguments(parser)


def execute(args: Namespace) -> None:
    on = arguments.build_conditions(args) + [{"kind": "different", "left": name} for name in args.different]
    tables = arguments.build_sources(args, "input") | {
        "group": {"on": on} | arguments.pick_given(args, "threshold", "linkage", "prefer"),
        "output": {"path": args.out} | arguments.pick_given(args, "format"),
    }
    execute_tables(tables, args)
