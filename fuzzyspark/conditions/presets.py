"""Presets: a `Text` with the metric and the normaliser that fit one kind of value."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from fuzzyspark.conditions.base import SIDES, Condition
from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.metrics.names import Name
from fuzzyspark.text.normalizer import Normalizer

PRESETS: dict[str, Callable[..., Text]] = {}


def _define_preset(name: str, doc: str, words: dict[str, Any], **defaults: Any) -> Callable[..., Text]:
    """`words` are the options of its normaliser, and `defaults` those of `Text`."""

    @lru_cache(maxsize=16)
    def make_normalizer(**more: Any) -> Normalizer:
        return Normalizer(style=name, **words | more)

    def preset(
        left: str | Sequence[str],
        right: str | Sequence[str] | None = None,
        *,
        synonyms: Any = None,
        stop_words: Any = None,
        transliterate: bool = False,
        **options: Any,
    ) -> Text:
        more: dict[str, Any] = {"transliterate": transliterate}
        if name == "phone":
            more["region"] = options.pop("region", None)
        valid = [*Text.model_fields, "synonyms", "stop_words", *more]
        if unknown := [key for key in options if key not in valid]:
            raise ConfigError(*(describe_unknown("key", key, valid) for key in unknown))
        # With `max_distance`, `Text` picks a metric that counts edits, and the edits alone decide.
        chosen = (
            defaults
            | ({} if options.get("max_distance") is None else {"metric": None, "conflicts": False})
            | options
        )
        if name == "person" and chosen["metric"] not in ("name", Name()):  # only that metric knows nicknames
            more["synonyms"] = "nicknames"
        text = Text(left, right, **{"normalize": make_normalizer(**more)} | chosen)
        if not synonyms and not stop_words and not (transliterate and "normalize" in options):
            return text
        if text.normalize is None:
            raise ConfigError("synonyms, stop_words and transliterate need a normaliser: leave out normalize")
        extended = text.normalize.extend(synonyms=synonyms, stop_words=stop_words)
        return text.replace(normalize=extended.replace(transliterate=True) if transliterate else extended)

    preset.__name__ = preset.__qualname__ = name
    preset.__doc__ = (
        f"{doc}\n\n`synonyms` and `stop_words` add to its word lists, and `transliterate` writes every "
        "script in Latin letters. Other options are `Text`'s."
    )
    PRESETS[name] = preset
    return preset


_WORDS = {"metric": "hybrid", "conflicts": True}

person = _define_preset(
    "person",
    "A person's name, in any word order, without titles, and with English nicknames.",
    {"ignore": "'", "salutations": True},
    metric="name",
    conflicts=True,
)
company = _define_preset(
    "company",
    "An organisation's name, without its legal form, and with initials joined.",
    {
        "ignore": "'",
        "join_initials": True,
        "synonyms": "company_abbreviations",
        "stop_words": "company_stop_words",
        "suffixes": "legal_forms",
    },
    **_WORDS,
)
address = _define_preset(
    "address",
    "A street address, with street types spelt out. Its numbers must agree.",
    {"ignore": "'", "synonyms": "address_abbreviations", "stop_words": "address_stop_words"},
    numbers="agree",
    **_WORDS,
)
product = _define_preset(
    "product",
    "A product's name, with quantities in one spelling. Its numbers must agree.",
    {
        "ignore": "'",
        "split_numbers": True,
        "synonyms": "product_abbreviations",
        "stop_words": "product_stop_words",
    },
    numbers="agree",
    **_WORDS,
)
email = _define_preset(
    "email", "An email address, with at most one harmless typo.", {"punctuation": False}, metric="email"
)
phone = _define_preset(
    "phone",
    'A phone number in any format. `region`, such as "US", is the country of those that name none.',
    {"punctuation": False},
    metric="phone",
)
url = _define_preset(
    "url",
    "A web address, whatever its scheme, www, tracking parameters and fragment.",
    {"punctuation": False, "accents": False},
    metric="url",
)


def shorten_config(condition: Condition) -> dict[str, Any]:
    """Its `to_config`, under the name of the preset whose word lists it has, if any."""
    if not (condition.graded and (own := condition.normalizer) and own.style):
        return condition.to_config()
    given = {name: each for name in ("transliterate", "region") if (each := getattr(own, name))}
    preset, columns = PRESETS[own.style], [condition.columns(side) for side in SIDES]
    plain, values = preset(*columns, **given), dict(condition)
    changed = {
        key: each for key, each in values.items() if key != "normalize" and each != getattr(plain, key)
    }
    if preset(*columns, **given, **changed) != condition:
        return condition.to_config()
    sides: dict[str, Any] = {key: each for key, each in plain.to_config().items() if key in SIDES}
    return {"kind": own.style, **sides, **given, **changed}
