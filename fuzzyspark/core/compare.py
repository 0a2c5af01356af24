"""Judging listed pairs by all conditions. Whatever the search proposes, this alone decides what matches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuzzyspark.core.table import Table
from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.spec.base import rounded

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
    def joined(cls, parts: Sequence["Matches"]) -> "Matches":
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def compare(
    left: Table, right: Table, i: np.ndarray, j: np.ndarray, floor: np.ndarray | None = None
) -> Matches:
    """The pairs that match, leaving out any whose merit is below its left row's `floor`."""
    plan = left.plan
    conditions, size = plan.conditions, len(i)
    goal = np.full(size, plan.threshold) if floor is None or plan.by_distance else floor[i]
    both = [left.values(n).present[i] & right.values(n).present[j] for n in range(len(conditions))]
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
    total += weight
    allowance = total * (1 - goal + EPSILON)

    for n in _cheapest_first(left):
        condition = conditions[n]
        wanted = alive & both[n]
        pairs = slice(None) if wanted.all() else np.flatnonzero(wanted)
        cutoff = (
            1 - (allowance - lost)[pairs] / condition.weight if condition.weight else np.zeros(size)[pairs]
        )
        outcome = condition.compare(left.values(n).data, right.values(n).data, i[pairs], j[pairs], cutoff)
        scores[n, pairs] = outcome.score
        if n in plan.counted:
            distances[plan.counted.index(n), pairs] = outcome.distance
        if condition.weight:
            lost[pairs] += condition.weight * (1 - outcome.score)
        elif n not in plan.texts:
            closeness[pairs] += outcome.score
        alive[pairs] &= outcome.holds
        alive &= lost <= allowance

    found = Matches(i, j, goal, total, rounded(weight), rounded(closeness), scores, distances)
    found = found if alive.all() else found.take(np.flatnonzero(alive))
    goal, total = found.similarity, found.merit
    earned = sum(np.nan_to_num(row) * each.weight for row, each in zip(found.scores, conditions, strict=True))
    similarity = rounded(np.divide(earned, total, out=np.ones(len(total)), where=total > 0))
    merit = -np.nansum(found.distances, axis=0) if plan.by_distance else similarity
    kept = (similarity >= goal) & (True if floor is None else merit >= floor[found.i])
    found = found._replace(similarity=similarity, merit=merit)
    return found if kept.all() else found.take(np.flatnonzero(kept))


def _cheapest_first(table: Table) -> list[int]:
    """Gates, then texts with a limit of their own, then the heaviest texts."""
    plan = table.plan
    gates = [n for n in range(len(plan.conditions)) if n not in plan.texts]
    return gates + sorted(plan.texts, key=lambda n: (not plan.texts[n].limited, -plan.texts[n].weight))
