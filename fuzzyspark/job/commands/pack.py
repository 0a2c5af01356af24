"""Build the environment archive for a cluster.

Run it on the cluster's kind of system and processor, with the cluster's minor version of Python.

example:
  fuzzyspark pack dist/fuzzyspark.tar.gz
  PYSPARK_DRIVER_PYTHON=python PYSPARK_PYTHON=./environment/bin/python spark-submit \\
      --archives dist/fuzzyspark.tar.gz#environment jobs/fuzzy_join.py --config nightly.toml
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.archive import write_archive
from fuzzyspark.job.failures import blame


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "archive",
        nargs="?",
        type=Path,
        default=Path("dist/fuzzyspark.tar.gz"),
        help="the file to write; %(default)s by default",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def execute(args: Namespace) -> None:
    if not args.archive.name.endswith((".tar.gz", ".tgz")):
        raise ConfigError("the archive's name must end in .tar.gz, which tells Spark how to unpack it")
    if args.archive.exists() and not args.overwrite:
        raise ConfigError(f"{args.archive} exists already; to replace it, pass --overwrite")
    with blame(str(args.archive)):
        write_archive(args.archive)
    print(f"wrote {args.archive} ({args.archive.stat().st_size >> 20} MB)")
