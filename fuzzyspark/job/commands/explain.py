"""Tell why two values do or do not match, without starting Spark.

examples:
  fuzzyspark explain "Lisboa" "Lisbon" --metric jaro_winkler --threshold 0.9
  fuzzyspark explain conf/demo.toml "Janeiro, Rio de" "Rio de Janeiro"
  fuzzyspark explain nightly.toml --left name=Acme --left zip=01427 --right name=ACME --right zip=1427
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import pyarrow.dataset as ds

from fuzzyspark.conditions.base import SIDES
from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.explanation.api import explain_values
from fuzzyspark.job.arguments import add_set_argument, load_config
from fuzzyspark.job.commands.estimate import DraftConfig
from fuzzyspark.job.config_file import apply_settings
from fuzzyspark.job.places import infer_format
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.typed import set_spellings
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.options.toml_files import read_tables
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.tables.files import open_table
from fuzzyspark.tables.layout import TableFile


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="[CONFIG] LEFT RIGHT", help="a job's config if any, and the two values")
    add("--config", metavar="CONFIG", help="the config, as an option")
    for side in SIDES:
        add(f"--{side}", action="append", default=[], metavar="COLUMN=VALUE", help="instead, for each column")
    add("--metric", help="of the first condition")
    add("--max-distance", type=int, metavar="N", help="of the first condition")
    add("--threshold", type=float, help="the lowest similarity")
    add_set_argument(parser)


def execute(args: Namespace) -> None:
    words, wanted = list(args.words), 0 if args.left or args.right else 2
    file = args.config or (words.pop(0) if len(words) > wanted else None)
    if len(words) != wanted:
        raise ConfigError("give two values, each in quotes, or else --left and --right")
    places = {"metric": "on.0.metric", "max_distance": "on.0.max_distance", "threshold": "threshold"}
    args.set += [
        f"join.{key}={vars(args)[name]}" for name, key in places.items() if vars(args)[name] is not None
    ]
    reference: dict[str, Any] = {}
    if file:
        tables = read_tables(file)
        if "group" in tables:  # a pair of its rows is judged as in a join of the table with itself
            own = {
                key: each
                for key, each in tables.pop("group").items()
                if key not in ("linkage", "prefer", "key")
            }
            tables |= dict.fromkeys(SIDES, tables.pop("input", None)) | {"join": own}
        config = load_config(args, DraftConfig, tables)
        options = set_spellings(set_spellings(config.join, "left", config.left), "right", config.right)
        reference = _read_reference(config.right, Plan.of(options))
    else:
        tables = {"join": {"on": [{"left": "value"}]}}
        apply_settings(tables, args.set)
        options = JoinOptions(**tables["join"])
    left, right = words or [_name_values(vars(args)[side], options.list_columns(side)) for side in SIDES]
    print(explain_values(left, right, options, reference))


def _name_values(given: list[str], columns: list[str]) -> Any:
    """By column name. With a single column, its name may be left out."""
    named = {
        name: text.removeprefix(f"{name}=")
        for text in given
        for name in columns
        if text.startswith(f"{name}=")
    }
    return named or given


def _read_reference(source: Source, plan: Plan) -> dict[str, Any]:
    """The right values that rarity weights need, if they are in a local file that needs no Spark."""
    names = list(dict.fromkeys(name for each in plan.weighed.values() for name in each.columns("right")))
    if not names or not source.path or source.where or source.select:
        return {}
    path, kind = Path(source.path).expanduser(), source.format or infer_format(source.path)
    if kind in ("csv", "xlsx") and path.is_file():
        with open_table(TableFile(str(path), source, names, "right"), kind, path.open("rb")) as table:
            own, rows = table.schema.names, [cells for _, cells in table.read_records()]
        return {name: [row[own.index(name)] or None for row in rows] for name in names if {*names} <= {*own}}
    if kind != "parquet" or not path.exists():
        return {}
    try:
        return ds.dataset(path, partitioning="hive").to_table(columns=names).to_pydict()
    except (OSError, ValueError) as error:
        raise DataError(f"right: cannot read {source.label}: {str(error).splitlines()[0]}") from None
