"""Finding the keys of decided pairs, whose two sides need not share a block."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.conditions.base import Side
from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.options.label_sources import find_id_column, fold_heading
from fuzzyspark.options.labels import Label, Record, find_text_column, spell
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.overrides import locate_rows
from fuzzyspark.scoring.plan import RECORD, Plan
from fuzzyspark.spark.checksums import write_checksum_test
from fuzzyspark.spark.frames import KeyedFrame
from fuzzyspark.spark.schema import find_type, is_text

ACCEPTED_TILE = -1
"""The label of the extra tile in which the accepted pairs meet."""


def find_labelled_keys(rows: DataFrame, source: KeyedFrame, plan: Plan, labels: Sequence[Label]) -> DataFrame:
    """Each `key` that these pairs have on one side, and a few more. No value appears in the query."""
    named = [getattr(each, source.side) for each in labels]
    columns, tests = [source.tile_key.alias("key")], ["false"]
    if ids := [each.id for each in named if isinstance(each, Record)]:
        columns.append(source.fields[RECORD].alias("id"))
        tests.append(write_checksum_test("id", ids))
    if values := [each for each in named if not isinstance(each, Record)]:
        at, column = find_text_column(plan.conditions)
        columns.append(source.fields[column].alias("text"))
        tests.append(write_checksum_test("text", (each[at] for each in values)))
    return rows.select(columns).where(" OR ".join(tests)).select("key").distinct()


def bind_records(plan: Plan, schemas: Mapping[Side, T.StructType], key: str | None = None) -> Plan:
    """The plan with the id columns that its overrides name. `key` is the one that a plain `id` stands for."""
    records, overrides = {}, plan.overrides
    for side, schema in schemas.items():
        named = {row.column for each in overrides if isinstance(row := getattr(each, side), Record)}
        columns = {_find_column(name, schema, side, key) for name in named}
        if len(columns) > 1:
            raise ConfigError(f"overrides name rows by {' and by '.join(sorted(columns))}: use one id column")
        for column in columns:
            records[side], dtype = column, find_type(schema, column, side)
            whole = isinstance(dtype, T.IntegralType) or getattr(dtype, "scale", None) == 0
            if not whole and not is_text(dtype):
                kind = dtype.simpleString()
                raise ConfigError(
                    f"overrides: the id column {column!r} is {kind}: cast it to text or integers"
                )
            overrides = tuple(_respell_id(each, side, column, whole) for each in overrides)
    return replace(plan, records=records, overrides=overrides)


def _respell_id(label: Label, side: Side, column: str, whole: bool) -> Label:
    if isinstance(row := getattr(label, side), Record):
        row = Record(column, spell(row.id, "number" if whole else "text"))
    return label._replace(left=row) if side == "left" else label._replace(right=row)


def _find_column(name: str, schema: T.StructType, side: Side, key: str | None) -> str:
    column = next((each for each in schema.names if fold_heading(each) == name), None)
    if column is None and name == "id":
        column = key or find_id_column(schema.names)
    if not column:
        raise ConfigError(f"overrides: {describe_unknown(f'{side} id column', name, schema.names)}")
    return column


def list_void_overrides(plan: Plan, tables: Sequence[KeyedFrame], given: int) -> list[int]:
    """The numbers, from 1, of those that decide nothing, since a table lacks their values or ids.

    After the `given` ones, a grouping's plan has each the other way round.
    """
    plan = replace(plan, stored=(), overrides=plan.overrides[:given])
    void = np.zeros(len(plan.overrides), bool)
    for table in tables:
        rows = find_labelled_keys(table.frame, table, plan, plan.overrides).collect()
        keys = KeyTable(plan, table.side, pa.array([bytes(row.key) for row in rows], pa.large_binary()))
        named = [getattr(each, table.side) for each in plan.overrides]
        found = locate_rows(keys, set(named))
        void |= [not found[each] for each in named]
    return (np.flatnonzero(void) + 1).tolist()


def describe_void_overrides(void: Sequence[int], given: int) -> str:
    numbers = ", ".join(map(str, void[:5])) + ", …" * (len(void) > 5)
    return f"{len(void):,} of {given:,} overrides found no row (pair {numbers})"


def warn_of_void_overrides(plan: Plan, tables: Sequence[KeyedFrame], given: int) -> None:
    if void := list_void_overrides(plan, tables, given):
        advice = 'values count exactly as written, and an id is given as {"id": 7}'
        warnings.warn(f"{describe_void_overrides(void, given)}: {advice}", stacklevel=3)


def route_accepted(rows: DataFrame, source: KeyedFrame, plan: Plan) -> DataFrame:
    """The keys of the accepted pairs, in the form of `blocks.route_keys`."""
    keys = find_labelled_keys(rows, source, plan, plan.accepted)
    return keys.select(
        F.lit(ACCEPTED_TILE).alias("tile"), F.lit(source.side == "left").alias("is_left"), "key"
    )
