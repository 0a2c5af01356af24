"""`hybrid` in plain Python, written from its definition in docs/accuracy.md."""

import math
import re
from collections import Counter
from itertools import pairwise, product

from rapidfuzz.distance import OSA, LCSseq, Prefix


def tokens(text):
    return re.findall(r"[0-9]{1,32}|[^\s0-9]{1,32}", text)


def grams(text):
    return Counter(f" {word} "[p : p + 3] for word in text.split() for p in range(len(word)))


def is_number(token):
    return token[0] in "0123456789"


def likeness(a, b):
    shorter, longer = sorted((len(a), len(b)))
    stem = Prefix.similarity(a, b)
    return max(
        1 - (2 * OSA.distance(a, b) / longer) ** 2,
        0.75 * (stem / shorter) ** 2 if stem >= 3 else 0,
        0.5 if stem and LCSseq.similarity(a, b) == shorter else 0,
    )


def runs(wholes, parts):
    """(position of a token, positions of a run on the other side, credit) for joined words and acronyms."""
    for p, token in enumerate(wholes):
        for start, size in product(range(len(parts)), range(2, len(token) + 1)):
            run = parts[start : start + size]
            if token in parts or len(run) < size:
                continue
            if "".join(run) == token:
                yield p, range(start, start + size), 1
            elif (
                "".join(part[0] for part in run) == token
                and not is_number(token)
                and not set(run) & set(wholes)
            ):
                yield p, range(start, start + size), 0.8


def credits(mine, theirs):
    """What each of my tokens earns."""
    spare = [token for token in theirs if token not in mine and not is_number(token)]
    earned = [
        1
        if token in theirs
        else 0
        if is_number(token)
        else max((likeness(token, each) for each in spare), default=0)
        for token in mine
    ]
    for p, _, credit in runs(mine, theirs):
        earned[p] = max(earned[p], credit)
    for _, run, credit in runs(theirs, mine):
        for p in run:
            earned[p] = max(earned[p], credit)
    return earned


class HybridTwin:
    """Call it with two normalised strings. `reference` has the strings whose terms are counted."""

    def __init__(self, reference):
        values = [text for text in reference if text]
        self.values = max(len(values), 1)
        self.grams = Counter(gram for text in values for gram in grams(text))
        self.tokens = Counter(token for text in values for token in set(tokens(text)))
        self.phrases = Counter(pair for text in values for pair in set(pairwise(tokens(text))))

    def idf(self, count):
        return 1 + math.log((1 + self.values) / (1 + max(count, 1)))

    def cosine(self, left, right):
        x, y = (
            {gram: n * self.idf(self.grams[gram]) for gram, n in grams(text).items()}
            for text in (left, right)
        )
        return sum(x[gram] * y.get(gram, 0) for gram in x) / math.hypot(*x.values()) / math.hypot(*y.values())

    def share(self, words, earned):
        weights = []
        for p, word in enumerate(words):
            phrases = [self.phrases[pair] for pair in pairwise(words[max(p - 1, 0) : p + 2])]
            count = max(self.tokens[word], 1)
            weights.append(self.idf(count) ** 2 / (1 + sum(n for n in phrases if n > 1) / count))
        return sum(weight * credit for weight, credit in zip(weights, earned, strict=True)) / sum(weights)

    def __call__(self, left, right):
        a, b = tokens(left), tokens(right)
        earned_a, earned_b = credits(a, b), credits(b, a)
        words = 0.6 * self.share(a, earned_a) + 0.4 * self.share(b, earned_b)
        cosine = self.cosine(left, right)
        boosted = cosine * min(2, 1 + 4 / len(left))
        score = min(0.4 * words + 0.6 * cosine + 0.4 * words * (words - cosine), boosted**0.75)
        numbers = [
            [credit == 1 for token, credit in zip(side, earned, strict=True) if is_number(token)]
            for side, earned in ((a, earned_a), (b, earned_b))
        ]
        if conflicts := min(found.count(False) for found in numbers):
            score *= 1 - 0.45 * conflicts / (conflicts + sum(map(sum, numbers)) / 2)
        if [token for token in a if token in b] != [token for token in b if token in a]:
            score *= 0.98
        return score
