"""People's names."""

import re
from collections.abc import Mapping

from rapidfuzz.distance import OSA

from fuzzyspark.text.given_names import are_other_names, list_usual_forms, relate
from fuzzyspark.text.styles.base import Conflict, Style, Wording
from fuzzyspark.text.word_pairs import are_alike, split_words
from fuzzyspark.text.word_steps import Replacer, WordStep

_TITLES = {
    "male": "mr|mister|sir|lord|herr|monsieur|señor|senor|signor|signore|dhr|^sr",
    "female": "mrs|ms|miss|dame|lady|madam|frau|madame|mme|mademoiselle|mlle|señora|senora|señorita"
    "|senorita|sra|srta|signora|signorina|mevr",
}
_TITLE = re.compile(
    rf"\b(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _TITLES.items())})\b", re.IGNORECASE
)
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
_MOST_WORDS = 6
"""More make a list of people."""


class PersonStyle(Style):
    def list_steps(self) -> dict[str, WordStep]:
        return {"generations": Replacer({(word,): (short,) for word, short in _GENERATIONS.items()})}

    def read(self, text: str, written: str) -> Wording:
        """A remark in brackets is no part of the name."""
        remark = re.findall(r"\w+", written.partition("(")[2].lower()) if "(" in written else ()
        return Wording([word for word in split_words(text) if word not in remark], self.mark(written))

    def mark(self, written: str) -> Mapping[str, str]:
        genders = {found.lastgroup for found in _TITLE.finditer(written)}
        return {"title": str(genders.pop())} if len(genders) == 1 else {}

    def are_alike(self, a: str, b: str) -> bool:
        if {a, b} <= _NUMERALS or a.isdigit() or b.isdigit():
            return False
        usual = list_usual_forms()
        if relate(a, b) or usual.get(a, a) == usual.get(b, b):
            return True
        # Another letter in a word of one or two may well make another initial or name.
        typo = OSA.distance(a, b) == 1 and (len(a) != len(b) or not all(map(_SHORT_NAME.fullmatch, (a, b))))
        alike = typo or are_alike(a, b) or are_alike(usual.get(a, a), usual.get(b, b))
        return alike and not are_other_names(a, b)

    def find_conflict(self, ours: Wording, theirs: Wording) -> Conflict | None:
        if max(len(ours.words), len(theirs.words)) > _MOST_WORDS or not (
            found := super().find_conflict(ours, theirs)
        ):
            return None
        # A mistyped space spoils two words, or makes one of two.
        joined = OSA.distance("".join(ours.words), "".join(theirs.words))
        return (
            None if ours.marks == theirs.marks and joined <= (len(ours.words) != len(theirs.words)) else found
        )
