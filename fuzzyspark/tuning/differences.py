"""Marking where two texts differ, word by word."""

import re
from itertools import groupby

from rapidfuzz.distance import OSA, Levenshtein

SAME, RESPELT, UNSHARED = 0, 1, 2
_ALIKE = 0.65
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+")


def mark_differences(left: str, right: str) -> list[list[tuple[str, int]]]:
    """Each text in runs: `UNSHARED` words, `RESPELT` letters of words that are alike, and the `SAME` rest.

    Letter case, punctuation and word order are not marked.
    """
    ours, theirs = (list(_WORD.finditer("".join(each.lower()[0] for each in text))) for text in (left, right))
    marks = [SAME] * len(left), [SAME] * len(right)
    for marked, words in zip(marks, (ours, theirs), strict=True):
        for word in words if ours and theirs else ():
            marked[word.start() : word.end()] = [UNSHARED] * len(word[0])
    likeness = {(a, b): OSA.normalized_similarity(a[0], b[0]) for a in ours for b in theirs}
    free = {*ours, *theirs}
    for a, b in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[a, b] >= _ALIKE and {a, b} <= free:
            free -= {a, b}
            for edit in Levenshtein.opcodes(a[0], b[0]):
                spans = (edit.src_start, edit.src_end), (edit.dest_start, edit.dest_end)
                for marked, word, span in zip(marks, (a, b), spans, strict=True):
                    for at in range(*span):
                        marked[word.start() + at] = SAME if edit.tag == "equal" else RESPELT
    return [
        [
            ("".join(letter for letter, _ in run), mark)
            for mark, run in groupby(zip(text, marked, strict=True), key=lambda each: each[1])
        ]
        for text, marked in zip((left, right), marks, strict=True)
    ]
