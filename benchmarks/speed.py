"""fuzzy_join from Parquet to Parquet in a warm local[2] session, against a peer on the same two cores.

    python benchmarks/speed.py                                   GeoNames' places, Levenshtein 0.8
    python benchmarks/speed.py --corpus FILE --metric tfidf      Parquet with `text`, or lines of text
    python benchmarks/speed.py --suite FOLDER [CASE ...]         the table in docs/performance.md

The peer searches a sample of the left rows, and its time is scaled up. On that sample its pairs must be ours.
"""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from common import Bench, bench, corpus, halves, make_parser, show
from peers import PEERS, Found, sparse_dot

import fuzzyspark as fs


class Case(NamedTuple):
    corpus: str
    rows: int
    metric: str
    threshold: float
    keep: str = "all"


SUITE = {
    "places": Case("place_alternates", 300_000, "levenshtein", 0.8),
    "places-500k": Case("place_alternates", 500_000, "levenshtein", 0.8),
    "places-jaro": Case("place_alternates", 500_000, "jaro_winkler", 0.93),
    "addresses": Case("addresses", 147_000, "any_order", 0.85),
    "titles": Case("paper_titles", 116_000, "levenshtein", 0.8),
    "people": Case("person_names", 109_000, "any_order", 0.8),
    "token-set": Case("org_names", 100_000, "token_set", 0.9),
    "tfidf-100k": Case("org_names", 100_000, "tfidf", 0.8),
    "tfidf": Case("org_names", 160_000, "tfidf", 0.8),
    "best-loose": Case("org_names", 160_000, "any_order", 0.6, "best"),
    "best-zero": Case("place_alternates", 200_000, "any_order", 0, "best"),
    "best-zero-edits": Case("place_alternates", 200_000, "levenshtein", 0, "best"),
    "hybrid": Case("org_names", 100_000, "hybrid", 0.7, "best"),
    "company": Case("org_names", 100_000, "company", 0.5, "best"),
    "company-zero": Case("org_names", 100_000, "company", 0, "best"),
    "hybrid-titles": Case("paper_titles", 100_000, "hybrid", 0.5, "best"),
    "small": Case("org_names", 5_000, "any_order", 0.8),
}


def measure(session: Bench, case: Case, rows: pd.DataFrame, peer_seconds: float, repeats: int) -> None:
    left, right = halves(rows, case.rows, case.rows)
    on = fs.company("text") if case.metric == "company" else fs.Text("text", metric=case.metric)
    ours = session.warm_join([left, right], repeats, on=on, threshold=case.threshold, keep=case.keep)
    result = session.result("id", "id_right", "similarity")

    queries, choices = (on.normalize.apply(side.text.tolist()) for side in (left, right))
    peer, best = PEERS[case.metric], case.keep == "best"
    trial = peer(queries[:500], choices, case.threshold, best)
    sample = int(min(case.rows, max(500, 500 * peer_seconds / trial.search)))
    found = peer(queries[:sample], choices, case.threshold, best)
    theirs = found.setup + found.search * case.rows / sample
    if peer is not sparse_dot:
        assert_same(result[result.id < sample], found, best)
    work = f"{case.corpus}, {case.rows:,} a side, `{case.metric}` {case.threshold}, keep {case.keep}"
    show(
        work, f"{len(result):,}", ours, f"{'~' * (sample < case.rows)}{theirs:,.1f}", f"{theirs / ours:.1f}x"
    )


def assert_same(ours: pd.DataFrame, theirs: Found, best: bool) -> None:
    if best:  # ties may fall differently, but not the best score
        scores = pd.Series(theirs.scores).groupby(theirs.i).max()
        assert (ours.set_index("id").similarity - scores).abs().fillna(1).max() < 1e-9, (
            "the best scores differ"
        )
    else:
        pairs = set(zip(theirs.i.tolist(), theirs.j.tolist(), strict=True))
        assert sorted(zip(ours.id, ours.id_right, strict=True)) == sorted(pairs), "the pairs differ"


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("cases", nargs="*", help=f"with --suite: {', '.join(SUITE)}")
    parser.add_argument("--suite", type=Path, help="a folder with the corpora as Parquet files")
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--rows", type=int, default=300_000, help="on each side")
    parser.add_argument("--metric", choices=PEERS, default="levenshtein")
    parser.add_argument("--threshold", type=float, default=0.8)
    parser.add_argument("--keep", choices=["all", "best"], default="all")
    parser.add_argument("--peer-seconds", type=float, default=8, help="how long the peer's sample may take")
    parser.add_argument("--repeats", type=int, default=3, help="our runs, of which the fastest counts")
    args = parser.parse_args()

    if args.suite:
        cases = [SUITE[name] for name in args.cases or SUITE]
        runs = [(case, args.suite / f"{case.corpus}.parquet") for case in cases]
    else:
        name = args.corpus.stem if args.corpus else "geonames"
        runs = [(Case(name, args.rows, args.metric, args.threshold, args.keep), args.corpus)]
    show("Work", "Rows out", "Ours, s", "Peer, s", "Ratio")
    with bench() as session:
        for case, path in runs:
            measure(session, case, corpus(path), args.peer_seconds, args.repeats)


if __name__ == "__main__":
    main()
