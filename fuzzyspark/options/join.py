"""The options of a join: one definition for Python's arguments and the config's `[join]` table."""

from collections.abc import Iterator
from numbers import Integral
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from fuzzyspark.conditions.base import Condition, Side, Similarity
from fuzzyspark.conditions.registry import BlockKeys, Conditions
from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.model import Model
from fuzzyspark.options.label_sources import read_labels
from fuzzyspark.options.labels import Label
from fuzzyspark.options.preferences import Preferences
from fuzzyspark.options.probability import Probability
from fuzzyspark.options.rule import expand_rule

DEFAULT_THRESHOLD = 0.8
UNMATCHED = "unmatched"
_HOWS = {
    **{how: how for how in ("inner", "left", "right", "full", "semi", "anti")},
    **{"leftouter": "left", "rightouter": "right", "fullouter": "full", "outer": "full"},
    **{"leftsemi": "semi", "leftanti": "anti"},
}


def _read_how(value: object) -> str:
    spelling = str(value).lower().replace("_", "")
    if spelling not in _HOWS:
        raise ValueError(describe_unknown("join type", value, dict.fromkeys(_HOWS.values())))
    return _HOWS[spelling]


def _read_keep(value: object) -> object:
    if value in ("all", "best", "one_to_one"):
        return value
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0:
        return int(value)
    raise ValueError(f'must be "all", "best", "one_to_one" or a number of matches from 1 up, not {value!r}')


StatePath = Annotated[
    str,
    BeforeValidator(lambda given: fspath(given) if isinstance(given, PathLike) else given),
    Field(min_length=1),
]


class MatchOptions(Model):
    """Which pairs of rows match."""

    on: Conditions
    threshold: Similarity | None = None
    block: BlockKeys = ()
    probability: Probability | None = None
    overrides: tuple[Label, ...] = Field((), repr=False, exclude=True)  # they hold row values

    @field_validator("overrides", mode="plain")
    @classmethod
    def _read_overrides(cls, source: Any, info: ValidationInfo) -> tuple[Label, ...]:
        return read_labels(source, info.data["on"], by_id=True) if "on" in info.data else ()

    @model_validator(mode="before")
    @classmethod
    def _expand_rule(cls, options: Any) -> Any:
        return expand_rule(options, unwanted="" if "linkage" in cls.model_fields else "linkage")

    @property
    def given_threshold(self) -> float | None:
        return self.threshold

    def list_columns(self, side: Side) -> list[str]:
        """The columns of one table that the options name."""
        return [name for each in (*self.on, *self.block) for name in each.columns(side)]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """`on`, with a metric's own default limit where the user has set no limit that applies."""
        if self.given_threshold is not None:
            return self.on
        return tuple(each.change(lambda part: part.apply_default_limit()) for each in self.on)

    @property
    def lowest_similarity(self) -> float | None:
        """The limit on a pair's overall similarity, if there is one."""
        if self.given_threshold is not None:
            return self.given_threshold
        limits = [each.limits for each in self.conditions if each.graded]
        # With no limit at all, soft gates alone would let every pair match.
        limited = all(limits) if limits else not any(each.soft and each.weight for each in self.on)
        return None if limited else DEFAULT_THRESHOLD


class JoinOptions(MatchOptions):
    """Which pairs match, which of them are kept, and how they are shown."""

    how: Annotated[Literal["inner", "left", "right", "full", "semi", "anti"], BeforeValidator(_read_how)] = (
        "inner"
    )
    keep: Annotated[Literal["all", "best", "one_to_one"] | int, BeforeValidator(_read_keep)] = "all"
    keep_per: str | None = None
    prefer: Preferences = ()
    ties: Literal["first", "all"] = "first"
    bands: dict[str, Similarity] | None = Field(None, min_length=1)
    bands_by: Literal["similarity", "probability", "confidence"] = "similarity"
    concat: str | None = None
    details: bool = False
    similarity_col: str = Field("similarity", min_length=1)
    suffix: str = Field("_right", min_length=1)
    state: StatePath | None = None
    max_matches: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if problems := list(self._list_conflicts()):
            raise ConfigError(*problems)
        return self

    def _list_conflicts(self) -> Iterator[str]:
        if self.top and self.how == "right":
            yield (
                f'keep={self.keep!r} picks for each left row, which how="right" does not keep: '
                'swap the tables and use how="left"'
            )
        if not self.top:
            for option, used in (("keep_per", self.keep_per is not None), ("ties", self.ties == "all")):
                if used:
                    yield f'{option} needs keep="best" or a number of matches'
        if self.prefer and self.keep == "all" and self.concat is None:
            yield 'prefer orders tied matches, so it needs concat or a keep other than "all"'
        if self.concat is not None and self.how not in ("inner", "left"):
            yield 'concat gives one row for each left row, so it needs how="inner" or "left"'
        if self.concat is not None and self.keep == "one_to_one":
            yield 'concat joins several matches, and keep="one_to_one" leaves only one'
        if self.details and self.how in ("semi", "anti"):
            yield f"details describes a pair, and how={self.how!r} returns only left rows"
        if self.bands:
            yield from self._list_band_conflicts(self.bands)
        elif self.bands_by != "similarity":
            yield "bands_by needs bands"

    def _list_band_conflicts(self, bands: dict[str, float]) -> Iterator[str]:
        if UNMATCHED in bands:
            yield f"bands: {UNMATCHED!r} is the verdict of rows with no partner; name this band otherwise"
        if len(set(bands.values())) < len(bands):
            yield "bands: two bands have the same limit"
        if self.bands_by == "probability" and not self.probability:
            yield 'bands_by="probability" needs a learned rule, which gives the probability'
        if self.bands_by == "confidence" and (self.keep == "all" or self.how in ("semi", "anti")):
            yield 'bands_by="confidence" needs a keep other than "all", and a join that shows its matches'
        lowest = min(self.band_similarities, default=0)
        if self.threshold is not None and self.threshold < lowest:
            yield f"threshold is below the lowest band ({lowest:g}): remove it, or add a lower band"

    @property
    def band_similarities(self) -> list[float]:
        """The similarity at which each band starts. Bands of confidence have none."""
        limits = list((self.bands or {}).values())
        if self.bands_by == "probability" and self.probability:
            return list(map(self.probability.invert, limits))
        return limits if self.bands_by == "similarity" else []

    @property
    def given_threshold(self) -> float | None:
        return min(self.band_similarities, default=None) if self.threshold is None else self.threshold

    def list_columns(self, side: Side) -> list[str]:
        others = [*(each.column for each in self.prefer), *filter(None, [self.keep_per])]
        return super().list_columns(side) + others * (side == "right")

    @property
    def top(self) -> int | None:
        """How many right rows each left row keeps, where `keep` is "best" or a number."""
        return 1 if self.keep == "best" else self.keep if isinstance(self.keep, int) else None
