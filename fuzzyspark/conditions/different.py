"""The `Different` condition."""

from typing import Literal

import numpy as np

from fuzzyspark.conditions.base import Condition, Outcome, score_yes_or_no
from fuzzyspark.text.strings import Texts


class Different(Condition):
    """Holds when the values differ. Keeps a vendor, or a row, from matching itself."""

    kind: Literal["different"] = "different"
    encoding = "any"
    describes_row = False

    def compare(self, left: Texts, right: Texts, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Outcome:
        return score_yes_or_no(left.strings[i] != right.strings[j])

    def explain_failure(self, left: Texts, right: Texts) -> str:
        return "the values are equal"
