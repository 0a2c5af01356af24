"""Fuzzy joins for Apache Spark that return exactly what brute force would."""

from fuzzyspark.conditions.any_of import AnyOf
from fuzzyspark.conditions.block_keys import PhoneticKey, PrefixKey, QGramKey
from fuzzyspark.conditions.date import Date
from fuzzyspark.conditions.different import Different
from fuzzyspark.conditions.exact import Exact
from fuzzyspark.conditions.geo import Geo
from fuzzyspark.conditions.number import Number
from fuzzyspark.conditions.phonetic import Phonetic
from fuzzyspark.conditions.presets import address, company, email, person, phone, product, url
from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import CheckFailed, ConfigError, DataError, FuzzySparkError
from fuzzyspark.estimation.api import estimate
from fuzzyspark.explanation.api import explain_pair
from fuzzyspark.functions.columns import normalize, phonetic, register, similarity
from fuzzyspark.grouping.api import fuzzy_group
from fuzzyspark.grouping.golden import golden_records
from fuzzyspark.index.api import Index, build_index, load_index
from fuzzyspark.joining.api import fuzzy_join
from fuzzyspark.learning.api import learn
from fuzzyspark.metrics.sets import Cosine, Jaccard, TfIdf
from fuzzyspark.options.rule import Rule, load_rule
from fuzzyspark.state.group_ids import group_changes
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.word_lists import word_list
from fuzzyspark.tuning.api import tune

__all__ = [
    "AnyOf",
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
    "Rule",
    "Text",
    "TfIdf",
    "address",
    "build_index",
    "company",
    "email",
    "estimate",
    "explain_pair",
    "fuzzy_group",
    "fuzzy_join",
    "golden_records",
    "group_changes",
    "learn",
    "load_index",
    "load_rule",
    "normalize",
    "person",
    "phone",
    "phonetic",
    "product",
    "register",
    "similarity",
    "tune",
    "url",
    "word_list",
]
