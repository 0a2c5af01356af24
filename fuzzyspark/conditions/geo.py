"""The `Geo` condition."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field

from fuzzyspark.conditions.base import InputLimit, Outcome, Side, Values
from fuzzyspark.conditions.nearness import DecimalMarks, Nearness, code_cells, parse_fields, score_closeness
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts

EARTH_RADIUS_KM = 6371.0088


class Geo(Nearness):
    """Holds when two points are at most `within_km` apart on the globe. Columns are (latitude, longitude)."""

    kind: Literal["geo"] = "geo"
    encoding = "degrees"
    fan_out: ClassVar[float] = 4.5
    left: tuple[str, str]  # type: ignore[assignment]
    right: tuple[str, str]  # type: ignore[assignment]
    within_km: float = Field(ge=0)
    decimal: DecimalMarks = (None, None)

    @property
    def input_limits(self) -> tuple[InputLimit, ...]:
        return (
            InputLimit(self.inputs[0], 90, "a latitude beyond 90 degrees: Geo takes (latitude, longitude)"),
        )

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        """Points on the unit sphere, which has no edge at the poles or the date line."""
        lat, lon = (np.radians(parse_fields(column, pa.float64(), np.nan)) for column in columns)
        with np.errstate(invalid="ignore"):
            points = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        return Values(np.isfinite(points).all(axis=0), points)

    def compare(
        self, left: np.ndarray, right: np.ndarray, i: np.ndarray, j: np.ndarray, cutoff: Any
    ) -> Outcome:
        a, b = left[:, i], right[:, j]
        angle = 2 * np.arctan2(np.linalg.norm(a - b, axis=0), np.linalg.norm(a + b, axis=0))
        return score_closeness(np.round(angle * EARTH_RADIUS_KM, 9), self.within_km)

    def make_codes(self, values: Values, side: Side) -> Codes:
        return code_cells(
            list(values.data), values.present, (self.within_km + 1e-6) / EARTH_RADIUS_KM, side, 4
        )
