"""Reading decided pairs from a marked sheet, a data frame or a list."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from os import PathLike
from typing import Any

import pandas as pd

from fuzzyspark.conditions.base import SIDES, ColumnPair, Condition, Side
from fuzzyspark.errors import ConfigError
from fuzzyspark.options.label_files import read_grids
from fuzzyspark.options.labels import (
    Identity,
    Label,
    Record,
    arrange_by_column,
    find_text_column,
    list_compared,
    mark_fraction,
    name_heading,
    spell,
)

DECISION = "match"
DECISION_HEADINGS = (DECISION, "is match", "decision", "label")
_DECISIONS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "accept", "accepted", "match"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", "reject", "rejected", "no match"), False),
    **dict.fromkeys(("", "?", "unsure")),
}
SHORT_SIDES = {"left": ("l", "1", "a"), "right": ("r", "2", "b")}
"""What else may follow a column's name, as in `id_l`."""
_MOST_LABELS = 1_000_000

Grid = tuple[Iterable[Any], Iterable[tuple[int, Sequence[Any]]]]  # column names, and numbered records


def read_labels(source: Any, conditions: Sequence[Condition], *, by_id: bool = False) -> tuple[Label, ...]:
    """From a marked sheet, a data frame, a (left, right, match) tuple or a list of these. Later ones win."""
    inputs = list_compared(conditions)
    if isinstance(source, tuple) and len(source) == 3 and isinstance(source[2], bool):
        source = [source]
    sources = [] if source is None else source if isinstance(source, list | tuple) else [source]
    labels = {label[:2]: label for each in sources for label in _read(each, inputs, by_id)}
    if not all(isinstance(row, Record) for pair in labels for row in pair):
        find_text_column(conditions)
    return tuple(labels.values())


def _read(source: Any, inputs: list[ColumnPair], by_id: bool) -> Iterable[Label]:
    if isinstance(source, Label) and (by_id or len(source.left) == len(inputs)):
        return [source]
    wanted = [name for side in SIDES for each in inputs for name in _list_headings(each, side, inputs)]
    wanted += [name_heading(side, each.label(side)) for side in SIDES for each in inputs]
    if opened := open_grids(source, [*wanted, "left_id", "right_id"]):
        return _read_marks(opened[0], inputs, opened[1], by_id)
    if isinstance(source, list | tuple) and len(source) == 3:
        left, right = (
            (by_id and _read_record(values, inputs, side))
            or _identify(arrange_by_column(values, inputs, side), inputs)
            for side, values in zip(SIDES, source, strict=False)
        )
        match = read_decision(source[2], "a listed pair")
        return [] if match is None else [Label(left, right, match)]
    raise ConfigError(
        "expected a marked sheet's path, a data frame, or a list of (left, right, True or False)"
    )


def _read_record(values: Any, inputs: list[ColumnPair], side: Side) -> Record | None:
    """A dict with one column, which is not compared."""
    if not isinstance(values, Mapping) or len(values) != 1:
        return None
    ((name, value),) = values.items()
    return None if fold_heading(name) in _list_folded(inputs, side) else _make_record(name, value)


def _make_record(column: str, value: Any) -> Record:
    whole = isinstance(value, float) and value.is_integer()  # as pandas makes of a column with gaps
    return Record(fold_heading(column), spell(int(value) if whole else value, "text"))


def _list_folded(inputs: list[ColumnPair], side: Side) -> list[str]:
    return [fold_heading(name) for each in inputs for name in (*each.columns(side), each.label(side))]


def find_id_column(columns: Sequence[str]) -> str | None:
    """The column that is called id, or else the only one that ends in it, or else the only one."""
    called = [each for each in columns if fold_heading(each) == "id"]
    found = called or [each for each in columns if fold_heading(each).endswith(" id")] or columns
    return found[0] if len(found) == 1 else None


def open_grids(source: Any, wanted: Sequence[str]) -> tuple[Sequence[Grid], str] | None:
    """The tables in a file or a data frame, and what to call it. `wanted` are the headings to expect."""
    if isinstance(source, str | PathLike):
        return read_grids(source, [*wanted, *DECISION_HEADINGS]), str(source)
    if isinstance(source, pd.DataFrame):
        return [(source.columns, enumerate(source.itertuples(index=False), 2))], "the data frame"
    if not hasattr(source, "sparkSession"):
        return None
    # Collected as they are, timestamps would come in the driver's zone, with nothing to show it.
    plain = source.toDF(*(f"c{n}" for n in range(len(source.columns))))
    cells = (f"unix_micros({name})" if kind == "timestamp" else name for name, kind in plain.dtypes)
    rows = plain.selectExpr(*cells).take(_MOST_LABELS + 1)
    if len(rows) > _MOST_LABELS:
        raise ConfigError(f"there are more than {_MOST_LABELS:,} decided pairs: take a sample of them")
    return [(source.columns, enumerate(rows, 2))], "the data frame"


def _identify(values: Iterable[Any], inputs: list[ColumnPair]) -> Identity:
    """Text stays as it was written, until `Plan.respell` knows how its column is read."""
    return tuple(
        mark_fraction(spell(value, "text"))
        if isinstance(value, Number) and each.encoding in ("number", "degrees")
        else spell(value, "text")
        for value, each in zip(values, inputs, strict=True)
    )


def read_decision(cell: Any, place: str) -> bool | None:
    word = fold_heading(cell)
    if word not in _DECISIONS:
        raise ConfigError(f"{place}: {DECISION} must be yes, no or empty")
    return _DECISIONS[word]


def fold_heading(cell: Any) -> str:
    return re.sub(r"[\s_:]+", " ", spell(cell, "text").casefold()).strip()


def _read_marks(grids: Iterable[Grid], inputs: list[ColumnPair], name: str, by_id: bool) -> Iterable[Label]:
    """A table that has no other columns than the pair's is a list of matches."""
    labels: dict[tuple[Identity, ...], Label] = {}
    found = False
    for header, records in grids:
        names = [fold_heading(cell) for cell in header]
        sides = [
            [_find_column(names, _list_headings(each, side, inputs)) for each in inputs] for side in SIDES
        ]
        ids = _find_id_headings(names, inputs) if by_id and -1 in (*sides[0], *sides[1]) else []
        used = {at for _, at in ids} or {*sides[0], *sides[1]}
        others = [at for at, name in enumerate(names) if name and at not in used]
        decision = next((at for at in others if names[at] in DECISION_HEADINGS), None)
        if -1 in used or (decision is None and others):
            continue
        found = True
        for line, cells in records:
            place = f"{name}, row {line}"
            left, right = [_make_record(column, cells[at]) for column, at in ids] or (
                _identify((cells[at] for at in side), inputs) for side in sides
            )
            match = True if decision is None else read_decision(cells[decision], place)
            if match is None or not any(spell(cells[at], "text") for at in used):
                continue
            if labels.setdefault((left, right), Label(left, right, match)).match != match:
                raise ConfigError(f"{place}: this pair has the opposite mark further up; remove one of them")
    if not found:
        wanted = dict.fromkeys(name_heading(side, each.label(side)) for side in SIDES for each in inputs)
        instead = (
            f", or else ids and marks: 'left_id', 'right_id', {DECISION!r}"
            if by_id
            else "; ids do not serve here"
        )
        raise ConfigError(f"{name} needs the columns {', '.join(map(repr, [*wanted, DECISION]))}{instead}")
    return labels.values()


def _find_id_headings(names: list[str], inputs: list[ColumnPair]) -> list[tuple[str, int]]:
    """For each side, an id column and its place. Empty unless both have one."""
    found = []
    for side in SIDES:
        marks = "|".join((side, *SHORT_SIDES[side]))
        sided = (re.fullmatch(f"{side} (.+)|(.+) (?:{marks})", name) for name in names)
        own = {each[1] or each[2]: at for at, each in enumerate(sided) if each}
        if side == "left":  # as in a join's result
            own |= {name: at for at, name in enumerate(names) if f"{name} right" in names and name not in own}
        if (
            column := find_id_column([each for each in own if each not in _list_folded(inputs, side)])
        ) is None:
            return []
        found.append((column, own[column]))
    return found


def _list_headings(column: ColumnPair, side: Side, inputs: list[ColumnPair]) -> list[str]:
    """A column may also be named as in a join's result."""
    name = fold_heading(column.label(side))
    spellings = [f"{side} {name}", f"{name} {side}"]
    if side == "left" or name not in {fold_heading(each.label("left")) for each in inputs}:
        spellings.append(name)
    return [*spellings, side] if len({each.label(side) for each in inputs}) == 1 else spellings


def _find_column(names: list[str], spellings: list[str]) -> int:
    return next((names.index(each) for each in spellings if each in names), -1)
