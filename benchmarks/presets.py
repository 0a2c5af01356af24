"""Each preset beside the default `Text`, on data of its kind. Needs no Spark.

    python benchmarks/presets.py DATA

DATA is the folder that docs/accuracy.md describes; docs/presets.md defines the figures.
"""

from pathlib import Path

import pandas as pd
from accuracy import Task, show, sweep
from common import make_parser

from fuzzyspark.conditions.presets import PRESETS
from fuzzyspark.conditions.text import Text
from fuzzyspark.options.join import DEFAULT_THRESHOLD
from fuzzyspark.scoring.plan import Plan, Top
from fuzzyspark.scoring.scorer import Matches
from fuzzyspark.search.matcher import Matcher

SETS = {
    "person": [
        ("linked/febrl4", "given_name surname"),
        ("linked/dblp_acm", "authors"),
        ("grouped/historical_50k", "full_name"),
        ("autofj/MemberOfParliament", "text"),
        ("autofj/Wrestler", "text"),
    ],
    "company": [
        ("linked/fodors_zagats", "name"),
        ("grouped/chicago_ece", "site_name"),
        ("autofj/PoliticalParty", "text"),
        ("autofj/BasketballTeam", "text"),
    ],
    "address": [
        ("linked/fodors_zagats", "addr"),
        ("grouped/chicago_ece", "address"),
        ("linked/febrl4", "street_number address_1"),
    ],
    "product": [("linked/abt_buy", "name"), ("linked/amazon_google", "title"), ("autofj/Device", "text")],
}
MOST_LEFT_ROWS = 5000


def read_task(folder: Path, columns: list[str]) -> Task:
    """In a grouped set, a random record of each cluster is the reference, and the others look it up."""
    if not (folder / "records.parquet").exists():
        return Task.read(folder, columns)
    records = pd.read_parquet(folder / "records.parquet").sample(frac=1, random_state=0)
    texts = records.set_index("id")[columns].fillna("").agg(" ".join, axis=1)
    partners = records.assign(left_id=records.id, right_id=records.groupby("cluster").id.transform("first"))
    truth = partners.query("left_id != right_id")[["left_id", "right_id"]].head(MOST_LEFT_ROWS)
    return Task(texts.loc[truth.left_id], texts.loc[partners.right_id.unique()], truth)


def judged_matches(task: Task, plan: Plan) -> pd.DataFrame:
    """A match is true if it has a true partner's text: one column cannot tell equal values apart."""
    reference = task.right.drop_duplicates().to_numpy()
    found = Matches.concat(list(Matcher(plan, [task.left.to_numpy()], [reference]).match()))
    left_ids, partners = task.left.index[found.i], true_pairs(task)
    true = [pair in partners for pair in zip(left_ids, reference[found.j], strict=True)]
    return pd.DataFrame({"left_id": left_ids, "similarity": found.similarity, "true": true})


def true_pairs(task: Task) -> set[tuple[object, str]]:
    return set(zip(task.truth.left_id, task.right.loc[task.truth.right_id], strict=True))


def figures(task: Task, condition: Text) -> dict[str, float]:
    best = judged_matches(task, Plan((condition,), top=Top(1))).drop_duplicates("left_id")
    every = judged_matches(task, Plan((condition,), DEFAULT_THRESHOLD))
    true, kept = sweep(best, "similarity")
    partnered = task.truth.left_id.nunique()
    return {
        "top-1": best.true.sum() / partnered,
        "best F1": (2 * true / (kept + partnered)).max(),
        "F1 as is": 2 * every.true.sum() / (len(every) + len(true_pairs(task))),
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds autofj/, linked/ and grouped/")
    data = parser.parse_args().data
    for preset, sets in SETS.items():
        rows = {}
        for folder, columns in sets:
            task = read_task(data / folder, columns.split())
            both = {"default": figures(task, Text("text")), preset: figures(task, PRESETS[preset]("text"))}
            rows[f"{Path(folder).name} ({columns})"] = pd.DataFrame(both).stack()
        table = pd.DataFrame(rows).T
        table.loc["mean"] = table.mean()
        show(preset, table)


if __name__ == "__main__":
    main()
