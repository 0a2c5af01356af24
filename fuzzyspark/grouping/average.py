"""Average linkage: groups merge, best first, while the mean similarity of their rows reaches the threshold.

The mean between a merged group and another lies between those of its two parts. So two groups that are each
other's best can merge at once, whatever happens elsewhere, and a merged group can only reach the threshold
with a group that one of its parts reached it with. Only such links are held, and only their pairs are scored.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fuzzyspark.conditions.base import round_scores
from fuzzyspark.grouping.linkage import Edges
from fuzzyspark.text.codes import combine_codes
from fuzzyspark.text.ranges import iterate_ranges

Score = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The similarities of pairs of nodes, each with the later node first."""


class Links(NamedTuple):
    """Pairs of groups, each known by its lowest node, with `a` above `b`."""

    a: np.ndarray
    b: np.ndarray
    total: np.ndarray
    """The sum of the similarities between their rows."""


def merge_by_average(
    edges: Edges, names: np.ndarray, rows: np.ndarray, score: Score, threshold: float
) -> np.ndarray:
    """The lowest node of each node's group.

    Nodes are 0, 1, ..., and have so many `rows`. `edges` has every matching pair of two different nodes. Ties
    fall by a hash of the nodes' `names`, which spreads the merges of equal values over few rounds.
    """
    groups, sizes, nodes = np.arange(len(rows)), rows.astype(float), np.arange(len(rows))
    links = Links(edges.a, edges.b, edges.similarity * sizes[edges.a] * sizes[edges.b])
    while True:
        means = round_scores(links.total / (sizes[links.a] * sizes[links.b]))
        order = np.lexsort((combine_codes(names[links.a], names[links.b]), -means))
        links = Links(*(each[order[means[order] >= threshold]] for each in links))
        if not len(links.a):
            return groups
        nodes = nodes[np.isin(groups[nodes], np.concatenate([links.a, links.b]))]
        absorbed, kept = _find_mutual(links)
        into, partners = np.arange(len(rows)), np.full(len(rows), -1)
        into[absorbed], partners[kept] = kept, absorbed
        members = nodes[np.argsort(groups[nodes], kind="stable")]
        links = _relink(links, into, partners, partial(_sum_scores, members, groups, rows, score))
        sizes[kept] += sizes[absorbed]
        groups[nodes] = into[groups[nodes]]


def _find_mutual(links: Links) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the links that come first for both of their groups."""
    ends = np.stack([links.a, links.b], axis=1)
    first = np.zeros(ends.size, bool)
    first[np.unique(ends, return_index=True)[1]] = True
    a, b = ends[first.reshape(-1, 2).all(axis=1)].T
    return a, b


def _relink(links: Links, into: np.ndarray, partners: np.ndarray, sum_scores: Score) -> Links:
    """The links after the merges. Each sums up to four pairs of parts, of which some are known."""
    size = len(into)
    known = links.a * size + links.b
    order = np.argsort(known)
    known, totals = known[order], links.total[order]
    a, b = into[links.a], into[links.b]
    a, b = np.divmod(np.unique((np.maximum(a, b) * size + np.minimum(a, b))[a != b]), size)
    x, y = np.concatenate([a, a, partners[a], partners[a]]), np.concatenate([b, partners[b], b, partners[b]])
    parts = np.flatnonzero((x >= 0) & (y >= 0))
    x, y = np.maximum(x, y)[parts], np.minimum(x, y)[parts]
    at = np.minimum(np.searchsorted(known, x * size + y), len(known) - 1)
    sums, new = totals[at], known[at] != x * size + y
    sums[new] = sum_scores(x[new], y[new])
    return Links(a, b, np.bincount(parts % max(len(a), 1), sums, len(a)))


def _sum_scores(
    members: np.ndarray, groups: np.ndarray, rows: np.ndarray, score: Score, a: np.ndarray, b: np.ndarray
) -> np.ndarray:
    """For each pair of groups, the sum over their pairs of rows. `members` has their nodes, by group."""
    owners, sums = groups[members], np.zeros(len(a))

    def locate(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts = np.searchsorted(owners, group)
        return starts, np.searchsorted(owners, group, "right") - starts

    for links, ours in iterate_ranges(*locate(a)):
        for at, theirs in iterate_ranges(*locate(b[links])):
            i, j = members[ours[at]], members[theirs]
            np.add.at(sums, links[at], score(np.maximum(i, j), np.minimum(i, j)) * rows[i] * rows[j])
    return sums
