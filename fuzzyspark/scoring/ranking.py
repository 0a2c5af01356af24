"""The order of matches, and how sure we are of the first. Each works on arrays and on Spark's columns."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.scorer import Matches

WINDOW = 0.1
"""A lead this large is as good as having no rival, so the search looks no further below the best match."""

SortKey = TypeVar("SortKey")


def list_sort_keys(
    high: Callable[[str], SortKey], low: Callable[[str], SortKey], prefer: Sequence[SortKey] = ()
) -> list[SortKey]:
    """What orders matches, best first. `high` and `low` make a key that puts such values of a field first."""
    return [high("merit"), high("weight"), high("closeness"), *prefer, high("identical"), low("right_key")]


def read_sort_fields(left: KeyTable, right: KeyTable, found: Matches) -> dict[str, np.ndarray]:
    """The fields that `list_sort_keys` names. Within one table, a right key's row stands for it."""
    identical = np.ones(len(found.i), bool)
    for condition in left.plan.texts.values():
        ours, theirs = left.fields[condition.inputs[0]], right.fields[condition.inputs[0]]
        identical &= ours.lengths[found.i] == theirs.lengths[found.j]
        pairs = np.flatnonzero(identical)
        identical[pairs] = ours.pick(found.i[pairs]) == theirs.pick(found.j[pairs])
    scores = {"merit": found.merit, "weight": found.weight, "closeness": found.closeness}
    return scores | {"identical": identical, "right_key": found.j}


def keep_leading(
    left: KeyTable, right: KeyTable, found: Matches, places: int, all_ties: bool = False
) -> Matches:
    """Each pair once, and for each left row and value of `keep_per` only the best, in their order."""
    found = found.take(np.unique(found.i * len(right) + found.j, return_index=True)[1])
    group = found.i * (int(right.groups.max(initial=0)) + 1) + right.groups[found.j]
    fields = read_sort_fields(left, right, found)
    keys = [group, *list_sort_keys(lambda name: -fields[name].astype(float), fields.__getitem__)]
    order = np.lexsort([key for key in reversed(keys) if len(key) and (key != key[0]).any()] or [group])
    found, group = found.take(order), group[order]
    last = np.searchsorted(group, group) + places - 1
    kept = np.arange(len(group)) <= last
    if all_ties:
        kept |= found.merit == found.merit[np.minimum(last, len(group) - 1)]
    return found.take(np.flatnonzero(kept))


def compute_confidence(similarity: Any, rival: Any, clip: Callable[[Any, float, float], Any]) -> Any:
    """The mean of the similarity and the lead over the best rival, counted in windows. No rival is -1."""
    return clip((similarity + clip((similarity - rival) / WINDOW, -1, 1)) / 2, 0, 1)
