"""Lossy blocking keys. With `block=`, only pairs that share one of its keys are compared."""

from typing import Literal

import numpy as np
from pydantic import Field

from fuzzyspark.spec.base import Normalize, OnColumns, cleaned
from fuzzyspark.spec.gates import PhoneticCode
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.phonetic import phonetic_codes
from fuzzyspark.text.terms import Cutter
from fuzzyspark.text.texts import Texts, ranges


class BlockKey(OnColumns):
    """Gives each value its keys, from its normalised text. A missing value has none."""

    normalize: Normalize = Field(default_factory=Normalizer)

    def codes(self, column: Texts) -> Codes:
        return self._codes(cleaned(column, self.normalize))

    def _codes(self, texts: Texts) -> Codes:
        raise NotImplementedError


class PhoneticKey(BlockKey):
    """The value's phonetic codes."""

    kind: Literal["phonetic"] = "phonetic"
    code: PhoneticCode = "double_metaphone"
    length: int | None = Field(None, ge=1)

    def _codes(self, texts: Texts) -> Codes:
        return Codes.of_lists(phonetic_codes(texts.strings.tolist(), self.code, self.length))


class PrefixKey(BlockKey):
    """The value's first `length` characters."""

    kind: Literal["prefix"] = "prefix"
    length: int = Field(3, ge=1, le=1000)

    def _codes(self, texts: Texts) -> Codes:
        return Codes.of_texts(texts, self.length)


class QGramKey(BlockKey):
    """Each of the value's first `prefix` runs of `q` characters, wherever among those the other has it."""

    kind: Literal["qgram"] = "qgram"
    q: int = Field(3, ge=1, le=16)
    prefix: int = Field(3, ge=1, le=100)

    def _codes(self, texts: Texts) -> Codes:
        grams = Cutter(self.q, by_word=False).cut(texts)
        rows, places = ranges(grams.offsets[:-1], np.minimum(np.diff(grams.offsets), self.prefix))
        return Codes(rows, grams.hashes[places])
