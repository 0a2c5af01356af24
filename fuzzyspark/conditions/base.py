"""What every condition and blocking key has: the columns that it reads, and how it compares them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from fuzzyspark.errors import ConfigError
from fuzzyspark.metrics.base import Metric, Probe
from fuzzyspark.metrics.linear import LinearBound
from fuzzyspark.model import Model
from fuzzyspark.text.blanks import empty_blanks
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.normalizer import Normalizer
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import Cutter

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

Encoding = Literal["text", "number", "degrees", "time", "any"]
"""How a column's values reach a tile. All arrive as strings, with "" for null.

text: as it is. number, degrees: in decimal. time: microseconds since 1970.
any: equal strings for equal values.
"""

ONE_PAIR = np.zeros(1, np.int64), np.zeros(1, np.int64)


def _refuse_percentage(value: object) -> object:
    if isinstance(value, int | float) and 1 < value <= 100:
        raise ValueError(f"similarities run from 0 to 1: write {value / 100:g} for {value:g}")
    return value


def _read_normalizer(value: object) -> object:
    """TOML has no null, so a config says `false` for no normaliser."""
    return (Normalizer() if value else None) if isinstance(value, bool) else value


def _check_missing(value: object) -> object:
    if value in ("fail", "skip") or (type(value) in (int, float) and 0 <= value <= 1):  # type: ignore[operator]
        return value
    raise ValueError(f'must be "fail", "skip" or a score from 0 to 1, not {value!r}')


Similarity = Annotated[float, Field(ge=0, le=1), BeforeValidator(_refuse_percentage)]
Normalize = Annotated[Normalizer | None, BeforeValidator(_read_normalizer)]


Columns = str | tuple[str, ...]
"""A column, or several whose values are joined by spaces."""
BETWEEN_ELEMENTS = " \u2063| "
"""Reads as " | " in a report. The invisible separator in it keeps it from occurring in a value."""


class ColumnPair(NamedTuple):
    """A left and a right column that are compared, and so must be encoded alike."""

    encoding: Encoding
    left: Columns
    right: Columns
    spellings: tuple[str | None, str | None] = (None, None)
    """How each side writes numbers or dates as text, where the user has said so."""
    listed: bool = False
    """Whether either column is an array of texts, whose field has `BETWEEN_ELEMENTS` between them."""
    cast: bool = False
    """Whether numbers, dates and the like are taken as the text that Spark writes for them."""

    def columns(self, side: Side) -> tuple[str, ...]:
        return (named,) if isinstance(named := getattr(self, side), str) else named

    def label(self, side: Side) -> str:
        return " + ".join(self.columns(side))


class InputLimit(NamedTuple):
    """The most characters of a text, or the largest magnitude of a number, that a condition can take."""

    pair: ColumnPair
    most: float
    problem: str
    """Completes "the column has ...", with the fix."""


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
        if type(self).model_fields["left"].annotation is str and {type(left), type(right)} & {list, tuple}:
            raise ConfigError(
                f"{type(self).__name__} takes one column a side; only Text and presets take a list"
            )
        named = {"left": left, "right": left if right is None else right}
        super().__init__(**{side: name for side, name in named.items() if name is not None}, **options)

    def to_config(self) -> dict[str, Any]:
        fields = {"kind": self.kind} | super().to_config()
        return {name: value for name, value in fields.items() if (name, value) != ("right", self.left)}

    def columns(self, side: Side) -> tuple[str, ...]:
        named = getattr(self, side)
        return (named,) if isinstance(named, str) else named

    @property
    def inputs(self) -> tuple[ColumnPair, ...]:
        pairs = zip(self.columns("left"), self.columns("right"), strict=True)
        return tuple(ColumnPair(self.encoding, *pair) for pair in pairs)


class Condition(OnColumns):
    """Something that must hold between a left and a right row.

    A subclass defines `compare`. All else has a default that is correct, if slow: every pair is compared.
    """

    name: str = ""
    weight: float = Field(0.0, ge=0)
    missing: Annotated[Literal["fail", "skip"] | float, BeforeValidator(_check_missing)] = "fail"
    soft: bool = False
    """Whether a gate that fails scores 0, and does not refuse the pair."""

    graded: ClassVar[bool] = False
    """Whether a threshold limits its score, which `make_probes` searches for. Else it is a gate."""
    describes_row: ClassVar[bool] = True
    """Whether its values count towards how frequent a row is, when a group's canonical row is chosen."""

    @model_validator(mode="after")
    def _fill_defaults(self) -> Self:
        if self.soft and (self.graded or self.parts):
            raise ValueError("soft is for gates such as Exact and Date, not for Text or AnyOf")
        if self.soft and "weight" not in self.model_fields_set:
            self.__dict__["weight"] = 1.0
        self.__dict__["name"] = self.name or self._default_name
        return self

    @property
    def _default_name(self) -> str:
        return "_or_".join(each.name for each in self.parts) or self.columns("left")[0]

    def to_config(self) -> dict[str, Any]:
        fields = super().to_config() | ({"weight": self.weight} if self.soft or self.weight else {})
        return {
            name: value for name, value in fields.items() if (name, value) != ("name", self._default_name)
        }

    @property
    def parts(self) -> "tuple[Condition, ...]":
        """The conditions of which the best counts. `prepare` then gets their `Values` for its columns."""
        return ()

    def change(self, change: "Callable[[Any], Condition]") -> "Condition":
        """The condition with this done to it, or if it has parts to each of them."""
        return change(self)

    # Reading

    @property
    def input_limits(self) -> tuple[InputLimit, ...]:
        return ()

    @property
    def normalizer(self) -> Normalizer | None:
        return getattr(self, "normalize", None)

    @property
    def weighed_terms(self) -> tuple[Cutter, ...]:
        """The terms whose rarity among the right values `prepare` needs."""
        return ()

    @property
    def footprint(self) -> float:
        """Memory for each character of a tile, relative to a plain edit metric."""
        return 1

    def set_spelling(self, side: Side, settings: Mapping[str, str | None]) -> Self:
        """A copy that reads one side's text by these settings, `decimal` and `date_format`."""
        return self

    @property
    def needs_written(self) -> bool:
        """Whether `prepare` reads `Texts.written`."""
        return False

    def split_values(self, column: Texts) -> Texts:
        """The values that count towards rarity."""
        return column

    def clean(self, column: Texts) -> Texts:
        """The values as they are compared, with "" for each missing one."""
        return clean_column(column, self.normalizer)

    def prepare(self, columns: Sequence[Any], rarity: Rarity | None) -> Values:
        """Get one side's cleaned columns ready for `compare` and for the bounds."""
        return Values(columns[0].lengths > 0, columns[0])

    # Scoring

    def find_compared(self, left: Values, right: Values, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Which pairs have the values that `compare` needs. The others count as missing."""
        return left.present[i] & right.present[j]

    def compare(self, left: Any, right: Any, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Outcome:
        """Judge the pairs `(i, j)`. A score below its cutoff may come back as any value below it."""
        raise NotImplementedError

    def measure(self, left: Any, right: Any, i: np.ndarray, j: np.ndarray) -> Outcome:
        """As `compare`, with a true score for the pairs that fail too."""
        found = self.compare(left, right, i, j, np.zeros(len(i)))
        return found._replace(score=np.where(found.holds, found.score, 0))

    @property
    def assumed(self) -> float | None:
        """The score that stands in where a value is missing."""
        return None if isinstance(self.missing, str) else self.missing

    @property
    def required(self) -> bool:
        """Whether a pair with a missing value fails."""
        return self.missing == "fail"

    # Bounds

    @property
    def fan_out(self) -> float | None:
        """About how many codes a left and a right row have between them, or None if it has no codes."""
        return None

    @property
    def scoring_fan_out(self) -> float | None:
        """Likewise, for codes that only the values that score above 0 are sure to share."""
        return None

    def make_codes(self, values: Values, side: Side) -> Codes:
        """Blocking codes, of which any two present values that hold share one."""
        raise NotImplementedError

    def make_probes(self, left: Any, right: Any) -> Sequence[Probe]:
        """If it is graded: searches that between them find every pair that reaches a similarity."""
        raise NotImplementedError

    def make_linear_bound(self, left: Values, right: Values, near: float) -> LinearBound:
        """A linear bound on the score of the pairs that hold, as tight as it can be `near` this score."""
        rows = len(left.present), len(right.present)
        if self.soft and self.fan_out is not None:
            return LinearBound.of_codes(self.make_codes(left, "left"), self.make_codes(right, "right"), *rows)
        return LinearBound.at_most_one(*rows)

    @property
    def search_levels(self) -> tuple[float, ...]:
        """The limits at which a search for the best matches stops on its way down."""
        return Metric.levels

    @property
    def is_equality(self) -> bool:
        """Whether it holds for equal fields and no others, so that Spark can block on them by itself."""
        return False

    @property
    def bound_decides(self) -> bool:
        """Whether every pair holds that shares a code, or if it is graded, reaches its lowest similarity."""
        return False

    # Limits of its own

    @property
    def limits(self) -> dict[str, Any]:
        """Those that are set, by their option."""
        names = (
            "threshold",
            "max_distance",
            "within",
            "within_percent",
            "within_days",
            "within_km",
            "relative_to",
        )
        return {name: value for name in names if (value := getattr(self, name, None)) is not None}

    @property
    def lowest_similarity(self) -> float:
        return 0

    @property
    def most_edits(self) -> float:
        return np.inf

    def apply_default_limit(self) -> Self:
        """The condition for a join in which the user has set no threshold."""
        return self

    def loosen(self, **changes: Any) -> Self:
        """If it is graded: a copy with no limits of its own, and these other options."""
        return self

    # Explaining

    @property
    def method(self) -> str:
        """The name of the way in which it compares."""
        return self.kind

    @property
    def reports(self) -> bool:
        """Whether it has a similarity column of its own in a join with several conditions."""
        return self.graded or self.weight > 0

    def describe_limits(self) -> str:
        return ", ".join(
            f"{name}={value if isinstance(value, str) else f'{value:g}'}"
            for name, value in self.limits.items()
        )

    def describe_method(self) -> str:
        return ", ".join(filter(None, [self.method, self.describe_limits()]))

    def describe_columns(self) -> str:
        return " / ".join(dict.fromkeys(" + ".join(self.columns(side)) for side in SIDES))

    def explain_success(self, left: Any, right: Any) -> str:
        return "with no limit of its own" if self.graded and not self.limits else "holds"

    def explain_words(self, left: Any, right: Any) -> list[str]:
        """Further lines about the one left value and the one right value."""
        return []

    def explain_failure(self, left: Any, right: Any) -> str:
        """Why the one left value and the one right value do not hold."""
        return "the values do not meet it"


def clean_column(column: Texts, normalizer: Normalizer | None) -> Texts:
    return empty_blanks(column) if normalizer is None else normalizer.clean(column)


def round_scores(score: np.ndarray) -> np.ndarray:
    """Scores as limits, bands and ties see them."""
    return np.round(score, 12)


def score_yes_or_no(holds: np.ndarray) -> Outcome:
    return Outcome(holds, np.ones(len(holds)))


def wrap_in_list(value: object) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)
