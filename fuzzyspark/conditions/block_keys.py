"""Lossy blocking keys. With `block=`, only pairs that share one of its keys are compared."""

from typing import Literal

import numpy as np
from pydantic import Field

from fuzzyspark.conditions.base import Normalize, OnColumns, clean_column
from fuzzyspark.conditions.phonetic import PhoneticCode
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.ranges import expand_ranges
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import Cutter


class BlockKey(OnColumns):
    """Gives each value its keys, from its normalised text. A missing value has none."""

    normalize: Normalize = Field(default_factory=Normalizer)

    def make_codes(self, column: Texts) -> Codes:
        return self._code(clean_column(column, self.normalize))

    def _code(self, texts: Texts) -> Codes:
        raise NotImplementedError


class PhoneticKey(BlockKey):
    """The value's phonetic codes."""

    kind: Literal["phonetic"] = "phonetic"
    code: PhoneticCode = "double_metaphone"
    length: int | None = Field(None, ge=1)

    def _code(self, texts: Texts) -> Codes:
        return Codes.from_sounds(texts, self.code, self.length)


class PrefixKey(BlockKey):
    """The value's first `length` characters."""

    kind: Literal["prefix"] = "prefix"
    length: int = Field(3, ge=1, le=1000)

    def _code(self, texts: Texts) -> Codes:
        return Codes.from_texts(texts, self.length)


class QGramKey(BlockKey):
    """Each of the value's first `prefix` runs of `q` characters, wherever among those the other has it."""

    kind: Literal["qgram"] = "qgram"
    q: int = Field(3, ge=1, le=16)
    prefix: int = Field(3, ge=1, le=100)

    def _code(self, texts: Texts) -> Codes:
        grams = Cutter(self.q, by_word=False).cut(texts)
        rows, places = expand_ranges(grams.offsets[:-1], np.minimum(np.diff(grams.offsets), self.prefix))
        return Codes(rows, grams.hashes[places])
