"""Phonetic codes as plain tuples."""

from fuzzyspark.text.phonetic import PhoneticCodes
from fuzzyspark.text.strings import Texts


def code_phonetically(values, code, length=None):
    rows, codes = PhoneticCodes(Texts(values), code, length).list_all()
    found = [()] * len(values)
    for row, each in zip(rows, codes.strings, strict=True):
        found[row] += (each,)
    return found
