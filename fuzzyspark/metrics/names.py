"""`name`: `hybrid` with nicknames spelt out, or if that is higher, how one name is a form of the other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA, Indel

from fuzzyspark.metrics.base import Probe, Scores
from fuzzyspark.metrics.hybrid import Hybrid
from fuzzyspark.metrics.linear import LinearBound, lift_bound
from fuzzyspark.metrics.lookups import (
    Keyed,
    KeyedMetric,
    gather_keys,
    hash_deletions,
    hash_whole,
)
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.given_names import list_full_forms, list_usual_forms, relate, respell, scramble
from fuzzyspark.text.ranges import expand_ranges, list_owners, make_offsets
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import WORDS, Cutter, Terms
from fuzzyspark.text.word_pairs import drop_shared

_MOST_WORDS = 5
_REGROUPED, _INITIAL, _EXTRA_WORD = 0.98, 0.9, 0.88


def _join(text: str) -> str:
    return text.replace(" ", "")


def _rotate(text: str) -> str:
    """With its first word last, and no spaces."""
    first, _, rest = text.partition(" ")
    return _join(rest) + first


@lru_cache(maxsize=1 << 18)
def _list_forms(word: str) -> tuple[str, ...]:
    """Its spelling first. Two words that `relate` have one in common."""
    return tuple(dict.fromkeys([*map(respell, (word, *list_full_forms(word))), scramble(word)]))


def _code_words(texts: Texts) -> Codes:
    """For each two words of a name, any form of one with the spelling of the other, in either order.

    A name of one word has that word's forms. Initials have no part in it.
    """
    strings = texts.strings.tolist()
    sizes = np.fromiter(map(len, map(str.split, strings)), np.int64, len(strings))
    owners = list_owners(make_offsets(sizes))
    distinct: dict[str, int] = {}
    places = np.array(
        [distinct.setdefault(word, len(distinct)) for word in " ".join(strings).split()], np.int64
    )
    forms = Codes.from_lists(list(map(_list_forms, distinct))).by_row(len(distinct))
    lone = sizes[owners] == 1
    used = np.flatnonzero(
        lone | ((Texts(list(distinct)).lengths[places] > 1) & (sizes[owners] <= _MOST_WORDS))
    )
    rows, words, lone = owners[used], places[used], lone[used]
    first = np.searchsorted(rows, rows)
    a, b = expand_ranges(first, np.searchsorted(rows, rows, "right") - first)
    a, b = a[(a != b) | lone[a]], b[(a != b) | lone[a]]
    pairs, entries = expand_ranges(forms.offsets[words[a]], np.diff(forms.offsets)[words[a]])
    spellings = np.where(a == b, 0, forms.codes.values[forms.offsets[words[b]]])
    return Codes(rows[a[pairs]], forms.codes.values[entries] + spellings[pairs])


class _NameForms(KeyedMetric):
    """The same but for spaces, order or one typo; or with each word of one related to one of the other."""

    name: str = "name forms"

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Keyed:
        strings = texts.strings.tolist()
        joined, rotated = (Texts(list(map(each, strings))) for each in (_join, _rotate))
        return gather_keys(
            texts, hash_whole(joined), hash_deletions(joined), hash_whole(rotated), _code_words(texts)
        )

    def rate(self, a: str, b: str) -> float:
        ours, theirs = _join(a), _join(b)
        if ours in (theirs, _rotate(b)) or theirs == _rotate(a):
            return _REGROUPED
        typo = 0.0
        if OSA.distance(ours, theirs) == 1:
            typo = max(OSA.normalized_similarity(a, b), Indel.normalized_similarity(a, b))
        return max(typo, _rate_words(a.split(), b.split()))


def _rate_words(ours: list[str], theirs: list[str]) -> float:
    short, long = sorted(drop_shared(ours, theirs), key=len)
    score = _REGROUPED if len(ours) > 1 else 1.0
    for a in short:
        credit, b = max((relate(a, b) or _INITIAL * (a in (b[0], b) or b == a[0]), b) for b in long)
        long.remove(b)
        score *= credit
    return score * _EXTRA_WORD ** len(long) * (min(len(ours), len(theirs)) > 1 or not long)


_FORMS = _NameForms()


@lru_cache(maxsize=1)
def _spell_out(texts: Texts) -> Texts:
    usual = list_usual_forms()
    return Texts(
        [
            text
            if usual.keys().isdisjoint(words := text.split())
            else " ".join(usual.get(each, each) for each in words)
            for text in texts.strings.tolist()
        ]
    )


@dataclass(frozen=True)
class _SpellingCutter(Cutter):
    """Cuts as `plain` does, after nicknames are spelt out."""

    plain: Cutter = WORDS

    def cut(self, texts: Texts) -> Terms:
        return self.plain.cut(_spell_out(texts))


class Name(Hybrid):
    name: str = "name"
    footprint = 6

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Any:
        return super().prepare(_spell_out(texts), rarity), _FORMS.prepare(texts, None)

    @property
    def weighed_terms(self) -> tuple[Cutter, ...]:
        return tuple(
            _SpellingCutter(each.q, each.by_word, each.padded, each) for each in super().weighed_terms
        )

    def score(self, left: Any, right: Any, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Scores:
        scores = super().score(left[0], right[0], i, j, cutoff), _FORMS.score(left[1], right[1], i, j, cutoff)
        return Scores(np.maximum(*(each.similarity for each in scores)))

    def make_probes(self, left: Any, right: Any) -> Sequence[Probe]:
        return [*super().make_probes(left[0], right[0]), *_FORMS.make_probes(left[1], right[1])]

    def make_linear_bound(self, left: Any, right: Any, near: float) -> LinearBound:
        """A shared key lifts the bound of `hybrid`, which is at least its constant, to 1."""
        words = super().make_linear_bound(left[0], right[0], near)
        forms = _FORMS.make_linear_bound(left[1], right[1], near, equal=False)
        lift = replace(forms.rescale(np.maximum(1 - words.constant, 0)), ceiling=forms.ceiling)
        return lift_bound(words, lift)
