"""A night on which 1% of the rows have changed, with a state, against a full run without one.

    python benchmarks/nightly.py CORPORA [--rows 700000]

CORPORA has place_alternates.parquet. Times are Parquet to Parquet in a warm local[2] session.
"""

import argparse
from pathlib import Path

import pandas as pd
from common import Bench, bench, corpus, show

import fuzzyspark as fs


def change(rows: pd.DataFrame, night: int) -> pd.DataFrame:
    return rows.assign(text=rows.text.mask(rows.id % 100 == night, rows.text + "a"))


def measure(session: Bench, name: str, tables: list[pd.DataFrame], work) -> None:
    state = {"state": session.folder / name}
    session.store(*(each.head(5000) for each in tables))
    for _ in range(2):
        session.timed(lambda *frames: work(*frames, state=session.folder / f"{name}-warm"))
    session.store(*tables)
    first = session.timed(lambda *frames: work(*frames, **state))
    session.store(*(change(each, 1) for each in tables))
    night = session.timed(lambda *frames: work(*frames, **state))
    full = session.timed(work)
    show(name, full, first, night, f"{night / full:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--rows", type=int, default=700_000, help="in all")
    args = parser.parse_args()
    rows = corpus(args.corpora / "place_alternates.parquet")[["text"]].head(args.rows).reset_index(names="id")
    with bench() as session:
        show("Work", "Full run, s", "First with a state, s", "A night, s", "Share")
        halves = [rows.iloc[: len(rows) // 2], rows.iloc[len(rows) // 2 :]]
        measure(
            session,
            "join",
            halves,
            lambda *frames, **more: fs.fuzzy_join(*frames, "text", threshold=0.5, keep="best", **more),
        )
        measure(
            session,
            "grouping",
            [rows, rows.head(0)],
            lambda df, _, **more: fs.fuzzy_group(df, "text", key="id", **more),
        )


if __name__ == "__main__":
    main()
