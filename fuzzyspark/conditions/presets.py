"""Presets: a `Text` with the `hybrid` metric and a normaliser that fits one kind of value."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from fuzzyspark.conditions.base import SIDES, Condition
from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import ConfigError
from fuzzyspark.text.normalizer import Normalizer

PRESETS: dict[str, Callable[..., Text]] = {}


def _define_preset(
    name: str, doc: str, words: dict[str, Any], numbers: str = "ignore"
) -> Callable[..., Text]:
    @cache
    def normalizer() -> Normalizer:
        return Normalizer(**words)

    def preset(
        left: str | Sequence[str],
        right: str | Sequence[str] | None = None,
        *,
        synonyms: Any = None,
        stop_words: Any = None,
        **options: Any,
    ) -> Text:
        # With `max_distance`, `Text` picks a metric that counts edits.
        metric = "hybrid" if options.get("max_distance") is None else None
        chosen = {"metric": metric, "normalize": normalizer(), "numbers": numbers}
        text = Text(left, right, **chosen | options)
        if not synonyms and not stop_words:
            return text
        if text.normalize is None:
            raise ConfigError("synonyms and stop_words need a normaliser: leave out normalize")
        return text.replace(normalize=text.normalize.extend(synonyms=synonyms, stop_words=stop_words))

    preset.__name__ = preset.__qualname__ = name
    preset.__doc__ = (
        f"{doc}\n\n`synonyms` and `stop_words` add to its word lists. Other options are `Text`'s."
    )
    PRESETS[name] = preset
    return preset


person = _define_preset(
    "person",
    "A person's name, in any word order, without titles, and with English nicknames spelt out.",
    {"ignore": "'", "synonyms": "nicknames", "salutations": True},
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
)
address = _define_preset(
    "address",
    "A street address, with English street types spelt out. Its numbers must agree.",
    {"ignore": "'", "synonyms": "address_abbreviations", "stop_words": "address_stop_words"},
    numbers="agree",
)
product = _define_preset(
    "product",
    "A product's name, with units abbreviated. Its numbers must agree.",
    {
        "ignore": "'",
        "split_numbers": True,
        "synonyms": "product_abbreviations",
        "stop_words": "product_stop_words",
    },
    numbers="agree",
)


def shorten_config(condition: Condition) -> dict[str, Any]:
    """Its `to_config`, under the name of the preset whose word lists it has, if any."""
    for name, preset in PRESETS.items() if condition.normalizer and condition.graded else ():
        plain = preset(condition.columns("left"), condition.columns("right"))
        if plain.normalize == condition.normalizer:
            changed = {key: each for key, each in condition if each != getattr(plain, key)}
            sides: dict[str, Any] = {key: each for key, each in plain.to_config().items() if key in SIDES}
            return {
                "kind": name,
                **sides,
                **{key: False if each is None else each for key, each in changed.items()},
            }
    return condition.to_config()
