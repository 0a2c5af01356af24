"""How two words of people's names relate: as nicknames, by the `nicknames` package, or as spellings."""

import csv
import re
from functools import cache, lru_cache
from importlib.resources import files

from nicknames import NickNamer
from rapidfuzz.distance import OSA, LCSseq

RESPELT, NICKNAME, SCRAMBLED = 0.96, 0.92, 0.85

_SPELLINGS = {
    **{"ae": "a", "oe": "o", "ue": "u", "ph": "f", "v": "f", "th": "t", "ck": "k", "c": "k", "ch": "ch"},
    **{"y": "i", "ie": "i", "ey": "i", "ei": "i", "z": "s", "er": "r", "ah": "a", "e": ""},
    **{"lle": "la", "tte": "ta", "nne": "na"},
}
_SPELT = re.compile(r"(?:lle|tte|nne|ie|ah|(?<=..)e)$|[aou]e|[ptc]h|ck?|e[yi]|(?<=...)er|[vyz]")
_DOUBLED = re.compile(r"(.)\1+")
_FEMININE = re.compile(r"(.{3,})(?:o \1a| \1[aа]|ski \1ska|ий \1[иа]я|οσ \1α| \1(?:le|ne|ine|ina|ette))")


@cache
def _get_table() -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """The full forms of each nickname, and the nicknames of each full form."""
    names = NickNamer()
    full_forms = dict(names.canonical_lookup)
    full_forms |= {short: {form, *full_forms.get(short, ())} for short, form in _read_own_forms().items()}
    return full_forms, dict(names.nickname_lookup)


def list_full_forms(word: str) -> set[str]:
    return _get_table()[0].get(word, set())


def is_given_name(word: str) -> bool:
    return any(word in each for each in _get_table())


@cache
def list_usual_forms() -> dict[str, str]:
    """For each nickname that is seldom a name of its own, its likeliest full form.

    The package does not say which that is, so a list of ours has those that the ranking here would miss.
    """
    full_forms, nicknames = _get_table()

    def count_nicknames(name: str) -> int:
        return len(nicknames.get(name, ()))

    usual = {}
    for short, forms in full_forms.items():
        longer = [
            each
            for each in forms
            if len(each) > len(short) and count_nicknames(each) > max(count_nicknames(short), 1)
        ]
        if longer and short.isalpha() and len(short) > 1 and count_nicknames(short) < 6:
            rank = {
                each: count_nicknames(each) + 3 * LCSseq.similarity(short, each) for each in sorted(longer)
            }
            usual[short] = max(rank, key=rank.__getitem__)
    ours = _read_own_forms()
    usual = {short: form for short, form in usual.items() if short not in ours.values()} | ours
    for short, form in usual.items():
        while form in usual:  # each step lengthens it, or ends in one of ours
            form = usual[short] = usual[form]
    return usual


@cache
def _read_own_forms() -> dict[str, str]:
    _, *rows = csv.reader(
        (files("fuzzyspark.text") / "lists/usual_names.csv").read_text("utf-8").splitlines()
    )
    return dict(rows)


@lru_cache(maxsize=1 << 18)
def respell(word: str) -> str:
    """One form for Kathryn and Katherine, Bettie and Betty, or Muller and Mueller."""
    return (
        _DOUBLED.sub(r"\1", _SPELT.sub(lambda found: _SPELLINGS[found[0]], word))
        if len(word) > 2 and word != "iii"
        else word
    )


def scramble(word: str) -> str:
    return word[0] + "".join(sorted(word[1:]))


def relate(a: str, b: str) -> float:
    """1 for equal words, less for those that stand for each other, and otherwise 0."""
    if a == b:
        return 1
    if respell(a) == respell(b):
        return RESPELT
    if a in list_full_forms(b) or b in list_full_forms(a):
        return NICKNAME
    same_letters = len(a) == len(b) > 3 and a.isalpha() and scramble(a) == scramble(b)
    return SCRAMBLED if same_letters and not are_other_names(a, b) else 0


def are_other_names(a: str, b: str) -> bool:
    """Whether two words that look alike are names in their own right: Tim and Tom, or Mario and Maria."""
    short, long = sorted((a, b), key=len)
    if _FEMININE.fullmatch(f"{a} {b}") or _FEMININE.fullmatch(f"{b} {a}"):
        return (
            len(a) == len(b)
            or is_given_name(short)
            or short.endswith(("ov", "ev", "el", "an"))
            or not a.isascii()
        )
    swapped = len(a) == len(b) and OSA.distance(a, b) == 1 and sorted(a) == sorted(b)
    return not swapped and is_given_name(a) and is_given_name(b) and len(long) - len(short) < 2 < len(short)
