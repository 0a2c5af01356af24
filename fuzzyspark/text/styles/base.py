"""A style: the part of a preset that word lists cannot express."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fuzzyspark.text.word_pairs import (
    are_alike,
    are_rivals,
    drop_shared,
    find_partner,
    split_words,
)
from fuzzyspark.text.word_steps import WordStep

END = "\0"

Conflict = tuple[str, str]
"""A word of each value. One is empty if that value lacks it."""


class Wording(NamedTuple):
    """One value, as the search for conflicts reads it."""

    words: list[str]
    marks: Mapping[str, str]
    """What it says of some classes, of which a thing has one member: its flat, say, or its title's gender."""


class Style:
    """By itself, it finds a conflict where two unrelated words have the same place, or the same class."""

    are_alike: Callable[[str, str], bool] = staticmethod(are_alike)
    most_words = 40
    """In a longer text, some words always differ."""
    is_reworded = False
    """Whether each source adds words of its own. A place then counts only if little else differs."""

    def rewrite(self, text: str, region: str | None) -> str:
        """Before anything is folded. `text` has many values, with `END` before and after each."""
        return text

    def list_steps(self) -> dict[str, WordStep]:
        """They come before the word lists are applied."""
        return {}

    def list_last_steps(self) -> dict[str, WordStep]:
        return {}

    def read(self, text: str, written: str) -> Wording:
        """From the value after and before it was normalised."""
        return Wording(split_words(text), self.mark(written))

    def mark(self, written: str) -> Mapping[str, str]:
        return {}

    def find_conflict(self, ours: Wording, theirs: Wording) -> Conflict | None:
        for name, member in ours.marks.items():
            if theirs.marks.get(name, member) != member:
                return f"{name} {member}", f"{name} {theirs.marks[name]}"
        if max(len(ours.words), len(theirs.words)) > self.most_words:
            return None
        left, right = drop_shared(ours.words, theirs.words)
        needed = 1 if not self.is_reworded else 2 if len(left) + len(right) <= 3 else 3
        for a in left if right else ():
            if find_partner(a, left, right, self.are_alike) is None:
                for b in right:
                    rivals = _count_neighbours(ours.words, a, theirs.words, b) >= needed or are_rivals(a, b)
                    if rivals and find_partner(b, right, left, self.are_alike) is None:
                        return a, b
        return self.judge_rest(ours, theirs, left, right)

    def judge_rest(
        self, ours: Wording, theirs: Wording, left: list[str], right: list[str]
    ) -> Conflict | None:
        """For values whose unshared words, `left` and `right`, do not conflict with each other."""
        return None


def _count_neighbours(ours: list[str], a: str, theirs: list[str], b: str) -> int:
    """On how many sides the two have the same word, or nothing. A number and a word share no place."""
    if a[0].isdigit() != b[0].isdigit() and len(a) + len(b) > 2:
        return 0
    p, q = ours.index(a), theirs.index(b)
    return (ours[p - 1 : p] == theirs[q - 1 : q]) + (ours[p + 1 : p + 2] == theirs[q + 1 : q + 2])


def find_swapped_numbers(ours: Sequence[str], theirs: Sequence[str]) -> Conflict | None:
    """Two numbers that have changed places among the same words."""
    if len(ours) != len(theirs):
        return None
    differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    return (
        differing[0] if differing and all(a[0].isdigit() and b[0].isdigit() for a, b in differing) else None
    )
