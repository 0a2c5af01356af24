"""Which words of two values agree, and which are left over."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA, LCSseq, Prefix

_MOST_LEFT_OVER = 12
"""With more, the values are long texts, in which some words always differ."""
_RUN = 4
_WORD = re.compile(r"[\u3400-\u9fff\uac00-\ud7af]|[^\s\u3400-\u9fff\uac00-\ud7af]+")
_DIRECTION = re.compile("north|south|east|west|nord|sud|ost|oeste|ouest|leste|^este")


class Pairing(NamedTuple):
    """Beside the words that both values have."""

    alike: list[tuple[str, str]]
    left: list[str]
    right: list[str]


def split_words(text: str) -> list[str]:
    """Each Chinese character and Korean syllable counts as one."""
    return text.split() if text.isascii() else _WORD.findall(text)


def drop_shared(ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each side's distinct words that the other lacks."""
    left, right = dict.fromkeys(ours), dict.fromkeys(theirs)
    return [each for each in left if each not in right], [each for each in right if each not in left]


def pair_words(ours: Sequence[str], theirs: Sequence[str], alike: Callable[[str, str], bool]) -> Pairing:
    left, right = drop_shared(ours, theirs)
    pairs: list[tuple[str, str]] = []
    if max(len(left), len(right)) > _MOST_LEFT_OVER:
        return Pairing(pairs, [], [])
    if len(left) > 1 and right:
        pairs += _take_runs(left, right)
    if len(right) > 1 and left:
        pairs += [(a, b) for b, a in _take_runs(right, left)]
    for a in list(left):
        for b in right:
            if alike(a, b):
                left.remove(a)
                right.remove(b)
                pairs.append((a, b))
                break
    return Pairing(pairs, left, right)


def _take_runs(parts: list[str], wholes: list[str]) -> list[tuple[str, str]]:
    """Removes the runs of `parts` that one of `wholes` joins, perhaps with a typo, or initials."""
    taken = []
    for whole in list(wholes):
        for start in (n for n in range(len(parts) - 1) if parts[n][0] == whole[0]):
            runs = (parts[start:stop] for stop in range(start + 2, min(start + _RUN, len(parts)) + 1))
            if run := next((each for each in runs if _spells(each, whole)), None):
                del parts[start : start + len(run)]
                wholes.remove(whole)
                taken.append((" ".join(run), whole))
                break
    return taken


def _spells(run: list[str], whole: str) -> bool:
    return OSA.distance("".join(run), whole) <= (len(whole) > 5) or "".join(each[0] for each in run) == whole


def are_rivals(a: str, b: str) -> bool:
    """Whether two words that are not `are_alike` look like members of one class: N and S, or AA and AAA."""
    if a[0].isdigit() or b[0].isdigit():
        return a[0].isdigit() and b[0].isdigit()
    return (max(len(a), len(b)) <= 3 and OSA.distance(a, b) == 1) or bool(
        _DIRECTION.match(a) and _DIRECTION.match(b)
    )


@lru_cache(maxsize=1 << 16)
def are_alike(a: str, b: str) -> bool:
    """Whether one word may be the other mistyped, cut short or inflected. Short words and numbers may not."""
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
