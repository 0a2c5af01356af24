"""The `Exact` condition."""

from typing import ClassVar, Literal

import numpy as np

from fuzzyspark.conditions.base import (
    ColumnPair,
    Condition,
    Normalize,
    Outcome,
    Side,
    Values,
    score_yes_or_no,
)
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.strings import Texts


class Exact(Condition):
    """Holds when the values are equal. Any comparable type; with `normalize`, strings equal after it."""

    kind: Literal["exact"] = "exact"
    normalize: Normalize = None
    fan_out: ClassVar[float] = 2
    bound_decides: ClassVar[bool] = True

    @property
    def inputs(self) -> tuple[ColumnPair, ...]:
        return (ColumnPair("text" if self.normalize else "any", self.left, self.right),)

    def compare(self, left: Texts, right: Texts, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Outcome:
        return score_yes_or_no(left.strings[i] == right.strings[j])

    def make_codes(self, values: Values, side: Side) -> Codes:
        return Codes.from_texts(values.data)

    @property
    def is_equality(self) -> bool:
        return not self.normalize and not self.soft

    def explain_failure(self, left: Texts, right: Texts) -> str:
        return "the values differ"
