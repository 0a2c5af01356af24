"""Pairs that a person has decided on: labels for `tune`, and a join's `overrides`.

A pair is known by its compared values, one for each column of each condition.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from os import PathLike
from typing import Any, NamedTuple

import pandas as pd

from fuzzyspark.errors import ConfigError
from fuzzyspark.spec.base import SIDES, Condition, Input, Side
from fuzzyspark.spec.label_files import Grid, read_grids
from fuzzyspark.text.spellings import write_micros

DECISION = "match"
_DECISION_HEADINGS = (DECISION, "is match", "decision", "label")
_DECISIONS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "accept", "accepted", "match"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", "reject", "rejected", "no match"), False),
    **dict.fromkeys(("", "?", "unsure")),
}
_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d{1,3})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_LABELS = 1_000_000

Identity = tuple[str, ...]


class Label(NamedTuple):
    left: Identity
    right: Identity
    match: bool


def compared(conditions: Iterable[Condition]) -> list[Input]:
    return [each for condition in conditions for each in condition.inputs]


def text_column(conditions: Iterable[Condition]) -> tuple[int, Input]:
    """The first compared column that holds text, by which pairs are looked up, and its place."""
    for at, each in enumerate(compared(conditions)):
        if each.encoding == "text":
            return at, each
    raise ConfigError("decided pairs are looked up by their text, and no condition compares text")


def heading(side: Side, column: str) -> str:
    return f"{side}: {column}"


def spelt(value: Any, encoding: str) -> str:
    """One spelling of a value, whether it comes from a key, a sheet or Python. Text stays as it is."""
    if value is None or pd.isna(value) is True:
        return ""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if encoding in ("number", "degrees") and _NUMBER.fullmatch(text):
        whole, _, fraction = f"{Decimal(text) or 0:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    if encoding == "time" and _DATE.match(text):
        with suppress(ValueError):
            return write_micros(datetime.fromisoformat(text))
    return text


def by_column(values: Any, inputs: Sequence[Input], side: Side) -> list[Any]:
    """A value for each input, from a lone value, a sequence in the order of the columns, or a dict."""
    names = list(dict.fromkeys(getattr(each, side) for each in inputs))
    if hasattr(values, "asDict"):
        values = values.asDict()
    if not isinstance(values, Mapping):
        listed = values if isinstance(values, list | tuple) else [values]
        values = dict(zip(names, listed, strict=True)) if len(listed) == len(names) else {}
    if not all(name in values for name in names):
        raise ConfigError(f"the {side} side of a pair needs one value for each of: {', '.join(names)}")
    return [values[getattr(each, side)] for each in inputs]


def labels_from(source: Any, conditions: Sequence[Condition]) -> tuple[Label, ...]:
    """From a marked sheet, a data frame, a (left, right, match) tuple or a list of these. Later ones win."""
    inputs = compared(conditions)
    sources = [] if source is None else source if isinstance(source, list | tuple) else [source]
    labels = {label[:2]: label for each in sources for label in _read(each, inputs)}
    if labels:
        text_column(conditions)
    return tuple(labels.values())


def _read(source: Any, inputs: list[Input]) -> Iterable[Label]:
    if isinstance(source, Label) and len(source.left) == len(inputs):
        return [source]
    if isinstance(source, str | PathLike):
        return _from_grids(read_grids(source), inputs, str(source))
    if hasattr(source, "sparkSession"):
        rows = source.take(_MOST_LABELS + 1)
        if len(rows) > _MOST_LABELS:
            raise ConfigError(f"there are more than {_MOST_LABELS:,} decided pairs: take a sample of them")
        return _from_grids([[source.columns, *rows]], inputs, "the data frame")
    if isinstance(source, pd.DataFrame):
        grid = [list(source.columns), *source.itertuples(index=False)]
        return _from_grids([grid], inputs, "the data frame")
    if isinstance(source, list | tuple) and len(source) == 3:
        left, right = (
            _identity(by_column(values, inputs, side), inputs)
            for side, values in zip(SIDES, source, strict=False)
        )
        match = _decision(source[2], "a listed pair")
        return [] if match is None else [Label(left, right, match)]
    raise ConfigError(
        "expected a marked sheet's path, a data frame, or a list of (left, right, True or False)"
    )


def _identity(values: Iterable[Any], inputs: list[Input]) -> Identity:
    return tuple(spelt(value, each.encoding) for value, each in zip(values, inputs, strict=True))


def _decision(cell: Any, place: str) -> bool | None:
    word = _folded(cell)
    if word not in _DECISIONS:
        raise ConfigError(f"{place}: {DECISION} must be yes, no or empty")
    return _DECISIONS[word]


def _folded(cell: Any) -> str:
    return re.sub(r"[\s_:]+", " ", spelt(cell, "text").casefold()).strip()


def _from_grids(grids: Sequence[Grid], inputs: list[Input], name: str) -> Iterable[Label]:
    tables = [(grid, header) for grid in grids if (header := _header(grid, inputs))]
    if not tables:
        wanted = dict.fromkeys(heading(side, getattr(each, side)) for side in SIDES for each in inputs)
        raise ConfigError(f"{name} needs the columns {', '.join(map(repr, [*wanted, DECISION]))}")
    labels: dict[tuple[Identity, ...], Label] = {}
    for grid, header in tables:
        for place, label in _marked(grid, header, inputs, name):
            if labels.setdefault(label[:2], label) != label:
                raise ConfigError(f"{place}: this pair has the opposite mark further up; remove one of them")
    return labels.values()


class _Header(NamedTuple):
    row: int
    sides: list[list[int]]
    decision: int | None


def _header(grid: Grid, inputs: list[Input]) -> _Header | None:
    """A table that has no other columns than the pair's is a list of matches."""
    for row, cells in enumerate(grid[:100]):
        names = [_folded(cell) for cell in cells]
        sides = [[_column(names, each, side, inputs) for each in inputs] for side in SIDES]
        used = {*sides[0], *sides[1]}
        others = [at for at, name in enumerate(names) if name and at not in used]
        decision = next((at for at in others if names[at] in _DECISION_HEADINGS), None)
        if -1 not in used and (decision is not None or not others):
            return _Header(row, sides, decision)
    return None


def _column(names: list[str], column: Input, side: Side, inputs: list[Input]) -> int:
    """Where a column is, or -1. It may also be named as in a join's result."""
    name = _folded(getattr(column, side))
    spellings = [f"{side} {name}", f"{name} {side}"]
    if side == "left" or name not in {_folded(each.left) for each in inputs}:
        spellings.append(name)
    if len({getattr(each, side) for each in inputs}) == 1:
        spellings.append(side)
    return next((names.index(each) for each in spellings if each in names), -1)


def _marked(grid: Grid, header: _Header, inputs: list[Input], name: str) -> Iterator[tuple[str, Label]]:
    width = len(grid[header.row])
    for line, row in enumerate(grid[header.row + 1 :], header.row + 2):
        cells, place = [*row, *[""] * (width - len(row))], f"{name}, row {line}"
        left, right = (_identity((cells[at] for at in side), inputs) for side in header.sides)
        match = True if header.decision is None else _decision(cells[header.decision], place)
        if match is not None and any((*left, *right)):
            yield place, Label(left, right, match)
