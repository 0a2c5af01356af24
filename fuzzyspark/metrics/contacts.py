"""Metrics for values that identify something, where a near miss is most often something else."""

import re

from rapidfuzz.distance import OSA

from fuzzyspark.metrics.lookups import (
    Keyed,
    KeyedMetric,
    gather_keys,
    hash_deletions,
    hash_whole,
)
from fuzzyspark.metrics.segments import code_segments, count_segment_codes
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.given_names import are_other_names
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.word_pairs import drop_shared

_WORD = re.compile(r"[^\W_]+")
_NEARLY = 0.9
_SHORTEST_NUMBER, _SHORTEST_NAME = 7, 8


def _keep_if(texts: Texts, sign: str) -> Texts:
    """A value without the sign, such as "n/a", gets no key, and so matches nothing."""
    return Texts([text if sign in text else "" for text in texts.strings.tolist()])


class Url(KeyedMetric):
    """1 or 0."""

    name: str = "url"
    footprint = 1
    fan_out = 2

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Keyed:
        return gather_keys(texts, Codes.from_texts(_keep_if(texts, ".")))


class Email(KeyedMetric):
    """One typo is forgiven in the domain, or in a long name if it does not make another name or number."""

    name: str = "email"
    fan_out = count_segment_codes(1)

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Keyed:
        usable = _keep_if(texts, "@")
        return gather_keys(texts, hash_whole(usable), hash_deletions(usable))

    def make_codes(self, side: Keyed, *, left: bool) -> Codes:
        """Segments of the name, because domains repeat.

        The last "@" may be the typo, so the text before the last but one counts as a name too.
        """
        names: list[str] = []
        for text in side.texts.strings.tolist():
            name = f" {text}".rpartition("@")[0]  # with the space, an empty name has a code too
            names += name, name.rpartition("@")[0]
        codes = code_segments(Texts(names), 1, left=left)
        return codes._replace(rows=codes.rows // 2)

    def rate(self, a: str, b: str) -> float:
        if OSA.distance(a, b) > 1:
            return 0
        (ours, own), (theirs, other) = a.rsplit("@", 1), b.rsplit("@", 1)
        if ours == theirs:  # a short domain, or a country's, is one letter from another's
            if own[-3:] != other[-3:] and own[-3:-2] == other[-3:-2] == ".":
                return 0
            return _NEARLY * (
                min(len(own), len(other)) >= _SHORTEST_NAME and _list_digits(own) == _list_digits(other)
            )
        words = drop_shared(*(_WORD.findall(each) for each in (ours, theirs)))
        first, second = map("".join, words)
        typo = min(len(ours), len(theirs)) >= _SHORTEST_NAME and min(len(first), len(second)) > 2
        typo = (
            typo
            and first[0] == second[0]
            and _list_digits(a) == _list_digits(b)
            and not are_other_names(first, second)
        )
        return _NEARLY * (first == second or typo)


class Phone(KeyedMetric):
    """A number may lack the other's country code or extension."""

    name: str = "phone"
    footprint = 1
    fan_out = 2

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Keyed:
        """A value such as "n/a" or 000 has no key, and so matches nothing."""
        ends = [
            "".join(_list_digits(each.partition("x")[0]))[-_SHORTEST_NUMBER:]
            for each in texts.strings.tolist()
        ]
        return gather_keys(texts, Codes.from_texts(Texts([each if each.strip("0") else "" for each in ends])))

    def rate(self, a: str, b: str) -> float:
        (short, own), (long, other) = sorted((each.partition("x")[::2] for each in (a, b)), key=_rank_number)
        national = short.lstrip("0")
        added = len(long.lstrip("+0")) - len(national)
        # Without a plus sign, only a long number can be told from one with other leading digits.
        coded = added <= 3 if "+" in long else added == 0 or (added <= 2 and len(national) >= 10)
        same = short == long or (
            "+" not in short
            and len(_list_digits(national)) >= _SHORTEST_NUMBER
            and long.endswith(national)
            and coded
        )
        return _NEARLY * (same and (own == other or not own or not other))


def _rank_number(parts: tuple[str, ...]) -> tuple[bool, int]:
    return "+" in parts[0], len(parts[0].lstrip("0"))


def _list_digits(text: str) -> list[str]:
    return re.findall(r"\d", text)
