"""One-to-one assignment and grouping, row by row, on top of the oracle's pairs."""

from collections import Counter
from itertools import combinations

from tests.oracle.joins import confidence, order
from tests.oracle.metrics import scorer
from tests.oracle.pairs import judge_text, matching_pairs, value_of, verdict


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


def canonical_order(rows, options):
    """The rows from the best canonical row down. Compared columns hold strings, and the others numbers."""
    names = list(dict.fromkeys(each.left for each in (*options.on, *options.block)))
    counted = [each.left for each in options.on if each.kind != "different"]
    frequency = Counter(tuple(row[name] or "" for name in counted) for row in rows)

    def key(row):
        *first, last = ((row[name] or "").encode() for name in names)
        return tuple((len(each), each) for each in first), last

    def preferred(row):
        signs = {each.column: -1 if each.direction == "desc" else 1 for each in options.prefer}
        return [(row[name] is None, (row[name] or 0) * sign) for name, sign in signs.items()]

    def place(row):
        return (
            min(preferred(other) for other in rows if key(other) == key(row)),
            -frequency[tuple(row[name] or "" for name in counted)],
            sum(not row[name] for name in names),
            key(row),
            preferred(row),
            [(value is not None, value) for value in row.values()],
        )

    return sorted(rows, key=place)


def groups(rows, options):
    """For rows in canonical order: each one's canonical row, its similarity to it, and the weakest link."""
    links = {
        (pair.i, pair.j): pair.similarity for pair in matching_pairs(rows, rows, options) if pair.i > pair.j
    }
    found = []
    if options.linkage == "center":
        for i in range(len(rows)):
            centers = [j for j in range(i) if found[j][0] == j and (i, j) in links]
            best = max(centers, key=lambda j: links[i, j], default=i)
            found.append((best, links.get((i, best), 1.0), None))
        return found
    limits = {
        limit: parts(range(len(rows)), [edge for edge, score in links.items() if score >= limit])
        for limit in {0, *links.values()}
    }
    for i, part in limits[0].items():
        weakest = max(limit for limit, held in limits.items() if held[i] == part) if len(part) > 1 else None
        found.append((min(part), 1.0 if i == min(part) else _mean(rows, i, min(part), options), weakest))
    return found


def average_groups(rows, score, threshold):
    """Sets of the nodes 0, 1, ..., which have so many `rows`. The best two merge, one merge at a time."""

    def mean(both):
        pairs = [(max(a, b), min(a, b)) for a in both[0] for b in both[1]]
        return sum(score(a, b) * rows[a] * rows[b] for a, b in pairs) / sum(
            rows[a] * rows[b] for a, b in pairs
        )

    found = {frozenset([n]) for n in range(len(rows))}
    while len(found) > 1 and mean(best := max(combinations(found, 2), key=mean)) >= threshold:
        found = found - set(best) | {best[0] | best[1]}
    return found


def _mean(rows, i, j, options):
    """The weighted mean of the conditions' scores, whether or not they hold."""
    earned, total, compared = 0, 0, False
    for each in options.on:
        scorers = {}
        if each.kind == "text":
            reference = {row[each.left]: value_of(each, row, "left") for row in rows}
            scorers[id(each)] = scorer(each.metric, [texts[0] for texts in reference.values() if texts])
        a, b = (value_of(each, rows[n], "left") for n in (i, j))
        holds, score, _ = verdict(each, scorers, a, b)
        if each.kind == "text" and a and b:
            score = judge_text(each, scorers[id(each)], a[0], b[0])[1]
        compared |= None not in (a, b)
        if score is not None:
            earned += each.weight * (score if holds or each.kind == "text" else 0)
            total += each.weight
    return (round(earned / total, 12) if total else 1.0) if compared else None
