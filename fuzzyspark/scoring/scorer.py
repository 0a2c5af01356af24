"""Scoring listed pairs. Whatever the search proposes, this alone decides what matches.

    similarity = sum(w[c] * s[c]) / sum(w[c])

over the conditions c that have a score s: the measured one, or where a value is missing the assumed one.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from fuzzyspark.conditions.base import Condition, round_scores
from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.plan import Plan

CHUNK = 1 << 17
"""Pairs judged at a time."""


class Matches(NamedTuple):
    """Matching pairs of rows. The last axis of every array runs over the pairs."""

    i: np.ndarray
    j: np.ndarray
    similarity: np.ndarray
    merit: np.ndarray
    """What ranks a match: its similarity, or minus its edits."""
    weight: np.ndarray
    """The weight of the conditions that had both values."""
    closeness: np.ndarray
    """The sum of the scores of the gates that have no weight."""
    scores: np.ndarray
    """[condition, pair]; NaN where a condition was skipped."""
    distances: np.ndarray
    """[each of `Plan.counted`, pair]; NaN where a value is missing."""

    def take(self, pairs: np.ndarray | slice) -> "Matches":
        return Matches(*(array[..., pairs] for array in self))

    @classmethod
    def concat(cls, parts: Sequence["Matches"]) -> "Matches":
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


class Measures(NamedTuple):
    """How listed pairs score, whatever the limits. All but `similarity` are [condition, pair]."""

    holds: np.ndarray
    scores: np.ndarray
    """NaN where a value is missing."""
    distances: np.ndarray
    similarity: np.ndarray
    """NaN where nothing was compared."""

    def meet_limits(self, plan: Plan) -> np.ndarray:
        """Which pairs would match but for the threshold."""
        met = ~np.isnan(self.similarity)
        for condition, holds, scores in zip(plan.conditions, self.holds, self.scores, strict=True):
            met &= np.where(np.isnan(scores), not condition.required, holds | condition.soft)
        return met

    def apply_limits(self, plan: Plan) -> np.ndarray:
        """The similarity of those pairs, and 0 for the others."""
        return np.where(self.meet_limits(plan), self.similarity, 0)


def average_scores(plan: Plan, scores: np.ndarray) -> np.ndarray:
    """The weighted mean of scores[condition, pair], in which NaN is left out. 1 if nothing has a weight."""
    earned, total = np.zeros((2, scores.shape[1]))
    for condition, row in zip(plan.conditions, scores, strict=True):
        earned += condition.weight * np.nan_to_num(row)
        total += condition.weight * ~np.isnan(row)
    return round_scores(np.divide(earned, total, out=np.ones(len(total)), where=total > 0))


def invert_mean(plan: Plan, compared: Collection[int], chosen: Collection[int]) -> tuple[float, float]:
    """(a, b) such that similarity >= T implies s[c] >= a * T + b for some c among the chosen conditions.

    With full marks for all other compared conditions, those not chosen earn at most G of the total weight W.
    The chosen, of weight C, must earn W * T - G, so their mean, and one of them, reaches (W * T - G) / C.
    """
    total = granted = own = 0.0
    for n, condition in enumerate(plan.conditions):
        if (score := 1.0 if n in compared else condition.assumed) is not None:
            total += condition.weight
            own += condition.weight * (n in chosen)
            granted += condition.weight * score * (n not in chosen)
    rounding = 0 if own == total else 1e-11 * total
    return (total / own, -(granted + rounding) / own) if own else (0, 0)


def score_matches(
    left: KeyTable, right: KeyTable, i: np.ndarray, j: np.ndarray, floor: np.ndarray | None = None
) -> Matches:
    """The pairs that match, leaving out any whose merit is below its left row's `floor`.

    A pair is dropped as soon as it has lost too much: sum(w * (1 - s)) > sum(w) * (1 - goal).
    """
    plan = left.plan
    conditions, size = plan.conditions, len(i)
    goal = np.full(size, plan.threshold) if floor is None or plan.by_distance else floor[i]
    both = [left.find_compared(right, n, i, j) for n in range(len(conditions))]
    alive = np.logical_or.reduce(both)
    scores, distances = np.full((len(conditions), size), np.nan), np.full((len(plan.counted), size), np.nan)
    total, lost, weight, closeness = np.zeros((4, size))
    for n, condition in enumerate(conditions):
        weight += condition.weight * both[n]
        if condition.required:
            alive &= both[n]
        elif condition.assumed is not None:
            scores[n] = condition.assumed
            total += condition.weight * ~both[n]
            lost += condition.weight * (1 - condition.assumed) * ~both[n]
    allowance = (total + weight) * (1 - goal + EPSILON)

    for n, condition in sorted(enumerate(conditions), key=lambda each: _estimate_cost(each[1])):
        wanted = alive & both[n]
        pairs = slice(None) if wanted.all() else np.flatnonzero(wanted)
        cutoff = (
            1 - (allowance - lost)[pairs] / condition.weight if condition.weight else np.zeros(size)[pairs]
        )
        outcome = condition.compare(left.prepare(n).data, right.prepare(n).data, i[pairs], j[pairs], cutoff)
        if condition.soft:
            outcome = outcome._replace(holds=np.ones_like(outcome.holds), score=outcome.score * outcome.holds)
        scores[n, pairs] = outcome.score
        if n in plan.counted:
            distances[plan.counted.index(n), pairs] = outcome.distance
        if condition.weight:
            lost[pairs] += condition.weight * (1 - outcome.score)
        elif not condition.graded:
            closeness[pairs] += outcome.score
        alive[pairs] &= outcome.holds
        alive &= lost <= allowance

    left_over: Any = slice(None) if alive.all() else np.flatnonzero(alive)
    i, j, goal, scores, distances = (each[..., left_over] for each in (i, j, goal, scores, distances))
    weight, closeness = round_scores(weight[left_over]), round_scores(closeness[left_over])
    similarity = average_scores(plan, scores)
    merit = -np.nansum(distances, axis=0) if plan.by_distance else similarity
    found = Matches(i, j, similarity, merit, weight, closeness, scores, distances)
    kept = (similarity >= goal) & (True if floor is None else merit >= floor[i])
    return found if kept.all() else found.take(np.flatnonzero(kept))


def _estimate_cost(condition: Condition) -> tuple[bool, bool, float]:
    """Gates go first, then conditions with a limit of their own, then the heaviest."""
    return (True, not condition.limits, -condition.weight) if condition.graded else (False, False, 0)


def measure_pairs(left: KeyTable, right: KeyTable, i: np.ndarray, j: np.ndarray) -> Measures:
    conditions = left.plan.conditions
    holds, (scores, distances) = (
        np.zeros((len(conditions), len(i)), bool),
        np.full((2, len(conditions), len(i)), np.nan),
    )
    for n, condition in enumerate(conditions):
        ours, theirs = left.prepare(n), right.prepare(n)
        if len(both := np.flatnonzero(left.find_compared(right, n, i, j))):
            holds[n, both], scores[n, both], edits = condition.measure(
                ours.data, theirs.data, i[both], j[both]
            )
            distances[n, both] = np.nan if edits is None else edits
    assumed = np.array([[each.assumed] for each in conditions], float)
    similarity = average_scores(left.plan, np.where(np.isnan(scores), assumed, scores))
    return Measures(holds, scores, distances, np.where(np.isnan(scores).all(axis=0), np.nan, similarity))
