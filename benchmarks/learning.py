"""How good a learned rule is: no settings, all of a set's columns but its id, and the rule's own threshold.

    python benchmarks/learning.py DATA linked grouped households people [--sets NAME ...] [--rules]
    python benchmarks/learning.py DATA linked grouped --labels 60     after one review of so many pairs
    python benchmarks/learning.py DATA autofj                         with half of each reference removed

docs/accuracy.md describes the folder DATA.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import Bench, bench, make_parser, rate_groups, seconds, show
from people import COLUMNS, generate_households
from records import link_with_splink

import fuzzyspark as fs

STEPS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1]


def learn(session: Bench, sides: int, truth: set, args: argparse.Namespace) -> tuple[float, fs.Rule]:
    """With `--labels`, the truth marks a review sheet, and the rule is learned again."""
    names = ("left", "right")[:sides]
    frames = [session.spark.read.parquet(str(session.folder / name)).drop("id", "cluster") for name in names]
    took, rule = seconds(lambda: fs.learn(*frames))
    if args.labels:
        sheet = fs.tune(*frames, rule, **{"keep": "best"} if sides == 2 else {}).list_doubtful(
            limit=args.labels
        )
        ours, theirs = (
            find_ids(session, sheet, side, name)
            for side, name in zip(("left", "right"), (names[0], names[-1]), strict=True)
        )
        marks = [
            any((a, b) in truth for a in one for b in other) for one, other in zip(ours, theirs, strict=True)
        ]
        rule = fs.learn(*frames, labels=sheet.assign(match=marks)) if len(sheet) else rule
    if args.rules:
        print(rule)
    return took, rule


def find_ids(session: Bench, sheet: pd.DataFrame, side: str, name: str) -> list[list]:
    """For each pair of the sheet, the ids of the rows that have its texts."""
    table = pd.read_parquet(session.folder / name)
    texts = table.drop(columns="id").select_dtypes([object, "string"]).fillna("").astype(str)
    shown = [each for each in texts if f"{side}: {each}" in sheet]
    ids = (
        table.id.groupby(pd.Series(list(texts[shown].itertuples(index=False, name=None)))).agg(list).to_dict()
    )
    return [
        ids.get(row, [])
        for row in sheet[[f"{side}: {each}" for each in shown]].itertuples(index=False, name=None)
    ]


def link(session: Bench, tables: list[pd.DataFrame], truth: pd.DataFrame, args: argparse.Namespace) -> dict:
    session.store(*tables)
    true = set(zip(truth.left_id, truth.right_id, strict=True))
    learning, rule = learn(session, 2, true, args)
    joining = session.join(on=rule, keep="best")
    if args.calibration:
        session.join(on=rule, keep="best", threshold=min(rule.threshold, rule.probability.invert(0.02)))
    found = session.result("id", "id_right", "similarity", "probability")
    found["true"] = [each in true for each in zip(found.id, found.id_right, strict=True)]
    kept = found[found.similarity >= rule.threshold]
    right = kept.true.sum()
    figures = {
        "precision": right / max(len(kept), 1),
        "recall": right / len(true),
        "f1": 2 * right / (len(kept) + len(true)),
    }
    return figures | {"learning": learning, "running": joining, "found": found}


def group(session: Bench, records: pd.DataFrame, args: argparse.Namespace) -> dict:
    session.store(records.assign(id=records.cluster), records.head(0))
    learning, rule = learn(session, 1, {(each, each) for each in records.cluster}, args)
    grouping = session.timed(lambda rows, _: fs.fuzzy_group(rows, rule))
    figures = zip(
        ("precision", "recall", "f1"), rate_groups(session.result("group_id", "cluster")), strict=True
    )
    return dict(figures) | {"learning": learning, "running": grouping}


def measure(session: Bench, part: str, folder: Path, args: argparse.Namespace) -> dict:
    if part == "grouped":
        return group(session, pd.read_parquet(folder / "records.parquet"), args)
    left, right = (pd.read_parquet(folder / f"{side}.parquet") for side in ("left", "right"))
    if part == "households":
        return group(session, generate_households(right, 5000), args)
    if part == "people":
        ids = left.id[left.id.isin(right.id)]
        truth = pd.DataFrame({"left_id": ids, "right_id": ids})
        _, figures = (link(session, [left, right], truth, args) for _ in range(2))  # the first warms up
        took, pairs = min(
            seconds(lambda: link_with_splink(session.folder, list(COLUMNS), "best")) for _ in range(2)
        )
        show(
            "Splink",
            "",
            "",
            f"{2 * (pairs.id == pairs.id_right).sum() / (len(pairs) + len(ids)):.3f}",
            took,
            "",
        )
        return figures
    truth = pd.read_parquet(folder / "truth.parquet")
    if part == "autofj":
        right = right.sample(frac=0.5, random_state=0)
    return link(session, [left, right], truth[truth.right_id.isin(right.id)], args)


def show_calibration(found: list[pd.DataFrame]) -> None:
    """Each set counts alike."""
    pairs = pd.concat([each.assign(weight=1 / len(each)) for each in found])
    show("`probability`", "Best matches", "Mean", "True")
    for step, own in pairs.groupby(pd.cut(pairs.probability, STEPS), observed=True):
        means = (f"{np.average(own[name], weights=own.weight):.2f}" for name in ("probability", "true"))
        show(f"{step.left:g} to {step.right:g}", f"{len(own):,}", *means)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=["linked", "grouped", "households", "people", "autofj"])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--labels", type=int)
    parser.add_argument("--rules", action="store_true", help="print each rule")
    parser.add_argument("--calibration", action="store_true", help="compare probability with the truth")
    args = parser.parse_args()
    with bench() as session:
        for part in args.parts:
            several = part not in ("households", "people")
            folders = sorted((args.data / part).glob("*/")) if several else [args.data / "people"]
            show(part, "Precision", "Recall", "F1", "Learning, s", "Running, s")
            results = []
            for folder in (
                each for each in folders if not several or each.name in (args.sets or [each.name])
            ):
                try:
                    results.append(found := measure(session, part, folder, args))
                except fs.DataError as error:
                    show(folder.name, error)
                    continue
                shares = (f"{found[name]:.3f}" for name in ("precision", "recall", "f1"))
                show(folder.name if several else part, *shares, found["learning"], found["running"])
            if len(results) > 1:
                show(
                    f"mean of {len(results)}",
                    "",
                    "",
                    f"{np.mean([each['f1'] for each in results]):.3f}",
                    "",
                    "",
                )
            if args.calibration and results and "found" in results[0]:
                show_calibration([each["found"] for each in results])


if __name__ == "__main__":
    main()
