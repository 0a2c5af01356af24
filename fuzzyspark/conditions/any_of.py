"""The `AnyOf` condition."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, Literal

import numpy as np
from pydantic import Field, SerializeAsAny

from fuzzyspark.conditions.base import (
    ONE_PAIR,
    ColumnPair,
    Condition,
    InputLimit,
    Outcome,
    Side,
    Values,
    wrap_in_list,
)
from fuzzyspark.conditions.text import Text
from fuzzyspark.errors import ConfigError
from fuzzyspark.text.rarity import Rarity

_OUTER = ("weight", "missing", "soft")


class AnyOf(Condition):
    """Holds when one of its conditions does, and scores the highest of those that hold.

    It is missing if all of them are. Weight and `missing` belong to the `AnyOf`, not to its conditions.
    """

    kind: Literal["any_of"] = "any_of"
    left: str = Field("", exclude=True, repr=False, max_length=0)
    right: str = Field("", exclude=True, repr=False, max_length=0)
    on: tuple[SerializeAsAny[Condition], ...]
    weight: float = Field(1.0, ge=0)

    def __init__(self, /, *conditions: str | Condition, **options: Any) -> None:
        given = [*chain.from_iterable(map(wrap_in_list, conditions)), *options.pop("on", ())]
        if not given:
            raise ConfigError("AnyOf needs at least one condition; a config lists them in on")
        parts = [Text(each) if isinstance(each, str) else each for each in given]
        for each in parts:
            if isinstance(each, Condition) and any(
                getattr(each, name) != type(each).model_fields[name].default for name in _OUTER
            ):
                raise ConfigError(
                    f"{each.name!r} is in an AnyOf, so it takes no weight, missing or soft of its own"
                )
        super().__init__(
            on=[part for each in parts for part in getattr(each, "parts", ()) or [each]], **options
        )

    @property
    def graded(self) -> bool:  # type: ignore[override]
        return any(each.graded for each in self.on)

    @property
    def parts(self) -> tuple[Condition, ...]:
        return self.on

    def change(self, change: Callable[[Any], Condition]) -> Condition:
        return self.replace(on=list(map(change, self.on)))

    def columns(self, side: Side) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.on for name in each.columns(side)))

    @property
    def inputs(self) -> tuple[ColumnPair, ...]:
        return tuple(pair for each in self.on for pair in each.inputs)

    @property
    def input_limits(self) -> tuple[InputLimit, ...]:
        return tuple(limit for each in self.on for limit in each.input_limits)

    @property
    def footprint(self) -> float:
        return max(each.footprint for each in self.on)

    def prepare(self, columns: Sequence[Values], rarity: Rarity | None) -> Values:
        return Values(np.logical_or.reduce([each.present for each in columns]), columns)

    def find_compared(self, left: Values, right: Values, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        parts = zip(self.on, left.data, right.data, strict=True)
        return np.logical_or.reduce([each.find_compared(ours, theirs, i, j) for each, ours, theirs in parts])

    def compare(self, left: Any, right: Any, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Outcome:
        best = np.full(len(i), -1.0)
        for each, ours, theirs in sorted(
            zip(self.on, left, right, strict=True), key=lambda part: part[0].graded
        ):
            pairs = np.flatnonzero(each.find_compared(ours, theirs, i, j) & (best < 1))
            holds, score, _ = each.compare(ours.data, theirs.data, i[pairs], j[pairs], cutoff[pairs])
            best[pairs] = np.maximum(best[pairs], np.where(holds, score, -1))
        return Outcome(best >= 0, np.maximum(best, 0))

    @property
    def limits(self) -> dict[str, Any]:
        """It has limits of its own if each of its graded conditions has."""
        graded = [each for each in self.on if each.graded]
        return (
            {f"{each.name}.{name}": value for each in graded for name, value in each.limits.items()}
            if all(each.limits for each in graded)
            else {}
        )

    def explain_success(self, left: Any, right: Any) -> str:
        scores = {}
        for each, ours, theirs in zip(self.on, left, right, strict=True):
            if each.find_compared(ours, theirs, *ONE_PAIR)[0]:
                holds, score, _ = each.measure(ours.data, theirs.data, *ONE_PAIR)
                scores[f"{each.name} ({each.method})"] = score[0] if holds[0] else -1
        return f"holds by {max(scores, key=scores.__getitem__)}"

    def explain_failure(self, left: Any, right: Any) -> str:
        reasons = (
            each.explain_failure(ours.data, theirs.data)
            if each.find_compared(ours, theirs, *ONE_PAIR)[0]
            else "a value is missing"
            for each, ours, theirs in zip(self.on, left, right, strict=True)
        )
        return ", and ".join(
            f"for {each.name}, {reason}" for each, reason in zip(self.on, reasons, strict=True)
        )
