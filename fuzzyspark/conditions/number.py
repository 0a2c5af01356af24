"""The `Number` condition."""

from collections.abc import Sequence
from decimal import Context, Decimal, localcontext
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa
from pydantic import Field, model_validator

from fuzzyspark.conditions.base import Outcome, Side, Values
from fuzzyspark.conditions.nearness import DecimalMarks, Nearness, code_cells, parse_fields, score_closeness
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts

_EXACTLY = Context(prec=1400)  # enough digits for the difference of any two doubles


class NumberData(NamedTuple):
    written: Texts
    values: np.ndarray


class Number(Nearness):
    """Holds when two numbers differ by at most `within`, or by `within_percent` of the larger magnitude.

    With `relative_to`, the percentage is of that side's magnitude. Numbers count as written in decimal,
    so 1.1 is within 0.1 of 1.0.
    """

    kind: Literal["number"] = "number"
    encoding = "number"
    within: float | None = Field(None, ge=0)
    within_percent: float | None = Field(None, ge=0)
    relative_to: Side | None = None
    decimal: DecimalMarks = (None, None)

    @model_validator(mode="after")
    def _check_one_limit(self) -> Self:
        if (self.within is None) == (self.within_percent is None):
            raise ValueError("give either within or within_percent")
        if self.relative_to and self.within_percent is None:
            raise ValueError("relative_to needs within_percent")
        return self

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        values = parse_fields(columns[0], pa.float64(), np.nan)
        return Values(np.isfinite(values), NumberData(columns[0], values))

    def compare(
        self, left: NumberData, right: NumberData, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Outcome:
        a, b = left.values[i], right.values[j]
        with np.errstate(over="ignore", invalid="ignore"):
            gap, limit = np.abs(a - b), self._limit(np.abs(a), np.abs(b), float)
            # Doubles may have rounded away what decides these pairs, or digits that their score needs.
            error = np.maximum(np.abs(a), np.abs(b)) * 1e-15
            whole = (a % 1 == 0) & (b % 1 == 0) & (error < 1) & (self.within is not None)
            close = (gap <= limit + error) & ((gap >= limit - error) | (error > limit * 1e-12))
        outcome = score_closeness(gap, limit)
        for e in np.flatnonzero(close & ~whole):
            x, y = Decimal(left.written.strings[i[e]]), Decimal(right.written.strings[j[e]])
            with localcontext(_EXACTLY):
                exact_gap, exact_limit = abs(x - y), self._limit(abs(x), abs(y), lambda n: Decimal(repr(n)))
            outcome.holds[e] = exact_gap <= exact_limit
            outcome.score[e] = round(float(1 - exact_gap / exact_limit), 12) if exact_limit else 1
        return outcome

    def _limit(self, a: Any, b: Any, number: Any) -> Any:
        if self.within is not None:
            return number(self.within)
        base = {"left": a, "right": b}[self.relative_to] if self.relative_to else np.maximum(a, b)
        return base * number(self.within_percent) / 100

    @property
    def fan_out(self) -> float | None:
        return 3 if (self.within_percent or 0) < 100 else None

    def make_codes(self, values: Values, side: Side) -> Codes:
        if self.within is not None:
            return code_cells([values.data.values], values.present, self.within, side)
        magnitudes = np.log(np.maximum(np.abs(values.data.values), 1e-300))
        return code_cells(
            [magnitudes], values.present, 1e-9 - np.log1p(-(self.within_percent or 0) / 100), side
        )
