"""The Spark-free core against symscan, one thread each, on ASCII names within one and two edits.

python benchmarks/without_spark.py [--corpus FILE] [--rows N]
"""

import os
from pathlib import Path

import numpy as np
from common import corpus, halves, make_parser, seconds, show

import fuzzyspark as fs
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.matcher import Matcher


def ours(left: list[str], right: list[str], distance: int) -> list[np.ndarray]:
    plan = Plan.of(JoinOptions(on=fs.Text("text", max_distance=distance, normalize=None)))
    found = [(each.i, each.j) for each in Matcher(plan, [left], [right]).match()]
    return [np.concatenate(side) for side in zip(*found, strict=True)]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--rows", type=int, default=300_000)
    args = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    from symscan import get_neighbors_across as symscan

    rows = corpus(args.corpus)
    rows = rows[rows.text.map(str.isascii)]
    # Split afresh, so that the strings lie in memory in their order, as they do when read from a file.
    left, right = ("\n".join(side.text).split("\n") for side in halves(rows, args.rows, args.rows))
    show("Distance", "Pairs", "Ours, s", "symscan, s", "Ratio")
    for distance in (1, 2):
        times, pairs = [], []
        for search in (ours, symscan):
            runs = (
                seconds(lambda search=search, distance=distance: search(left, right, distance))
                for _ in range(3)
            )
            took, (i, j, *_) = min(runs, key=lambda run: run[0])
            times.append(took)
            pairs.append(np.sort(i.astype(np.int64) * len(right) + j))
        assert np.array_equal(*pairs), "the pairs differ"
        show(
            distance, f"{len(pairs[0]):,}", *(f"{each:.2f}" for each in times), f"{times[1] / times[0]:.2f}x"
        )


if __name__ == "__main__":
    main()
