"""The `Text` condition."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from fuzzyspark.conditions.base import (
    ONE_PAIR,
    ColumnPair,
    Columns,
    Condition,
    InputLimit,
    Normalize,
    Outcome,
    Side,
    Similarity,
    Values,
    round_scores,
)
from fuzzyspark.conditions.conflicts import StyledTexts, describe_conflict, describe_words, lower_conflicting
from fuzzyspark.errors import ConfigError
from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.metrics import segments
from fuzzyspark.metrics.base import Metric, Probe
from fuzzyspark.metrics.linear import LinearBound
from fuzzyspark.metrics.lookups import KeyedMetric
from fuzzyspark.metrics.registry import METRICS, read_metric
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.styles.registry import STYLES
from fuzzyspark.text.terms import Cutter

MAX_CHARACTERS = 50_000
_NUMBER = re.compile(r"(-(?<!\w-)|\.(?<!\w\.))?0*(\d+(?:\.\d+)*(?:[a-z](?![a-z]))?)")


def _read_columns(value: object) -> object:
    if not isinstance(value, list | tuple):
        value = [value]
    if not value or not all(isinstance(each, str) for each in value):
        raise ValueError("expected a column's name, or a list of names")
    return value[0] if len(value) == 1 else tuple(value)


_Columns = Annotated[Columns, BeforeValidator(_read_columns)]


class TextData(NamedTuple):
    texts: Texts
    prepared: Any
    numbers: "_Numbers | None"
    wordings: StyledTexts | None


class Text(Condition):
    """Holds when a metric of the two normalised strings is within its limits.

    `threshold` is the lowest similarity, and `max_distance` the most edits: a count, or with `relative_to`
    a share of that side's length. With `numbers="agree"`, the numbers in one value must all be in the other.

    A list of columns stands for their values joined by spaces. Of an array, the best element counts.
    """

    kind: Literal["text"] = "text"
    graded = True
    left: _Columns  # type: ignore[assignment]
    right: _Columns  # type: ignore[assignment]
    weight: float = Field(1.0, ge=0)
    metric: Annotated[SerializeAsAny[Metric], BeforeValidator(read_metric)]
    threshold: Similarity | None = None
    max_distance: float | None = Field(None, ge=0, le=1000)
    relative_to: Side | None = None
    normalize: Normalize = Field(default_factory=Normalizer)
    numbers: Literal["ignore", "agree"] | None = "ignore"
    conflicts: bool = False
    """Whether words that tell two things apart keep the score below 0.7."""
    as_text: bool = False
    """Whether columns of numbers, dates and booleans are compared too, as Spark writes them."""

    def __init__(self, /, left: Any = None, right: Any = None, *, metric: Any = None, **options: Any) -> None:
        if metric is None:
            metric = "any_order" if options.get("max_distance") is None else "levenshtein"
        super().__init__(left, right, metric=metric, **options)

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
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
    def inputs(self) -> tuple[ColumnPair, ...]:
        return (ColumnPair("text", self.left, self.right, cast=self.as_text),)

    @property
    def input_limits(self) -> tuple[InputLimit, ...]:
        problem = (
            f"a value of more than {MAX_CHARACTERS:,} characters, the most that can be compared: "
            "shorten it with substring(), or filter such rows out"
        )
        return (InputLimit(self.inputs[0], MAX_CHARACTERS, problem),)

    @property
    def weighed_terms(self) -> tuple[Cutter, ...]:
        return self.metric.weighed_terms

    @property
    def footprint(self) -> float:
        return self.metric.footprint

    @property
    def needs_written(self) -> bool:
        return self.conflicts

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        (texts,) = columns
        numbers = _Numbers(texts) if self.numbers == "agree" else None
        wordings = self._read_wordings(texts) if self.conflicts else None
        return Values(
            texts.lengths > 0, TextData(texts, self.metric.prepare(texts, rarity), numbers, wordings)
        )

    def _read_wordings(self, texts: Texts) -> StyledTexts:
        return StyledTexts(texts, STYLES[self.normalize.style if self.normalize else None])

    def compare(
        self, left: TextData, right: TextData, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Outcome:
        edits = int(self.most_edits) if np.isfinite(self.most_edits) else None
        return self.judge(left, right, i, j, np.maximum(cutoff, self.threshold or 0), edits)

    def measure(self, left: TextData, right: TextData, i: np.ndarray, j: np.ndarray) -> Outcome:
        return self.judge(left, right, i, j, np.zeros(len(i)))

    def judge(
        self,
        left: TextData,
        right: TextData,
        i: np.ndarray,
        j: np.ndarray,
        cutoff: np.ndarray,
        most_edits: int | None = None,
    ) -> Outcome:
        similarity, distance = self.metric.score_within(
            left.prepared, right.prepared, i, j, cutoff, most_edits
        )
        if left.wordings is not None and right.wordings is not None:
            similarity = lower_conflicting(left.wordings, right.wordings, i, j, similarity, cutoff)
        similarity = round_scores(similarity)
        holds = similarity >= (self.threshold or 0)
        if self.max_distance is not None and distance is not None:
            sizes = {"left": left.texts.lengths[i], "right": right.texts.lengths[j], None: 1}
            holds &= round_scores(distance / sizes[self.relative_to]) <= round(self.max_distance, 12)
        if left.numbers is not None and right.numbers is not None:
            pairs = np.flatnonzero(holds & (similarity >= cutoff - EPSILON))
            ours, theirs = (
                map(side.__getitem__, rows[pairs].tolist())
                for side, rows in ((left.numbers, i), (right.numbers, j))
            )
            holds[pairs] = [a <= b or b <= a for a, b in zip(ours, theirs, strict=True)]
        return Outcome(holds, similarity, distance)

    @property
    def required(self) -> bool:
        return super().required or (self.assumed is not None and self.assumed < (self.threshold or 0))

    @property
    def fan_out(self) -> float | None:
        few = self.most_edits <= segments.MAX_DISTANCE
        return segments.count_segment_codes(int(self.most_edits)) if few else None

    @property
    def scoring_fan_out(self) -> float | None:
        return self.metric.fan_out

    def make_codes(self, values: Values, side: Side) -> Codes:
        if self.metric.fan_out:
            return self.metric.make_codes(values.data.prepared, left=side == "left")
        return segments.code_segments(values.data.texts, int(self.most_edits), left=side == "left")

    def make_probes(self, left: TextData, right: TextData) -> Sequence[Probe]:
        return self.metric.make_probes(left.prepared, right.prepared)

    def make_linear_bound(self, left: Values, right: Values, near: float) -> LinearBound:
        bound = self.metric.make_linear_bound(left.data.prepared, right.data.prepared, near)
        return bound or super().make_linear_bound(left, right, near)

    @property
    def search_levels(self) -> tuple[float, ...]:
        return self.metric.levels

    @property
    def bound_decides(self) -> bool:
        return self.max_distance is None and self.numbers != "agree"

    @property
    def lowest_similarity(self) -> float:
        """Edits within a share r of either length leave a similarity of at least 1 - r."""
        by_share = 1 - self.max_distance if self.relative_to and self.max_distance is not None else 0
        return max(self.threshold or 0, by_share)

    @property
    def most_edits(self) -> float:
        return np.inf if self.relative_to or self.max_distance is None else self.max_distance

    def apply_default_limit(self) -> Self:
        default = self.metric.default_threshold
        return self.replace(threshold=default) if default and not self.limits else self

    def loosen(self, **changes: Any) -> Self:
        return self.replace(**dict.fromkeys(self.limits), **changes)

    @property
    def method(self) -> str:
        return self.metric.name

    def explain_words(self, left: TextData, right: TextData) -> list[str]:
        if isinstance(self.metric, KeyedMetric):  # it does not go by words
            return []
        ours, theirs = self._read_wordings(left.texts), self._read_wordings(right.texts)
        return describe_words(ours, theirs) + (describe_conflict(ours, theirs) if self.conflicts else [])

    def explain_failure(self, left: TextData, right: TextData) -> str:
        holds, score, _ = self.measure(left._replace(numbers=None), right, *ONE_PAIR)
        if holds[0]:
            return "the numbers in the values disagree"
        if score[0] < (self.threshold or 0):
            return f"its similarity {score[0]:.6g} is below threshold={self.threshold:g}"
        return f"it takes more edits than max_distance={self.max_distance:g} allows"


class _Numbers(dict[int, frozenset[str]]):
    """Each row's numbers, with a sign or a lone last letter: -5, 3a, but the 40 of 40mg."""

    def __init__(self, texts: Texts) -> None:
        self._strings = texts.strings

    def __missing__(self, row: int) -> frozenset[str]:
        return self.setdefault(row, frozenset(map("".join, _NUMBER.findall(self._strings[row].lower()))))
