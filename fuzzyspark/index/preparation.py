"""Whether an index's normalised texts and term hashes are the ones that this installation would give."""

import unicodedata
from importlib import metadata

from fuzzyspark.index.manifest import Manifest

VERSION = 1
"""Raise it with any change to those values. `tests/index/test_preparation.py` notices such a change."""

# Format 1 recorded a digest of the source files. These are how it starts for release 0.1.0, whose values are
# those of version 1, by the version of Unicode: with a PyStemmer that gave no true version, and with 3.1.0.
_FORMAT_1 = {
    "14.0.0": ("cf87d8d3", "6248c5e6"),
    "15.0.0": ("a5f246dd", "7cacf71e"),
    "15.1.0": ("41ad990c", "debe0abe"),
    "16.0.0": ("900cd43f", "256ce0c7"),
}


def name_preparer(manifest: Manifest) -> str:
    name = f"version {VERSION}, Unicode {unicodedata.unidata_version}"
    return f"{name}, PyStemmer {metadata.version('pystemmer')}" if _has_stems(manifest) else name


def is_current(manifest: Manifest) -> bool:
    recorded = manifest.prepared_by
    for unicode, digests in _FORMAT_1.items():
        if recorded[:8] in digests:
            stemmer = ", PyStemmer 3.1.0" if recorded[:8] == digests[1] and _has_stems(manifest) else ""
            recorded = f"version 1, Unicode {unicode}{stemmer}"
    return recorded == name_preparer(manifest)


def _has_stems(manifest: Manifest) -> bool:
    return any(each.normalizer and each.normalizer.stem for each in manifest.texts)
