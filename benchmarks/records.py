"""Whole records from Parquet to Parquet in a warm local[2] session, against Splink on the same two cores.

    python benchmarks/records.py PEOPLE [CASE ...]        PEOPLE has left.parquet and right.parquet
    python benchmarks/records.py PEOPLE --rows 20000      generated tables of this size for every case

Splink runs on DuckDB with two threads, and its time includes training. "Found" is the share of the true pairs
that a side reports, and "right" the share of its pairs that are true.
"""

import logging
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from common import Bench, bench, make_parser, seconds, show
from people import COLUMNS, generate_people, widen

import fuzzyspark as fs

THRESHOLD = 0.65
BLOCKS = [
    ("dob",),
    ("street",),
    ("first_name", "surname"),
    *((name, place) for name in ("first_name", "surname") for place in ("zip", "city")),
]


class Case(NamedTuple):
    mixed: bool = False
    keep: str = "all"
    rows: int | None = None
    """On each side, generated. None for the tables as they are stored."""
    null_share: float | None = None
    """Twelve columns, with this share of the values made null."""


SUITE = {
    "all": Case(),
    "best": Case(keep="best"),
    "mixed": Case(mixed=True),
    "twelve": Case(null_share=0),
    "twelve-nulls": Case(null_share=1 / 3),
    "million": Case(rows=1_000_000),
}


def list_conditions(case: Case, columns: list[str]) -> list:
    if not case.mixed:
        return [fs.Text(column, metric="levenshtein", missing=0.5) for column in columns]
    return [
        fs.person("first_name", weight=1.5, missing=0.5),
        fs.person("surname", weight=2, missing=0.5),
        fs.address("street", weight=2, missing=0.5),
        fs.Date("born", within_days=30, soft=True, weight=2, missing=0.5),
        fs.Exact("city", soft=True, weight=0.5, missing=0.5),
        fs.Exact("zip", soft=True, weight=1, missing=0.5),
    ]


def link_with_splink(folder: Path, columns: list[str], keep: str) -> pd.DataFrame:
    """Train without labels, and write the pairs with a probability of at least a half."""
    import duckdb
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on
    from splink.comparison_library import LevenshteinAtThresholds

    connection = duckdb.connect(config={"threads": 2})
    for side in ("left", "right"):
        connection.read_parquet(str(folder / side / "*.parquet")).select("id", *columns).create(
            f"{side}_people"
        )
    settings = SettingsCreator(
        link_type="link_only",
        unique_id_column_name="id",
        comparisons=[LevenshteinAtThresholds(column, [1, 2]) for column in columns],
        blocking_rules_to_generate_predictions=[block_on(*block) for block in BLOCKS],
        retain_matching_columns=False,
    )
    database = DuckDBAPI(connection)
    linker = Linker(
        [database.register(f"{side}_people") for side in ("left", "right")], settings, logging.ERROR
    )
    linker.training.estimate_probability_two_random_records_match([block_on("surname", "dob")], recall=0.35)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for block in (("surname", "dob"), ("first_name", "zip")):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*block))
    pairs = linker.inference.predict(threshold_match_probability=0.5).as_duckdbpyrelation()
    best = "QUALIFY row_number() OVER (PARTITION BY id_l ORDER BY match_weight DESC) = 1" * (keep == "best")
    output = folder / "splink.parquet"
    pairs.query("pairs", f"SELECT id_l AS id, id_r AS id_right FROM pairs {best}").write_parquet(str(output))
    return pd.read_parquet(output)


def measure(session: Bench, name: str, case: Case, tables: list[pd.DataFrame], repeats: int) -> None:
    if case.rows:
        tables = generate_people(tables[1], case.rows)
    if case.null_share is not None:
        tables = widen(*tables, case.null_share)
    columns = [column for column in tables[0] if column.removesuffix("_2") in COLUMNS]
    if case.mixed:
        times = (pd.to_datetime(side.dob, format="%Y-%m-%d", errors="coerce") for side in tables)
        dates = (each.where(each.dt.year.between(1678, 2261)).dt.date for each in times)  # typos give year 0
        tables = [side.assign(born=born) for side, born in zip(tables, dates, strict=True)]
    ours = session.warm_join(
        tables, repeats, on=list_conditions(case, columns), threshold=THRESHOLD, keep=case.keep
    )
    runs = [seconds(lambda: link_with_splink(session.folder, columns, case.keep)) for _ in range(repeats)]
    theirs, true_pairs = min(took for took, _ in runs), tables[0].id.isin(tables[1].id).sum()

    def rate(pairs: pd.DataFrame) -> str:
        true = pairs.id == pairs.id_right
        return f"{true.sum() / true_pairs:.1%} found, {true.mean():.1%} right"

    work = f"{name}, {len(tables[0]):,} a side"
    show(work, ours, theirs, f"{theirs / ours:.1f}x", rate(session.result()), rate(runs[0][1]))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("people", type=Path)
    parser.add_argument("cases", nargs="*", help=", ".join(SUITE))
    parser.add_argument("--rows", type=int, help="on each side")
    parser.add_argument(
        "--repeats", type=int, default=2, help="each side's runs, of which the fastest counts"
    )
    args = parser.parse_args()

    tables = [pd.read_parquet(args.people / f"{side}.parquet") for side in ("left", "right")]
    show("Work", "Ours, s", "Splink, s", "Ratio", "Our pairs", "Splink's pairs")
    with bench() as session:
        for name in args.cases or SUITE:
            measure(
                session, name, SUITE[name]._replace(rows=args.rows or SUITE[name].rows), tables, args.repeats
            )


if __name__ == "__main__":
    main()
