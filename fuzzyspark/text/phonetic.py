"""Phonetic codes. Each word is coded alone, and a value's code is its words' codes in order."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from doublemetaphone import doublemetaphone

from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.text.batch_rules import get_folder
from fuzzyspark.text.ranges import expand_ranges, make_offsets
from fuzzyspark.text.strings import Texts

# Every mix of primary and alternate codes is listed for this many words of a value, so 8 codes at most.
_MIXED_WORDS = 3
_REFINED_DIGITS = str.maketrans("abcdefghijklmnopqrstuvwxyz", "01360240043788015936020505")


def _code_refined_soundex(word: str) -> str:
    return word[0].upper() + "".join(digit for digit, _ in groupby(word.translate(_REFINED_DIGITS)))


_CODERS: dict[str, Callable[[str], Any]] = {
    "double_metaphone": doublemetaphone,
    "metaphone": jellyfish.metaphone,
    "nysiis": jellyfish.nysiis,
    "refined_soundex": _code_refined_soundex,
    "soundex": jellyfish.soundex,
}
CODES = tuple(_CODERS)


def check_code(code: str, length: int | None = None) -> str:
    """The code. Raises `ConfigError` unless `PhoneticCodes` can use these options."""
    if code not in CODES:
        raise ConfigError(describe_unknown("phonetic code", code, CODES))
    if length is not None and (type(length) is not int or length < 1):
        raise ConfigError(f"length must be a whole number from 1, not {length!r}")
    return code


class PhoneticCodes:
    """The codes of some values. A value has none if no word of it has one.

    `length` cuts each word's code. A word that has no code, such as a number or one in another script,
    stands for itself, so that "Depot 1" does not sound like "Depot 2".

    >>> PhoneticCodes(Texts(["Smith", "Jon Smyth", "北方"]), "soundex").pick().to_pylist()
    [b'S530', b'J500 S530', None]
    """

    def __init__(self, texts: Texts, code: str, length: int | None = None) -> None:
        values = pc.split_pattern(get_folder(True, True, True, "", "'")(texts).to_bytes(), b" ")
        words = values.values.dictionary_encode()
        self._offsets, self._words = values.offsets.to_numpy(), words.indices.to_numpy()
        codes = _code_words(words.dictionary, check_code(code, length), length)
        self._spellings = pa.concat_arrays([pc.coalesce(each, words.dictionary) for each in codes])
        """Each distinct word's primary code or else the word, and then likewise any alternate."""
        self._distinct = len(words.dictionary)
        self._has_code = np.diff(self._count_before(codes[0].is_valid())[self._offsets]) > 0
        self._double = self._count_before(pc.not_equal(codes[0], codes[-1]).fill_null(False))
        """For each word, how many earlier ones have two codes."""
        self._mixed = np.minimum(np.diff(self._double[self._offsets]), _MIXED_WORDS)

    def pick(self, *, alternate: bool = False) -> pa.Array:
        """Each value's first code, or its last one, or null."""
        joined = self._join(np.arange(len(self._mixed)), ((1 << self._mixed) - 1) * alternate)
        return pc.if_else(self._has_code, joined, None)

    def list_all(self) -> tuple[np.ndarray, Texts]:
        """Every code, value by value with the primary one first, and the row that each belongs to."""
        rows, mixes = expand_ranges(np.zeros_like(self._mixed), (1 << self._mixed) * self._has_code)
        return rows, Texts.of_bytes(self._join(rows, mixes))

    def _count_before(self, marked: pa.Array) -> np.ndarray:
        return make_offsets(marked.to_numpy(zero_copy_only=False)[self._words])

    def _join(self, rows: np.ndarray, mixes: np.ndarray) -> pa.Array:
        """A mix has a bit for each of its row's first words with two codes, which picks the alternate."""
        starts, counts = self._offsets[rows], np.diff(self._offsets)[rows]
        entries, at = expand_ranges(starts, counts)
        places = self._words[at]
        if mixes.any():
            bits = (self._mixed[rows] + self._double[starts])[entries] - self._double[at + 1]
            mixed = (self._double[at + 1] > self._double[at]) & (bits >= 0)
            places = places + self._distinct * (mixed & mixes[entries] >> np.maximum(bits, 0))
        values = pa.LargeListArray.from_arrays(make_offsets(counts), self._spellings.take(places))
        return pc.binary_join(values, pa.scalar(b" ", pa.large_binary()))


def _code_words(words: pa.Array, code: str, length: int | None) -> list[pa.Array]:
    """The primary code of each word, or null, and for Double Metaphone the alternate too."""
    strings = words.view(pa.large_string())
    plain = pc.ascii_is_alpha(strings)
    found = list(map(_CODERS[code], strings.filter(plain).to_numpy(zero_copy_only=False).tolist()))
    if code == "double_metaphone":
        first, second = (_read_codes([each[n] for each in found], length) for n in range(2))
        codes = [pc.coalesce(first, second), pc.coalesce(second, first)]
    else:
        codes = [_read_codes(found, length)]
    return [pc.replace_with_mask(pa.nulls(len(words), words.type), plain, each) for each in codes]


def _read_codes(codes: Sequence[str], length: int | None) -> pa.Array:
    """Cut to the length, and null for an empty one."""
    array = pa.array(codes, pa.large_string())
    array = pc.utf8_slice_codeunits(array, 0, length) if length else array
    return pc.if_else(pc.equal(array, ""), None, array).cast(pa.large_binary())
