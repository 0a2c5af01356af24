"""Features other than the plain join, through Python, each against what a user would otherwise run.

    python benchmarks/features.py DATA [CASE ...] [--rows 5000 400000]

The cases are contacts, golden, index, changes and reports.
Times are Parquet to Parquet in a warm local[2] session.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from common import Bench, Work, bench, corpus, halves, parse_cases, show
from contacts import READERS, generate_contacts
from people import COLUMNS, generate_households
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import fuzzyspark as fs


class Race(NamedTuple):
    name: str
    ours: Work
    peer: str
    theirs: Work


def join_equal(column: str, read: Callable[[str], str], left: DataFrame, right: DataFrame) -> DataFrame:
    left, right = (side.withColumn("key", F.udf(read)(column)) for side in (left, right))
    return left.join(right.toDF("id_right", *(f"{name}_right" for name in right.columns[1:-1]), "key"), "key")


def contacts(session: Bench, data: Path, rows: int) -> Iterator[Race]:
    session.store(*generate_contacts(corpus(data / "corpora/person_names.parquet").text.tolist(), rows))
    for column, (on, library, read) in READERS.items():
        peer = f"{library} in a UDF, and an equi-join"
        yield Race(
            f"join by `{column}`", partial(fs.fuzzy_join, on=on), peer, partial(join_equal, column, read)
        )


def golden(session: Bench, data: Path, rows: int) -> Iterator[Race]:
    people = generate_households(pd.read_parquet(data / "people/right.parquet"), rows // 3).head(rows)
    groups = people[list(COLUMNS)].assign(group_id=people.cluster, is_canonical=~people.cluster.duplicated())
    session.store(groups, groups.head(0))
    yield Race(
        "`golden_records`",
        lambda groups, _: fs.golden_records(groups),
        "Spark's `mode` of each column",
        lambda groups, _: groups.groupBy("group_id").agg(*(F.mode(each).alias(each) for each in COLUMNS)),
    )
    times = pd.date_range("2020-01-01", periods=len(groups), freq="7min")
    session.store(groups.assign(updated=times.strftime("%Y-%m-%d %H:%M:%S")), groups.head(0))
    yield Race(
        "the same, by the latest time in text",
        lambda groups, _: fs.golden_records(groups, {each: {"latest": "updated"} for each in COLUMNS}),
        "Spark's `max_by` and `to_timestamp`",
        lambda groups, _: groups.groupBy("group_id").agg(
            *(F.max_by(each, F.to_timestamp("updated")).alias(each) for each in COLUMNS)
        ),
    )


def index(session: Bench, data: Path, rows: int) -> Iterator[Race]:
    names = pd.read_parquet(data / "corpora/org_names.parquet").sample(rows, random_state=0)
    session.store(names.head(rows // 100).assign(text=names.text + " II"), names)
    path, on = session.folder / f"index-{rows}", fs.company("text")

    def build(_: DataFrame, right: DataFrame) -> DataFrame:
        return fs.build_index(right, on, path, overwrite=True).rows.limit(0)

    def update(changed: DataFrame, _: DataFrame) -> DataFrame:
        return fs.load_index(session.spark, path).update(changed, key="id").rows.limit(0)

    session.timed(build)
    yield Race("`index.update` of 1% of the rows", update, "building it again", build)


def changes(session: Bench, data: Path, rows: int) -> Iterator[Race]:
    names = corpus(data / "corpora/place_alternates.parquet")[["text"]].head(rows).reset_index(names="id")
    state = session.folder / f"state-{rows}"
    for table in (names[names.id % 100 > 0], names):
        session.store(table, table.head(0))
        session.timed(lambda left, _: fs.fuzzy_group(left, "text", state=state, key="id"))
    copy = str(session.folder / f"changes-{rows}")
    fs.group_changes(session.spark, state).write.parquet(copy)
    yield Race(
        "`group_changes`",
        lambda *_: fs.group_changes(session.spark, state),
        "reading the same rows from Parquet",
        lambda *_: session.spark.read.parquet(copy),
    )


def reports(session: Bench, data: Path, rows: int) -> Iterator[Race]:
    session.store(*halves(corpus(data / "corpora/place_alternates.parquet"), rows, rows))
    join = partial(fs.fuzzy_join, on="text")

    def report(call: Callable, left: DataFrame, right: DataFrame) -> DataFrame:
        call(left, right, "text")
        return left.limit(0)

    yield Race("`estimate`", partial(report, fs.estimate), "the join", join)
    yield Race("`tune`", partial(report, fs.tune), "the join", join)


PARTS = {each.__name__: each for each in (contacts, golden, index, changes, reports)}


def main() -> None:
    args = parse_cases(__doc__, rows=400_000, repeats=2)
    show("Work", "Rows", "Ours, s", "Peer", "Peer, s", "Ratio")
    with bench() as session:
        for part in args.cases or PARTS:
            for rows in args.rows:
                for race in PARTS[part](session, args.data, rows):
                    ours, theirs = (session.timed(each, args.repeats) for each in (race.ours, race.theirs))
                    show(race.name, f"{rows:,}", ours, race.peer, theirs, f"{theirs / ours:.2f}x")


if __name__ == "__main__":
    main()
