"""Matches a sample of left keys with every right key, by the join's own code, and scales the result up."""

from functools import partial
from math import ceil
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzyspark.core.plan import Plan
from fuzzyspark.core.table import Table, tables
from fuzzyspark.errors import CheckFailed
from fuzzyspark.report.counting import Judged, found_in, kept_rows, listed, output_rows
from fuzzyspark.report.estimate import Estimate, Heavy
from fuzzyspark.report.hubs import draw
from fuzzyspark.report.wording import blocking_conditions, plan_words, readable, time_columns
from fuzzyspark.spark.matching import Matching
from fuzzyspark.spark.sampling import Keys, Sample, over_keys
from fuzzyspark.spec.options import JoinOptions
from fuzzyspark.text.codes import Codes

_SHOWN = 5
_PRECISE = 0.08
"""With a larger relative error than this, the sample is enlarged once."""
_CHEAP_JUDGED = 3e6
"""Scoring this many pairs takes a few seconds at most."""
_WARM_UP = 64
# Spark's share of the time, in seconds of one core.
_START_SECONDS, _ROW_SECONDS, _MATCH_SECONDS = 2, 4e-6, 3e-6


class _Found(NamedTuple):
    """From one chunk of right keys."""

    partner_rows: np.ndarray
    """For each sampled key."""
    leaders: pd.DataFrame
    """The pairs themselves, where only the best are kept."""
    block_rows: np.ndarray
    """For each of the sample's blocks."""
    judged: np.ndarray
    preparing: float
    searching: float


def estimated(matching: Matching, options: JoinOptions) -> Estimate:
    left_rows, right_rows = (matching.survey.rows[side] for side in ("left", "right"))
    words = tuple(plan_words(matching))
    if not left_rows or not right_rows:
        rows = output_rows(options, 0, 0, left_rows, right_rows)
        return Estimate(0, 0, rows, 0, left_rows, right_rows, _START_SECONDS, words, (), (), 0)
    matching = matching.weighed()
    first, larger, matched_right = draw(matching, count_right=options.how in ("right", "full"))
    sample, (partners, parts) = first, _partners(matching, options, first.keys)
    if _error(sample, partners) > _PRECISE * (sample.weights @ partners):
        sample = larger(len(partners) * _CHEAP_JUDGED / (1 + sum(each.judged.sum() for each in parts)))
        further = np.arange(len(partners), len(sample.sizes))
        if len(further):
            partners = np.append(partners, _partners(matching, options, sample.keys.take(further))[0])

    weights = sample.row_weights(left_rows)
    matches, matched = weights @ partners, weights @ (partners > 0)
    seconds = _seconds(matching, first, parts, matches)
    if options.keep == "one_to_one":
        partners = np.minimum(partners / sample.keys.rows, 1)
        matches = matched = min(weights @ partners, matched_right or right_rows)
    if matched_right is None or options.keep == "one_to_one":
        matched_right = min(matches, right_rows)
    rows = output_rows(options, matches, matched, left_rows, right_rows - matched_right)
    heavy = _heaviest(matching, sample.keys, sample.keys.rows, partners)
    return Estimate(
        matches=round(matches),
        margin=ceil(2 * _error(sample, partners)),
        output_rows=round(rows),
        matched_rows=round(matched),
        left_rows=left_rows,
        right_rows=right_rows,
        seconds=seconds,
        plan=words,
        heaviest_values=() if options.keep == "one_to_one" else heavy,
        heaviest_blocks=_heaviest_blocks(matching, first, parts),
        sampled=len(partners),
    )


def guarded(matching: Matching, options: JoinOptions) -> Matching:
    """The matching, unless it would exceed `max_matches`."""
    top, rows = matching.plan.top, matching.survey.rows
    bounded = top and top.per is None and options.ties != "all"
    most = rows["left"] * (min(top.k, rows["right"]) if top and bounded else rows["right"])
    if options.max_matches is None or most <= options.max_matches:
        return matching
    matching = matching.weighed()
    enforce(estimated(matching, options), options.max_matches)
    return matching


def enforce(found: Estimate, most: int | None) -> None:
    if most is not None and found.matches > most:
        raise CheckFailed(
            f"the join would give about {found.matches:,} matches, and max_matches is {most:,}. "
            f"{found.cause()}. The estimate shows the heaviest values"
        )


def _partners(matching: Matching, options: JoinOptions, keys: Keys) -> tuple[np.ndarray, list[_Found]]:
    """How many right rows the join keeps for each of these left keys."""
    parts = over_keys(matching, matching.right, partial(_search, matching.plan, keys))
    if matching.plan.top is None:
        return np.sum([each.partner_rows for each in parts], axis=0), parts
    pairs = pd.concat([each.leaders for each in parts], ignore_index=True)
    kept = kept_rows(pairs, matching.plan.top, all_ties=options.ties == "all")
    return np.bincount(pairs.i, kept.sort_index(), len(keys.rows)), parts


def _error(sample: Sample, partners: np.ndarray) -> float:
    """The standard error of the matches. One more is counted than was seen, so that none is not certain."""
    chance = sample.weights * (sample.stands_for > 1)
    mean = chance @ partners / max(chance.sum(), 1)
    variance = (chance * (partners - mean)) ** 2 @ (1 - 1 / sample.stands_for)
    return float(np.sqrt(variance + (sample.stands_for.max() - 1) ** 2))


def _blocks(table: Table) -> Codes:
    return table.codes(blocking_conditions(table.plan)).codes


def _search(plan: Plan, sample: Keys, chunk: Keys) -> _Found:
    ours, theirs = sample.columns(len(plan.inputs)), chunk.columns(plan.right_fields)
    # Loads the kernels, which must not be timed.
    list(found_in(*tables(plan, [each[:_WARM_UP] for each in ours], [each[:_WARM_UP] for each in theirs])))
    started = process_time()
    left, right = tables(plan, ours, theirs)
    _ = left.patterns, right.patterns
    codes = _blocks(right)
    prepared = process_time()
    partner_rows, judged, leaders = np.zeros(len(left)), Judged(len(left)), []
    for found in found_in(left, right, [judged]):
        if plan.top:
            leaders.append(found)
        else:
            np.add.at(partner_rows, found.i, chunk.rows[found.j])
    seconds = (prepared - started) / (len(left) + len(right)) * len(right), process_time() - prepared
    blocks = np.unique(_blocks(left).values)
    block_rows = pd.Series(chunk.rows[codes.rows]).groupby(codes.values).sum().reindex(blocks, fill_value=0)
    pairs = listed(leaders, plan, right, chunk.rows)
    return _Found(partner_rows, pairs, block_rows.to_numpy(), judged.pairs, *seconds)


def _seconds(matching: Matching, sample: Sample, parts: list[_Found], matches: float) -> float:
    """The sample's time scaled up. Indexing, taken to cost as much as preparing, is not scaled."""
    survey = matching.survey
    preparing, searching = sum(each.preparing for each in parts), sum(each.searching for each in parts)
    judged = np.sum([each.judged for each in parts], axis=0)
    effort = judged + judged.mean() + 1
    python = max(searching - preparing, searching / 4) * (effort @ sample.stands_for) / effort.sum()
    python += 2 * preparing * matching.tiling.layout.shuffled / survey.sizes["right"].keys.sum()
    spark = sum(survey.rows.values()) * _ROW_SECONDS + matches * _MATCH_SECONDS
    return float(_START_SECONDS + (python + spark) / survey.cores)


def _heaviest(matching: Matching, keys: Keys, left: np.ndarray, right: np.ndarray) -> tuple[Heavy, ...]:
    order = np.argsort(-left * right, kind="stable")[:_SHOWN]
    inputs = matching.plan.inputs
    values, times = (
        zip(*keys.take(order).columns(len(inputs)), strict=True),
        time_columns(matching.left, inputs),
    )
    found = zip(values, left[order], right[order], strict=True)
    return tuple(Heavy(readable(each, times), round(a), round(b)) for each, a, b in found if b)


def _heaviest_blocks(matching: Matching, sample: Sample, parts: list[_Found]) -> tuple[Heavy, ...]:
    """Each is named by the blocking columns of one of its left rows."""
    plan = matching.plan
    makers = [*(plan.conditions[n] for n in blocking_conditions(plan)), *plan.block]
    fields = dict.fromkeys(plan.inputs.index(column) for each in makers for column in each.inputs)
    if not fields:
        return ()
    blocks = _blocks(Table(plan, "left", sample.keys.columns(len(plan.inputs))))
    _, first, block = np.unique(blocks.values, return_index=True, return_inverse=True)
    left = np.bincount(block, sample.weights[blocks.rows], len(first))
    right = np.sum([each.block_rows for each in parts], axis=0)
    heavy = _heaviest(matching, sample.keys.take(blocks.rows[first]), left, right)
    return tuple(each._replace(values=tuple(each.values[n] for n in fields)) for each in heavy)
