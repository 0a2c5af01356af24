"""One side's keys inside a tile, prepared for each condition when first needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from fuzzyspark.conditions.base import ColumnPair, Side, Values
from fuzzyspark.scoring.keys import split_fields
from fuzzyspark.scoring.plan import PER, Plan
from fuzzyspark.text.codes import Codes, RowCodes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts

Keys: TypeAlias = pa.Array | Sequence[Sequence[str] | np.ndarray]
"""Binary keys, or a column of strings for each of their fields, as `Encoding` describes them."""


class KeyTable:
    """Distinct keys. On the right side, a lower row wins a tie."""

    def __init__(self, plan: Plan, side: Side, keys: Keys) -> None:
        self.plan, self.side = plan, side
        self._cleaned: dict[int, list[Texts]] = {}
        self._values: dict[int, Values] = {}
        self._codes: dict[tuple[int, ...], RowCodes] = {}
        self._repeats: dict[ColumnPair | str, tuple[Texts, np.ndarray]] = {}
        """For a field, its distinct values and each row's place among them."""
        self._is_derived = False
        """A derived table only searches, so the scores that it gives need only be high enough."""
        self.keys: Any = None
        """The binary keys without any stored values, if the table was made of such."""
        self.floors: np.ndarray | float = -np.inf
        names = plan.name_fields(side)
        if isinstance(keys, pa.Array):
            if plan.floored and side == "left":
                floors, keys = split_fields(keys.cast(pa.large_binary()), 2)
                self.floors = floors.cast(pa.large_string()).cast(pa.float64()).to_numpy()
            stored = plan.stored if side == "right" else ()
            *texts, self.keys = split_fields(keys.cast(pa.large_binary()), len(stored) + 1)
            self._cleaned = {n: [Texts.of_bytes(each)] for n, each in zip(stored, texts, strict=True)}
            fields = list(map(self._decode, names, split_fields(self.keys, len(names))))
        else:
            fields = list(map(Texts, keys))
        self.fields = dict(zip(names, fields, strict=True))

    def _decode(self, name: ColumnPair | str, field: pa.Array) -> Texts:
        """Keys are distinct, but each of several fields may repeat, and is then decoded and cleaned once."""
        if len(self.plan.inputs) == 1:
            return Texts.of_bytes(field)
        coded = field.dictionary_encode()
        distinct, places = self._repeats[name] = (
            Texts.of_bytes(coded.dictionary),
            coded.indices.to_numpy(),
        )
        return distinct.take(places)

    def __len__(self) -> int:
        return len(self.fields[self.plan.inputs[0]])

    def derive(self, plan: Plan, rows: np.ndarray, cleaned: Mapping[int, list[Texts]]) -> "KeyTable":
        """Some of the rows for another plan, given the cleaned columns of each of its conditions."""
        blank = np.full(len(rows), "", object)
        names = plan.name_fields(self.side)
        table = KeyTable(
            plan,
            self.side,
            [self.fields[each].pick(rows) if each in self.fields else blank for each in names],
        )
        table._cleaned, table._is_derived = dict(cleaned), True
        return table

    def share(self, n: int, values: Values) -> None:
        """Use values that another table of the same rows has prepared."""
        self._values[n] = values

    def clean(self, n: int) -> list[Texts]:
        if n not in self._cleaned:
            condition = self.plan.nodes[n]
            repeats = (self._repeats.get(each, (self.fields[each], None)) for each in condition.inputs)
            self._cleaned[n] = [
                condition.clean(values) if places is None else condition.clean(values).take(places)
                for values, places in repeats
            ]
        return self._cleaned[n]

    def prepare(self, n: int) -> Values:
        if n not in self._values:
            rarity = (self.plan.rarities or {}).get(n)
            columns: Sequence[Any] = list(map(self.prepare, self.plan.locate_parts(n))) or self.clean(n)
            if (condition := self.plan.nodes[n]).needs_written and not self._is_derived:
                columns[0].written = self.fields[condition.inputs[0]]
            self._values[n] = condition.prepare(columns, rarity)
        return self._values[n]

    def find_compared(self, right: "KeyTable", n: int, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return self.plan.conditions[n].find_compared(self.prepare(n), right.prepare(n), i, j)

    def make_codes(self, conditions: tuple[int, ...]) -> RowCodes:
        """The blocks that these conditions and the lossy keys make between them."""
        if conditions not in self._codes:
            if conditions:
                *others, n = conditions
                own = self.plan.conditions[n].make_codes(self.prepare(n), self.side)
                codes = self.make_codes(tuple(others)).codes.product(own)
            elif self.plan.block:
                codes = Codes.union([key.make_codes(self.fields[key.inputs[0]]) for key in self.plan.block])
            else:
                codes = Codes.same(len(self))
            self._codes[conditions] = codes.by_row(len(self))
        return self._codes[conditions]

    @cached_property
    def present(self) -> np.ndarray:
        """[condition, row]: whether the row has a value."""
        return np.stack([self.prepare(n).present for n in range(len(self.plan.conditions))])

    def take(self, rows: np.ndarray) -> "KeyTable":
        cleaned = {n: [each.take(rows) for each in self.clean(n)] for n in range(len(self.plan.conditions))}
        return self.derive(self.plan, rows, cleaned)

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each row's value of `keep_per`."""
        numbers: dict[str, int] = {}
        if PER not in self.fields:
            return np.zeros(len(self), np.int64)
        return np.array(
            [numbers.setdefault(each, len(numbers)) for each in self.fields[PER].strings], np.int64
        )

    def count_rarities(self) -> dict[int, Rarity]:
        """The rarity weights, if this table has all the right keys."""
        found = {}
        for n, condition in self.plan.weighed.items():
            written, cleaned = map(
                condition.split_values, (self.fields[condition.inputs[0]], self.clean(n)[0])
            )
            distinct = dict(zip(written.strings, cleaned.strings, strict=True))
            found[n] = Rarity.of(Texts(list(distinct.values())), condition.weighed_terms)
        return found
