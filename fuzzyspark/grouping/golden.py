"""`golden_records`."""

from collections.abc import Mapping
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.options.golden import GoldenOptions, Pick, Picks
from fuzzyspark.spark.frames import KeyedFrame
from fuzzyspark.spark.parsing import parse_order
from fuzzyspark.spark.schema import (
    alias,
    alias_columns,
    cast_to_text,
    check_frame,
    find_type,
    is_text,
    locate_column,
    make_sortable,
)
from fuzzyspark.text.blanks import BLANKS, VISIBLE

_ADDED = ("group_id", "is_canonical", "similarity", "group_size", "weakest_link")


def golden_records(groups: DataFrame, rules: Mapping[str, Any] | None = None) -> DataFrame:
    """One row for each group of a `fuzzy_group` result, with each column's best value among its rows.

    A null, NaN, blank or empty value counts only if the group has no other. Ties fall to the commonest
    value, then to the canonical row's, and then by a fixed order of the values.

    Args:
        rules: by column, "commonest" (the default), "longest", `{"latest": "updated"}`, or
            `{"priority": "source", "order": ["crm", "web"]}`.

    Returns:
        `group_id`, and the columns of the table that was grouped.
    """
    return merge_groups(groups, GoldenOptions(rules=rules or {}).rules, {})


def merge_groups(groups: DataFrame, rules: Picks, spellings: Mapping[str, str | None]) -> DataFrame:
    """`spellings` has any `decimal` and `date_format` for a text column that says which row is the latest."""
    check_frame(groups, "groups")
    if "group_id" not in groups.columns:
        raise ConfigError("groups has no column group_id: give the result of fuzzy_group")
    table, start = (
        KeyedFrame("left", alias_columns(groups, "left"), groups.schema, {}, {}),
        groups.columns.index("group_id"),
    )
    own = [
        n
        for n, name in enumerate(groups.columns)
        if n < start or not (name in _ADDED or name.startswith("canonical_"))
    ]
    check_rules(rules, [groups.columns[n] for n in own])
    picks = {locate_column(groups.columns, name, "left"): each for name, each in rules.items()}
    group, canonical = (
        table.column("group_id"),
        table.column("is_canonical") if "is_canonical" in groups.columns else F.lit(False),
    )
    ordering = dict.fromkeys(each for each in picks.values() if each.by is not None)
    orders = {pick: f"order_{at}" for at, pick in enumerate(ordering)}
    rows = table.frame.select(
        "*", *(_order_rows(table, pick, spellings).alias(orders[pick]) for pick in orders)
    )
    ranks = {}
    for n in own:
        column, dtype = F.col(alias("left", n)), groups.schema[n].dataType
        pick, value = picks.get(n, Pick(rule="commonest")), make_sortable(column, dtype)
        first = F.col(orders[pick]) if pick in orders else F.lit(0)
        first = F.length(cast_to_text(column, dtype)) if pick.rule == "longest" else first
        same = Window.partitionBy(group, value)
        parts = _is_filled(column, dtype), first, F.count("*").over(same), F.max(canonical).over(same), value
        ranks[f"rank_{n}"] = F.struct(*(each.alias(f"part_{at}") for at, each in enumerate(parts)))
    # One shuffle serves all the windows.
    ranked = rows.repartition(group).withColumns(ranks)
    merged = ranked.groupBy(group).agg(
        F.count("*"), *(F.max_by(alias("left", n), f"rank_{n}").alias(f"best_{n}") for n in own)
    )
    return merged.select(group, *(f"best_{n}" for n in own)).toDF(
        "group_id", *(groups.columns[n] for n in own)
    )


def check_rules(rules: Picks, columns: list[str]) -> None:
    named = [*rules, *(each.by for each in rules.values() if each.by is not None)]
    known = {each.lower() for each in columns}
    if unknown := [name for name in dict.fromkeys(named) if name.lower() not in known]:
        raise ConfigError(*(f"rules: {describe_unknown('column', name, columns)}" for name in unknown))


def _is_filled(column: Column, dtype: T.DataType) -> Column:
    if is_text(dtype):
        filled = column.rlike(VISIBLE)
    elif isinstance(dtype, T.FloatType | T.DoubleType):
        filled = ~F.isnan(column)
    else:
        filled = F.size(column) > 0 if isinstance(dtype, T.ArrayType | T.MapType) else F.lit(True)
    return column.isNotNull() & F.coalesce(filled, F.lit(False))


def _order_rows(table: KeyedFrame, pick: Pick, spellings: Mapping[str, str | None]) -> Column:
    """The higher the better, and null for a row with no date or an unlisted source."""
    assert pick.by is not None
    column, dtype = table.column(pick.by), find_type(table.schema, pick.by, "left")
    if pick.rule == "priority":
        source = F.lower(F.btrim(column.cast("string"), F.lit(BLANKS)))
        listed = (F.lower(F.lit(str(each).strip(BLANKS))) for each in pick.order)
        return F.coalesce(*(F.when(source == each, -n) for n, each in enumerate(listed)))
    if is_text(dtype):
        settings = spellings.get("decimal"), pick.date_format or spellings.get("date_format")
        return parse_order(
            table.frame, column, f"the column {pick.by!r}", *settings, "clean the column first"
        )
    return F.when(_is_filled(column, dtype), make_sortable(column, dtype))
