"""Fitting a join's options to its two tables."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.conditions.base import SIDES, Condition, Side
from fuzzyspark.errors import ConfigError
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.options.rule import Rule
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.spark.frames import KeyedFrame
from fuzzyspark.spark.schema import (
    check_frame,
    find_family,
    find_type,
    fit_arrays,
    list_column_problems,
    list_order_problems,
)
from fuzzyspark.spark.stage import MatchStage

On = str | Condition | Rule | Sequence[str | Condition] | None


class StoredTable(ABC):
    """A right table that has done, ahead of the join, what depends on it alone."""

    rows: DataFrame

    @property
    @abstractmethod
    def rule(self) -> Rule:
        """The default for `on`."""

    @abstractmethod
    def adapt(self, plan: Plan) -> Plan:
        """The plan with what is stored for it. Raises `ConfigError` if its conditions do not fit."""

    @abstractmethod
    def open_stage(self, plan: Plan, left: KeyedFrame, right: KeyedFrame) -> MatchStage:
        """`MatchStage.of`, for a `right` that was made of its rows."""


RightTable = DataFrame | StoredTable


def read_join_options(right: RightTable, on: On, **options: Any) -> JoinOptions:
    """The validated options. A stored index's conditions are the default for `on`."""
    return JoinOptions(on=right.rule if on is None and isinstance(right, StoredTable) else on, **options)


def open_stage(
    left: DataFrame, right: RightTable, options: JoinOptions, problems: Sequence[str] = (), pin: bool = False
) -> MatchStage:
    """Check the options against the tables, and survey them. `problems` are reported with any others."""
    plan, rows = Plan.of(options), right.rows if isinstance(right, StoredTable) else right
    check_frame(left, "left")
    check_frame(rows, "right")
    plan = fit_arrays(plan, left.schema, rows.schema)
    if isinstance(right, StoredTable):
        plan = right.adapt(plan)
    schemas: dict[Side, Any] = {"left": left.schema, "right": rows.schema}
    found = list_column_problems(plan, schemas, options.list_columns("right")) + list_order_problems(
        rows.schema, options.prefer
    )
    if found or problems:
        raise ConfigError(*found, *problems)
    families = [
        {find_family(find_type(schemas[side], each.columns(side)[0], side)) for side in SIDES}
        for each in plan.inputs
    ]
    ours, theirs = (
        KeyedFrame.of(left, "left", plan, rows.schema),
        KeyedFrame.of(rows, "right", plan, left.schema),
    )
    readings: dict[Side, Any] = {"left": ours.readings, "right": theirs.readings}
    plan = plan.bind([next(iter(each & {"number", "time"}), "text") for each in families], readings)
    ours = ours.pin() if pin else ours
    if isinstance(right, StoredTable):
        return right.open_stage(plan, ours, theirs)
    return MatchStage.of(plan, ours, theirs.pin() if pin else theirs)
