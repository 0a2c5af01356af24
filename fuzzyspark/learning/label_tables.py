"""Reading the labels of `learn`, which name a row by any of its table's columns, such as an id."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fuzzyspark.conditions.base import SIDES, Side, wrap_in_list
from fuzzyspark.errors import ConfigError
from fuzzyspark.options.label_sources import (
    DECISION_HEADINGS,
    SHORT_SIDES,
    Grid,
    find_id_column,
    fold_heading,
    open_grids,
    read_decision,
)
from fuzzyspark.options.labels import name_heading, spell
from fuzzyspark.spark.schema import locate_column

_ADVICE = "a column for each side, such as left_id and right_id, and perhaps match"

Cells = tuple[tuple[str, str], ...]
"""The names of some columns, each with a row's value."""

Marks = dict[tuple[Cells, Cells], bool]


def read_marked_pairs(source: Any, columns: Mapping[Side, Sequence[str]]) -> Marks:
    """From marked sheets, data frames and tuples, for tables with these columns. Later ones win."""
    marks: Marks = {}
    wanted = [name for side in SIDES for column in columns[side] for name in _list_headings(column, side)]
    wanted += [name_heading(side, column) for side in SIDES for column in columns[side]]
    for each in wrap_in_list(list(source) if isinstance(source, set | Iterator) else source):
        if opened := open_grids(each, wanted):
            found = list(_read_grids(*opened, columns))
        elif isinstance(each, list | tuple) and len(each) in (2, 3):
            left, right = (
                _name_row(row, side, columns[side]) for side, row in zip(SIDES, each, strict=False)
            )
            found = [(left, right, len(each) == 2 or read_decision(each[2], "a listed pair"))]
        else:
            raise ConfigError(
                "labels is a marked sheet's path, a data frame, or a list of (left id, right id)"
            )
        marks |= {(left, right): match for left, right, match in found if match is not None}
    if source is not None and not marks:
        raise ConfigError("labels holds no pair that is marked yes or no")
    return marks


def _list_headings(column: str, side: Side) -> list[str]:
    name = fold_heading(column)
    return [f"{side} {name}", f"{name} {side}", *(f"{name} {each}" for each in SHORT_SIDES[side])]


def _name_row(row: Any, side: Side, columns: Sequence[str]) -> Cells:
    values = row.asDict() if hasattr(row, "asDict") else row
    if not isinstance(values, Mapping):
        if (name := find_id_column(columns)) is None:
            raise ConfigError(
                f"labels: the {side} table has no single id column, so name it in each pair, "
                'as in ({"order": 17}, {"account": 4}, True)'
            )
        values = {name: row}
    names = (columns[locate_column(list(columns), name, side)] for name in values)
    return tuple(sorted(zip(names, (spell(each, "text") for each in values.values()), strict=True)))


def _read_grids(
    grids: Sequence[Grid], name: str, columns: Mapping[Side, Sequence[str]]
) -> Iterator[tuple[Cells, Cells, bool | None]]:
    usable = False
    for header, records in grids:
        headings = [fold_heading(each) for each in header]
        decision = next((at for at, each in enumerate(headings) if each in DECISION_HEADINGS), None)
        places = _place_columns([each if at != decision else "" for at, each in enumerate(headings)], columns)
        # As for overrides, only a table with nothing but the pairs is a list of matches.
        if not all(places) or (
            decision is None and sum(map(len, places)) < len(list(filter(None, headings)))
        ):
            continue
        usable = True
        for line, cells in records:
            left, right = (
                tuple((column, spell(cells[at], "text")) for column, at in sorted(side.items()))
                for side in places
            )
            if any(text for _, text in left) and any(text for _, text in right):
                yield left, right, decision is None or read_decision(cells[decision], f"{name}, row {line}")
    if not usable:
        raise ConfigError(f"{name} needs {_ADVICE}. With any other columns, it needs match")


def _place_columns(headings: list[str], columns: Mapping[Side, Sequence[str]]) -> list[dict[str, int]]:
    """For each side, where its columns are among the headings. One with no side is named as in a join."""
    places: list[dict[str, int]] = [{}, {}]
    free = dict(enumerate(headings))

    def claim(n: int, column: str | None, spellings: Sequence[str]) -> None:
        at = next((at for at, each in free.items() if each in spellings), None)
        if column is not None and at is not None and column not in places[n]:
            places[n][column] = at
            del free[at]

    for n, side in enumerate(SIDES):
        for column in columns[side]:
            claim(n, column, _list_headings(column, side))
    for n, side in enumerate(SIDES):
        if not places[n]:
            claim(n, find_id_column(columns[side]), [side, *_list_headings("id", side)])
    for n, side in enumerate(SIDES):
        for column in columns[side]:
            claim(n, column, [fold_heading(column)])
    return places
