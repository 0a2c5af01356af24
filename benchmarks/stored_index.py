"""A daily batch against a large reference table, with and without a stored index.

    python benchmarks/stored_index.py ORG_NAMES.parquet [--reference 1000000] [--batch 7000]

A reference larger than the corpus is filled up with the start of one name and the end of another. Half of
the batch is reference names with a character dropped, and half is new names.
"""

import random
from pathlib import Path

import pandas as pd
from common import bench, corpus, make_parser, seconds, show

import fuzzyspark as fs

JOINS = [{"how": "left", "keep": "best"}, {"how": "inner", "keep": "all"}]


def tables(names: list[str], batch: int, reference: int) -> list[pd.DataFrame]:
    draw, new = random.Random(0), names[: batch // 2]
    known = dict.fromkeys(names[len(new) :][:reference])
    while len(known) < reference:
        start, end = (draw.choice(names).split() for _ in range(2))
        known[" ".join(start[: len(start) // 2 + 1] + end[len(end) // 2 :])] = None
    right = list(known)
    cuts = [(name, draw.randrange(len(name))) for name in draw.sample(right, batch - len(new))]
    left = new + [name[:at] + name[at + 1 :] for name, at in cuts]
    return [pd.DataFrame({"id": range(len(texts)), "text": texts}) for texts in (left, right)]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--reference", type=int, default=1_000_000)
    parser.add_argument("--batch", type=int, default=7000)
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    on = fs.company("text")
    with bench() as run:
        run.store(*tables(corpus(args.corpus).text.tolist(), args.batch, args.reference))
        path, reference = run.folder / "index", run.spark.read.parquet(str(run.folder / "right"))
        print(f"built in {seconds(lambda: fs.build_index(reference, on, path))[0]:.1f} s")
        show("Join", "Table, s", "Index with loading, s", "Ratio")
        for options in JOINS:

            def indexed(left, _, options=options):
                return fs.fuzzy_join(left, fs.load_index(run.spark, path), **options)

            plain, expected = run.join(args.repeats, on=on, **options), run.result()
            stored, found = run.timed(indexed, args.repeats), run.result()
            assert found.value_counts().sort_index().equals(expected.value_counts().sort_index())
            show(f"keep={options['keep']}", plain, stored, f"{plain / stored:.2f}")


if __name__ == "__main__":
    main()
