"""Whether an index's normalised texts and term hashes are the ones that this installation would give."""

import unicodedata
from collections.abc import Collection
from importlib import metadata

from fuzzyspark.conditions.base import Condition
from fuzzyspark.index.manifest import Manifest

VERSION = 3
"""Raise it with any change to those values. `tests/index/test_preparation.py` notices such a change."""


def name_preparer(texts: Collection[Condition]) -> str:
    normalizers = [each.normalizer for each in texts if each.normalizer]
    packages = {
        "PyStemmer": any(each.stem for each in normalizers),
        "anyascii": any(each.transliterate for each in normalizers),
        "nicknames": any(each.method == "name" for each in texts),
        "phonenumbers": any(each.style == "phone" for each in normalizers),
        "text2num": any(each.style in ("company", "address") for each in normalizers),
    }
    versions = (f"{name} {metadata.version(name)}" for name, used in packages.items() if used)
    return ", ".join([f"version {VERSION}", f"Unicode {unicodedata.unidata_version}", *versions])


def is_current(manifest: Manifest) -> bool:
    return manifest.prepared_by == name_preparer(manifest.texts)
