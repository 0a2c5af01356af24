"""The character rules applied to a whole batch at once, as one array of code points."""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from fuzzyspark.kernels.words import split_words
from fuzzyspark.text.characters import classify, fold_accent, fold_case, fold_form, may_combine
from fuzzyspark.text.strings import Texts

_NUL = "\0"
_NOT_ONE_TO_ONE = sys.maxunicode + 1
_PILE = 100
_PILE_OF_MARKS = re.compile(rf"([^\w\s]{{{_PILE}}})")


class CharacterTable:
    """A function of one character, computed once for each code point that turns up."""

    def __init__(self, function: Callable[[str], int], dtype: type) -> None:
        self._function = function
        self._results: np.ndarray = np.zeros(sys.maxunicode + 1, dtype)  # Result + 1; 0 until computed.

    def __getitem__(self, points: np.ndarray) -> np.ndarray:
        results = self._results.take(points)
        if not results.all():
            for point in np.unique(points[results == 0]).tolist():
                self._results[point] = self._function(chr(point)) + 1
            results = self._results.take(points)
        results -= 1
        return results


class _Translation(dict[int, str]):
    """The same for `str.translate`, where a character may become none or several."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, point: int) -> str:
        return self.setdefault(point, self._function(chr(point)))

    def apply(self, texts: Texts) -> Texts:
        """`translate` for each of them."""
        places, distinct = pd.factorize(texts.points)
        pieces = Texts(list(map(self.__getitem__, distinct.tolist()))).gather(places)
        return Texts.of_points(pieces.points, pieces.offsets[texts.offsets])


_KINDS = CharacterTable(classify, np.uint8)
_USUAL_FORMS = _Translation(lambda char: " " if char == _NUL else fold_form(char))


class CharacterFolder:
    """Folds width, case, accents and punctuation, and leaves single spaces between words."""

    def __init__(self, case: bool, accents: bool, punctuation: bool, delimiters: str, ignore: str) -> None:
        self._rules = [rule for rule, wanted in ((fold_case, case), (fold_accent, accents)) if wanted]
        self._punctuation = punctuation
        self._replaced = dict.fromkeys(delimiters.replace(_NUL, "").translate(_USUAL_FORMS), " ")
        self._replaced |= dict.fromkeys(ignore.replace(_NUL, "").translate(_USUAL_FORMS), "")
        self._folded = _Translation(self._fold_character)
        self._one_to_one = CharacterTable(self._fold_to_one_point, np.uint32)

    def __call__(self, texts: Texts) -> Texts:
        if not len(texts):
            return texts
        points = self._one_to_one[texts.points]
        awkward = np.flatnonzero(points == _NOT_ONE_TO_ONE)
        folded = Texts.of_points(points, texts.offsets)
        if len(awkward):  # the few values that change length, or need composing
            rows = np.unique(np.searchsorted(texts.offsets, awkward, "right") - 1)
            forms = _USUAL_FORMS.apply(texts.gather(rows)).strings.tolist()
            folded = folded.patch(rows, self._folded.apply(Texts(list(map(_compose, forms)))))
        return self._split_words(folded)

    def _fold_character(self, char: str) -> str:
        folded = self._replaced.get(char, char)
        for rule in self._rules:
            folded = "".join(map(rule, folded))
        return folded

    def _fold_to_one_point(self, char: str) -> int:
        form = char.translate(_USUAL_FORMS)
        folded = _compose(form).translate(self._folded)
        return ord(folded) if len(form) == len(folded) == 1 and not may_combine(form) else _NOT_ONE_TO_ONE

    def _split_words(self, texts: Texts) -> Texts:
        out, ends = np.empty(len(texts.points), np.uint32), np.zeros(len(texts) + 1, np.int64)
        split_words(texts.points, _KINDS[texts.points], texts.offsets, self._punctuation, out, ends)
        return Texts.of_points(out[: ends[-1]], ends)


get_folder = lru_cache(maxsize=32)(CharacterFolder)


def _compose(text: str) -> str:
    """Unicode's NFC. It takes quadratic time on a pile of marks, so those are composed in pieces."""
    if len(text) < _PILE:
        return unicodedata.normalize("NFC", text)
    return "".join(unicodedata.normalize("NFC", piece) for piece in _PILE_OF_MARKS.split(text))
