"""How often `hybrid` picks the right reference row, beside TF-IDF and the default metric. Needs no Spark.

    python benchmarks/accuracy.py DATA [--metrics hybrid sklearn] [--each]

docs/accuracy.md describes the folder DATA and defines the figures.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import make_parser
from sklearn.feature_extraction.text import TfidfVectorizer

from fuzzyspark.conditions.text import Text
from fuzzyspark.scoring.plan import Plan, Top
from fuzzyspark.scoring.ranking import compute_confidence
from fuzzyspark.scoring.scorer import Matches
from fuzzyspark.search.matcher import Matcher

LINKED = [
    ("abt_buy", "name"),
    ("amazon_google", "title"),
    ("dblp_acm", "title authors"),
    ("dblp_acm", "title authors year"),
    ("fodors_zagats", "name addr phone"),
]
BASELINE = "sklearn"
PRECISION = 0.9


class Task(NamedTuple):
    """Texts by id on each side, and the true pairs of ids."""

    left: pd.Series
    right: pd.Series
    truth: pd.DataFrame

    @classmethod
    def read(cls, folder: Path, columns: Sequence[str]) -> "Task":
        """Several columns become one text. Rows are shuffled, since their order can follow the truth."""
        left, right, truth = (pd.read_parquet(folder / f"{name}.parquet") for name in cls._fields)
        left, right = (
            side.set_index("id")[list(columns)]
            .astype("string")
            .fillna("")
            .agg(" ".join, axis=1)
            .sample(frac=1, random_state=0)
            for side in (left, right)
        )
        return cls(left, right, truth)

    def halved(self) -> "Task":
        """Without a random half of the reference, so that about half of the left rows have no partner."""
        right = self.right.iloc[::2]
        return Task(self.left, right, self.truth[self.truth.right_id.isin(right.index)])


def baseline_pairs(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each left text's two best right ones by scikit-learn's TF-IDF of 3-grams, best first."""
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit([*left, *right])
    cosines = (vectorizer.transform(left) @ vectorizer.transform(right).T).toarray()
    i, j = np.repeat(np.arange(len(left)), 2), np.argsort(-cosines, kind="stable")[:, :2].ravel()
    return i, j, cosines[i, j]


def metric_pairs(
    left: np.ndarray, right: np.ndarray, metric: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each left text's best right one and any close rival, best first, as the join finds them."""
    plan = Plan((Text("text", metric=metric),), top=Top(1))
    found = Matches.concat(list(Matcher(plan, [left], [right]).match()))
    return found.i, found.j, found.similarity


def best_matches(task: Task, metric: str) -> pd.DataFrame:
    """Each left row's best match: its `similarity` and `confidence`, and whether it is `true`."""
    reference = task.right.drop_duplicates()
    texts = task.left.to_numpy(), reference.to_numpy()
    i, j, similarity = baseline_pairs(*texts) if metric == BASELINE else metric_pairs(*texts, metric)
    pairs = pd.DataFrame(
        {"left_id": task.left.index[i], "right_id": reference.index[j], "similarity": similarity}
    )
    rows = pairs.groupby("left_id").similarity
    pairs["confidence"] = compute_confidence(pairs.similarity, rows.shift(-1).fillna(-1), np.clip)
    best = pairs.drop_duplicates("left_id").merge(task.truth.assign(true=True), how="left")
    return best.assign(true=best.true.notna())


def sweep(best: pd.DataFrame, by: str) -> tuple[pd.Series, pd.Series]:
    """At each threshold on a column, how many kept matches are true, and how many are kept."""
    counts = best.groupby(by).true.agg(["sum", "size"]).iloc[::-1].cumsum()
    return counts["sum"], counts["size"]


def lookup_figures(task: Task, metric: str) -> dict[str, float]:
    best, partnered = best_matches(task, metric), task.truth.left_id.nunique()
    figures = {"top-1": best.true.sum() / partnered}
    for by in ("confidence", "similarity"):
        true, kept = sweep(best, by)
        figures[f"recall by {by}"] = max(true[true >= PRECISION * kept], default=0) / partnered
    return figures


def linking_figures(task: Task, metric: str) -> dict[str, float]:
    best = best_matches(task, metric)
    figures: dict[str, float] = {}
    for by in ("similarity", "confidence"):
        true, kept = sweep(best, by)
        f1 = 2 * true / (kept + len(task.truth))
        figures |= {f"F1 by {by}": f1.max(), f"at {by}": f1.idxmax()}
    return figures


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds autofj/ and linked/")
    parser.add_argument("--metrics", nargs="+", default=["hybrid", BASELINE, "tfidf", "any_order"])
    parser.add_argument("--each", action="store_true", help="show every AutoFJ set as well as the mean")
    arguments = parser.parse_args()
    whole = {
        path.parent.name: Task.read(path.parent, ["text"])
        for path in sorted(arguments.data.glob("autofj/*/truth.parquet"))
    }
    if not whole:
        parser.error(f"{arguments.data} has no autofj/<set>/truth.parquet")

    halved = {name: task.halved() for name, task in whole.items()}
    for title, tasks in (("whole reference", whole), ("half of the reference removed", halved)):
        table = pd.DataFrame(
            {
                (name, metric): lookup_figures(task, metric)
                for name, task in tasks.items()
                for metric in arguments.metrics
            }
        ).T
        if arguments.each:
            show(f"AutoFJ, {title}", table)
        show(f"AutoFJ, {title}: mean of {len(tasks)} sets", table.groupby(level=1, sort=False).mean())

    linked = {
        f"{name} ({columns})": Task.read(folder, columns.split())
        for name, columns in LINKED
        if (folder := arguments.data / "linked" / name).exists()
    }
    figures = {
        (name, metric): linking_figures(task, metric)
        for name, task in linked.items()
        for metric in arguments.metrics
    }
    show("Linked sets", pd.DataFrame(figures).T)


if __name__ == "__main__":
    main()
