"""The options that matching needs, with every default resolved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from fuzzyspark.spec.base import Condition, Input
from fuzzyspark.spec.blocking import BlockKey
from fuzzyspark.spec.conditions import Text
from fuzzyspark.spec.labels import Identity, Label, compared, spelt
from fuzzyspark.spec.options import JoinOptions, MatchOptions
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.terms import Cutter


@dataclass(frozen=True)
class Top:
    """Which of a left key's matches a tile reports."""

    k: int
    rival: bool = True
    """Whether the runner-up is needed too, for `confidence`."""
    all_ties: bool = False
    """Whether ties are settled later, or not at all."""
    per: str | None = None
    """A right column: the best are taken for each of its values."""

    @property
    def places(self) -> int:
        return max(self.k, 2) if self.rival else self.k


@dataclass(frozen=True)
class Plan:
    conditions: tuple[Condition, ...]
    threshold: float = 0
    block: tuple[BlockKey, ...] = ()
    by_distance: bool = False
    """Whether fewer edits, not a higher similarity, make a match better."""
    top: Top | None = None
    rarities: tuple[Rarity | None, ...] | None = None
    """One for each condition. None if the right table that is matched has all the right keys to count."""
    overrides: tuple[Label, ...] = field(default=(), repr=False)
    families: tuple[str, ...] = ()
    """For each of `inputs`, whether its columns hold "text", a "number" or a "time", once that is known."""

    @classmethod
    def of(cls, options: MatchOptions) -> "Plan":
        conditions, threshold = options.conditions, options.lowest_similarity
        texts = [each for each in conditions if isinstance(each, Text)]
        by_distance = bool(texts) and threshold is None and all(each.threshold is None for each in texts)
        top = _top(options) if isinstance(options, JoinOptions) else None
        overrides = options.overrides if isinstance(options, JoinOptions) else ()
        return cls(conditions, threshold or 0, options.block, by_distance, top, overrides=overrides)

    def bind(self, families: Sequence[str]) -> "Plan":
        """The plan for columns of these families, with its overrides spelt as those columns' values are."""
        plan = replace(self, families=tuple(families))
        return replace(plan, overrides=plan.respell(self.overrides))

    def identify(self, values: Iterable[str]) -> Identity:
        """One spelling of a row's compared values. 1.10 is 1.1 in a column of numbers, but not in text."""
        return tuple(map(spelt, values, self.identity_encodings))

    @cached_property
    def identity_encodings(self) -> list[str]:
        families = dict(zip(self.inputs, self.families, strict=False))
        return [
            families.get(each, "text") if each.encoding == "any" else each.encoding
            for each in compared(self.conditions)
        ]

    def respell(self, labels: Iterable[Label]) -> tuple[Label, ...]:
        marks = {(self.identify(each.left), self.identify(each.right)): each.match for each in labels}
        return tuple(Label(*pair, match) for pair, match in marks.items())

    @cached_property
    def accepted(self) -> tuple[Label, ...]:
        return tuple(each for each in self.overrides if each.match)

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """The columns that make up a key, each once."""
        return tuple(dict.fromkeys(each for part in (*self.conditions, *self.block) for each in part.inputs))

    @property
    def right_fields(self) -> int:
        """The fields of a right key: one for each input, and one for `keep_per`."""
        return len(self.inputs) + bool(self.top and self.top.per is not None)

    @cached_property
    def texts(self) -> dict[int, Text]:
        """The `Text` conditions, by their position."""
        return {n: each for n, each in enumerate(self.conditions) if isinstance(each, Text)}

    @cached_property
    def weighed_terms(self) -> dict[int, tuple[Cutter, ...]]:
        """For each condition that needs rarity weights, the terms to count."""
        return {n: each.metric.weighed_terms for n, each in self.texts.items() if each.metric.weighed_terms}

    @cached_property
    def counted(self) -> tuple[int, ...]:
        """The conditions that have a `max_distance`."""
        return tuple(n for n, each in self.texts.items() if each.max_distance is not None)


def _top(options: JoinOptions) -> Top | None:
    if options.how in ("semi", "anti") and options.keep != "one_to_one":
        return Top(1, rival=False)
    if options.top is None:
        return None
    return Top(options.top, all_ties=options.ties == "all" or bool(options.prefer), per=options.keep_per)
