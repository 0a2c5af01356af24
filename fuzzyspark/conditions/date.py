"""The `Date` condition."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field

from fuzzyspark.conditions.base import Outcome, Side, Values
from fuzzyspark.conditions.nearness import DateFormats, Nearness, code_cells, parse_fields, score_closeness
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts

MICROS_PER_DAY = 86_400_000_000


class Date(Nearness):
    """Holds when two dates or timestamps are at most `within_days` days of 24 hours apart."""

    kind: Literal["date"] = "date"
    encoding = "time"
    spelling = "date_format"
    fan_out: ClassVar[float] = 3
    within_days: float = Field(ge=0)
    date_format: DateFormats = (None, None)

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        return Values(columns[0].lengths > 0, parse_fields(columns[0], pa.int64(), 0))

    def compare(
        self, left: np.ndarray, right: np.ndarray, i: np.ndarray, j: np.ndarray, cutoff: Any
    ) -> Outcome:
        return score_closeness(np.abs(left[i] - right[j]), round(self.within_days * MICROS_PER_DAY))

    def make_codes(self, values: Values, side: Side) -> Codes:
        return code_cells([values.data / MICROS_PER_DAY], values.present, self.within_days + 1e-6, side)
