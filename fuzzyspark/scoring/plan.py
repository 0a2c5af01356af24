"""The options that matching needs, with every default resolved."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from fuzzyspark.conditions.base import ColumnPair, Condition, Side
from fuzzyspark.conditions.best_element import adapt_to_arrays
from fuzzyspark.conditions.block_keys import BlockKey
from fuzzyspark.kernels.need import EPSILON
from fuzzyspark.options.join import JoinOptions, MatchOptions
from fuzzyspark.options.labels import Identity, Label, Record, list_compared, read_written, spell
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.spellings import Reading

PER = "keep_per"
"""The name of the field of a right key that holds the `keep_per` column."""
RECORD = "record"
"""The name of the field that holds a row's id if an override names it, so that its key is its own."""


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
    rarities: Mapping[int, Rarity] | None = None
    """For each of `weighed`. None if the right table that is matched has all the right keys to count."""
    overrides: tuple[Label, ...] = field(default=(), repr=False)
    records: Mapping[Side, str] = field(default_factory=dict)
    """The id column of each table whose keys have a `RECORD`."""
    families: tuple[str, ...] = ()
    """For each of `inputs`, whether its columns hold "text", a "number" or a "time", once that is known."""
    readings: Mapping[Side, Mapping[ColumnPair, Reading]] = field(default_factory=dict)
    """How the text columns of numbers or dates are read."""

    stored: tuple[int, ...] = ()
    """The nodes whose normalised values an index sends in front of each right key."""
    floor: float = -np.inf
    """A merit below which matches need not be reported."""
    floored: bool = False
    """Whether each left key has in front of it the lowest merit that is still of use."""
    carried: tuple[str, ...] = ()
    """Further fields at the end of every key, which matching does not look at."""

    @classmethod
    def of(cls, options: MatchOptions) -> "Plan":
        conditions, threshold = options.conditions, options.lowest_similarity
        limits = [each.limits for each in conditions if each.graded or (each.soft and each.weight)]
        by_edits = ["max_distance" in each and "threshold" not in each for each in limits]
        by_distance = bool(limits) and threshold is None and all(by_edits)
        top = _plan_top(options) if isinstance(options, JoinOptions) else None
        return cls(conditions, threshold or 0, options.block, by_distance, top, overrides=options.overrides)

    @cached_property
    def inputs(self) -> tuple[ColumnPair, ...]:
        """The columns that make up a key, each once."""
        return tuple(dict.fromkeys(each for part in (*self.conditions, *self.block) for each in part.inputs))

    def name_fields(self, side: Side) -> tuple[ColumnPair | str, ...]:
        """The fields of one side's keys, in their order."""
        per = [PER] if side == "right" and self.top and self.top.per is not None else []
        return (*[RECORD] * (side in self.records), *self.inputs, *per, *self.carried)

    def adapt_to_arrays(self, arrays: Mapping[Side, Collection[str]]) -> "Plan":
        adapted = (each.change(partial(adapt_to_arrays, arrays)) for each in self.conditions)
        return replace(self, conditions=tuple(adapted)) if any(arrays.values()) else self

    @cached_property
    def nodes(self) -> tuple[Condition, ...]:
        """The conditions, and after them their parts. Prepared values and weights go by a place in this."""
        return (*self.conditions, *(part for each in self.conditions for part in each.parts))

    def locate_parts(self, n: int) -> range:
        first = len(self.conditions) + sum(len(each.parts) for each in self.nodes[:n])
        return range(first, first + len(self.nodes[n].parts))

    @cached_property
    def texts(self) -> dict[int, Condition]:
        """The nodes that grade one pair of texts."""
        return {n: each for n, each in enumerate(self.nodes) if each.graded and not each.parts}

    @cached_property
    def graded(self) -> dict[int, Condition]:
        """The conditions that are not gates, by their position."""
        return {n: each for n, each in enumerate(self.conditions) if each.graded}

    @cached_property
    def weighed(self) -> dict[int, Condition]:
        """The nodes that need rarity weights."""
        return {n: each for n, each in enumerate(self.nodes) if each.weighed_terms}

    @cached_property
    def counted(self) -> tuple[int, ...]:
        """The conditions that report their edits."""
        return tuple(n for n, each in self.graded.items() if "max_distance" in each.limits)

    @cached_property
    def required(self) -> frozenset[int]:
        return frozenset(n for n, each in enumerate(self.conditions) if each.required)

    def needs_score(self, n: int) -> bool:
        """Whether a pair fails if it scores 0 in this condition, however well it does in the others."""
        own, total = self.conditions[n], sum(each.weight for each in self.conditions)
        return own.lowest_similarity > 0 or own.weight > total * (1 - self.threshold + EPSILON)

    @property
    def footprint(self) -> float:
        return max(each.footprint for each in self.conditions)

    @property
    def lowest_merit(self) -> float:
        return max(-np.inf if self.by_distance else float(self.threshold), self.floor)

    def bind(self, families: Sequence[str], readings: Mapping[Side, Mapping[ColumnPair, Reading]]) -> "Plan":
        """The plan for columns of these families, with its overrides spelt as those columns' values are."""
        plan = replace(self, families=tuple(families), readings=readings)
        return replace(plan, overrides=plan.respell(self.overrides))

    def identify(self, values: Iterable[str]) -> Identity:
        """One spelling of a row's compared values. 1.10 is 1.1 in a column of numbers, but not in text."""
        return tuple(map(spell, values, self._identity_encodings))

    @cached_property
    def encodings(self) -> dict[ColumnPair, str]:
        """How each input is spelt, with "any" resolved by its columns' family."""
        families = dict(zip(self.inputs, self.families, strict=False))
        return {
            each: families.get(each, "text") if each.encoding == "any" else each.encoding
            for each in self.inputs
        }

    @cached_property
    def _identity_encodings(self) -> list[str]:
        return [self.encodings[each] for each in list_compared(self.conditions)]

    def respell(self, labels: Iterable[Label]) -> tuple[Label, ...]:
        """The labels, whose values are as a person wrote them, with the identities of their rows."""
        pairs = list_compared(self.conditions)

        def read(side: Side, values: Identity) -> Identity:
            if isinstance(values, Record):
                return values
            own = self.readings.get(side, {})
            return tuple(
                read_written(
                    text, self.encodings[pair], own.get(pair), f"a decided pair's {side} {pair.label(side)!r}"
                )
                for pair, text in zip(pairs, values, strict=True)
            )

        marks = {(read("left", each.left), read("right", each.right)): each.match for each in labels}
        return tuple(Label(*pair, match) for pair, match in marks.items())

    @cached_property
    def accepted(self) -> tuple[Label, ...]:
        return tuple(each for each in self.overrides if each.match)


def _plan_top(options: JoinOptions) -> Top | None:
    if options.how in ("semi", "anti") and options.keep != "one_to_one":
        return Top(1, rival=False)
    if options.top is None:
        return None
    return Top(options.top, all_ties=options.ties == "all" or bool(options.prefer), per=options.keep_per)
