"""The metrics by name. To add one, define it and list it here."""

from collections.abc import Mapping

from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.metrics.base import Metric
from fuzzyspark.metrics.contacts import Email, Phone, Url
from fuzzyspark.metrics.edits import DamerauLevenshtein, Hamming, Indel, Levenshtein, NeedlemanWunsch, Osa
from fuzzyspark.metrics.hybrid import Hybrid
from fuzzyspark.metrics.jaro import Jaro, JaroWinkler
from fuzzyspark.metrics.names import Name
from fuzzyspark.metrics.sets import Cosine, Jaccard, PairLetters, TfIdf
from fuzzyspark.metrics.words import AnyOrder, Partial, TokenSet, TokenSort, WRatio

METRICS: dict[str, type[Metric]] = {
    metric.model_fields["name"].default: metric
    for metric in (
        AnyOrder,
        Levenshtein,
        DamerauLevenshtein,
        Osa,
        Hamming,
        Indel,
        Jaro,
        JaroWinkler,
        NeedlemanWunsch,
        TokenSort,
        TokenSet,
        Partial,
        WRatio,
        PairLetters,
        Jaccard,
        Cosine,
        TfIdf,
        Hybrid,
        Name,
        Email,
        Phone,
        Url,
    )
}


def read_metric(value: object) -> Metric:
    """A metric from itself, its name, or a table of its name and options."""
    if isinstance(value, Metric):
        return value
    fields: dict = dict(value) if isinstance(value, Mapping) else {"name": value}
    name = fields.get("name")
    if not isinstance(name, str) or name not in METRICS:
        raise ConfigError(describe_unknown("metric", name, METRICS))
    return METRICS[name](**fields)
