"""The normaliser's steps on words. Each takes the words of one value and returns its new words."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import groupby

import Stemmer

from fuzzyspark.errors import ConfigError

Phrase = tuple[str, ...]
WordStep = Callable[[list[str]], list[str]]

STEM_LANGUAGES = tuple(sorted(Stemmer.algorithms()))
_MOST_IDLE = 1 << 18
_DIGIT_BESIDE_LETTER = re.compile(r"(?<=\d)(?=[^\W\d_])|(?<=[^\W\d_])(?=\d)")


class Replacer:
    """Replaces phrases from left to right, the longest first. It never removes every word of a value."""

    def __init__(self, replacements: Mapping[Phrase, Phrase]) -> None:
        self._replacements = replacements
        lengths: dict[str, set[int]] = {}
        for phrase in replacements:
            lengths.setdefault(phrase[0], set()).add(len(phrase))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}
        self._firsts = frozenset(lengths)

    def __call__(self, words: list[str]) -> list[str]:
        if self._firsts.isdisjoint(words):
            return words
        result: list[str] = []
        done = 0
        for at, word in enumerate(words):
            if word in self._firsts and at >= done:
                for length in self._lengths[word]:
                    phrase = tuple(words[at : at + length])
                    if phrase in self._replacements:
                        result += words[done:at]
                        result += self._replacements[phrase]
                        done = at + len(phrase)
                        break
        return result + words[done:] or words


def guard_step(step: WordStep, concerns: Callable[[str], object]) -> WordStep:
    """Runs a step only on values with a word that concerns it, and remembers the words that do not."""
    idle: set[str] = set()

    def run(words: list[str]) -> list[str]:
        if idle.issuperset(words):
            return words
        if len(idle) > _MOST_IDLE:
            idle.clear()
        new = [word for word in words if word not in idle]
        harmless = [word for word in new if not concerns(word)]
        idle.update(harmless)
        return words if len(harmless) == len(new) else step(words)

    return run


def make_remover(phrases: Iterable[Phrase]) -> WordStep:
    return Replacer({phrase: () for phrase in phrases if phrase})


def make_prefix_remover(phrases: Iterable[Phrase]) -> WordStep:
    """Removes the longest of the phrases from the start of a value, if a word remains after it."""
    by_first: dict[str, list[list[str]]] = {}
    for phrase in sorted(phrases, key=len, reverse=True):
        by_first.setdefault(phrase[0], []).append(list(phrase))

    def remove(words: list[str]) -> list[str]:
        for phrase in by_first.get(words[0], ()) if words else ():
            if words[: len(phrase)] == phrase:
                return words[len(phrase) :] or words
        return words

    return remove


def make_suffix_remover(phrases: Iterable[Phrase]) -> WordStep:
    """Removes the phrases from the end of a value for as long as a word remains before them."""
    suffixes = frozenset(phrases) - {()}
    lasts = {suffix[-1] for suffix in suffixes}
    lengths = sorted(set(map(len, suffixes)), reverse=True)

    def remove(words: list[str]) -> list[str]:
        end = len(words)
        while end and words[end - 1] in lasts:
            for length in lengths:
                if length < end and tuple(words[end - length : end]) in suffixes:
                    end -= length
                    break
            else:
                break
        return words[:end]

    return remove


def make_synonym_replacer(pairs: Iterable[tuple[Phrase, Phrase]]) -> WordStep:
    """Turns each variant into its standard form, following chains such as NYC = NY, NY = New York."""
    direct: dict[Phrase, Phrase] = {}
    for variant, standard in pairs:
        if not variant or not standard:
            raise ConfigError(
                f"synonyms: {' '.join(variant or standard)!r} is paired with a text that has no word. "
                "To remove a word use stop_words; to replace a sign set punctuation=False"
            )
        if variant != standard and direct.setdefault(variant, standard) != standard:
            raise ConfigError(
                f"synonyms: {' '.join(variant)!r} stands for both {' '.join(direct[variant])!r} and "
                f"{' '.join(standard)!r}. Write the variant first, and give it one standard form"
            )
    final = {variant: _follow_chain(variant, direct) for variant in direct}
    # A standard form of several words is itself replaced as a whole, so York = New York leaves
    # "New York" alone, while other synonyms still reach inside it.
    spelt = {standard: _respell(standard, final) for standard in set(final.values()) if len(standard) > 1}
    return Replacer(spelt | {variant: spelt.get(standard, standard) for variant, standard in final.items()})


def _follow_chain(phrase: Phrase, direct: Mapping[Phrase, Phrase]) -> Phrase:
    seen: dict[Phrase, int] = {}
    while phrase in direct and phrase not in seen:
        seen[phrase] = len(seen)
        phrase = direct[phrase]
    return min(list(seen)[seen[phrase] :]) if phrase in seen else phrase


def _respell(standard: Phrase, final: Mapping[Phrase, Phrase]) -> Phrase:
    parts = (standard[start:stop] for stop in range(len(standard) + 1) for start in range(stop))
    inner = {part: final[part] for part in parts if final.get(part, standard) != standard}
    return tuple(Replacer(inner)(list(standard)))


def split_numbers(words: list[str]) -> list[str]:
    return [
        part for word in words for part in ([word] if word.isalpha() else _DIGIT_BESIDE_LETTER.split(word))
    ]


def join_initials(words: list[str]) -> list[str]:
    """Joins each run of single letters: x y z becomes xyz."""
    if 1 not in map(len, words):
        return words
    result: list[str] = []
    for initials, run in groupby(words, lambda word: len(word) == 1 and word.isalpha()):
        if initials:
            result.append("".join(run))
        else:
            result += run
    return result


def make_stemmer(language: str) -> WordStep:
    @lru_cache(maxsize=1 << 18)
    def stem(word: str) -> str:
        if not word.isprintable():  # A lone surrogate cannot be passed on as UTF-8.
            return word
        # A Snowball stemmer holds the word it works on, so threads cannot share one.
        return Stemmer.Stemmer(language, 0).stemWord(word) or word

    return lambda words: list(map(stem, words))


def remove_spaces(words: list[str]) -> list[str]:
    return ["".join(words)]
