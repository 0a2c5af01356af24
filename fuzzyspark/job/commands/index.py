"""Build or change a stored reference index, which a join then takes as RIGHT.

examples:
  fuzzyspark index build out/index customers.csv --on name --preset company
  fuzzyspark join orders.csv out/index --on customer=name --preset company --keep best --out out/orders
  fuzzyspark index update out/index changed.csv --key account --delete closed.csv
  fuzzyspark index refresh out/index
  fuzzyspark index vacuum out/index
"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from fuzzyspark.job.arguments import add_condition_arguments, add_result_arguments, build_tables
from fuzzyspark.job.commands.run import execute_tables
from fuzzyspark.job.index_job import Action


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=get_args(Action))
    add("out", metavar="INDEX", help="the index's folder")
    add("input", metavar="INPUT", nargs="?", help="the reference rows, or those to add or change")
    add_condition_arguments(parser, "for build: a text column, or LEFT=RIGHT", "input", "delete")
    add("--key", action="append", metavar="COLUMN", help="for update: replace the rows that are equal in it")
    add("--delete", metavar="FILE", help="for update: delete the rows that equal one of these in its columns")
    add_result_arguments(parser)


def execute(args: Namespace) -> None:
    execute_tables(build_tables(args, "index", "action", "key"), args)
