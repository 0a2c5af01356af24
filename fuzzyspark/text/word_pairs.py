"""Which words of two values agree, and which are left over."""

import re
from collections.abc import Callable, Sequence

from rapidfuzz.distance import OSA, LCSseq, Prefix

_RUN = 4
_WORD = re.compile(r"[\u3400-\u9fff\uac00-\ud7af]|[^\s\u3400-\u9fff\uac00-\ud7af]+")
_DIRECTION = re.compile("north|south|east|west|nord|sud|ost|oeste|ouest|leste|^este")


def split_words(text: str) -> list[str]:
    """Each Chinese character and Korean syllable counts as one."""
    return text.split() if text.isascii() else _WORD.findall(text)


def drop_shared(ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each side's words that the other lacks."""
    return [each for each in ours if each not in theirs], [each for each in theirs if each not in ours]


def find_partner(
    word: str, own: list[str], others: list[str], alike: Callable[[str, str], bool]
) -> str | None:
    """What accounts for a word among the other value's unshared ones. `own` has those of its own value."""
    for other in others:
        if alike(word, other):
            return other
    if len(own) == len(others) == 1:
        return None
    firsts = [other[0] for other in others]
    for at in range(len(others) - 1) if word[0] in firsts else ():
        if firsts[at] == word[0] and (size := _count_run(others, at, word)):
            return " ".join(others[at : at + size])
    place = own.index(word)
    for start in range(max(place - _RUN + 1, 0), min(place + 1, len(own) - 1)):
        for other in others if own[start][0] in firsts else ():
            if other[0] == own[start][0] and _count_run(own, start, other) > place - start:
                return other
    return None


def _count_run(parts: list[str], start: int, whole: str) -> int:
    """How many of the parts a word initials, or joins with at most one typo if it is long. 0 for none."""
    run = parts[start : start + _RUN]
    if 1 < len(whole) <= len(run) and all(map(str.startswith, run, whole)):
        return len(whole)
    joined = run[0]
    for size, part in enumerate(run[1:], 2):
        joined += part
        if abs(len(joined) - len(whole)) <= 1 and OSA.distance(joined, whole) <= (len(whole) > 5):
            return size
    return 0


def are_rivals(a: str, b: str) -> bool:
    """Whether two words that are not `are_alike` look like members of one class: N and S, or AA and AAA."""
    if a[0].isdigit() or b[0].isdigit():
        return a[0].isdigit() and b[0].isdigit()
    return (len(a) <= 3 >= len(b) and OSA.distance(a, b) == 1) or bool(
        _DIRECTION.match(a) and _DIRECTION.match(b)
    )


def are_alike(a: str, b: str) -> bool:
    """Whether one word may be the other mistyped, cut short or inflected. Short words and numbers may not."""
    if (a[0] != b[0] and OSA.distance(a, b) > 1) or (
        a.endswith("less") != b.endswith("less") and OSA.distance(a, b) > 2
    ):
        return False
    short, long = (a, b) if len(a) <= len(b) else (b, a)
    if short.isdigit() or long.isdigit() or (len(long) < 4 and not long.isalpha()):
        return False
    edits, start = OSA.distance(short, long), Prefix.similarity(short, long)
    typo = (edits == 1 and len(long) >= 4) or (edits == 2 and start > 0 and len(short) >= 5)
    cut = start > 0 and edits >= 2 and long.isalpha() and LCSseq.similarity(short, long) == len(short)
    if not (typo or cut or start >= max(4, 0.7 * len(short))):
        return False
    ours, theirs = _DIRECTION.findall(a), _DIRECTION.findall(b)
    return not ours or not theirs or ours == theirs
