"""Fuzzy joins for Apache Spark that return exactly what brute force would."""

from fuzzyspark.api.columns import normalize, phonetic, register, similarity
from fuzzyspark.api.group import fuzzy_group
from fuzzyspark.api.index import Index, build_index, load_index
from fuzzyspark.api.join import fuzzy_join
from fuzzyspark.api.tune import estimate, explain_pair, tune
from fuzzyspark.errors import CheckFailed, ConfigError, DataError, FuzzySparkError
from fuzzyspark.metrics.sets import Cosine, Jaccard, TfIdf
from fuzzyspark.spec.blocking import PhoneticKey, PrefixKey, QGramKey
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.gates import Different, Exact, Phonetic
from fuzzyspark.spec.nearness import Date, Geo, Number
from fuzzyspark.spec.presets import address, company, person, product
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.word_lists import word_list

__all__ = [
    "CheckFailed",
    "ConfigError",
    "Cosine",
    "DataError",
    "Date",
    "Different",
    "Exact",
    "FuzzySparkError",
    "Geo",
    "Index",
    "Jaccard",
    "Normalizer",
    "Number",
    "Phonetic",
    "PhoneticKey",
    "PrefixKey",
    "QGramKey",
    "Text",
    "TfIdf",
    "address",
    "build_index",
    "company",
    "estimate",
    "explain_pair",
    "fuzzy_group",
    "fuzzy_join",
    "load_index",
    "normalize",
    "person",
    "phonetic",
    "product",
    "register",
    "similarity",
    "tune",
    "word_list",
]
