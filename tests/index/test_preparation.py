"""An index is stale only when what it stores would differ, and loading one reads little of it."""

import hashlib
import unicodedata

import pytest

import fuzzyspark as fs
from fuzzyspark.conditions.presets import PRESETS
from fuzzyspark.index import folder, preparation
from fuzzyspark.index.manifest import Manifest
from fuzzyspark.metrics.registry import METRICS
from fuzzyspark.text.rarity import count_terms
from fuzzyspark.text.strings import Texts

VALUES = [
    "Dr. Zoë O'Brien-Smith & Sons (Pty) Ltd.",
    "X.Y.Z.  Trading\tCo, NY",
    "Flat 3A, 12½ High St. #4",
    "C++ C# A+ -5 <5 3.5 .5 1.2.2020 40mg kx-tg6700b",
    "ＦＵＬＬ ﬁ İstanbul Straße e\u0301 ™ 北方贸易 شركة север ёж",
    "the",
    "?!",
    " ",
    "\u200b",
    "a" * 70,
]
CHARACTERS = [f"a{char}b {char}1" for char in map(chr, [*range(1, 0x3100), *range(0xFB00, 0x10000)])]
WORDS = {"synonyms": {"ny": "new york", "co": "company"}, "stop_words": ["the"], "suffixes": ["ltd", "pty"]}
NORMALIZERS = [
    {},
    {"case": False, "accents": False, "punctuation": False},
    {"delimiters": "+", "ignore": "'", "split_numbers": True, "join_initials": True, "salutations": ["dr"]},
    {**WORDS, "sort_words": True},
    {"remove_spaces": True},
]


def digest(value):
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def test_what_an_index_stores_is_as_its_version_says():
    """If this fails, users' indexes hold other values: raise `preparation.VERSION`, then the digests."""
    texts = [fs.Normalizer(**options).apply(VALUES) for options in NORMALIZERS]
    texts += [preset("a").normalize.apply(VALUES) for preset in PRESETS.values()]
    metrics = [*(each() for each in METRICS.values()), fs.TfIdf(q=2), fs.TfIdf(words=True)]
    counts = [count_terms(Texts(texts[0]), each.weighed_terms) for each in metrics if each.weighed_terms]
    terms = [sorted(zip(keys.tolist(), times.tolist(), strict=True)) for keys, times in counts]
    assert (preparation.VERSION, digest(texts), digest(terms)) == (3, "22e9a1c9864a", "305e96912485")
    if unicodedata.unidata_version == "14.0.0":
        assert digest(fs.Normalizer().apply(CHARACTERS)) == "24723b447f48"


def test_a_package_counts_only_for_the_indexes_that_use_it(monkeypatch):
    conditions = fs.Text("a"), fs.Text("a", normalize={"stem": True}), fs.phone("a"), fs.person("a")
    manifests = [Manifest(on=on, columns={}) for on in conditions]
    manifests = [each.replace(prepared_by=preparation.name_preparer(each.texts)) for each in manifests]
    assert all(map(preparation.is_current, manifests))
    monkeypatch.setattr(preparation.metadata, "version", lambda _: "99")
    assert list(map(preparation.is_current, manifests)) == [True, False, False, False]


def test_loading_leaves_large_files_unread_and_a_join_notices_their_damage(spark, tmp_path, monkeypatch):
    table = spark.range(300, numPartitions=1).selectExpr("md5(string(id)) AS name")
    fs.build_index(table, "name", tmp_path)
    for checksums in tmp_path.rglob("*.crc"):  # only Hadoop's local file system keeps these
        checksums.unlink()
    (file,) = tmp_path.glob("parts/*/*.parquet")
    content = bytearray(file.read_bytes())
    content[2000] ^= 1
    file.write_bytes(content)
    monkeypatch.setattr(folder, "_QUICKLY_SUMMED", 1000)
    index = fs.load_index(spark, tmp_path)
    with pytest.raises(Exception, match="CRC"):
        index.rows.collect()
    for check in (index.verify, index.refresh):
        with pytest.raises(fs.DataError, match="is damaged"):
            check()
