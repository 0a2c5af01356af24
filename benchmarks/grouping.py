"""Grouping: its time beside the self-join's, and its pairwise F1.

    python benchmarks/grouping.py speed PLACE_NAMES.parquet [--rows 1000000]
    python benchmarks/grouping.py crowd
    python benchmarks/grouping.py accuracy CONFIG.toml RECORDS.parquet [--thresholds 0.6 0.7]

CONFIG has a `[group]` table. RECORDS has the true group in `cluster`, which the grouping does not see.
"""

import argparse
import tomllib
from functools import partial
from pathlib import Path

import pandas as pd
from common import bench, corpus, make_parser, rate_groups, seconds, show

import fuzzyspark as fs


def speed(args: argparse.Namespace) -> None:
    names = corpus(args.corpus)[["text"]].head(args.rows).reset_index(names="id")
    on = fs.Text("text", metric=args.metric)
    works = {
        "self-join": lambda rows, _: fs.fuzzy_join(rows, rows, on),
        "center": lambda rows, _: fs.fuzzy_group(rows, on),
        "connected": lambda rows, _: fs.fuzzy_group(rows, on, linkage="connected"),
    }
    with bench() as run:
        run.warm_up([names, names.head(0)], *works.values())
        show(f"{len(names):,} names, {args.metric}", "Seconds", "Against the self-join")
        times: dict[str, float] = {}
        for name, work in works.items():
            times[name] = run.timed(work, args.repeats)
            show(name, times[name], f"{times[name] / times['self-join']:.2f}")


def crowd(_: argparse.Namespace) -> None:
    """Values that each match thousands of others, against `keep="best"`."""
    names = pd.DataFrame({"id": range(50_000), "text": [f"Customer {n + 1:06}" for n in range(50_000)]})
    works = {
        "best": partial(fs.fuzzy_join, on="text", keep="best"),
        "one_to_one": partial(fs.fuzzy_join, on="text", keep="one_to_one"),
        "fuzzy_group": lambda rows, _: fs.fuzzy_group(rows, "text"),
    }
    with bench() as run:
        run.store(names, names)
        for name, work in works.items():
            show(name, run.timed(work, 2))


def accuracy(args: argparse.Namespace) -> None:
    options = tomllib.loads(args.config.read_text(encoding="utf-8"))["group"]
    with bench() as run:
        records = run.spark.read.parquet(str(args.records))
        show("Threshold", "Precision", "Recall", "F1", "Seconds")
        for threshold in args.thresholds or [options["threshold"]]:
            chosen = options | {"threshold": threshold}
            took, _ = seconds(
                lambda chosen=chosen: fs.fuzzy_group(records, **chosen).write.parquet(run.output, "overwrite")
            )
            figures = rate_groups(run.result("group_id", "cluster"))
            show(f"{threshold:g}", *(f"{each:.3f}" for each in figures), took)


def main() -> None:
    parser = make_parser(__doc__)
    parts = parser.add_subparsers(required=True)
    timing, judging = parts.add_parser("speed"), parts.add_parser("accuracy")
    timing.add_argument("corpus", type=Path, nargs="?")
    timing.add_argument("--rows", type=int, default=1_000_000)
    timing.add_argument("--metric", default="any_order")
    timing.add_argument("--repeats", type=int, default=1)
    timing.set_defaults(part=speed)
    judging.add_argument("config", type=Path)
    judging.add_argument("records", type=Path)
    judging.add_argument("--thresholds", type=float, nargs="*")
    judging.set_defaults(part=accuracy)
    parts.add_parser("crowd").set_defaults(part=crowd)
    args = parser.parse_args()
    args.part(args)


if __name__ == "__main__":
    main()
