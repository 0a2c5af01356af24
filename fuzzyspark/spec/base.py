"""What every condition and blocking key has: the columns that it reads, and how it compares them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from fuzzyspark.model import Model
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.texts import Texts

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

Encoding = Literal["text", "number", "degrees", "time", "any"]
"""How a column's values reach a tile. All arrive as strings, with "" for null.

text: as it is. number, degrees: in decimal. time: microseconds since 1970.
any: equal strings for equal values.
"""


def _not_a_percentage(value: object) -> object:
    if isinstance(value, int | float) and 1 < value <= 100:
        raise ValueError(f"similarities run from 0 to 1: write {value / 100:g} for {value:g}")
    return value


def _normalizer(value: object) -> object:
    """TOML has no null, so a config says `false` for no normaliser."""
    return (Normalizer() if value else None) if isinstance(value, bool) else value


def _missing(value: object) -> object:
    if value in ("fail", "skip") or (type(value) in (int, float) and 0 <= value <= 1):  # type: ignore[operator]
        return value
    raise ValueError(f'must be "fail", "skip" or a score from 0 to 1, not {value!r}')


Similarity = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_percentage)]
Normalize = Annotated[Normalizer | None, BeforeValidator(_normalizer)]


class Input(NamedTuple):
    """A left and a right column that are compared, and so must be encoded alike."""

    encoding: Encoding
    left: str
    right: str
    spellings: tuple[str | None, str | None] = (None, None)
    """How each side writes numbers or dates as text, where the user has said so."""


class Values(NamedTuple):
    """One side's values as a condition has prepared them."""

    present: np.ndarray
    data: Any


class Outcome(NamedTuple):
    """A condition's verdict on listed pairs, all of which have both values."""

    holds: np.ndarray
    score: np.ndarray
    distance: np.ndarray | None = None


class OnColumns(Model):
    """Something that reads a left and a right column, which have the same name unless both are given."""

    kind: str
    left: str
    right: str
    encoding: ClassVar[Encoding] = "text"

    def __init__(self, /, left: Any = None, right: Any = None, **options: Any) -> None:
        named = {"left": left, "right": left if right is None else right}
        super().__init__(**{side: name for side, name in named.items() if name is not None}, **options)

    def columns(self, side: Side) -> tuple[str, ...]:
        named = getattr(self, side)
        return (named,) if isinstance(named, str) else named

    @property
    def inputs(self) -> tuple[Input, ...]:
        pairs = zip(self.columns("left"), self.columns("right"), strict=True)
        return tuple(Input(self.encoding, *pair) for pair in pairs)


class Condition(OnColumns):
    """Something that must hold between a left and a right row."""

    name: str = ""
    weight: float = Field(0, ge=0)
    missing: Annotated[Literal["fail", "skip"] | float, BeforeValidator(_missing)] = "fail"

    @model_validator(mode="after")
    def _named_after_its_column(self) -> Self:
        self.__dict__["name"] = self.name or self.columns("left")[0]
        return self

    def set_spelling(self, side: Side, settings: Mapping[str, str | None]) -> Self:
        """A copy that reads one side's text by these settings, `decimal` and `date_format`."""
        return self

    @property
    def normalizer(self) -> Normalizer | None:
        return getattr(self, "normalize", None)

    def clean(self, column: Texts) -> Texts:
        """The values as they are compared, with "" for each missing one."""
        return cleaned(column, self.normalizer)

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        """Get one side's cleaned columns ready for `compare` and `codes`."""
        return Values(columns[0].lengths > 0, columns[0])

    def compare(self, left: Any, right: Any, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Outcome:
        """Judge the pairs `(i, j)`. A score below its cutoff may come back as any value below it."""
        raise NotImplementedError

    def codes(self, values: Values, side: Side) -> Codes | None:
        """Blocking codes of which any two present values that hold share one, if it has such codes."""
        return None

    @property
    def fan_out(self) -> float | None:
        """About how many codes a left and a right row have between them, or None if it has no codes."""
        return None

    @property
    def method(self) -> str:
        """The name of the way in which it compares."""
        return self.kind

    @property
    def limits(self) -> str:
        """Its own limits, as they would be written."""
        names = ("threshold", "max_distance", "within", "within_percent", "within_days", "within_km")
        given = {name: getattr(self, name, None) for name in names}
        written = [f"{name}={value:g}" for name, value in given.items() if value is not None]
        side = getattr(self, "relative_to", None)
        return ", ".join([*written, f"relative_to={side}"] if side else written)

    @property
    def reports(self) -> bool:
        """Whether it has a similarity column of its own in a join with several conditions."""
        return self.weight > 0

    @property
    def assumed(self) -> float | None:
        """The score that stands in where a value is missing."""
        return None if isinstance(self.missing, str) else self.missing

    @property
    def required(self) -> bool:
        """Whether a pair with a missing value fails."""
        return self.missing == "fail"


def cleaned(column: Texts, normalizer: Normalizer | None) -> Texts:
    strings = column.strings.tolist()
    if normalizer is not None:
        return Texts(normalizer.apply(strings))
    return (
        Texts(["" if text.isspace() else text for text in strings])
        if any(map(str.isspace, strings))
        else column
    )


def rounded(score: np.ndarray) -> np.ndarray:
    """Scores as limits, bands and ties see them."""
    return np.round(score, 12)


def kinds(*classes: type[OnColumns]) -> Mapping[str, Any]:
    return {each.model_fields["kind"].default: each for each in classes}
