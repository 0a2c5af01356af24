"""A night on which 1% of the rows have changed, with a state, against a full run without one.

    python benchmarks/nightly.py DATA [people] [places] [titles] [--rows 600000]

DATA has people/ and corpora/. Times are Parquet to Parquet in a warm local[2] session.
"""

from functools import partial
from pathlib import Path

import pandas as pd
from common import Bench, bench, corpus, halves, make_parser, show
from people import COLUMNS, generate_people
from records import Case, list_conditions

import fuzzyspark as fs


def change(rows: pd.DataFrame) -> pd.DataFrame:
    column = rows.columns.drop("id")[0]
    return rows.assign(**{column: rows[column].mask(rows.id % 100 == 1, rows[column] + "a")})


def measure(session: Bench, name: str, tables: list[pd.DataFrame], work) -> None:
    kept, warm = (partial(work, state=session.folder / each) for each in (name, f"{name}-warm"))
    changed = [change(each) for each in tables]
    session.warm_up(changed, warm)
    session.warm_up(tables, warm)
    first = session.timed(kept)
    session.store(*changed)
    night = session.timed(kept)
    full = session.timed(work)
    show(name, full, first, night, f"{night / full:.2f}")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=["people", "places", "titles"])
    parser.add_argument("--rows", type=int, default=600_000, help="of each table of people")
    args = parser.parse_args()
    with bench() as session:
        show("Work", "Full run, s", "First with a state, s", "A night, s", "Share")
        if "people" in args.cases:
            tables = generate_people(pd.read_parquet(args.data / "people/right.parquet"), args.rows)
            rule = {"on": list_conditions(Case(), list(COLUMNS)), "threshold": 0.65}
            measure(session, "people, join", tables, partial(fs.fuzzy_join, **rule))
            measure(session, "people, grouping", tables[::-1], partial(group, **rule))
        if "places" in args.cases:
            rows = (
                corpus(args.data / "corpora/place_alternates.parquet")[["text"]]
                .head(900_000)
                .reset_index(names="id")
            )
            best = partial(fs.fuzzy_join, on="text", threshold=0.5, keep="best")
            measure(session, "places, join", [rows[:450_000], rows[450_000:]], best)
            measure(session, "places, grouping", [rows, rows.head(0)], partial(group, on="text"))
        if "titles" in args.cases:
            tables = halves(corpus(args.data / "corpora/paper_titles.parquet"), 115_000, 115_000)
            best = partial(fs.fuzzy_join, on=fs.Text("text", metric="hybrid"), threshold=0.3, keep="best")
            measure(session, "titles, join", tables, best)


def group(df, _, **options):
    return fs.fuzzy_group(df, key="id", **options)


if __name__ == "__main__":
    main()
