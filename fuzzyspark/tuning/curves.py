"""From one pass over a sample to everything that `tune` reports of a join."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fuzzyspark.conditions.base import round_scores
from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.options.join import DEFAULT_THRESHOLD, JoinOptions
from fuzzyspark.options.labels import Label
from fuzzyspark.reporting.counting import count_kept_rows, count_output_rows
from fuzzyspark.spark.sampling import sample_by_rows
from fuzzyspark.spark.stage import MatchStage
from fuzzyspark.tuning.accuracy import (
    compare_metrics,
    describe_labels,
    judge_labels,
    label_pairs,
    sample_labels,
)
from fuzzyspark.tuning.examples import list_examples
from fuzzyspark.tuning.result import Tuning
from fuzzyspark.tuning.snippets import loosen_lone_text
from fuzzyspark.tuning.threshold import (
    AMBIGUOUS,
    LOW_LIMIT,
    THRESHOLDS,
    pick_best_matches,
    suggest,
    suggest_by_labels,
    suggest_by_rule,
    sum_at_least,
)
from fuzzyspark.tuning.top_matches import find_top_matches

_FEWEST_LABELS = 10


def loosen(options: JoinOptions) -> JoinOptions:
    """The options at the low limit."""
    if not any(each.weight and (each.graded or each.soft) for each in options.on):
        raise ConfigError("tune needs a Text condition with a weight, whose similarity it can vary")
    return options.replace(
        on=loosen_lone_text(options), threshold=LOW_LIMIT, bands=None, bands_by="similarity"
    )


def compute_tuning(
    stage: MatchStage, options: JoinOptions, size: int, labels: Sequence[Label], complete: bool
) -> Tuning:
    """`stage` is planned from the loosened `options`."""
    rows = stage.survey.rows
    if empty := [side for side, count in rows.items() if not count]:
        raise DataError(f"the {empty[0]} table has no rows, so there is nothing to tune")
    stage, labels = stage.weigh(), stage.plan.respell(labels)
    sample, used = sample_by_rows(stage, stage.left, size), sample_labels(labels)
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
    # A rejected runner-up says nothing of how often a best match with its score is true.
    leaders = {(each.left, each.right) for each in found.labelled.drop_duplicates("i").itertuples()}
    judged = judge_labels(stage.plan, [each for each in used if each[:2] in leaders])
    default = max(options.lowest_similarity or DEFAULT_THRESHOLD, LOW_LIMIT)
    suggestion, metrics, note = suggest_by_rule(options, judged) or suggest(pairs, default, judged), None, ""
    if labels:
        closed = complete or options.keep != "all" or all(each.match for each in labels)
        keep = 1 if options.keep == "one_to_one" else None if options.keep_per else options.top
        figures, metrics = compare_metrics(
            stage, label_pairs(found, sample, labels, used, closed=closed, complete=complete), keep
        )
        curve, note = curve.join(figures), describe_labels(labels, closed=closed, complete=complete)
        if complete and sum(each.match for each in labels) >= _FEWEST_LABELS:
            suggestion = suggest_by_labels(curve.f1.to_numpy(), suggestion)
    values, pairs = list_examples(stage.plan, sample, found, pairs.assign(height=pairs.similarity))
    curve, sizes = curve[THRESHOLDS >= LOW_LIMIT], (rows["left"], rows["right"])
    return Tuning(*suggestion, curve, metrics, note, options, values, pairs, *sizes, not sample.cut)
