"""Fuzzy joins for Apache Spark that return exactly what brute force would."""

from fuzzyspark.api.join import fuzzy_join
from fuzzyspark.errors import CheckFailed, ConfigError, DataError, FuzzySparkError
from fuzzyspark.metrics.sets import Cosine, Jaccard, TfIdf
from fuzzyspark.spec.blocking import PhoneticKey, PrefixKey, QGramKey
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.gates import Different, Exact, Phonetic
from fuzzyspark.spec.nearness import Date, Geo, Number
from fuzzyspark.text.normalizer import Normalizer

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
    "Jaccard",
    "Normalizer",
    "Number",
    "Phonetic",
    "PhoneticKey",
    "PrefixKey",
    "QGramKey",
    "Text",
    "TfIdf",
    "fuzzy_join",
]
