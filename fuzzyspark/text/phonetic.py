"""Phonetic codes. Each word is coded alone, and a value's code is its words' codes in order."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby, product

import jellyfish
from doublemetaphone import doublemetaphone

from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.text.batch_rules import get_folder

# Every mix of primary and alternate codes is listed for this many words of a value, so 8 codes at most.
_MIXED_WORDS = 3
_REFINED_DIGITS = str.maketrans("abcdefghijklmnopqrstuvwxyz", "01360240043788015936020505")
_NOT_A_TO_Z = re.compile("[^a-z]")


def _code_refined_soundex(word: str) -> str:
    return word[0].upper() + "".join(digit for digit, _ in groupby(word.translate(_REFINED_DIGITS)))


_CODERS: dict[str, Callable[[str], Sequence[str]]] = {
    "double_metaphone": doublemetaphone,
    "metaphone": lambda word: [jellyfish.metaphone(word)],
    "nysiis": lambda word: [jellyfish.nysiis(word)],
    "refined_soundex": lambda word: [_code_refined_soundex(word)],
    "soundex": lambda word: [jellyfish.soundex(word)],
}
CODES = tuple(_CODERS)


def check_code(code: str, length: int | None = None) -> str:
    """The code. Raises `ConfigError` unless `code_phonetically` can use these options."""
    if code not in CODES:
        raise ConfigError(describe_unknown("phonetic code", code, CODES))
    if length is not None and (type(length) is not int or length < 1):
        raise ConfigError(f"length must be a whole number from 1, not {length!r}")
    return code


def code_phonetically(values: Sequence[str], code: str, length: int | None = None) -> list[tuple[str, ...]]:
    """The distinct codes of each value, the primary one first; none if no word of it has a code.

    `length` cuts each word's code. A word that has no code, such as a number or one in another script,
    stands for itself, so that "Depot 1" does not sound like "Depot 2".

    >>> code_phonetically(["Smith", "Jon Smyth", "北方"], "soundex")
    [('S530',), ('J500 S530',), ()]
    """
    check_code(code, length)

    @cache
    def code_word(word: str) -> tuple[str, ...]:
        if _NOT_A_TO_Z.search(word):
            return ()
        return tuple(dict.fromkeys(found[:length] for found in _CODERS[code](word) if found))

    texts = get_folder(True, True, True, "", "'")(values)
    return [_combine(text.split(), code_word) for text in texts]


def _combine(words: list[str], code_word: Callable[[str], tuple[str, ...]]) -> tuple[str, ...]:
    if len(words) == 1:
        return code_word(words[0])
    coded = list(map(code_word, words))
    if not any(coded):
        return ()
    choices = [codes or (word,) for codes, word in zip(coded, words, strict=True)]
    for at in [at for at, codes in enumerate(choices) if len(codes) > 1][_MIXED_WORDS:]:
        choices[at] = choices[at][:1]
    return tuple(map(" ".join, product(*choices)))
