"""The job from cold against a bare PySpark script, and the column functions against their plain rivals.

python benchmarks/interfaces.py [--corpus FILE]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import bench, corpus, halves, seconds, show
from pyspark.sql import functions as F

import fuzzyspark as fs

BARE = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[2]").config("spark.driver.bindAddress", "127.0.0.1").getOrCreate()
left, right = map(spark.read.parquet, sys.argv[1:3])
left.join(right.withColumnRenamed("id", "id_right"), "text").write.parquet(sys.argv[3])
"""


def cold(rows: pd.DataFrame) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{name}.parquet" for name in ("left", "right")]
        for table, path in zip(halves(rows, 7000, 125_000), paths, strict=True):
            table.to_parquet(path)

        def fastest(name: str, *command: str) -> float:
            runs = ([sys.executable, *command, f"{folder}/{name}{n}"] for n in range(2))
            return min(
                seconds(lambda run=run: subprocess.run(run, check=True, capture_output=True))[0]
                for run in runs
            )

        job = fastest("job", "-m", "fuzzyspark", "join", *paths, "--on", "text", "--out")
        bare = fastest("bare", "-c", BARE, *paths)
    show(
        "`fuzzyspark join`, 7,000 x 125,000, whole process",
        job,
        "a bare PySpark equi-join",
        bare,
        f"{bare / job:.2f}x",
    )


def columns(rows: pd.DataFrame) -> None:
    from jellyfish import soundex
    from rapidfuzz import fuzz, utils

    def any_order(a: str, b: str) -> float:
        a, b = utils.default_process(a), utils.default_process(b)
        return max(fuzz.ratio(a, b), fuzz.token_sort_ratio(a, b)) / 100

    with bench() as session:
        table = rows[["text"]].assign(other=rows.text.shift(1, fill_value="a"))
        session.store(table, table[:1])
        rivals = {
            "similarity": (fs.similarity("text", "other"), F.udf(any_order, "double")("text", "other")),
            "normalize": (fs.normalize("text"), F.udf(lambda text: utils.default_process(text))("text")),
            "phonetic": (fs.phonetic("text", code="soundex"), F.udf(lambda text: soundex(text))("text")),
        }
        for name, pair in rivals.items():
            ours, theirs = (
                session.timed(lambda left, _, column=column: left.select(column.alias("x")), 3)
                for column in pair
            )
            show(
                f"`fs.{name}`, {len(table):,} rows",
                ours,
                "the library in a plain UDF",
                theirs,
                f"{theirs / ours:.2f}x",
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--corpus", type=Path, help="with at least 132,000 distinct values")
    rows = corpus(parser.parse_args().corpus)
    show("Work", "Ours, s", "Peer", "Peer, s", "Ratio")
    cold(rows)
    columns(rows)


if __name__ == "__main__":
    main()
