"""One side's keys inside a tile, prepared for each condition when first needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fuzzyspark.core.plan import Plan
from fuzzyspark.spec.base import Input, Side, Values
from fuzzyspark.text.codes import Codes, RowCodes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.texts import Texts

Columns = Sequence[Sequence[str] | np.ndarray]
"""A column of strings for each of `Plan.inputs`, encoded as `spec.base.Encoding` says."""


class Table:
    """Distinct keys. On the right side, a lower row wins a tie, and `keep_per`'s column comes last."""

    def __init__(
        self, plan: Plan, side: Side, columns: Columns, cleaned: Mapping[int, Texts] | None = None
    ) -> None:
        """`cleaned` has, by position, the column of any `Text` condition that is normalised already."""
        self.plan, self.side = plan, side
        self.columns = [Texts(column) for column in columns]
        self._cleaned = {n: [texts] for n, texts in (cleaned or {}).items()}
        self._values: dict[int, Values] = {}
        self._codes: dict[tuple[int, ...], RowCodes] = {}

    def __len__(self) -> int:
        return len(self.columns[0])

    def column(self, column: Input) -> Texts:
        return self.columns[self.plan.inputs.index(column)]

    def cleaned(self, n: int) -> list[Texts]:
        if n not in self._cleaned:
            condition = self.plan.conditions[n]
            self._cleaned[n] = [condition.clean(self.column(each)) for each in condition.inputs]
        return self._cleaned[n]

    def values(self, n: int) -> Values:
        if n not in self._values:
            rarity = self.plan.rarities[n] if self.plan.rarities else None
            self._values[n] = self.plan.conditions[n].prepare(self.cleaned(n), rarity)
        return self._values[n]

    def codes(self, conditions: tuple[int, ...]) -> RowCodes:
        """The blocks that these conditions and the lossy keys make between them."""
        if conditions not in self._codes:
            if conditions:
                *others, n = conditions
                own = self.plan.conditions[n].codes(self.values(n), self.side)
                assert own is not None
                codes = self.codes(tuple(others)).codes.product(own)
            elif self.plan.block:
                codes = Codes.union([key.codes(self.column(*key.inputs)) for key in self.plan.block])
            else:
                codes = Codes.same(np.arange(len(self)))
            self._codes[conditions] = codes.by_row(len(self))
        return self._codes[conditions]

    @cached_property
    def patterns(self) -> dict[frozenset[int], np.ndarray]:
        """The rows that can match, grouped by the conditions for which they have a value."""
        present = np.stack([self.values(n).present for n in range(len(self.plan.conditions))])
        required = np.array([each.required for each in self.plan.conditions])
        rows = np.flatnonzero(present[required].all(axis=0))
        groups = [rows] if len(rows) else []
        for has in present[~required]:
            groups = [part for rows in groups for part in (rows[has[rows]], rows[~has[rows]]) if len(part)]
        return {frozenset(np.flatnonzero(present[:, rows[0]]).tolist()): rows for rows in groups}

    def rarities(self) -> tuple[Rarity | None, ...]:
        """Rarity weights for each condition, if this table has all the right keys."""
        found: list[Rarity | None] = [None] * len(self.plan.conditions)
        for n, cutters in self.plan.weighed_terms.items():
            (texts,) = self.cleaned(n)
            written = self.column(*self.plan.conditions[n].inputs).strings
            texts = Texts(list(dict(zip(written, texts.strings, strict=True)).values()))
            found[n] = Rarity.of(texts, cutters)
        return tuple(found)


def tables(
    plan: Plan, left: Columns, right: Columns, cleaned: Mapping[int, Texts] | None = None
) -> tuple[Table, Table]:
    """Both sides of a tile. If the plan has no rarity weights yet, they are counted from `right`."""
    reference = Table(plan, "right", right, cleaned)
    if plan.rarities is None:
        reference.plan = replace(plan, rarities=reference.rarities())
    return Table(reference.plan, "left", left), reference
