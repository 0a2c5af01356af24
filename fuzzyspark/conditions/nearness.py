"""What `Number`, `Date` and `Geo` share: they hold for close values, and block on grid cells."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from pydantic import BeforeValidator

from fuzzyspark.conditions.base import SIDES, ColumnPair, Condition, Outcome, Side, round_scores
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.strings import Texts


def _read_spelling(pattern: str, advice: str, value: Any) -> tuple[str | None, str | None]:
    """One setting for both sides, or a pair of them."""
    pair = [each or None for each in value] if isinstance(value, list | tuple) else (value, value)
    if len(pair) != 2 or not all(each is None or re.fullmatch(pattern, str(each)) for each in pair):
        raise ValueError(f"{advice}, or a pair with one for each side")
    return pair[0], pair[1]


_Spellings = tuple[str | None, str | None]
DecimalMarks = Annotated[_Spellings, BeforeValidator(partial(_read_spelling, "[.,]", 'must be "." or ","'))]
DateFormats = Annotated[
    _Spellings,
    BeforeValidator(partial(_read_spelling, ".*%.*", "must be in strptime's codes, such as %d/%m/%Y")),
]


class Nearness(Condition):
    """Takes typed columns, and text in any spelling that `text.spellings` reads."""

    spelling: ClassVar[str] = "decimal"
    """The option that settles an ambiguous spelling."""

    @property
    def inputs(self) -> tuple[ColumnPair, ...]:
        return tuple(each._replace(spellings=getattr(self, self.spelling)) for each in super().inputs)

    def set_spelling(self, side: Side, settings: Mapping[str, str | None]) -> Self:
        chosen = dict(zip(SIDES, getattr(self, self.spelling), strict=True))
        chosen[side] = chosen[side] or settings[self.spelling]
        return self.replace(**{self.spelling: tuple(chosen.values())})

    def explain_failure(self, left: Any, right: Any) -> str:
        return f"the values are further apart than {self.describe_limits()}"


def score_closeness(gap: np.ndarray, limit: Any) -> Outcome:
    """1 for equal values, falling in a straight line to 0 at the limit."""
    with np.errstate(all="ignore"):
        return Outcome(gap <= limit, round_scores(np.where(gap == 0, 1, np.maximum(1 - gap / limit, 0))))


def parse_fields(column: Texts, dtype: pa.DataType, missing: float) -> np.ndarray:
    strings = pa.array(column.strings, pa.string(), mask=column.lengths == 0)
    return strings.cast(dtype).fill_null(missing).to_numpy()


def code_cells(
    axes: Sequence[np.ndarray], present: np.ndarray, radius: float, side: Side, width: int = 2
) -> Codes:
    """A right point gets its cell of a grid, and a left point each cell that lies within `radius` of it."""
    rows = np.flatnonzero(present)
    codes = Codes(rows, np.zeros(len(rows), np.int64))
    for axis in axes:
        if radius == 0:
            codes = codes.product(Codes(rows, (axis[rows] + 0.0).view(np.int64)))
            continue
        # In radii. Clipping only brings points closer, and keeps rounding errors far below the margin.
        with np.errstate(over="ignore"):
            places = np.clip(axis[rows] / radius, -(2.0**40), 2.0**40)
        reach = 1.001 if side == "left" else 0
        cells = np.floor(np.stack([places - reach, places + reach], axis=1) / (width + 0.01)).astype(np.int64)
        distinct = np.stack([np.ones(len(rows), bool), cells[:, 0] != cells[:, 1]], axis=1)
        codes = codes.product(Codes(np.repeat(rows, 2)[distinct.ravel()], cells[distinct]))
    return codes
