"""People's names."""

import re
from collections.abc import Mapping
from functools import lru_cache

from rapidfuzz.distance import OSA

from fuzzyspark.text.given_names import are_other_names, list_usual_forms, relate
from fuzzyspark.text.styles.base import Conflict, Style, Wording
from fuzzyspark.text.word_pairs import are_alike, split_words
from fuzzyspark.text.word_steps import Replacer, WordStep

_TITLES = {
    "male": "mr|mister|sir|lord|herr|monsieur|señor|senor|signor|signore|dhr",
    "female": "mrs|ms|miss|dame|lady|madam|frau|madame|mme|mademoiselle|mlle|señora|senora|señorita"
    "|senorita|sra|srta|signora|signorina|mevr",
}
_GENDERS = {title: gender for gender, titles in _TITLES.items() for title in titles.split("|")}
_LETTERS = re.compile(r"\w+")
_GENERATIONS = {
    "junior": "jr",
    "jnr": "jr",
    "senior": "sr",
    "snr": "sr",
    "2nd": "ii",
    "3rd": "iii",
    "4th": "iv",
}
_NUMERALS = {"i", "ii", "iii", "iv", "v", "vi"}
_SHORT_NAME = re.compile("[^aeiou][aeiou]|[js]r|.")


@lru_cache(maxsize=1 << 16)
def _are_alike(a: str, b: str) -> bool:
    if {a, b} <= _NUMERALS or a.isdigit() or b.isdigit():
        return False
    usual = list_usual_forms()
    if relate(a, b) or usual.get(a, a) == usual.get(b, b):
        return True
    # Another letter in a word of one or two may well make another initial or name.
    typo = OSA.distance(a, b) == 1 and (len(a) != len(b) or not all(map(_SHORT_NAME.fullmatch, (a, b))))
    alike = typo or are_alike(a, b) or are_alike(usual.get(a, a), usual.get(b, b))
    return alike and not are_other_names(a, b)


class PersonStyle(Style):
    are_alike = staticmethod(_are_alike)
    most_words = 6  # more make a list of people

    def list_steps(self) -> dict[str, WordStep]:
        return {"generations": Replacer({(word,): (short,) for word, short in _GENERATIONS.items()})}

    def read(self, text: str, written: str) -> Wording:
        """A remark in brackets is no part of the name."""
        words = split_words(text)
        if "(" in written:
            remark = _LETTERS.findall(written.partition("(")[2].lower())
            words = [word for word in words if word not in remark]
        return Wording(words, self.mark(written))

    def mark(self, written: str) -> Mapping[str, str]:
        genders = {_GENDERS.get(word) for word in _LETTERS.findall(written.lower())} - {None}
        genders |= {"male"} if written[:3].lower() in ("sr.", "sr ") else set()  # elsewhere it is Senior
        return {"title": str(genders.pop())} if len(genders) == 1 else {}

    def find_conflict(self, ours: Wording, theirs: Wording) -> Conflict | None:
        if not (found := super().find_conflict(ours, theirs)):
            return None
        # A mistyped space spoils two words, or makes one of two.
        joined = OSA.distance("".join(ours.words), "".join(theirs.words))
        return (
            None if ours.marks == theirs.marks and joined <= (len(ours.words) != len(theirs.words)) else found
        )
