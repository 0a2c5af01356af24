"""The `Text` condition."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from fuzzyspark.errors import ConfigError
from fuzzyspark.metrics import segments
from fuzzyspark.metrics.base import Metric
from fuzzyspark.metrics.registry import METRICS, metric_from
from fuzzyspark.metrics.sets import Bags
from fuzzyspark.spec.base import Condition, Normalize, Outcome, Side, Similarity, Values, rounded
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.terms import WORDS
from fuzzyspark.text.texts import Texts

_NUMBER = re.compile(r"(-(?<!\w-)|\.(?<!\w\.))?0*(\d+(?:\.\d+)*(?:[a-z](?![a-z]))?)")


class TextData(NamedTuple):
    texts: Texts
    prepared: Any
    numbers: Bags | None


class Text(Condition):
    """Holds when a metric of the two normalised strings is within its limits.

    `threshold` is the lowest similarity, and `max_distance` the most edits: a count, or with `relative_to`
    a share of that side's length. With `numbers="agree"`, the numbers in one value must all be in the other.
    """

    kind: Literal["text"] = "text"
    weight: float = Field(1, ge=0)
    metric: Annotated[SerializeAsAny[Metric], BeforeValidator(metric_from)]
    threshold: Similarity | None = None
    max_distance: float | None = Field(None, ge=0, le=1000)
    relative_to: Side | None = None
    normalize: Normalize = Field(default_factory=Normalizer)
    numbers: Literal["ignore", "agree"] | None = "ignore"

    def __init__(self, /, left: Any = None, right: Any = None, *, metric: Any = None, **options: Any) -> None:
        if metric is None:
            metric = "any_order" if options.get("max_distance") is None else "levenshtein"
        super().__init__(left, right, metric=metric, **options)

    @model_validator(mode="after")
    def _limits_fit(self) -> Self:
        problems = []
        if self.max_distance is None:
            if self.relative_to:
                problems.append("relative_to needs max_distance, the share of that side's length")
        elif not self.metric.has_distance:
            counting = ", ".join(name for name, metric in METRICS.items() if metric.has_distance)
            problems.append(
                f"max_distance does not fit {self.metric.name}, which counts no edits: "
                f"give threshold, or use one of {counting}"
            )
        elif not self.relative_to and self.max_distance % 1:
            problems.append(
                'max_distance counts edits; for a share of the length add relative_to="left" or "right"'
            )
        if problems:
            raise ConfigError(*problems)
        return self

    @property
    def method(self) -> str:
        return self.metric.name

    @property
    def reports(self) -> bool:
        return True

    @property
    def limited(self) -> bool:
        return self.threshold is not None or self.max_distance is not None

    @property
    def lowest_similarity(self) -> float:
        """What its own limits imply. Edits within a share r of either length leave a similarity of 1 - r."""
        by_share = 1 - self.max_distance if self.relative_to and self.max_distance is not None else 0
        return max(self.threshold or 0, by_share)

    @property
    def most_edits(self) -> float:
        return np.inf if self.relative_to or self.max_distance is None else self.max_distance

    @property
    def required(self) -> bool:
        return super().required or (self.assumed is not None and self.assumed < (self.threshold or 0))

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        (texts,) = columns
        numbers = _numbers(texts) if self.numbers == "agree" else None
        return Values(texts.lengths > 0, TextData(texts, self.metric.prepare(texts, rarity), numbers))

    def compare(
        self, left: TextData, right: TextData, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Outcome:
        cutoff = np.maximum(cutoff, self.threshold or 0)
        similarity, distance = self.metric.score(left.prepared, right.prepared, i, j, cutoff)
        similarity = rounded(similarity)
        holds = similarity >= (self.threshold or 0)
        if self.max_distance is not None and distance is not None:
            size = {"left": left.texts.lengths[i], "right": right.texts.lengths[j]}.get(
                self.relative_to or "", 1
            )
            holds &= rounded(distance / size) <= rounded(np.asarray(self.max_distance))
        if left.numbers and right.numbers:
            fewer = np.minimum(left.numbers.sizes[i], right.numbers.sizes[j])
            holds &= left.numbers.shared(right.numbers, i, j) == fewer
        return Outcome(holds, similarity, distance)

    @property
    def fan_out(self) -> float | None:
        return (
            segments.segment_entries(int(self.most_edits))
            if self.most_edits <= segments.MAX_DISTANCE
            else None
        )

    def codes(self, values: Values, side: Side) -> Codes | None:
        if self.fan_out is None:
            return None
        return segments.segment_codes(values.data.texts, int(self.most_edits), left=side == "left")


def _numbers(texts: Texts) -> Bags:
    """Each string's distinct numbers, with a sign or a lone last letter: -5, 3a, but the 40 of 40mg."""
    found = WORDS.count(
        Texts([" ".join(map("".join, _NUMBER.findall(text.lower()))) for text in texts.strings.tolist()])
    )
    return Bags(found, np.ones_like(found.counts))
