"""Selection and padding on top of the oracle's pairs."""

from collections import defaultdict

from fuzzyspark.scoring.ranking import WINDOW
from tests.oracle.pairs import matching_pairs


def order(pair, right, options, last):
    """Sorts better matches first. `last` gives a right row's place in the fixed order."""
    preferred = []
    for each in options.prefer:
        value = right[pair.j][each.column]
        preferred.append((value is None, (value or 0) * (-1 if each.direction == "desc" else 1)))
    return -pair.merit, -pair.weight, -pair.closeness, preferred, not pair.identical, last(pair.j)


def confidence(similarity, rival):
    lead = 1 if rival is None else max(-1, min(1, (similarity - rival) / WINDOW))
    return max(0, min(1, (similarity + lead) / 2))


def selected(left, right, options, last):
    """(pair, rank, confidence) for each pair that `keep` keeps."""
    pairs = matching_pairs(left, right, options)
    if options.keep == "all":
        return [(pair, None, None) for pair in pairs]
    groups, kept = defaultdict(list), []
    for pair in sorted(pairs, key=lambda pair: order(pair, right, options, last)):
        groups[pair.i, options.keep_per and right[pair.j][options.keep_per]].append(pair)
    for group in groups.values():
        for place, pair in enumerate(group):
            rank = 1 + (sum(other.merit > pair.merit for other in group) if options.ties == "all" else place)
            rival = next((other.similarity for other in group if other is not pair), None)
            if rank <= (1 if options.keep == "best" else options.keep):
                kept.append((pair, rank, confidence(pair.similarity, rival)))
    return kept


def padded(left, right, kept, how):
    """(left row, right row, item of `kept`) under a join type, with None for what is absent."""
    lefts, rights = {item[0].i for item in kept}, {item[0].j for item in kept}
    if how in ("semi", "anti"):
        return [(row, None, None) for i, row in enumerate(left) if (i in lefts) == (how == "semi")]
    rows = [(left[item[0].i], right[item[0].j], item) for item in kept]
    if how in ("left", "full"):
        rows += [(row, None, None) for i, row in enumerate(left) if i not in lefts]
    if how in ("right", "full"):
        rows += [(None, row, None) for j, row in enumerate(right) if j not in rights]
    return rows
