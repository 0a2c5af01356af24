"""Which pairs of rows match, by looking at every pair. Rows are dicts of ordinary Python values.

It reads the options' fields, and takes normalised text, conflicts and phonetic codes from `fuzzyspark.text`,
which has tests of its own. It shares no code with the search or the scoring.
"""

import datetime
import math
import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

from fuzzyspark.text.styles.registry import STYLES
from tests.oracle.metrics import EDITS, grams, scorer
from tests.text.sounds import code_phonetically


@dataclass
class Pair:
    i: int
    j: int
    similarity: float
    merit: float
    weight: float
    closeness: float
    identical: bool
    scores: list
    distances: list


class Read(str):
    """A normalised text that knows how it was written."""

    def __new__(cls, text, written):
        read = super().__new__(cls, text)
        read.written = written
        return read


def absent(value):
    if isinstance(value, str):
        return all(char.isspace() or unicodedata.category(char) == "Cf" for char in value)
    return value is None or value != value


def value_of(part, row, side):
    """The value as compared, or None if it is missing."""
    if part.kind == "any_of":
        return [value_of(each, row, side) for each in part.on]
    name, normalizer = getattr(part, side), getattr(part, "normalize", None)
    if part.kind == "geo":
        point = tuple(row[each] for each in name)
        return None if any(map(absent, point)) else point
    if part.kind == "text":
        return [
            Read(normalised(part, each), each) for each in elements(part, row, side) if not absent(each)
        ] or None
    if absent(row[name]):
        return None
    return normalizer.apply([row[name]])[0] if normalizer else row[name]


def elements(text, row, side):
    """What a `Text` reads, as written: one value, several columns joined, or an array's elements."""
    name = getattr(text, side)
    if isinstance(name, tuple):
        return [" ".join(row[each] for each in name if row[each] is not None)]
    return (
        [each for each in row[name] if each is not None] or [""]
        if isinstance(row[name], list)
        else [row[name] or ""]
    )


def normalised(text, value):
    return text.normalize.apply([value])[0] if text.normalize else value


def leaves(conditions):
    return [part for each in conditions for part in (each.on if each.kind == "any_of" else [each])]


def is_graded(condition):
    return any(each.kind == "text" for each in leaves([condition]))


def is_compared(condition, a, b):
    if condition.kind == "any_of":
        return any(map(is_compared, condition.on, a, b))
    return a is not None and b is not None


def near(gap, limit):
    return gap <= limit, round(float(1 - gap / limit), 12) if gap and limit else 1.0, None


def numbers(text):
    """A minus or a point that starts a word belongs to its number."""
    text, found = text.lower(), set()
    for number in re.finditer(r"\d+(\.\d+)*([a-z](?![a-z]))?", text):
        before, sign = f"  {text}"[number.start() : number.start() + 2]
        signed = sign in "-." and not (before.isalnum() or before == "_")
        found.add(sign * signed + re.sub(r"^0+(?=\d)", "", number[0]))
    return found


def judge_text(text, score, a, b):
    similarity = score(a, b)
    style = STYLES[text.normalize and text.normalize.style]
    if text.conflicts and style.find_conflict(style.read(a, a.written), style.read(b, b.written)):
        similarity = min(similarity, 0.59 + 0.1 * similarity)
    similarity = round(similarity, 12)
    holds, edits = similarity >= (text.threshold or 0), None
    if text.max_distance is not None:
        edits = EDITS[text.metric.name].distance(a, b)
        holds &= (
            edits
            <= Fraction(str(text.max_distance)) * {None: 1, "left": len(a), "right": len(b)}[text.relative_to]
        )
    if text.numbers == "agree":
        holds &= numbers(a) <= numbers(b) or numbers(b) <= numbers(a)
    return holds, similarity, edits


def instant(value):
    """A value without a zone is in UTC."""
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    return value if value.tzinfo else value.replace(tzinfo=datetime.UTC)


def judge_gate(gate, a, b):
    if gate.kind in ("exact", "different"):
        return (a == b) == (gate.kind == "exact"), 1.0, None
    if gate.kind == "phonetic":
        ours, theirs = code_phonetically([a, b], gate.code, gate.length)
        return bool(set(ours) & set(theirs)), 1.0, None
    if gate.kind == "date":
        return near(abs(instant(a) - instant(b)), datetime.timedelta(days=gate.within_days))
    if gate.kind == "geo":
        (lat_a, lon_a), (lat_b, lon_b) = (map(math.radians, point) for point in (a, b))
        h = (
            math.sin((lat_a - lat_b) / 2) ** 2
            + math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_a - lon_b) / 2) ** 2
        )
        return near(round(2 * 6371.0088 * math.asin(min(1, math.sqrt(h))), 9), gate.within_km)
    a, b = Fraction(str(a)), Fraction(str(b))
    if gate.within is not None:
        return near(abs(a - b), Fraction(str(gate.within)))
    base = {None: max(abs(a), abs(b)), "left": abs(a), "right": abs(b)}[gate.relative_to]
    return near(abs(a - b), base * Fraction(str(gate.within_percent)) / 100)


def block_keys(key, text):
    if text is None:
        return set()
    if key.kind == "phonetic":
        return set(code_phonetically([text], key.code, key.length)[0])
    return {text[: key.length]} if key.kind == "prefix" else set(grams(text, key.q)[: key.prefix] or [text])


def overall_threshold(options):
    texts = [each for each in leaves(options.on) if each.kind == "text"]
    if options.threshold is not None:
        return options.threshold
    if getattr(options, "bands", None):
        return min(options.bands.values())
    if not texts and any(each.soft and each.weight for each in options.on):
        return 0.8
    return 0.8 if any(each.threshold is None and each.max_distance is None for each in texts) else None


def matching_pairs(left, right, options):
    conditions, threshold = options.on, overall_threshold(options)
    texts = [each for each in leaves(conditions) if each.kind == "text"]
    by_distance = bool(texts) and threshold is None and all(each.threshold is None for each in texts)
    by_distance &= not any((c.kind == "any_of" and is_graded(c)) or (c.soft and c.weight) for c in conditions)
    scorers = {}
    for text in texts:
        reference = {each for row in right for each in elements(text, row, "right") if not absent(each)}
        scorers[id(text)] = scorer(text.metric, [normalised(text, each) for each in reference])
    ours, theirs = (
        [
            (
                [value_of(c, row, side) for c in conditions],
                [block_keys(k, value_of(k, row, side)) for k in options.block],
            )
            for row in rows
        ]
        for side, rows in (("left", left), ("right", right))
    )
    found = []
    for i, (values, keys) in enumerate(ours):
        for j, (others, other_keys) in enumerate(theirs):
            if options.block and not any(a & b for a, b in zip(keys, other_keys, strict=True)):
                continue
            verdicts = [verdict(c, scorers, a, b) for c, a, b in zip(conditions, values, others, strict=True)]
            compared = list(map(is_compared, conditions, values, others))
            holds, scores, distances = map(list, zip(*verdicts, strict=True))
            if not (all(holds) and any(compared)):
                continue
            scored = [
                (c.weight, score) for c, score in zip(conditions, scores, strict=True) if score is not None
            ]
            total = sum(weight for weight, _ in scored)
            similarity = round(sum(weight * score for weight, score in scored) / total, 12) if total else 1.0
            if similarity < (threshold or 0):
                continue
            met = [(c, score) for c, score, both in zip(conditions, scores, compared, strict=True) if both]
            found.append(
                Pair(
                    i,
                    j,
                    similarity,
                    merit=-sum(filter(None, distances)) if by_distance else similarity,
                    weight=sum(c.weight for c, _ in met),
                    closeness=round(sum(score for c, score in met if not is_graded(c) and not c.weight), 12),
                    identical=all(
                        elements(c, left[i], "left") == elements(c, right[j], "right") for c in texts
                    ),
                    scores=scores,
                    distances=distances,
                )
            )
    return found


def verdict(condition, scorers, a, b):
    if not is_compared(condition, a, b):
        if isinstance(condition.missing, str):
            return condition.missing == "skip", None, None
        return condition.missing >= (getattr(condition, "threshold", None) or 0), condition.missing, None
    if condition.kind == "any_of":
        parts = [verdict(each, scorers, x, y) for each, x, y in zip(condition.on, a, b, strict=True)]
        scores = [score for holds, score, _ in parts if holds]
        return bool(scores), max(scores, default=0), None
    if condition.kind == "text":
        held = [
            found for x in a for y in b if (found := judge_text(condition, scorers[id(condition)], x, y))[0]
        ]
        edits = min((each[2] for each in held if each[2] is not None), default=None)
        return bool(held), max((each[1] for each in held), default=0), edits
    holds, score, _ = judge_gate(condition, a, b)
    return holds or condition.soft, score if holds else 0, None
