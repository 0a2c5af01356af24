"""`estimate` beside the join that it describes: the error in matches, and the share of the join's time.

    python benchmarks/estimates.py DATA [--rows 100000] [--cases places hubs]
    python benchmarks/estimates.py DATA --cost

DATA holds corpora/<name>.parquet, each with a column `text`. The two sides are different rows of one corpus.
`--cost` runs long joins on whole corpora instead.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import pandas as pd
from common import make_parser
from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as F

import fuzzyspark as fs
from fuzzyspark.job.session import open_session

Skew = Callable[[pd.DataFrame, pd.DataFrame], None]


def half_alike(left: pd.DataFrame, right: pd.DataFrame) -> None:
    """One value fills half of the left rows, and is in 20 right rows."""
    left.loc[: len(left) // 2, "text"] = right.loc[:19, "text"] = "Unknown"


def heavy_right(left: pd.DataFrame, right: pd.DataFrame) -> None:
    """One value fills half of the right rows, and three left rows resemble it."""
    right.loc[: len(right) // 2, "text"] = "Not available"
    left.loc[:2, "text"] = ["not available", "Not availble", "NOT AVAILABLE."]


def hubs(left: pd.DataFrame, right: pd.DataFrame) -> None:
    """Five left rows each match thousands of different right values."""
    left.loc[:4, "text"] = ["John", "David", "Wang", "Li", "Zhang"]


class Case(NamedTuple):
    corpus: str
    options: dict[str, Any]
    skew: Skew | None = None


def text(metric: str) -> fs.Text:
    return fs.Text("text", metric=metric)


ACCURACY = {
    "places": Case("place_alternates", {}),
    "short places": Case("places", {"on": fs.Text("text", max_distance=2)}),
    "organisations": Case("org_names", {"threshold": 0.9}),
    "organisations by state": Case("org_names", {"on": ["text", fs.Exact("state")], "how": "full"}),
    "addresses": Case("addresses", {"threshold": 0.9}),
    "people, best": Case("person_names", {"keep": "best", "how": "left"}),
    "titles": Case("paper_titles", {"on": text("tfidf")}),
    "titles, few matches": Case("paper_titles", {"threshold": 0.95}),
    "half alike": Case("places", {}, half_alike),
    "heavy right": Case("places", {}, heavy_right),
    "hubs": Case("person_names", {"on": text("token_set"), "threshold": 0.95}, hubs),
}
COST = {
    "places at 0.75": Case("place_alternates", {"threshold": 0.75}),
    "organisations at 0.75": Case("org_names", {"threshold": 0.75}),
    "places, best": Case("place_alternates", {"keep": "best", "threshold": 0.6}),
}


def sides(spark: SparkSession, data: Path, case: Case, rows: int | None, folder: Path) -> list[DataFrame]:
    corpus = pd.read_parquet(data / "corpora" / f"{case.corpus}.parquet").sample(frac=1, random_state=0)
    left, right = (corpus.iloc[start::2].iloc[:rows].reset_index(drop=True) for start in (0, 1))
    if case.skew:
        case.skew(left, right)
    left.to_parquet(folder / "left.parquet")
    right.to_parquet(folder / "right.parquet")
    return [spark.read.parquet(str(folder / f"{side}.parquet")) for side in ("left", "right")]


def measure(left: DataFrame, right: DataFrame, options: dict[str, Any]) -> dict[str, str]:
    options, started = {"on": "text"} | options, perf_counter()
    estimate = fs.estimate(left, right, **options)
    estimated, counts = perf_counter(), Observation()
    result = fs.fuzzy_join(left, right, **options)
    result = result.observe(counts, F.count("similarity").alias("matches"), F.count("*").alias("rows"))
    result.write.format("noop").mode("overwrite").save()
    cost, seconds = estimated - started, perf_counter() - estimated
    return {
        "matches": f"{counts.get['matches']:,}",
        "error": f"{estimate.matches / counts.get['matches'] - 1:+.1%}",
        "margin": f"{estimate.margin / counts.get['matches']:.1%}",
        "error in rows": f"{estimate.output_rows / counts.get['rows'] - 1:+.1%}",
        "sample": f"{estimate.sampled:,}",
        "estimate": f"{cost:.1f} s",
        "join": f"{seconds:.1f} s",
        "share": f"{cost / seconds:.0%}",
        "foretold": f"{estimate.seconds:.0f} s",
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/")
    parser.add_argument("--cost", action="store_true", help="run the long joins")
    parser.add_argument("--rows", type=int, help="of each side; by default 100,000, or with --cost all")
    parser.add_argument("--cases", nargs="+", choices=[*ACCURACY, *COST])
    arguments = parser.parse_args()
    rows = arguments.rows or (None if arguments.cost else 100_000)
    with open_session({}, small=False, verbose=False) as spark:
        for n, name in enumerate(arguments.cases or (COST if arguments.cost else ACCURACY)):
            case = (ACCURACY | COST)[name]
            with tempfile.TemporaryDirectory() as folder:
                left, right = sides(spark, arguments.data, case, rows, Path(folder))
                if n == 0:  # warms up Spark and its workers for both
                    fs.fuzzy_join(left.limit(20_000), right.limit(20_000), "text").count()
                found = measure(left, right, case.options)
            print(f"{name}: {', '.join(f'{key} {value}' for key, value in found.items())}", flush=True)


if __name__ == "__main__":
    main()
