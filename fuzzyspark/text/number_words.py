"""Numbers that are written as words or as Roman numerals become digits."""

import re
from functools import lru_cache

from text_to_num import alpha2digit

from fuzzyspark.text.word_steps import WordStep, guard_step

LANGUAGES = ("en", "fr", "de", "es", "it", "pt", "nl")

_ROMAN = {
    tens + ones: str(10 * t + n)
    for t, tens in enumerate(("", "x", "xx"))
    for n, ones in enumerate(("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"))
    if len(tens + ones) > 1
}
"""A lone I, V or X is as often a letter."""
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th|[.ºª]|ere?|eme|ème|ère)")
_ACCENTS = {"funf": "fünf", "zwolf": "zwölf", "ieme": "ième", "iere": "ière", "decim": "décim"}
_UNACCENTED = re.compile("|".join(_ACCENTS))


def write_roman(words: list[str]) -> list[str]:
    return words if _ROMAN.keys().isdisjoint(words) else [_ROMAN.get(word, word) for word in words]


def write_last_roman(words: list[str]) -> list[str]:
    """A lone I or V after a name is a number."""
    if len(words) > 1 and words[-1] in ("i", "v") and words[-2].isalpha():
        return [*words[:-1], "1" if words[-1] == "i" else "5"]
    return words


def make_number_writer(languages: tuple[str, ...]) -> WordStep:
    """Twenty-first and 21st both become 21."""

    @lru_cache(maxsize=1 << 18)
    def find_language(word: str) -> str:
        if not word.isalpha():
            return languages[0] if _ORDINAL.fullmatch(word) else ""
        # The short number words of other languages are too often something else.
        tried = languages if len(word) > 3 else languages[:1]
        return next((each for each in tried if _write(word, each)[0].isdigit()), "")

    def write(words: list[str]) -> list[str]:
        if language := next(filter(None, map(find_language, words)), ""):
            found, text = words, " ".join(words)
            # A lone surrogate cannot be passed on.
            if any(word.isalpha() and find_language(word) for word in words) and text.isprintable():
                found = _write(text, language).split()
            words = [ordinal[1] if (ordinal := _ORDINAL.fullmatch(word)) else word for word in found]
        return write_roman(words)

    return guard_step(write, lambda word: word in _ROMAN or find_language(word))


def _write(text: str, language: str) -> str:
    if language == "en":
        return alpha2digit(text, language, 0)
    written = alpha2digit(_UNACCENTED.sub(lambda found: _ACCENTS[found[0]], text), language, 0)
    for plain, accented in _ACCENTS.items():
        written = written.replace(accented, plain)
    return written
