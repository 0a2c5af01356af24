"""Precision, recall and F1 on labelled pairs, for the join's own metric and for others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fuzzyspark.core.compare import CHUNK, compare
from fuzzyspark.core.plan import Plan
from fuzzyspark.core.table import Table
from fuzzyspark.report.explain import NO_LIMITS
from fuzzyspark.report.threshold import LOW_LIMIT, THRESHOLDS, at_least
from fuzzyspark.spec.base import Side
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.labels import Identity, Label, compared

METRICS = ("any_order", "levenshtein", "jaro_winkler", "token_set", "partial", "jaccard", "tfidf", "hybrid")
Pair = tuple[Identity, Identity]


def variants(plan: Plan) -> dict[str, Plan]:
    """The plan, and then the same with each other metric in all of its `Text` conditions."""
    plans = {" + ".join(dict.fromkeys(each.method for each in plan.texts.values())): plan}
    for metric in METRICS:
        conditions = tuple(
            each.replace(metric=metric, **NO_LIMITS) if isinstance(each, Text) else each
            for each in plan.conditions
        )
        plans.setdefault(metric, replace(plan, conditions=conditions, rarities=None))
    return plans


def judged_pairs(
    labels: Sequence[Label], candidates: Sequence[Pair], others: dict[Pair, float], *, closed: bool
) -> pd.DataFrame:
    """Every pair to score, with how much it counts as `true` and as `false`.

    With `closed`, a left value that has a labelled match has no further ones. `others` are false too.
    """
    partnered = {each.left for each in labels if each.match} if closed else set()
    worth = {pair: (0.0, float(pair[0] in partnered)) for pair in candidates}
    worth |= {pair: (0.0, weight) for pair, weight in others.items()}
    worth |= {each[:2]: (float(each.match), float(not each.match)) for each in labels}
    return pd.DataFrame(
        [(*pair, *worth[pair]) for pair in sorted(worth)], columns=["left", "right", "true", "false"]
    )


def accuracy(plan: Plan, pairs: pd.DataFrame, keep: int | None) -> pd.DataFrame:
    """`precision`, `recall` and `f1` at each threshold, where each left value keeps its `keep` best pairs."""
    plan = replace(plan, threshold=LOW_LIMIT, block=(), overrides=())
    (left, i), (right, j) = _table(plan, "left", pairs.left), _table(plan, "right", pairs.right)
    chunks = [compare(left, right, i[at : at + CHUNK], j[at : at + CHUNK]) for at in range(0, len(i), CHUNK)]
    scored = pd.concat(pd.DataFrame({"i": each.i, "j": each.j, "score": each.similarity}) for each in chunks)
    scored = scored.merge(pairs.assign(i=i, j=j)).sort_values(["score", "j"], ascending=[False, True])
    if keep:
        scored = scored.groupby("i").head(keep)
    true, false = at_least(scored.score, scored.true), at_least(scored.score, scored.false)
    wanted = pairs.true.sum()
    with np.errstate(invalid="ignore"):
        figures = {"precision": true / (true + false), "recall": true / wanted}
        figures["f1"] = np.nan_to_num(2 * true / (true + false + wanted))
    return pd.DataFrame(figures, index=pd.Index(THRESHOLDS, name="threshold"))


def best_of(curves: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each metric at its best threshold, the best metric first."""
    rows = []
    for metric, curve in curves.items():
        usable = curve[curve.index >= LOW_LIMIT]
        best = usable.index[usable.f1 == usable.f1.max()]
        threshold = best[len(best) // 2]
        rows.append({"metric": metric, "threshold": threshold, **curve.loc[threshold]})
    return pd.DataFrame(rows).sort_values("f1", ascending=False, kind="stable", ignore_index=True)


def _table(plan: Plan, side: Side, values: pd.Series) -> tuple[Table, np.ndarray]:
    rows = {each: n for n, each in enumerate(sorted(set(values)))}
    places = map(compared(plan.conditions).index, plan.inputs)
    table = Table(plan, side, [[each[at] for each in rows] for at in places])
    return table, np.array([rows[each] for each in values], np.int64)
