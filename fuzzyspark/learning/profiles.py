"""What a pair of columns holds, judged by a sample of their values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.conditions.base import Side
from fuzzyspark.spark.schema import alias, alias_columns, find_family, locate_column
from fuzzyspark.text.blanks import BLANKS
from fuzzyspark.text.given_names import list_usual_forms
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.spellings import list_readings, trim

SAMPLED = 2000
_CHARACTERS = 400
"""Of each sampled value."""
_LONG, _SHORT = 120, 20
_COVERED = 0.7
_NUMBERED = re.compile(r"(\D*)(\d{1,15})(?:\.0)?")
_GIVEN = re.compile(
    r"(first|given|fore|christian|vor|voor|f) ?(name|naam)s?|first|given|prenom|nombre|nome|imie"
)

Content = Literal["code", "name", "text", "long text", "number", "date", "email"]


class Excerpt(NamedTuple):
    """Distinct rows of a table, as text with "" for null."""

    values: pd.DataFrame
    rows: float
    """About how many the table has."""


@dataclass(frozen=True, eq=False)
class Profile:
    left: str
    right: str
    types: tuple[T.DataType, ...]
    sides: tuple[pd.Series, ...]
    """The sampled values of each table."""

    @cached_property
    def values(self) -> pd.Series:
        values = pd.concat(self.sides, ignore_index=True)
        return values[values != ""]

    @cached_property
    def length(self) -> float:
        """The mean, in the table where it is higher."""
        return max(side[side != ""].str.len().mean() for side in self.sides)

    @cached_property
    def words(self) -> list[list[set[str]]]:
        """Those of each sampled value of each table."""
        return [[set(text.split()) for text in Normalizer().apply(side.tolist())] for side in self.sides]

    @property
    def is_listed(self) -> bool:
        return any(isinstance(each, T.ArrayType) for each in self.types)

    @cached_property
    def content(self) -> Content:
        values = self.values
        if any(find_family(each) == "time" for each in self.types) or self._reads_as("time"):
            return "date"
        if self._reads_as("number"):
            # Codes have a fixed length or leading zeros, and quantities have fractions or any length.
            whole = values.str.fullmatch(r"\d+(\.0)?").all()
            fixed = (
                values.str.len().value_counts(normalize=True).max() > 0.8 or values.str.match(r"0\d").any()
            )
            return "code" if whole and (fixed or values.str.len().median() >= 7) else "number"
        if self.length >= _LONG:
            return "long text"
        if values.str.fullmatch(r"\S+@\S+").mean() > 0.7:
            return "email"
        digits = values.str.count(r"\d")
        compact = (
            values.str.split().str.len().mean() < 2.5 or digits.sum() > 2 * values.str.count(r"[^\W\d]").sum()
        )
        if (digits > 0).mean() > 0.5 and compact:
            return "code"
        return "name" if self.length <= _SHORT and values.str.split().str.len().mean() <= 2.5 else "text"

    def _reads_as(self, encoding: str) -> bool:
        readings = list_readings(encoding, None).values()
        texts = list(
            filter(None, map(trim, self.values.drop_duplicates()[::10].tolist() + self.values[:20].tolist()))
        )
        return (
            bool(texts) and not self.is_listed and all(any(each(text) for each in readings) for text in texts)
        )

    @property
    def holds_given_names(self) -> bool:
        """By its heading, or by a share of English given names among its values."""
        if self.content not in ("name", "text") or self.length > 2 * _SHORT:
            return False
        headings = Normalizer().apply([self.left, self.right])
        known = {name for pair in list_usual_forms().items() for name in pair}
        filled = [words for side in self.words for words in side if words]
        share = np.mean([len(words) <= 3 and not known.isdisjoint(words) for words in filled])
        return any(map(_GIVEN.fullmatch, headings)) or bool(share > 0.15)


def sample_rows(frame: DataFrame, names: Sequence[str], side: Side) -> Excerpt:
    """The rows with the lowest hashes, so the same ones in any order or partitioning."""
    texts = [
        F.coalesce(
            F.substring(_write_text(F.col(alias(side, at)), frame.schema[at].dataType), 1, _CHARACTERS),
            F.lit(""),
        )
        for at in (locate_column(frame.columns, name, side) for name in names)
    ]
    columns = [f"c{n}" for n in range(len(names))]
    rows = alias_columns(frame, side).select(*(each.cast("binary") for each in texts)).toDF(*columns)
    found = rows.withColumn("hash", F.xxhash64(*columns)).orderBy("hash", *columns).limit(SAMPLED).collect()
    share = found[-1].hash / 2**64 + 0.5 if len(found) == SAMPLED else 1
    values = [[bytes(each).decode(errors="replace").strip(BLANKS) for each in row[:-1]] for row in found]
    return Excerpt(
        pd.DataFrame(values, columns=list(names), dtype=object).drop_duplicates(), len(found) / share
    )


def _write_text(column: Column, dtype: T.DataType) -> Column:
    if isinstance(dtype, T.ArrayType):
        return F.array_join(column, " ")
    return (F.unix_micros(column) if isinstance(dtype, T.TimestampType) else column).cast("string")


def find_flaw(profile: Profile) -> str | None:
    """Why the column says nothing about a pair."""
    if not all((side != "").any() for side in profile.sides):
        return "it is empty" if profile.values.empty else "it is empty in one table"
    if profile.values.nunique() == 1:
        return "it has one value"
    return None


def numbers_rows(profile: Profile, rows: float) -> bool:
    """Whether it is a table's own id: called so, or a run of numbers, in tables of so many rows together."""
    for name, side in zip((profile.left, profile.right), profile.sides, strict=False):
        if side.is_unique and (side != "").all():
            parts = side.str.extract(f"^{_NUMBERED.pattern}$")
            numbers = parts[1].astype(float)
            dense = numbers.notna().all() and parts[0].nunique() == 1 and np.ptp(numbers) < 2 * rows
            if name.lower() == "id" or (dense and len(side) > 2):
                return True
    return False


def find_repeated(profile: Profile, others: Sequence[Profile]) -> list[Profile]:
    """The columns, none of them longer, from whose words it is mostly made in each table."""
    shorter = [each for each in others if each is not profile and each.length <= profile.length * 1.05]
    parts = [each for each in shorter if _measure_cover(each, [profile]) >= _COVERED]
    return parts if parts and _measure_cover(profile, parts) >= _COVERED else []


def _measure_cover(profile: Profile, others: Sequence[Profile]) -> float:
    shares = []
    for n, side in enumerate(profile.words):
        rows = zip(side, *(each.words[n] for each in others), strict=True)
        shares.append(np.mean([len(own & set().union(*rest)) / len(own) for own, *rest in rows if own] or 0))
    return float(min(shares))
