"""From one pass over a sample to everything that `tune` reports."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fuzzyspark.core.plan import Plan
from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.report.accuracy import accuracy, best_of, judged_pairs, variants
from fuzzyspark.report.counting import kept_rows, output_rows
from fuzzyspark.report.explain import NO_LIMITS
from fuzzyspark.report.leaders import Leaders, leaders
from fuzzyspark.report.threshold import (
    AMBIGUOUS,
    LOW_LIMIT,
    THRESHOLDS,
    at_least,
    best_matches,
    by_labels,
    suggest,
)
from fuzzyspark.report.tuned import Tuning
from fuzzyspark.report.wording import counted, readable, time_columns
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.sampling import Sample, sample_by_rows
from fuzzyspark.spec.base import rounded
from fuzzyspark.spec.labels import Label, compared
from fuzzyspark.spec.options import DEFAULT_THRESHOLD, JoinOptions

_MOST_LABELLED = 5000
_FEWEST_LABELS = 10


def loosened(options: JoinOptions) -> JoinOptions:
    """The options at the low limit. A lone `Text` loses its own limits, since they are what is tuned."""
    texts = Plan.of(options).texts
    if not any(each.weight for each in texts.values()):
        raise ConfigError("tune needs a Text condition with a weight, whose similarity it can vary")
    on = [each.replace(**NO_LIMITS) if list(texts) == [n] else each for n, each in enumerate(options.on)]
    return options.replace(on=on, threshold=LOW_LIMIT, bands=None)


def tuned(
    matching: Matching, options: JoinOptions, size: int, labels: Sequence[Label], complete: bool
) -> Tuning:
    """`matching` is planned from the loosened `options`."""
    rows = matching.survey.rows
    if empty := [side for side, count in rows.items() if not count]:
        raise DataError(f"the {empty[0]} table has no rows, so there is nothing to tune")
    matching, labels = matching.weighed(), matching.plan.respell(labels)
    sample, used = sample_by_rows(matching, matching.left, size), _limited(labels)
    top = matching.plan.top
    found = leaders(matching, sample, used, count_all=top is None and options.keep == "all")
    pairs, best = found.pairs, best_matches(found.pairs)

    weights = sample.row_weights(rows["left"])
    matched = matches = at_least(best.similarity, weights[best.i])
    if top:
        kept = kept_rows(pairs, top, all_ties=options.ties == "all").sort_index()
        matches = at_least(pairs.similarity, weights[pairs.i] * kept)
    elif options.keep == "all":
        matches = np.maximum(found.all_pairs, at_least(pairs.similarity, weights[pairs.i] * pairs.rows))
    close = best[(best.merit <= 1) & (rounded(best.similarity - best.runner_up) < AMBIGUOUS)]
    columns = {
        "match_rate": matched / rows["left"],
        "output_rows": np.round(output_rows(options, matches, matched, rows["left"])).astype(np.int64),
        "ambiguous_rows": np.round(at_least(close.runner_up, weights[close.i])).astype(np.int64),
    }
    curve = pd.DataFrame(columns, index=pd.Index(THRESHOLDS, name="threshold"))
    suggestion = suggest(pairs, max(options.lowest_similarity or DEFAULT_THRESHOLD, LOW_LIMIT))

    metrics, note = None, ""
    if labels:
        rejected = sum(not each.match for each in labels)
        closed = complete or options.keep != "all" or not rejected
        judged = _judged(found, sample, labels, used, closed=closed, complete=complete)
        keep = 1 if options.keep == "one_to_one" else None if options.keep_per else options.top
        curves = {
            name: accuracy(replace(matching, plan=plan).weighed().plan, judged, keep)
            for name, plan in variants(matching.plan).items()
        }
        curve, metrics = curve.join(next(iter(curves.values()))), best_of(curves)
        note = _label_note(len(labels) - rejected, rejected, closed=closed, complete=complete)
        if _FEWEST_LABELS <= len(labels) > rejected and (rejected or complete):
            suggestion = by_labels(curve.f1.to_numpy(), suggestion)
        else:
            note += f" To steer the suggestion, give {_FEWEST_LABELS} or more, mixed or complete."

    inputs = compared(options.on)
    left_times, right_times = (time_columns(each, inputs) for each in (matching.left, matching.right))
    values = pd.DataFrame(
        {"left": [readable(each, left_times) for each in found.lefts], "rows": sample.keys.rows}
    )
    pairs = pairs.drop_duplicates(["i", "right"]).drop(columns=["rows", "group", "left"])
    pairs["right"] = pd.Series([readable(each, right_times) for each in pairs.right], pairs.index, object)
    threshold, reason = suggestion
    curve, sizes = curve[THRESHOLDS >= LOW_LIMIT], (rows["left"], rows["right"])
    return Tuning(threshold, reason, curve, metrics, note, options, values, pairs, *sizes, not sample.cut)


def _limited(labels: Sequence[Label]) -> list[Label]:
    lefts = sorted({each.left for each in labels})
    chosen = set(random.Random(0).sample(lefts, min(len(lefts), _MOST_LABELLED)))
    return [each for each in labels if each.left in chosen]


def _judged(
    found: Leaders,
    sample: Sample,
    labels: Sequence[Label],
    used: Sequence[Label],
    *,
    closed: bool,
    complete: bool,
) -> pd.DataFrame:
    labelled, chosen = {each.left for each in labels}, {each.left for each in used}
    candidates = [
        pair for pair in zip(found.labelled.left, found.labelled.right, strict=True) if pair[0] in chosen
    ]
    others = {}
    if complete:
        pairs, worth = found.pairs, sample.stands_for * len(chosen) / len(labelled)
        unlabelled = zip(pairs.left, pairs.right, worth[pairs.i], strict=True)
        others = {(left, right): each for left, right, each in unlabelled if left not in labelled}
        others |= dict.fromkeys(candidates, 1.0)
    return judged_pairs(used, candidates, others, closed=closed)


def _label_note(accepted: int, rejected: int, *, closed: bool, complete: bool) -> str:
    note = f"From {counted(accepted, 'pair')} labelled as matching and {rejected:,} as not. "
    if complete:
        return note + "Every other pair counts as wrong."
    if closed:
        return note + "Any other partner of a left value that has a labelled match counts as wrong."
    return note + "Other pairs are not counted."
