"""From one pass over a sample to everything that `tune` reports."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fuzzyspark.conditions.base import round_scores
from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.options.join import DEFAULT_THRESHOLD, JoinOptions
from fuzzyspark.options.labels import Label, list_compared
from fuzzyspark.reporting.counting import count_kept_rows, count_output_rows
from fuzzyspark.reporting.phrases import format_count, format_fields
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.sampling import sample_by_rows
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.tuning.accuracy import label_pairs, measure_accuracy, rank_metrics, vary_metric
from fuzzyspark.tuning.result import Tuning
from fuzzyspark.tuning.threshold import (
    AMBIGUOUS,
    LOW_LIMIT,
    THRESHOLDS,
    pick_best_matches,
    suggest,
    suggest_by_labels,
    sum_at_least,
)
from fuzzyspark.tuning.top_matches import find_top_matches

_MOST_LABELLED = 5000
_FEWEST_LABELS = 10


def loosen(options: JoinOptions) -> JoinOptions:
    """The options at the low limit. A lone `Text` loses its own limits, since they are what is tuned."""
    texts = Plan.of(options).graded
    if not any(each.weight for each in texts.values()):
        raise ConfigError("tune needs a Text condition with a weight, whose similarity it can vary")
    on = [
        each.change(lambda part: part.loosen()) if list(texts) == [n] else each
        for n, each in enumerate(options.on)
    ]
    return options.replace(on=on, threshold=LOW_LIMIT, bands=None)


def compute_tuning(
    stage: MatchStage, options: JoinOptions, size: int, labels: Sequence[Label], complete: bool
) -> Tuning:
    """`stage` is planned from the loosened `options`."""
    rows = stage.survey.rows
    if empty := [side for side, count in rows.items() if not count]:
        raise DataError(f"the {empty[0]} table has no rows, so there is nothing to tune")
    stage, labels = stage.weigh(), stage.plan.respell(labels)
    sample, used = sample_by_rows(stage, stage.left, size), _sample_labels(labels)
    top = stage.plan.top
    found = find_top_matches(stage, sample, used, count_all=top is None and options.keep == "all")
    pairs, best = found.pairs, pick_best_matches(found.pairs)

    weights = sample.scale_to_rows(rows["left"])
    matched = matches = sum_at_least(best.similarity, weights[best.i])
    if top:
        kept = count_kept_rows(pairs, top, all_ties=options.ties == "all")
        matches = sum_at_least(pairs.similarity, weights[pairs.i] * kept)
    elif options.keep == "all":
        matches = np.maximum(found.all_pairs, sum_at_least(pairs.similarity, weights[pairs.i] * pairs.rows))
    close = best[(best.merit <= 1) & (round_scores(best.similarity - best.runner_up) < AMBIGUOUS)]
    columns = {
        "match_rate": matched / rows["left"],
        "output_rows": np.round(count_output_rows(options, matches, matched, rows["left"])).astype(np.int64),
        "ambiguous_rows": np.round(sum_at_least(close.runner_up, weights[close.i])).astype(np.int64),
    }
    curve = pd.DataFrame(columns, index=pd.Index(THRESHOLDS, name="threshold"))
    suggestion = suggest(pairs, max(options.lowest_similarity or DEFAULT_THRESHOLD, LOW_LIMIT))

    metrics, note = None, ""
    if labels:
        rejected = sum(not each.match for each in labels)
        closed = complete or options.keep != "all" or not rejected
        judged = label_pairs(found, sample, labels, used, closed=closed, complete=complete)
        keep = 1 if options.keep == "one_to_one" else None if options.keep_per else options.top
        curves = {
            name: measure_accuracy(replace(stage, plan=plan).weigh().plan, judged, keep)
            for name, plan in vary_metric(stage.plan).items()
        }
        curve, metrics = curve.join(next(iter(curves.values()))), rank_metrics(curves)
        note = _describe_labels(len(labels) - rejected, rejected, closed=closed, complete=complete)
        if _FEWEST_LABELS <= len(labels) > rejected and (rejected or complete):
            suggestion = suggest_by_labels(curve.f1.to_numpy(), suggestion)
        else:
            note += f" To steer the suggestion, give {_FEWEST_LABELS} or more, mixed or complete."

    show = partial(format_fields, stage.plan, list_compared(stage.plan.conditions))
    values = pd.DataFrame({"left": list(map(show, found.lefts)), "rows": sample.keys.rows})
    pairs = pairs.drop_duplicates(["i", "right"]).drop(columns=["rows", "group", "left", "right_key"])
    pairs["right"] = pd.Series(list(map(show, pairs.right)), pairs.index, object)
    threshold, reason = suggestion
    curve, sizes = curve[THRESHOLDS >= LOW_LIMIT], (rows["left"], rows["right"])
    return Tuning(threshold, reason, curve, metrics, note, options, values, pairs, *sizes, not sample.cut)


def _sample_labels(labels: Sequence[Label]) -> list[Label]:
    lefts = sorted({each.left for each in labels})
    chosen = set(random.Random(0).sample(lefts, min(len(lefts), _MOST_LABELLED)))
    return [each for each in labels if each.left in chosen]


def _describe_labels(accepted: int, rejected: int, *, closed: bool, complete: bool) -> str:
    note = f"From {format_count(accepted, 'pair')} labelled as matching and {rejected:,} as not. "
    if complete:
        return note + "Every other pair counts as wrong."
    if closed:
        return note + "Any other partner of a left value that has a labelled match counts as wrong."
    return note + "Other pairs are not counted."
