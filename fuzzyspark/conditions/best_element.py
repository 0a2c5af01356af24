"""What a `Text` becomes on a column of arrays."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fuzzyspark.conditions.base import BETWEEN_ELEMENTS, SIDES, ColumnPair, Condition, Outcome, Side, Values
from fuzzyspark.conditions.text import Text, TextData
from fuzzyspark.text.ranges import iterate_ranges, make_offsets
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts


class Elements(NamedTuple):
    """Row n has the elements `offsets[n]:offsets[n + 1]`, none of them blank."""

    offsets: np.ndarray
    data: TextData


class BestElement(Text):
    """Has the highest score, and the fewest edits, of the pairs of elements that hold."""

    fan_out: ClassVar[None] = None
    scoring_fan_out: ClassVar[None] = None
    bound_decides: ClassVar[bool] = False

    @property
    def inputs(self) -> tuple[ColumnPair, ...]:
        return (ColumnPair("text", self.left, self.right, listed=True, cast=self.as_text),)

    @property
    def element(self) -> Text:
        return Text(**dict(self))

    def split_values(self, column: Texts) -> Texts:
        return _split_elements(column)[1]

    def clean(self, column: Texts) -> Texts:
        offsets, elements = _split_elements(column)
        cleaned = super().clean(elements).strings.tolist()
        return Texts(
            [BETWEEN_ELEMENTS.join(cleaned[start:stop]) for start, stop in pairwise(offsets.tolist())]
        )

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        offsets, elements = _split_elements(columns[0])
        kept, written = elements.lengths > 0, columns[0].written
        elements.written = written and _split_elements(written)[1]
        filled = elements.take(np.flatnonzero(kept))
        offsets = make_offsets(kept)[offsets]
        return Values(np.diff(offsets) > 0, Elements(offsets, super().prepare([filled], rarity).data))

    def judge(
        self,
        left: Any,
        right: Any,
        i: np.ndarray,
        j: np.ndarray,
        cutoff: np.ndarray,
        most_edits: int | None = None,
    ) -> Outcome:
        # [0] is over the elements that fail, and [1] over those that hold.
        highest, fewest = np.full((2, len(i)), -1.0), np.full((2, len(i)), np.inf)
        for pairs, ours in iterate_ranges(left.offsets[i], left.offsets[i + 1] - left.offsets[i]):
            starts, stops = right.offsets[j[pairs]], right.offsets[j[pairs] + 1]
            for at, theirs in iterate_ranges(starts, stops - starts):
                own = pairs[at]
                holds, score, edits = super().judge(
                    left.data, right.data, ours[at], theirs, cutoff[own], most_edits
                )
                np.maximum.at(highest, (holds.astype(int), own), score)
                if edits is not None:
                    np.minimum.at(fewest, (holds.astype(int), own), edits)
        holds = highest[1] >= 0
        edits = np.where(holds, fewest[1], fewest[0]) if self.metric.has_distance else None
        return Outcome(holds, np.where(holds, highest[1], highest[0]), edits)

    def explain_words(self, left: Any, right: Any) -> list[str]:
        return []

    def explain_failure(self, left: Any, right: Any) -> str:
        return "no element is within its limits"


def _split_elements(column: Texts) -> tuple[np.ndarray, Texts]:
    lists = [text.split(BETWEEN_ELEMENTS) for text in column.strings.tolist()]
    return make_offsets(np.fromiter(map(len, lists), np.int64, len(lists))), Texts(
        list(chain.from_iterable(lists))
    )


def adapt_to_arrays(arrays: Mapping[Side, Collection[str]], condition: Condition) -> Condition:
    """The condition for tables in which these columns, in lower case, are arrays."""
    listed = any(
        [name.lower() for name in condition.columns(side)] == [each]
        for side in SIDES
        for each in arrays[side]
    )
    return BestElement(**dict(condition)) if listed and isinstance(condition, Text) else condition
