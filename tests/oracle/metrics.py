"""Each metric for one pair of strings: rapidfuzz's own functions where it defines it, else plain Python."""

import math
import re
from collections import Counter
from itertools import permutations

from rapidfuzz import distance, fuzz

from fuzzyspark.metrics import names
from fuzzyspark.text.given_names import list_usual_forms
from tests.oracle.hybrid import HybridTwin

EDITS = {
    "levenshtein": distance.Levenshtein,
    "needleman_wunsch": distance.Levenshtein,
    "damerau_levenshtein": distance.DamerauLevenshtein,
    "osa": distance.OSA,
    "hamming": distance.Hamming,
    "indel": distance.Indel,
}
RATIOS = {
    "token_sort": fuzz.token_sort_ratio,
    "token_set": fuzz.token_set_ratio,
    "partial": fuzz.partial_ratio,
    "wratio": fuzz.WRatio,
    "any_order": lambda a, b: max(fuzz.ratio(a, b), fuzz.ratio(sorted_words(a), sorted_words(b))),
}


def sorted_words(text):
    """Sorted, but the nth word with a digit is the nth such word as written."""
    words = sorted(text.split())
    places = [at for at, word in enumerate(words) if any(map(str.isdecimal, word))]
    for at, number in zip(places, [w for w in text.split() if any(map(str.isdecimal, w))], strict=True):
        words[at] = number
    return " ".join(words)


def grams(text, q):
    return [text[n : n + q] for n in range(len(text) - q + 1)]


def terms(metric, text):
    if metric.name == "pair_letters":
        found = [gram for word in text.split() for gram in grams(word, 2)]
    elif metric.words:
        found = text.split()
    elif metric.name == "tfidf":
        found = [gram for word in text.split() for gram in grams(f" {word} ", metric.q) or [f" {word} "]]
    else:
        found = grams(text, metric.q)
    return Counter(found or [text])


def cosine(x, y):
    return (
        sum(x[term] * y[term] for term in x.keys() & y.keys())
        / math.hypot(*x.values())
        / math.hypot(*y.values())
    )


def spell_out(text):
    usual = list_usual_forms()
    return (
        " ".join(usual.get(word, word) for word in text.split()) if set(text.split()) & usual.keys() else text
    )


def name_forms(a, b):
    """With sets of strings for the hashes."""

    def spellings(text):
        joined, (first, _, rest) = text.replace(" ", ""), text.partition(" ")
        shorter = (joined[:p] + joined[p + 1 :] for p in range(len(joined) * (len(joined) <= 64)))
        return {joined, rest.replace(" ", "") + first, *shorter}

    def word_keys(text):
        words = text.split()
        if len(words) == 1:
            return set(names._list_forms(words[0]))
        pairs = permutations([word for word in words if len(word) > 1 and len(words) <= 5], 2)
        return {frozenset((form, names._list_forms(y)[0])) for x, y in pairs for form in names._list_forms(x)}

    if not (spellings(a) & spellings(b) or word_keys(a) & word_keys(b)):
        return 0
    return 1 if a == b else names._FORMS.rate(a, b)


def scorer(metric, reference):
    """A function of two strings. `reference` has the normalised form of each distinct right value."""
    name = metric.name
    if name in EDITS:
        return EDITS[name].normalized_similarity
    if name in RATIOS:
        return lambda a, b: RATIOS[name](a, b) / 100
    if name in ("jaro", "jaro_winkler"):
        return (distance.Jaro if name == "jaro" else distance.JaroWinkler).similarity
    if name == "hybrid":
        return HybridTwin(reference)
    if name == "name":
        hybrid = HybridTwin(map(spell_out, reference))
        return lambda a, b: max(hybrid(spell_out(a), spell_out(b)), name_forms(a, b))
    if name in ("email", "phone", "url"):  # their rules, on every pair and with no keys

        def usable(text):
            digits = re.sub(r"\D", "", text.partition("x")[0])[-7:].strip("0")
            return {"email": "@" in text, "url": "." in text, "phone": digits}[name]

        return lambda a, b: 0 if not (usable(a) and usable(b)) else 1 if a == b else metric.rate(a, b)
    counts = Counter(term for text in reference for term in set(terms(metric, text)))

    def weighed(bag):
        return {t: n * (1 + math.log((1 + len(reference)) / (1 + max(counts[t], 1)))) for t, n in bag.items()}

    formula = {
        "jaccard": lambda x, y: len(x.keys() & y.keys()) / len(x.keys() | y.keys()),
        "pair_letters": lambda x, y: 2 * (x & y).total() / (x.total() + y.total()),
        "cosine": cosine,
        "tfidf": lambda x, y: cosine(weighed(x), weighed(y)),
    }[name]
    return lambda a, b: formula(terms(metric, a), terms(metric, b))
