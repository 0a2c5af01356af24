"""Each command of the job, as a whole process, against a script that makes the same call in Python.

    python benchmarks/commands.py DATA [CASE ...] [--rows 5000 125000]

The cases are join, night, group, learn, estimate, tune, build, update, refresh, vacuum, explain, lookup,
and bare, whose script is an equi-join, with no fuzzyspark in it.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from common import LOCAL, corpus, halves, parse_cases, seconds, show
from nightly import change
from people import generate_people


class Case(NamedTuple):
    command: str
    script: str
    before: str = ""
    """A command that makes the folder `kept`, which each run then gets a copy of."""


_BUILD = "index build kept right --on text --preset company"
_NIGHT = "join left right --on text --keep best --state kept --out"
CASES = {
    "bare": Case(
        "join batch right --on text --out out",
        "save(read('batch').join(read('right').toDF('n', 'text'), 'text'))",
    ),
    "join": Case(
        "join left right --on text --out out", "save(fs.fuzzy_join(read('left'), read('right'), 'text'))"
    ),
    "night": Case(
        f"{_NIGHT.replace('left', 'changed')} out",
        "save(fs.fuzzy_join(read('changed'), read('right'), 'text', keep='best', state='kept'))",
        f"{_NIGHT} first",
    ),
    "group": Case(
        "group right --on text --out out --golden golden",
        "save(groups := fs.fuzzy_group(read('right'), 'text')); save(fs.golden_records(groups), 'golden')",
    ),
    "learn": Case("learn copies people", "fs.learn(read('copies'), read('people'))"),
    "estimate": Case("estimate join.toml", "fs.estimate(read('left'), read('right'), 'text')"),
    "tune": Case("tune join.toml", "fs.tune(read('left'), read('right'), 'text').save('tune.html')"),
    "build": Case(_BUILD, "fs.build_index(read('right'), fs.company('text'), 'kept')"),
    "update": Case(
        "index update kept batch --key id",
        "fs.load_index(spark, 'kept').update(read('batch'), key='id')",
        _BUILD,
    ),
    "refresh": Case("index refresh kept", "fs.load_index(spark, 'kept').refresh()", _BUILD),
    "vacuum": Case("index vacuum kept", "fs.load_index(spark, 'kept').vacuum()", _BUILD),
    "explain": Case("explain Harbour Harbor", "print(fs.explain_pair('Harbour', 'Harbor', 'text'))"),
    "lookup": Case(
        "join batch kept --on text --preset company --keep best --out out",
        "save(fs.fuzzy_join(read('batch'), fs.load_index(spark, 'kept'), keep='best'))",
        _BUILD,
    ),
}
_CONFIG = 'left.path = "left"\nright.path = "right"\njoin.on = "text"\n'
_SESSION = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[2]").getOrCreate()
read, save = spark.read.parquet, lambda frame, path="out": frame.write.parquet(path)
"""


def write_inputs(folder: Path, data: Path, rows: int) -> None:
    left, right = halves(corpus(data / "corpora/place_alternates.parquet"), rows, rows)
    copies, people = generate_people(pd.read_parquet(data / "people/right.parquet"), rows)
    tables = {"left": left, "right": right, "changed": change(left), "batch": left.head(7000)}
    for name, table in (
        tables | {"copies": copies.drop(columns="id"), "people": people.drop(columns="id")}
    ).items():
        (folder / name).mkdir()
        table.to_parquet(folder / name / "0.parquet", index=False)
    (folder / "join.toml").write_text(_CONFIG)


def time_process(folder: Path, *arguments: str) -> float:
    command = [sys.executable, *arguments]
    return seconds(lambda: subprocess.run(command, cwd=folder, env=LOCAL, check=True, capture_output=True))[0]


def measure(inputs: Path, case: Case, repeats: int) -> list[float]:
    """The seconds of the job and of the script."""
    job, imports = ("-m", "fuzzyspark"), "import fuzzyspark as fs" * ("fs." in case.script)
    with tempfile.TemporaryDirectory() as scratch:
        start = shutil.copytree(inputs, Path(scratch, "start"))
        if case.before:
            time_process(start, *job, *case.before.split())
        session = "\n" if case.command.startswith("explain") else _SESSION
        sides = (*job, *case.command.split()), ("-c", imports + session + case.script)
        return [
            min(
                time_process(shutil.copytree(start, Path(scratch, f"{side}-{n}")), *each)
                for n in range(repeats)
            )
            for side, each in enumerate(sides)
        ]


def main() -> None:
    args = parse_cases(__doc__, rows=125_000, repeats=1)
    show("Case", "Rows", "The job, s", "The script, s", "Ratio")
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as inputs:
            write_inputs(Path(inputs), args.data, rows)
            for name in args.cases or CASES:
                job, script = measure(Path(inputs), CASES[name], args.repeats)
                show(name, f"{rows:,}", job, script, f"{script / job:.2f}x")


if __name__ == "__main__":
    main()
