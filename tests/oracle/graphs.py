"""One-to-one assignment and grouping, row by row, on top of the oracle's pairs."""

from tests.oracle.joins import confidence, order
from tests.oracle.pairs import matching_pairs


def one_to_one(left, right, options, *, left_order, right_order):
    """(pair, rank, confidence) for each pair that is kept. The orders give a row's place among equals."""
    pairs = sorted(
        matching_pairs(left, right, options),
        key=lambda pair: (order(pair, right, options, right_order), left_order(pair.i)),
    )
    kept = []
    for pair in pairs:
        if all(pair.i != other.i and pair.j != other.j for other, _, _ in kept):
            rival = next(
                (other.similarity for other in pairs if other.i == pair.i and other is not pair), None
            )
            kept.append((pair, 1, confidence(pair.similarity, rival)))
    return kept


def parts(nodes, edges):
    """The connected components, as a set for each node."""
    found = {node: {node} for node in nodes}
    for a, b in edges:
        both = found[a] | found[b]
        found.update(dict.fromkeys(both, both))
    return found
