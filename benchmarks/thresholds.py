"""How far the F1 at `tune`'s suggestion, made without labels, falls short of the best one. Needs no Spark.

    python benchmarks/thresholds.py DATA [--metrics any_order hybrid] [--each] [--labels 60]

docs/accuracy.md describes the folder DATA.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import Task, show
from common import make_parser

from fuzzyspark.conditions.text import Text
from fuzzyspark.options.join import DEFAULT_THRESHOLD, JoinOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.matcher import Matcher
from fuzzyspark.tuning.api import SAMPLE
from fuzzyspark.tuning.curves import loosen
from fuzzyspark.tuning.doubts import DOUBTFUL
from fuzzyspark.tuning.threshold import THRESHOLDS, Judged, suggest, sum_at_least
from fuzzyspark.tuning.top_matches import PLACES, list_top_matches, name_left_values

LINKED = {
    "abt_buy": "name",
    "amazon_google": "title",
    "dblp_acm": "title authors",
    "fodors_zagats": "name addr phone",
    "febrl4": "given_name surname street_number address_1 suburb postcode date_of_birth",
}


def figures(task: Task, metric: str, labels: int) -> dict[str, float]:
    """The suggestion comes from a sample of the usual size. F1 is that of every left row's best match."""
    options = loosen(JoinOptions(on=Text("text", metric=metric), keep="best"))
    texts, reference = task.left.unique(), task.right.drop_duplicates()
    right = Matcher(Plan.of(options), [texts], [reference.to_numpy()]).right
    pairs = name_left_values(
        [list_top_matches(right.plan, PLACES, [texts], right, np.ones(len(right)))], texts
    )
    suggested = suggest(pairs[pairs.i < SAMPLE], DEFAULT_THRESHOLD).threshold

    best = task.left.rename("left").rename_axis("left_id").reset_index().merge(pairs.drop_duplicates("i"))
    best["right_id"] = best.right.str[0].map(pd.Series(reference.index, reference.to_numpy()))
    true = best.merge(task.truth, how="left", indicator=True)["_merge"] == "both"
    kept = sum_at_least(best.similarity, np.ones(len(best)))
    f1 = pd.Series(2 * sum_at_least(best.similarity, true) / (kept + len(task.truth)), THRESHOLDS)
    found = {
        "suggested": suggested,
        "best": f1.idxmax(),
        "best F1": f1.max(),
        "shortfall": f1.max() - f1[suggested],
        "shortfall of 0.8": f1.max() - f1[DEFAULT_THRESHOLD],
    }
    if not labels:
        return found
    # Labels from around the suggestion, and from a band below it in which few are true.
    for name, centre in (("around", suggested), ("below", suggested - DOUBTFUL)):
        band = best.similarity[(best.similarity - centre).abs() <= DOUBTFUL / (1 if name == "around" else 2)]
        marked = band.sample(min(labels, len(band)), random_state=0)
        judged = Judged(marked.to_numpy(), true.to_numpy()[marked.index])
        moved = suggest(pairs[pairs.i < SAMPLE], DEFAULT_THRESHOLD, judged).threshold
        found[f"gain, labels {name}"] = f1[moved] - f1[suggested]
    return found


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds autofj/ and linked/")
    parser.add_argument("--metrics", nargs="+", default=["any_order", "hybrid", "tfidf"])
    parser.add_argument("--each", action="store_true", help="show every set as well as the mean")
    parser.add_argument("--labels", type=int, default=0, help="also what so many correct labels gain")
    arguments = parser.parse_args()
    groups = {
        "AutoFJ, half of the reference removed": {
            path.parent.name: Task.read(path.parent, ["text"]).halved()
            for path in sorted(arguments.data.glob("autofj/*/truth.parquet"))
        },
        "Linked sets": {
            name: Task.read(folder, columns.split())
            for name, columns in LINKED.items()
            if (folder := arguments.data / "linked" / name).exists()
        },
    }
    for title, tasks in groups.items():
        if not tasks:
            parser.error(f"{arguments.data} has no sets for: {title}")
        table = pd.DataFrame(
            {
                (name, metric): figures(task, metric, arguments.labels)
                for name, task in tasks.items()
                for metric in arguments.metrics
            }
        ).T
        if arguments.each:
            show(title, table)
        means = table.groupby(level=1, sort=False).mean().assign(worst=table.shortfall.groupby(level=1).max())
        if arguments.labels:
            means["least gain"] = table.filter(like="gain").min(axis=1).groupby(level=1).min()
        show(f"{title}: mean of {len(tasks)} sets", means)


if __name__ == "__main__":
    main()
