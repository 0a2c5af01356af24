"""Gates that hold when two numbers, times or places are close enough."""

from collections.abc import Mapping, Sequence
from decimal import Context, Decimal, localcontext
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa
from pydantic import BeforeValidator, Field, model_validator

from fuzzyspark.spec.base import SIDES, Condition, Input, Outcome, Side, Values, rounded
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.texts import Texts

EARTH_RADIUS_KM = 6371.0088
MICROS_PER_DAY = 86_400_000_000
_EXACTLY = Context(prec=1400)  # enough digits for the difference of any two doubles


class Numbers(NamedTuple):
    written: Texts
    values: np.ndarray


_Setting = TypeVar("_Setting")
ForEachSide = Annotated[
    tuple[_Setting | None, _Setting | None],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value, value)),
]
"""One setting for both sides, or a pair of them."""


class Nearness(Condition):
    """Takes typed columns, and text in any spelling that `text.spellings` reads."""

    spelling: ClassVar[str] = "decimal"
    """The option that settles an ambiguous spelling."""

    @property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(each._replace(spellings=getattr(self, self.spelling)) for each in super().inputs)

    def set_spelling(self, side: Side, settings: Mapping[str, str | None]) -> Self:
        chosen = dict(zip(SIDES, getattr(self, self.spelling), strict=True))
        chosen[side] = chosen[side] or settings[self.spelling]
        return self.replace(**{self.spelling: tuple(chosen.values())})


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
    decimal: ForEachSide[Literal[".", ","]] = (None, None)

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if (self.within is None) == (self.within_percent is None):
            raise ValueError("give either within or within_percent")
        if self.relative_to and self.within_percent is None:
            raise ValueError("relative_to needs within_percent")
        return self

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        values = _parsed(columns[0], pa.float64(), np.nan)
        return Values(np.isfinite(values), Numbers(columns[0], values))

    def compare(
        self, left: Numbers, right: Numbers, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Outcome:
        a, b = left.values[i], right.values[j]
        with np.errstate(over="ignore", invalid="ignore"):
            gap, limit = np.abs(a - b), self._limit(np.abs(a), np.abs(b), float)
            # Doubles may have rounded away what decides these pairs, or digits that their score needs.
            error = np.maximum(np.abs(a), np.abs(b)) * 1e-15
            whole = (a % 1 == 0) & (b % 1 == 0) & (error < 1) & (self.within is not None)
            close = (gap <= limit + error) & ((gap >= limit - error) | (error > limit * 1e-12))
        outcome = _closeness(gap, limit)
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

    def codes(self, values: Values, side: Side) -> Codes | None:
        if self.within is not None:
            return _cells([values.data.values], values.present, self.within, side)
        if self.fan_out is None:
            return None
        magnitudes = np.log(np.maximum(np.abs(values.data.values), 1e-300))
        return _cells([magnitudes], values.present, 1e-9 - np.log1p(-(self.within_percent or 0) / 100), side)


class Date(Nearness):
    """Holds when two dates or timestamps are at most `within_days` days of 24 hours apart."""

    kind: Literal["date"] = "date"
    encoding = "time"
    spelling = "date_format"
    within_days: float = Field(ge=0)
    date_format: ForEachSide[Annotated[str, Field(pattern="%")]] = (None, None)

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        return Values(columns[0].lengths > 0, _parsed(columns[0], pa.int64(), 0))

    def compare(
        self, left: np.ndarray, right: np.ndarray, i: np.ndarray, j: np.ndarray, cutoff: Any
    ) -> Outcome:
        return _closeness(np.abs(left[i] - right[j]), round(self.within_days * MICROS_PER_DAY))

    @property
    def fan_out(self) -> float:
        return 3

    def codes(self, values: Values, side: Side) -> Codes:
        return _cells([values.data / MICROS_PER_DAY], values.present, self.within_days + 1e-6, side)


class Geo(Nearness):
    """Holds when two points are at most `within_km` apart on the globe. Columns are (latitude, longitude)."""

    kind: Literal["geo"] = "geo"
    encoding = "degrees"
    left: tuple[str, str]  # type: ignore[assignment]
    right: tuple[str, str]  # type: ignore[assignment]
    within_km: float = Field(ge=0)
    decimal: ForEachSide[Literal[".", ","]] = (None, None)

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        """Points on the unit sphere, which has no edge at the poles or the date line."""
        lat, lon = (np.radians(_parsed(column, pa.float64(), np.nan)) for column in columns)
        with np.errstate(invalid="ignore"):
            points = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        return Values(np.isfinite(points).all(axis=0), points)

    def compare(
        self, left: np.ndarray, right: np.ndarray, i: np.ndarray, j: np.ndarray, cutoff: Any
    ) -> Outcome:
        a, b = left[:, i], right[:, j]
        angle = 2 * np.arctan2(np.linalg.norm(a - b, axis=0), np.linalg.norm(a + b, axis=0))
        return _closeness(np.round(angle * EARTH_RADIUS_KM, 9), self.within_km)

    @property
    def fan_out(self) -> float:
        return 4.5

    def codes(self, values: Values, side: Side) -> Codes:
        return _cells(list(values.data), values.present, (self.within_km + 1e-6) / EARTH_RADIUS_KM, side, 4)


def _closeness(gap: np.ndarray, limit: Any) -> Outcome:
    """1 for equal values, falling in a straight line to 0 at the limit."""
    with np.errstate(all="ignore"):
        return Outcome(gap <= limit, rounded(np.where(gap == 0, 1, np.maximum(1 - gap / limit, 0))))


def _parsed(column: Texts, dtype: pa.DataType, missing: float) -> np.ndarray:
    strings = pa.array(column.strings, pa.string(), mask=column.lengths == 0)
    return strings.cast(dtype).fill_null(missing).to_numpy()


def _cells(
    axes: Sequence[np.ndarray], present: np.ndarray, radius: float, side: Side, width: int = 2
) -> Codes:
    """A right point gets its cell of a grid, and a left point each cell that lies within `radius` of it."""
    rows = np.flatnonzero(present)
    codes = Codes.same(rows)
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
